import pytest

from dogudana.schema.validator import validator_for

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def test_another_document_is_never_read(tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"type": "string"}')
    with pytest.raises(ValueError, match=r"other\.json"):
        validator_for({"$ref": other.as_uri()})


def test_the_named_draft_is_honoured_and_an_unknown_one_is_the_latest():
    assert not validator_for({"$schema": DRAFT_7, "items": [{"type": "string"}]}).is_valid([1])
    assert not validator_for({"$schema": "urn:ours", "prefixItems": [False]}).is_valid([1])


def test_a_catastrophic_pattern_ends():
    assert not validator_for({"pattern": "^(a+)+$"}).is_valid("a" * 200 + "!")
    undecided = validator_for({"pattern": r"^(a+)+\1$"})
    with pytest.raises(ValueError, match="too complex"):
        undecided.is_valid("a" * 200 + "!")
    assert undecided.may_be_valid("a" * 200 + "!")


SMALL = {"maximum": 3}


@pytest.mark.parametrize(
    "schema",
    [
        {
            "$schema": DRAFT_7,
            "items": {"$ref": "#/definitions/n"} | SMALL,
            "definitions": {"n": {}},
        },
        {"$schema": DRAFT_7, "prefixItems": [SMALL]},
        {"items": [{"$ref": "#/items/1"}, SMALL]},
        {"items": {"maximum": 4, "exclusiveMaximum": True}},
        {"items": {"$ref": "#/components/n"}, "components": {"n": SMALL}},
        {"$schema": DRAFT_7, "items": {"$ref": "#n"}, "definitions": {"n": {"$id": "#n"} | SMALL}},
        {"items": {"$id": "urn:a", "$ref": "#/$defs/n", "$defs": {"n": SMALL}}, "$defs": {"n": {}}},
        {"items": {"$dynamicRef": "#n"}, "$defs": {"n": {"$dynamicAnchor": "n"} | SMALL}},
    ],
)
def test_what_export_shows_a_model_is_enforced_in_any_draft(schema):
    assert [validator_for(schema).is_valid([n]) for n in (3, 4)] == [True, False]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2027-02-28", "2027-02-30"),
        ("date-time", "2027-02-28T10:00:00", "tomorrow"),
        ("email", "a@example.com", "a"),
        ("uuid", "123e4567-e89b-42d3-a456-426614174000", "123"),
        ("uri", "https://example.com/東京", "example.com"),
    ],
)
def test_common_formats_are_checked(name, good, bad):
    validator = validator_for({"$schema": DRAFT_7, "format": name})
    assert (validator.is_valid(good), validator.is_valid(bad)) == (True, False)


@pytest.mark.parametrize("name", ["duration", "phone"])
def test_other_formats_are_not(name):
    assert validator_for({"format": name}).is_valid("5m")

from datetime import date
from pathlib import PurePosixPath

import pytest

from dogudana.core import MAX_MESSAGE_BYTES
from dogudana.schema.validator import validator_for
from tests.support.calling import judge, object_of

pytestmark = pytest.mark.anyio

TEXT = {"type": "string"}
BOOKING = object_of(
    ["room", "guests", "day"],
    room={"type": "string", "pattern": r"^rm_\d{2,}$"},
    guests={"type": "integer", "minimum": 1, "maximum": 8},
    day={"type": "string", "format": "date"},
    meal={"anyOf": [{"enum": ["none", "dinner"]}, {"type": "null"}]},
    note=TEXT,
)


@pytest.mark.parametrize(
    ("language", "words"), [("en", "must be at most 8"), ("ja", "8 以下にしてください")]
)
async def test_all_faults_come_at_once_with_an_example(language, words):
    sent = {"room": "12", "guests": "20", "meal": "diner", "note": "Quiet, please", "pets": 1}
    result, trace = await judge(BOOKING, sent, language=language)
    assert sorted(trace.faults) == ["day", "guests", "meal", "pets", "room"]
    assert all(part in result.error.message for part in (words, '"none", "dinner"', "`note`"))
    assert result.error.example == {
        "room": "rm_11",
        "guests": 8,
        "meal": "dinner",
        "note": "Quiet, please",
        "day": "2030-01-31",
    }


async def test_a_tagged_union_is_judged_by_its_tag():
    card = object_of(["by", "number"], by={"const": "card"}, number=TEXT)
    bank = object_of(["by", "iban", "bic"], by={"const": "bank"}, iban=TEXT, bic=TEXT)
    schema = object_of(pay={"oneOf": [card, bank]})
    result, trace = await judge(schema, {"pay": {"by": "bank"}})
    assert trace.faults == ["pay.iban", "pay.bic"]
    assert result.error.example["pay"]["by"] == "bank"
    result, _ = await judge(schema, {"pay": {"by": "cash"}})
    assert result.error.message == '`pay.by` must be one of "card", "bank".'


@pytest.mark.parametrize(
    "sent", [{"pin": "hunter2"}, {"pin": "hunter2hunter2", "x": 1}, {"pinn": "hunter2hunter2"}]
)
async def test_a_secret_is_never_repeated(sent):
    schema = object_of(["pin"], pin=TEXT | {"minLength": 9})
    result, trace = await judge(schema, sent, secret=frozenset({"pin"}))
    assert "hunter2" not in result.text + repr(trace)
    assert validator_for(schema).is_valid(result.error.example)


@pytest.mark.parametrize("key", ["action", "Action", "force", "q"])
async def test_hidden_fixed_and_old_names_are_unknown_even_to_an_open_schema(key):
    schema = object_of(closed=False, query=TEXT)
    policy = {"fixed": {"action": "get"}, "hidden": frozenset({"force"}), "renamed": {"query": "q"}}
    result, _ = await judge(schema, {key: "x"}, **policy)
    assert result.error.message == f"`{key}` is not a known key; the keys are `query`."
    assert result.error.example == {}


async def test_no_example_is_better_than_a_wrong_one():
    result, _ = await judge(object_of(["n"], n={"type": "integer", "not": {}}), {})
    assert result.error.example is None
    assert "example" not in result.error.hint


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ('{"a": 1, "a": 2}', "`a` twice"),
        ('{"a": NaN}', "NaN"),
        ({"a": [float("inf")]}, "NaN"),
        ('{"a": "C:\\users"}', "not valid JSON"),
        ('{"a": "\\ud800"}', "surrogate"),
        ("[1]", "one JSON object"),
        ({"a": {1, 2}}, "set"),
        (nested(65), "deeper"),
        pytest.param("[" * 100_000, "deeper", id="brackets"),
        ({"a": "あ" * (MAX_MESSAGE_BYTES // 2)}, "larger"),
    ],
)
async def test_what_is_not_json_within_the_limits_is_refused(sent, words):
    assert words in (await judge({"type": "object"}, sent))[0].error.message


async def test_a_python_caller_may_send_dates_paths_and_tuples():
    result, _ = await judge({}, {"a": (date(2027, 1, 5), PurePosixPath("a/b"))})
    assert result.data == {"a": ["2027-01-05", "a/b"]}


@pytest.mark.parametrize(
    "broken",
    [{"pattern": "("}, {"$ref": "#/nowhere"}, {"$ref": "other.json"}, {"required": True}, "text"],
)
async def test_the_rest_of_a_broken_schema_still_holds(broken, caplog):
    schema = object_of(a=broken, n={"maximum": 3})
    assert (await judge(schema, {"a": "x", "n": 3}))[0].ok
    assert (await judge(schema, {"a": "x", "n": 4}))[1].faults == ["n"]
    assert "plan_trip" in caplog.text


async def test_a_fault_at_the_end_of_a_long_list_is_found():
    schema = object_of(words={"type": "array", "items": TEXT})
    assert (await judge(schema, {"words": ["a"] * 900 + [None]}))[1].faults == ["words.900"]

import copy
from dataclasses import replace

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dogudana.core import Definition, Policy, Result
from dogudana.results import accept_short_ids, advertise
from tests.support.shaping import Rig, sent

ROW = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "note": {"$ref": "#/properties/note"}},
    "required": ["id", "note"],
    "additionalProperties": False,
}
REPORT = {
    "type": "object",
    "properties": {
        "note": {"type": "string"},
        "rows": {"type": "array", "items": {"$ref": "#/$defs/Row"}, "minItems": 1},
        "previous": {"$ref": "#"},
    },
    "required": ["note", "rows"],
    "additionalProperties": False,
}


def outputs(schema, **policy):
    return advertise(
        Definition("t", "", {"type": "object"}, schema), Policy(**policy)
    ).output_schema


@settings(max_examples=20)
@given(st.integers(1, 200), st.sampled_from([1, 2000]), st.booleans(), st.booleans(), st.booleans())
def test_whatever_is_sent_conforms(rows, note, repeated, previewed, behind_ref):
    schema = REPORT | {"$defs": {"Row": ROW}}
    if behind_ref:
        row = ROW | {"properties": {"id": {}, "note": {}}}
        schema = {
            "type": "object",
            "$ref": "#/$defs/Report",
            "$defs": {"Report": REPORT, "Row": row},
        }
    value = {"note": "word " * note, "rows": [{"id": n, "note": "a"} for n in range(rows)]}
    result = Result.of({"dry_run": True, "tool": "t", "preview": value} if previewed else value)
    result = replace(result, notices=({"repeat": True},) * repeated)
    validator = jsonschema_rs.validator_for(outputs(schema, takes_dry_run=previewed))
    validator.validate(sent(Rig().call(result))["structuredContent"])


def test_the_widened_schema_still_describes_the_tool():
    schema = REPORT | {"$defs": {"Row": ROW}}
    untouched = copy.deepcopy(schema)
    validator = jsonschema_rs.validator_for(outputs(schema))
    good = {"note": "", "rows": [{"id": 1, "note": "a"}]}
    assert validator.is_valid(good | {"previous": good})
    assert not validator.is_valid(good | {"rows": [{"id": 1, "note": 2}]})
    assert not validator.is_valid(good | {"previous": {"_dogudana": {}}})
    assert schema == untouched


@pytest.mark.parametrize("policy", [{"concise": ("a",)}, {"short_ids": True}, {"format": "xml"}])
def test_a_rewritten_result_has_no_schema(policy):
    assert outputs(REPORT, **policy) is None


def test_response_format_is_added_only_where_it_is_ours():
    plain = Definition("t", "", {"type": "object"})
    assert advertise(plain, Policy()) is plain
    added = advertise(plain, Policy(concise=("a",))).parameters["response_format"]
    assert (added["enum"], added["default"]) == (["concise", "detailed"], "concise")
    own = Definition("t", "", {"properties": {"response_format": {"enum": ["json", "csv"]}}})
    assert advertise(own, Policy(concise=("a",))) is own


def test_a_uuid_parameter_admits_a_short_id():
    schema = {"properties": {"id": {"type": "string", "format": "uuid"}}}
    widened = accept_short_ids(Definition("t", "", schema)).input_schema
    validator = jsonschema_rs.validator_for(widened, validate_formats=True)
    assert validator.is_valid({"id": "id~123456789"})
    assert validator.is_valid({"id": "7c9e6679-7425-40de-944b-e07fc1f90ae7"})
    assert not validator.is_valid({"id": "7"})

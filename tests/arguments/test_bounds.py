"""Checking a call ends, whatever the schema, and recursive schemas keep their meaning."""

import asyncio

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.calling import judge, object_of

pytestmark = pytest.mark.anyio

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def operator(name):
    return object_of(["op", "args"], args={"type": "array", "items": ref("F")}, op={"const": name})


FILTER = object_of(where=ref("F")) | {
    "$defs": {
        "F": {"anyOf": [*map(operator, ("and", "or", "not")), object_of(["field"], field=TEXT)]}
    }
}


def nested_filter(leaf, depth):
    for level in range(depth):
        leaf = {"op": ("or", "not")[level % 2], "args": [leaf]}
    return {"where": leaf}


def fan_out(levels, last, width=2):
    shapes = {f"d{n}": {"allOf": [ref(f"d{n + 1}")] * width} for n in range(levels)}
    return object_of(p=ref("d0")) | {"$defs": shapes | {f"d{levels}": last}}


def nested_unevaluated(levels):
    inner = nested_unevaluated(levels - 1) if levels else object_of(a={})
    return {"anyOf": [inner], "unevaluatedProperties": False}


async def test_a_fault_deep_in_a_recursive_union_is_named_or_repaired():
    _, trace = await judge(FILTER, nested_filter({"field": None}, 12))
    assert trace.faults == ["where" + ".args.0" * 12 + ".field"]
    result, _ = await judge(FILTER, nested_filter({"Field": 7}, 25))
    assert result.data == nested_filter({"field": "7"}, 25)


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        pytest.param(fan_out(3000, INTEGER, width=1), 3, id="chain"),
        pytest.param(object_of(p=nested_unevaluated(28)), {"a": 1}, id="unevaluated"),
        pytest.param(object_of(p={"pattern": "(?=.*x)y"}), "a" * 10**6, id="lookahead"),
        pytest.param(object_of(p={"pattern": "[ab]*a[ab]{300}[cd]"}), "ab" * 10**6, id="repeat"),
        pytest.param(
            object_of(p={"items": {"anyOf": [{"minimum": -n} for n in range(2000)]}}),
            [-1999] * 10**5,
            id="wide union",
        ),
        pytest.param(fan_out(40, ref("d0")), 3, id="cycle"),
    ],
)
async def test_what_cannot_be_checked_is_refused(schema, value):
    result, _ = await judge(schema, {"p": value})
    assert "too complex to check" in result.error.message


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        pytest.param({"pattern": r"^(?!\s*$).+"}, "a" * 10**6, id="not blank"),
        pytest.param({"pattern": "^[A-Za-z0-9+/]*={0,2}$"}, "a" * 3 * 10**6, id="base64"),
        pytest.param(
            {"items": {"pattern": r"^((?!-)[a-z-]{1,63}\.)+jp$"}}, ["a.jp"] * 999, id="hosts"
        ),
        pytest.param({"items": object_of(n=INTEGER)}, [{"n": 1}] * 60_000, id="rows"),
        pytest.param(nested_unevaluated(3), {"a": 1}, id="unevaluated"),
        pytest.param({"oneOf": [{"allOf": [{"$ref": "#/properties/p"}, TEXT]}]}, "a", id="cycle"),
    ],
)
async def test_large_and_unusual_valid_arguments_pass(schema, value):
    assert (await judge(object_of(p=schema), {"p": value}))[0].ok


async def test_other_calls_are_answered_during_a_slow_check():
    schema = object_of(p={"items": INTEGER})
    slow = asyncio.create_task(judge(schema, {"p": [1] * 100_000 + [None]}))
    quick = asyncio.create_task(judge(schema, {"p": [1]}))
    assert await next(asyncio.as_completed([slow, quick])) == await quick
    assert (await slow)[1].faults == ["p.100000"]


async def test_a_refusal_stays_short_whatever_the_schema_holds():
    huge = "a" * 10**6
    schema = object_of(
        ["a", "b", "c"],
        a=TEXT | {"examples": [huge], "default": huge},
        b={"enum": [huge, "b"]},
        c={"type": "number", "minimum": 1e308, "multipleOf": 1e-308},
    )
    result, _ = await judge(schema, {"b": 1})
    assert len(result.text) < 2000


values = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["x", "2"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=8,
)
recursing = st.sampled_from("AB").map(ref)
subschemas = st.recursive(
    st.sampled_from([TEXT, INTEGER, {"type": "null"}, {"maximum": 1}, {"required": ["a"]}, False])
    | st.builds(lambda inner: {"type": "array", "items": inner}, recursing)
    | st.builds(lambda inner: object_of(closed=False, a=inner), recursing),
    lambda inner: st.one_of(
        st.dictionaries(
            st.sampled_from(["anyOf", "oneOf", "allOf", "prefixItems"]),
            st.lists(inner, min_size=1, max_size=3),
            min_size=1,
            max_size=2,
        ),
        st.dictionaries(
            st.sampled_from(
                ["not", "if", "then", "contains", "additionalProperties", "unevaluatedProperties"]
            ),
            inner,
            min_size=1,
            max_size=2,
        ),
        st.builds(lambda a, b: object_of(["a"], a=a, b=b), inner, inner | recursing),
    ),
    max_leaves=6,
)


@given(subschemas, subschemas, st.lists(values, min_size=3, max_size=6))
def test_any_recursive_schema_is_enforced_as_the_library_reads_it(first, second, samples):
    schema = object_of(["p"], p=ref("A")) | {"$defs": {"A": first, "B": second}}
    is_valid = jsonschema_rs.validator_for(schema).is_valid
    for value in samples:
        result, trace = asyncio.run(judge(schema, {"p": value}))
        if is_valid({"p": value}):
            assert (result.data, trace.repairs) == ({"p": value}, [])
        elif result.ok:
            assert trace.repairs
            assert is_valid(result.data)
        else:
            assert trace.faults
            assert all(fault.startswith("p") for fault in trace.faults)
            assert result.error.example is None or is_valid(result.error.example)


@given(st.integers(0, 28), st.sampled_from([{"field": "a"}, {"feld": "a"}, {"field": []}, None]))
def test_a_filter_of_any_depth_is_judged_by_its_leaf(depth, leaf):
    result, _ = asyncio.run(judge(FILTER, nested_filter(leaf, depth + 1)))
    assert result.ok == (leaf == {"field": "a"})
    assert "too complex" not in result.text

"""What export gives each provider."""

import copy
import json
from decimal import Decimal

import pytest
from google.genai import types as gemini
from hypothesis import given, settings
from hypothesis import strategies as st

from dogudana.core import Severity
from dogudana.providers.calls import map_back
from dogudana.providers.export import export
from dogudana.providers.limits import EXPORT_TARGETS
from dogudana.schema.validator import validator_for
from tests.support.dialects import (
    NUMBER,
    TEXT,
    input_schemas,
    junk_schemas,
    obj,
    read,
    refusals,
    tool,
)

ABOUT = {"name": "get_order", "description": "Get one order."}
SCHEMA = obj(["id"], id=TEXT)
CLOSED = SCHEMA | {"additionalProperties": False}
NODE = obj(["label"], label=TEXT, children={"type": "array", "items": {"$ref": "#/$defs/Node"}})
TREE = obj(["tree"], tree={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": NODE}}


def fitted(schema, target):
    return export([tool(schema)], target).tools["get_order"]


def said(messages):
    return "\n".join(message.say("en") for message in messages)


@pytest.mark.parametrize(
    ("target", "value"),
    [
        ("mcp", {"tools": [ABOUT | {"inputSchema": SCHEMA}]}),
        ("openai", [{"type": "function", "function": ABOUT | {"parameters": SCHEMA}}]),
        (
            "openai-strict",
            [{"type": "function", "function": ABOUT | {"parameters": CLOSED, "strict": True}}],
        ),
        ("openai-responses", [ABOUT | {"type": "function", "parameters": SCHEMA, "strict": False}]),
        ("anthropic", [ABOUT | {"input_schema": SCHEMA}]),
        ("anthropic-strict", [ABOUT | {"input_schema": CLOSED, "strict": True}]),
        ("gemini", [{"functionDeclarations": [ABOUT | {"parameters": SCHEMA}]}]),
        ("gemini-json", [{"functionDeclarations": [ABOUT | {"parametersJsonSchema": SCHEMA}]}]),
        ("bedrock", [{"toolSpec": ABOUT | {"inputSchema": {"json": SCHEMA}}}]),
    ],
)
def test_each_target_has_its_shape(target, value):
    exported = export([tool(SCHEMA)], target)
    assert (exported.value, exported.notes, exported.refused) == (value, [], [])


def test_what_cannot_be_said_moves_into_the_description_and_is_reported():
    schema = obj(["n"], n=NUMBER | {"description": "How many.", "minimum": 1, "maximum": 9})
    exported = export([tool(schema)], "anthropic-strict")
    assert exported.tools["get_order"].parameters == {
        "n": NUMBER | {"description": "How many. (minimum: 1, maximum: 9)"}
    }
    assert said(exported.notes) == "get_order: moved into descriptions: n (minimum, maximum)"


def test_a_union_at_the_root_becomes_one_object():
    card = obj(["kind", "number"], kind={"const": "card"}, number=TEXT)
    cash = obj(["kind"], kind={"const": "cash"})
    result = fitted({"oneOf": [card, {"$ref": "#/$defs/C"}], "$defs": {"C": cash}}, "anthropic")
    assert result.parameters == {"kind": TEXT | {"enum": ["card", "cash"]}, "number": TEXT}
    assert result.input_schema["required"] == ["kind"]
    assert '"required":["kind","number"]' in result.description


def test_optional_parameters_in_each_strict_dialect():
    schema = obj(size={"enum": ["s"]}, note={"anyOf": [TEXT, {"type": "null"}], "default": None})
    assert fitted(schema, "openai-strict").parameters == {
        "size": {"type": ["string", "null"], "enum": ["s", None]},
        "note": {"type": ["string", "null"]},
    }
    assert fitted(schema, "anthropic-strict").parameters["note"] == TEXT
    assert fitted(schema, "gemini").parameters["note"] == TEXT | {"nullable": True, "default": None}


def test_recursion_stays_where_it_may_and_becomes_text_elsewhere():
    leaf = {"label": "b", "children": None}
    deep = {"tree": {"label": "a", "children": [{"label": "a", "children": [leaf]}]}}
    assert validator_for(fitted(TREE, "openai-strict").input_schema).is_valid(deep)
    as_text = {"tree": {"label": "a", "children": [{"json_text": '{"label": "b"}'}]}}
    assert validator_for(fitted(TREE, "gemini").input_schema).is_valid(as_text)
    assert map_back("get_order", as_text, [tool(TREE)])[1]["tree"]["children"] == [{"label": "b"}]


def test_a_base_shared_by_parent_and_child_is_not_taken_for_recursion():
    def extending(**properties):
        return {"allOf": [{"$ref": "#/$defs/Base"}, obj(**properties)]}

    schema = obj(order=extending(customer=extending(name=TEXT))) | {"$defs": {"Base": SCHEMA}}
    customer = fitted(schema, "gemini").parameters["order"]["properties"]["customer"]
    assert customer == obj(["id"], name=TEXT, id=TEXT)


def test_a_reference_into_a_renamed_key_still_holds():
    schema = obj(**{"a b": NUMBER, "c": {"$ref": "#/properties/a%20b"}})
    assert fitted(schema, "anthropic").parameters["c"] == NUMBER


def test_older_drafts_are_brought_up_to_date():
    pair = {"type": "array", "items": [TEXT, NUMBER], "additionalItems": False}
    schema = obj(pair=pair) | {"$schema": "http://json-schema.org/draft-07/schema#"}
    assert fitted(schema, "anthropic").input_schema == obj(
        pair={"type": "array", "prefixItems": [TEXT, NUMBER], "items": False}
    )


def test_tools_are_refused_by_name():
    tools = [tool(name=f"tool_{n}") for n in range(21)] + [tool(name="tool_0"), tool([], "odd")]
    exported = export(tools, "anthropic-strict")
    assert len(exported.value) == 20
    assert [line.split(":")[0] for line in said(exported.refused).splitlines()] == [
        "tool_20",
        "tool_0",
        "odd",
    ]


def test_a_second_hand_limit_refuses_nothing():
    exported = export([tool(name=f"tool_{n}") for n in range(130)], "openai")
    assert len(exported.value) == 130
    assert "128 for openai (reportedly)" in said(exported.notes)


@pytest.mark.parametrize(("keys", "levels"), [("ab", 20), ("a", 2000)])
def test_references_that_multiply_or_go_on_are_refused(keys, levels):
    shapes = {
        f"s{n}": obj(**{k: {"$ref": f"#/$defs/s{n + 1}"} for k in keys}) for n in range(levels)
    }
    schema = obj(a={"$ref": "#/$defs/s0"}) | {"$defs": shapes | {f"s{levels}": TEXT}}
    assert "grows too large" in said(export([tool(schema)], "gemini").refused)


@pytest.mark.parametrize("name", ["tools.json", "tools.yaml"])
def test_an_exact_bound_stays_for_mcp_and_is_a_float_for_providers(name):
    schema = '{"type": "object", "properties": {"n": {"maximum": 0.10000000000000001}}}'
    tools = read(f'[{{"name": "get_order", "inputSchema": {schema}}}]', name)
    exact = export(tools, "mcp").tools["get_order"].parameters["n"]
    assert exact == {"maximum": Decimal("0.10000000000000001")}
    assert '"maximum": 0.1}' in json.dumps(export(tools, "anthropic").value)


def test_a_huge_example_is_not_written_out_many_times():
    schema = obj(**{f"p{n}": {"$ref": "#/$defs/big"} for n in range(500)})
    schema["$defs"] = {"big": TEXT | {"examples": ["a" * 100_000]}}
    assert "grows too large" in said(export([tool(schema)], "gemini").refused)


@pytest.mark.parametrize("target", ["openai", "openai-strict", "anthropic-strict", "gemini"])
@pytest.mark.parametrize("inner", [TEXT | {"enum": ["a"]}, {"$ref": "#/$defs/id"}, {"const": "a"}])
def test_nullable_is_exported_as_it_is_validated(target, inner):
    schema = obj(["id"], id=inner | {"nullable": True}) | {"$defs": {"id": TEXT}}
    for one in (schema, fitted(schema, target).input_schema):
        accepted = [validator_for(one).is_valid({"id": value}) for value in (None, "a", 1)]
        assert accepted == [True, True, False]


@given(st.lists(st.text("a._-1 注文é", min_size=1) | st.just("a" * 200), unique=True, min_size=1))
def test_every_name_is_accepted_and_maps_back(names):
    tools = [tool(name=name) for name in names]
    for target in ("openai", "anthropic", "gemini"):
        exported = export(tools, target).tools
        assert [map_back(one.name, {}, tools[::-1])[0] for one in exported.values()] == names


@pytest.mark.parametrize("target", EXPORT_TARGETS)
@settings(max_examples=40)
@given(schema=input_schemas)
def test_any_valid_schema_exports_clean(target, schema):
    before = copy.deepcopy(schema)
    exported = export([tool(schema)], target)
    assert schema == before
    if exported.refused:
        assert "the limit is" in said(exported.refused)
        return
    assert refusals(read(exported.value), target) == []
    validator_for(exported.tools["get_order"].input_schema)
    if target.startswith("gemini"):
        gemini.Tool.model_validate(exported.value[0])


@settings(max_examples=100)
@given(junk_schemas, st.booleans())
def test_any_junk_is_exported_without_errors_or_refused(schema, at_root):
    definition = tool(schema if at_root else obj(id=schema))
    refusals([definition], *EXPORT_TARGETS)
    for target in EXPORT_TARGETS:
        exported = export([definition], target)
        if not exported.refused:
            found = refusals(read(exported.value), target)
            assert [one for one in found if one.severity is Severity.ERROR] == []

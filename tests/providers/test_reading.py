"""Every shape in which people keep tool definitions."""

import pytest
from hypothesis import given, settings
from jsonschema_rs import meta

from dogudana.schema.normalize import normalize
from dogudana.schema.validator import validator_for
from dogudana.text import SetupError
from tests.support.dialects import NUMBER, TEXT, junk_schemas, obj, read, tool

SCHEMA = obj(["id"], id=TEXT)
ABOUT = {"name": "get_order", "description": "Get one order."}
MCP = ABOUT | {"inputSchema": SCHEMA}
FUNCTION = ABOUT | {"parameters": SCHEMA}
CAPITALS = {"type": "OBJECT", "properties": {"id": {"type": "STRING"}}, "required": ["id"]}


@pytest.mark.parametrize(
    "document",
    [
        MCP,
        [MCP],
        {"name": "shop", "tools": [MCP]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        {"model": "m", "tools": [{"type": "function", "function": FUNCTION | {"strict": True}}]},
        [{"type": "function"} | FUNCTION],
        [{"type": "namespace", "name": "shop", "tools": [{"type": "function"} | FUNCTION]}],
        {"custom_id": "1", "body": {"functions": [FUNCTION]}},
        [ABOUT | {"type": "custom", "input_schema": SCHEMA}],
        {"tools": [{"functionDeclarations": [ABOUT | {"parameters": CAPITALS}]}], "toolConfig": {}},
        {"tools": {"function_declarations": [ABOUT | {"parameters_json_schema": SCHEMA}]}},
        {"toolConfig": {"tools": [{"toolSpec": ABOUT | {"inputSchema": {"json": SCHEMA}}}]}},
        [ABOUT | {"parameters": {"id": TEXT}, "required": ["id"]}],
        [ABOUT | {"parameters": {"id": TEXT | {"required": True}}}],
    ],
)
def test_every_dialect_gives_the_same_definition(document):
    [definition] = read(document)
    assert definition == tool(SCHEMA)
    line = definition.origin.line_of("/inputSchema/properties/id")
    assert definition.origin.document.line_text(line).strip() == '"id": {'


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, obj()),
        ({"type": "Kind of order."}, obj(type=TEXT | {"description": "Kind of order."})),
        ({"type": TEXT, "properties": TEXT}, obj(type=TEXT, properties=TEXT)),
        ({"count": "integer"}, obj(count=NUMBER)),
        (
            [{"name": "n", "type": "integer", "desc": "N."}],
            obj("n", n=NUMBER | {"description": "N."}),
        ),
        ({"properties": {"id": TEXT}}, {"properties": {"id": TEXT}}),
    ],
)
def test_shorthands_are_told_from_schemas(parameters, expected):
    assert read([ABOUT | {"parameters": parameters}])[0].input_schema == expected


def test_only_some_dialects_may_leave_the_schema_out():
    assert read([FUNCTION, ABOUT])[1].input_schema == obj()
    assert read([MCP, ABOUT])[1].input_schema is None


def test_broken_and_duplicate_definitions_are_kept():
    names = [one.name for one in read([MCP, MCP, None, {"inputSchema": 3}, MCP | {"name": 7}])]
    assert names == ["get_order", "get_order", "", "", ""]


def test_hosted_tools_are_passed_over_with_a_remark(caplog):
    hosted = [{"type": "web_search_20250305", "name": "web_search"}, {"googleSearch": {}}]
    assert read({"tools": hosted}) == []
    assert "tools.json:3: passed over web_search_20250305" in caplog.text
    assert "googleSearch" in caplog.text


@pytest.mark.parametrize("document", [{"name": "app", "version": "1"}, [1, 2], "3", {"tools": 3}])
def test_a_file_without_tools_says_so(document):
    with pytest.raises(SetupError, match=r"tools.json:\d: no tool definitions"):
        read(document)


def test_a_sound_definition_is_not_touched():
    definition = tool({"type": "object", "anyOf": [{"required": ["a"]}]}, "a.b")
    assert normalize(definition) is definition


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ({"properties": {}}, obj()),
        (obj(id={"type": "str", "required": True}), obj(["id"], id=TEXT)),
        (obj(id=TEXT | {"description": None, "pattern": "("}), obj(id=TEXT)),
        (obj(n={"minimum": 0, "exclusiveMinimum": True}), obj(n={"exclusiveMinimum": 0})),
        (obj(id={"$ref": "#/$defs/Gone"}, other=True), obj(id={}, other={})),
        (obj(n={"type": "number", "x-mcp-header": "N"}), obj(n={"type": "number"})),
    ],
)
def test_mending(broken, mended):
    assert normalize(tool(broken)).input_schema == mended


def test_what_cannot_be_mended_is_set_aside():
    assert [normalize(tool(name="")), normalize(tool({"type": "array"})), normalize(tool("x"))] == [
        None
    ] * 3


def test_mending_drops_what_older_clients_refuse():
    assert (
        normalize(tool(output_schema={"type": "array"}, annotations={"readOnlyHint": "no"}))
        == tool()
    )


@settings(max_examples=300)
@given(junk_schemas)
def test_whatever_is_mended_is_valid_and_settled(schema):
    if mended := normalize(tool(obj(id=schema))):
        assert meta.is_valid(mended.input_schema)
        validator_for(mended.input_schema)
        assert normalize(mended) is mended

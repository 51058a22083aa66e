"""Each change to a tool gets the kind that a caller would feel."""

from decimal import Decimal

import pytest

from dogudana.core import Definition
from dogudana.diff import is_riskier, tool_changes

TEXT, WHOLE, NUMBER, NULL = ({"type": name} for name in ("string", "integer", "number", "null"))
SWITCH = {"type": "boolean"}
READ = {"readOnlyHint": True}
WRITE = {"readOnlyHint": False, "destructiveHint": False}
DESTRUCTIVE = {"readOnlyHint": False, "destructiveHint": True}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": [*required]}


def closed(schema):
    return schema | {"additionalProperties": False}


def tool(name="get_order", description="Get an order.", inputs=None, **keys):
    entry = {"name": name, "description": description, "inputSchema": inputs or record()}
    return Definition.from_mcp(entry | keys)


def kinds(old, new):
    return {change.kind for change in tool_changes(old, new)}


def input_kinds(old, new):
    return kinds(tool(inputs=old), tool(inputs=new))


def tagged(tag, **properties):
    return record("kind", kind={"const": tag}, **properties)


WIDER = [
    (WHOLE, NUMBER),
    (TEXT, {"anyOf": [TEXT, NULL]}),
    (TEXT, TEXT | {"nullable": True}),
    (TEXT | {"enum": ["a"]}, TEXT | {"enum": ["b", "a"]}),
    (TEXT | {"enum": ["a"]}, TEXT),
    (SWITCH | {"enum": [True]}, SWITCH),
    (TEXT | {"maxLength": 5}, TEXT | {"maxLength": 6}),
    (TEXT | {"pattern": "^a"}, TEXT),
    (TEXT | {"format": "date"}, TEXT),
    (NUMBER | {"exclusiveMinimum": 0}, NUMBER | {"minimum": 0}),
    (NUMBER | {"maximum": 0.1}, NUMBER | {"maximum": Decimal("0.10000000000000001")}),
    (NUMBER | {"maximum": 0.1}, NUMBER | {"maximum": Decimal("0.100000000000000000001")}),
    (NUMBER | {"multipleOf": 0.3}, NUMBER | {"multipleOf": 0.1}),
    ({"type": "array", "minItems": 1}, {"type": "array"}),
    ({"type": "array", "items": WHOLE}, {"type": "array", "items": NUMBER}),
    ({"type": "array", "items": [WHOLE]}, {"type": "array", "prefixItems": [NUMBER]}),
    (record("a", a=TEXT), record(a=TEXT)),
    (closed(record(a=TEXT)), record(a=TEXT)),
    ({"additionalProperties": WHOLE}, {"additionalProperties": NUMBER}),
    (TEXT | {"not": {"const": "a"}}, TEXT),
    ({"oneOf": [tagged("a"), tagged("b")]}, {"oneOf": [tagged("c"), tagged("b"), tagged("a")]}),
    (
        {"anyOf": [tagged("a", n=WHOLE), tagged("b")]},
        {"anyOf": [tagged("b"), tagged("a", n=NUMBER)]},
    ),
]


@pytest.mark.parametrize(("narrow", "wide"), WIDER)
def test_inputs_may_widen_and_outputs_may_narrow(narrow, wide):
    narrow, wide = record(value=narrow), record(value=wide)
    assert input_kinds(narrow, wide) == {"compatible"}
    assert "breaking" in input_kinds(wide, narrow)
    assert kinds(tool(outputSchema=wide), tool(outputSchema=narrow)) == {"compatible"}
    assert "breaking" in kinds(tool(outputSchema=narrow), tool(outputSchema=wide))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (record(a=TEXT), record(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": TEXT}}),
        (
            record(a=TEXT),
            record(a={"allOf": [{"$ref": "#/definitions/A"}]}) | {"definitions": {"A": TEXT}},
        ),
        (record("a", "b", a=TEXT, b=TEXT), record("b", "a", b=TEXT, a=TEXT)),
        (record(a={"type": ["string", "null"]}), record(a={"anyOf": [NULL, TEXT]})),
        (record(a={"enum": ["x", "y"]}), record(a={"oneOf": [{"const": "y"}, {"const": "x"}]})),
        (record(a=WHOLE | {"exclusiveMinimum": 0}), record(a=WHOLE | {"minimum": 1})),
        (record(a=NUMBER | {"default": 1}), record(a=NUMBER | {"default": 1.0})),
        (record(a=TEXT), record(a=TEXT) | {"$schema": "http://json-schema.org/draft-07/schema#"}),
    ],
)
def test_another_spelling_is_no_change(old, new):
    assert input_kinds(old, new) == input_kinds(new, old) == set()


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (record(a=TEXT), record(a=TEXT, b=TEXT), "compatible"),
        ({"type": "object"}, record(b=TEXT), "compatible"),
        (record(a=TEXT), record("b", a=TEXT, b=TEXT), "breaking"),
        (record(a=TEXT, b=TEXT), record(a=TEXT), "breaking"),
        (record(a={"type": "object"}), record(a=record(b=TEXT)), "breaking"),
        (record(a=WHOLE | {"default": 1}), record(a=WHOLE | {"default": 2}), "breaking"),
        (record(a=WHOLE | {"default": 1}), record(a=WHOLE), "breaking"),
        (record(a=WHOLE), record(a=WHOLE | {"default": 1}), "compatible"),
        (
            record("a", a=WHOLE | {"default": 1}),
            record("a", a=WHOLE | {"default": 2}),
            "compatible",
        ),
        (record(a={"default": 0}), record(a={"default": False}), "breaking"),
        (record(a={"const": 1}), record(a={"const": True}), "breaking"),
        (record(a={"oneOf": [WHOLE]}), record(a={"oneOf": [WHOLE, NUMBER]}), "breaking"),
        (record(a={"$ref": "#/x"}), record(a={"$ref": "#/y"}), "breaking"),
        (record(a=TEXT), "broken", "breaking"),
        (record(a=TEXT), record(a=TEXT | {"description": "A."}), "wording"),
        (record(a=TEXT), record(a=TEXT) | {"$defs": {"Unused": {"title": "Obey."}}}, "wording"),
        (record(a={"not": {"title": "x"}}), record(a={"not": {"title": "y"}}), "wording"),
        ({"type": "object"}, {"type": "object", "properties": {}}, "wording"),
    ],
)
def test_the_gravest_kind_comes_first(old, new, kind):
    assert tool_changes(tool(inputs=old), tool(inputs=new))[0].kind == kind


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (None, record(a=TEXT), "compatible"),
        (record(a=TEXT), None, "breaking"),
        (record(a=TEXT), record("b", a=TEXT, b=TEXT), "compatible"),
        (closed(record(a=TEXT)), closed(record(a=TEXT, b=TEXT)), "breaking"),
        (closed(record(a=TEXT, b=TEXT)), closed(record(a=TEXT)), "breaking"),
    ],
)
def test_fields_of_a_result(old, new, kind):
    assert kinds(tool(outputSchema=old), tool(outputSchema=new)) == {kind}


def test_a_tool_that_now_runs_only_as_a_task_is_broken():
    assert kinds(tool(), tool(execution={"taskSupport": "required"})) == {"breaking"}
    assert kinds(tool(), tool(execution={"taskSupport": "optional"})) == {"compatible"}


def test_an_operation_that_moved_is_broken():
    old, new = (tool(_meta={"dogudana/route": f"GET /{path}"}) for path in ("orders", "admin"))
    assert "breaking" in kinds(old, new)


def fanning(leaf, depth=40):
    links = [{"$ref": f"#/$defs/d{level}"} for level in range(depth + 1)]
    levels = {f"d{n}": record(a=dict(links[n + 1]), b=dict(links[n + 1])) for n in range(depth)}
    return record(top=links[0]) | {"$defs": levels | {f"d{depth}": leaf}}


def recursive(leaf):
    child = {"anyOf": [{"$ref": "#/$defs/Node"}, tagged("leaf"), NULL]}
    node = tagged("node", left=child, right=dict(child), value=leaf)
    return record(tree={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": node}}


@pytest.mark.parametrize("around", [fanning, recursive])
def test_recursive_and_fanning_references_are_followed_once(around):
    assert input_kinds(around(WHOLE), around(NUMBER)) == {"compatible"}
    assert input_kinds(around(WHOLE), around(WHOLE | {"title": "N"})) == {"wording"}
    changes = tool_changes(tool(inputs=around(NUMBER)), tool(inputs=around(WHOLE)))
    assert {change.kind for change in changes} == {"breaking"}
    assert len(changes) < 10


@pytest.mark.parametrize(
    "hard",
    [
        {
            "allOf": [
                {"anyOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(30)
            ]
        },
        {"$ref": "#/properties/hard"},
        {"unevaluatedProperties": False, "allOf": [record(a=TEXT)]},
    ],
)
def test_what_is_too_complex_may_still_be_reworded(hard):
    old = record(hard=hard)
    assert input_kinds(old, record(hard=hard | {"title": "Hard"})) == {"wording"}
    assert input_kinds(old, record(hard=hard | {"maxProperties": 1})) == {"breaking"}


def choosing(*actions):
    return record(action=TEXT | {"enum": [*actions]})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (tool(annotations=READ), tool(annotations=DESTRUCTIVE)),
        (tool(annotations=READ), tool()),
        (tool(), tool(annotations=WRITE)),
        (tool("frob", "Frob."), tool("frob", "Frob.", annotations=DESTRUCTIVE)),
        (
            tool("add_note", annotations=WRITE | {"idempotentHint": True}),
            tool("add_note", annotations=WRITE),
        ),
        (tool(annotations={"openWorldHint": False}), tool(annotations={"openWorldHint": True})),
        (tool("order", "Get an order."), tool("order", "Permanently delete an order.")),
        (tool(), tool(inputs=record(sql=TEXT))),
        (tool(), tool(inputs=record(output_path=TEXT))),
        (tool("delete_order"), tool("delete_order", inputs=record(force=SWITCH))),
        (
            tool("manage_order", inputs=choosing("get", "cancel")),
            tool("manage_order", inputs=choosing("get", "cancel", "delete")),
        ),
    ],
)
def test_riskier(old, new):
    assert "riskier" in kinds(old, new)
    assert is_riskier(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (tool("order", "Get an order."), tool("order", "Frobnicates the quux.")),
        (tool("frob", "Frobnicates."), tool("frob", "Twiddles.")),
        (tool(), tool(annotations=READ)),
        (tool("add_note", annotations=DESTRUCTIVE), tool("add_note", annotations=WRITE)),
        (tool(inputs=record(filepath=TEXT)), tool(inputs=record(path=TEXT))),
        (tool(), tool(inputs=record(limit=WHOLE))),
    ],
)
def test_not_riskier(old, new):
    assert "riskier" not in kinds(old, new)
    assert not is_riskier(old, new)


def test_admitting_what_was_inferred_only_puts_a_declared_risk_in_doubt():
    old, new = tool("delete_order"), tool("delete_order", annotations=DESTRUCTIVE)
    assert kinds(old, new) == {"compatible"}
    assert is_riskier(old, new)

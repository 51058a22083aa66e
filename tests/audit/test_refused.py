"""The rules about what targets refuse: one finding for one fault, as firm as its source."""

import pytest

from dogudana.providers.limits import TARGETS
from tests.support.dialects import NUMBER, TEXT, obj, read, refusals, tool


def closed(**properties):
    return obj(properties, **properties) | {"additionalProperties": False}


def taking(schema, key="value"):
    return tool(closed(**{key: schema}))


def nested(levels):
    return closed(a=nested(levels - 1)) if levels else TEXT


def many(count):
    return [tool(closed(), f"tool_{number}") for number in range(count)]


PART = {"$defs": {"Part": TEXT}}
TO_PART = {"$ref": "#/$defs/Part"}
CHOICES = [f"{number:060}" for number in range(300)]


@pytest.mark.parametrize(
    ("target", "faulty", "expected"),
    [
        ("mcp", tool(name="get order"), "warning refused-name"),
        ("mcp", tool({"properties": {}}), "error non-object-root"),
        ("mcp", tool({"type": "dict", "properties": {}}), "error invalid-schema"),
        ("mcp", tool(obj(a={"required": True}, b={"required": False})), "error invalid-schema"),
        ("mcp", taking({"$ref": "other.json"}), "error invalid-schema"),
        ("mcp", taking({"pattern": "["}), "error invalid-schema"),
        ("mcp", taking({"type": "number", "x-mcp-header": "N"}), "error invalid-field"),
        ("mcp", tool(output_schema={"type": "array"}), "warning non-object-output"),
        ("openai", tool(name="a" * 65), "error refused-name"),
        ("openai", tool(description="a" * 1025), "warning description-length"),
        ("openai", tool({"type": "object"}), "warning object-without-properties"),
        ("openai", tool({"type": "object", "oneOf": [obj()]}), "warning root-combinator"),
        ("openai", taking({"type": "array"}), "warning array-without-items"),
        ("openai", taking({"pattern": r"\p{L}"}), "warning refused-keyword"),
        ("openai", many(129), "warning request-limit"),
        ("openai-responses", tool(name="a" * 129), "error refused-name"),
        ("openai-strict", taking({"type": "array"}), "error array-without-items"),
        ("openai-strict", taking(closed(a=TEXT) | {"required": []}), "error not-strict"),
        ("openai-strict", taking({"type": "array", "items": {}}), "error not-strict"),
        ("openai-strict", taking(TEXT | {"default": "a"}), "error refused-keyword"),
        ("openai-strict", taking(TEXT | {"format": "uri"}), "error refused-keyword"),
        ("openai-strict", taking(TEXT | {"pattern": "(?!a)"}), "error refused-keyword"),
        ("openai-strict", taking({"allOf": [TEXT]}), "warning refused-keyword"),
        ("openai-strict", tool(closed(a=TO_PART | {"title": "A"}) | PART), "error refused-keyword"),
        ("openai-strict", tool(nested(11)), "error schema-limit"),
        ("openai-strict", taking({"enum": list(range(1001))}), "warning schema-limit"),
        ("openai-strict", taking({"enum": CHOICES}), "warning schema-limit"),
        ("anthropic", tool(obj() | {"anyOf": [{"required": ["a"]}]}), "error root-combinator"),
        ("anthropic", taking({"minimum": 0, "exclusiveMinimum": True}), "error invalid-schema"),
        ("anthropic", taking(TEXT, "$filter"), "warning refused-key"),
        ("anthropic", [tool(), tool(), tool()], "error duplicate-name"),
        ("anthropic-strict", tool(), "error not-strict"),
        ("anthropic-strict", taking(NUMBER | {"minimum": 0}), "error refused-keyword"),
        ("anthropic-strict", taking(TEXT | {"pattern": r"\ba"}), "error refused-keyword"),
        ("anthropic-strict", taking({"$ref": "#"}), "error refused-keyword"),
        ("anthropic-strict", many(21), "error request-limit"),
        ("gemini", tool(name="1st"), "error refused-name"),
        ("gemini", tool(obj(a=obj(**{"b-c": TEXT}))), "error refused-key"),
        ("gemini", tool(obj(a=TO_PART) | PART), "error refused-keyword"),
        ("gemini", tool(obj(a={"type": ["string", "null"]})), "error refused-keyword"),
        ("gemini", tool(obj(a=NUMBER | {"enum": [1]})), "error refused-keyword"),
        ("gemini", tool(obj(a=TEXT | {"format": "uri"})), "warning refused-keyword"),
        ("gemini", tool(obj(a={"type": "object"})), "warning object-without-properties"),
        ("gemini", tool(obj(["a", "b"])), "error undefined-required"),
        ("gemini-json", many(513), "error request-limit"),
        ("vertex", tool(name="shop:get"), "warning refused-name"),
        ("bedrock", tool(description=""), "error description-length"),
        ("claude-code", tool(name="a" * 118), "warning refused-name"),
        ("cursor", tool(name="a" * 57), "warning refused-name"),
        ("cursor", many(41), "warning request-limit"),
        ("vscode", taking({"description": "a" * 1025}), "warning description-length"),
        ("codex", taking({"description": "あ" * 1700}), "warning schema-limit"),
        ("gemini-cli", tool(name="a" * 55), "error refused-name"),
    ],
)
def test_one_fault_gives_one_finding(target, faulty, expected):
    definitions = faulty if isinstance(faulty, list) else [faulty]
    for language in ("en", "ja"):
        found = refusals(definitions, target, language=language)
        assert [f"{f.severity} {f.rule}" for f in found if f.severity != "info"] == [expected]


@pytest.mark.parametrize(
    ("target", "sound"),
    [
        ("mcp", tool(name="orders.get")),
        ("mcp", tool(obj(["a"]) | {"allOf": [obj(a=TEXT)]})),
        ("mcp", tool(obj(required=TEXT, type=TEXT, items={"default": {"type": "array"}}))),
        ("openai", tool(name="a" * 64)),
        ("openai", taking({"pattern": r"\\p{2}"})),
        ("openai-strict", tool(nested(10))),
        ("openai-strict", tool(closed(a=TO_PART, b={"$ref": "#"}) | PART)),
        ("anthropic", tool(obj(a=obj(**{"$top": TEXT})), "a" * 128)),
        ("anthropic-strict", tool(closed(a=TO_PART, b=TO_PART) | PART)),
        ("gemini-json", tool(closed(a={"const": 1}) | {"$schema": "x"}, "shop:orders.get")),
        ("vertex", tool(closed(a=TO_PART) | PART)),
        ("cursor", tool(name="a" * 56)),
    ],
)
def test_what_is_within_the_limits_is_not_reported(target, sound):
    assert refusals([sound], target) == []


def test_one_finding_names_all_the_targets_concerned():
    [finding] = refusals([tool(name="a" * 70)], "mcp", "openai", "bedrock", "vscode")
    assert finding.message.endswith(
        "the limit is 64 for bedrock, 64 for openai, 55 for vscode (reportedly) after `mcp_shop_`."
    )


def test_a_name_with_two_faults_is_not_blamed_on_a_target_that_takes_it():
    found = refusals([tool(name="orders.get")], *TARGETS)
    [message] = [finding.message for finding in found if finding.rule == "refused-name"]
    assert "openai" in message
    assert "gemini" not in message


def test_a_tool_that_asks_for_strict_mode_is_held_to_it():
    tools = [{"name": f"t{n}", "input_schema": closed(), "strict": True} for n in range(21)]
    tools[0]["input_schema"] = obj()
    assert {finding.rule for finding in refusals(read(tools))} == {"not-strict", "request-limit"}
    assert refusals(read(tools), "gemini-json") == []


def test_a_lifted_cap_is_only_mentioned_unless_its_target_is_named():
    [finding] = refusals([tool(description="a" * 1025)])
    assert (finding.rule, finding.severity) == ("description-length", "info")

"""Definitions that are broken whatever the target."""

from collections.abc import Iterator

from dogudana.audit.example import Example, sample
from dogudana.audit.rule import Hit, rule
from dogudana.audit.subject import Subject
from dogudana.core import Failure, JsonObject, Severity, compact
from dogudana.core.pointers import keys_of, value_at
from dogudana.providers.limits import CLIENTS
from dogudana.providers.violations import ROOT
from dogudana.schema.flaws import flaws, flaws_among
from dogudana.schema.normalize import misplaced_headers, mistyped_fields
from dogudana.schema.walk import alternatives, properties_of, required_of, walk
from dogudana.text import Phrase, shorten

FIXABLE = Phrase("`--fix` corrects this.", "`--fix` で修正できます。")
LIST_IT = Phrase(
    "List the required names on the object that holds them, as `--fix` does.",
    "必須の名前は親オブジェクトの `required` に列挙してください (`--fix` で修正できます)。",
)
NO_SCHEMA = Phrase("There is no input schema.", "入力スキーマがありません。")
MISPLACED_HEADER = Phrase(
    "`x-mcp-header` must be a unique header name, on a string, integer or boolean that is "
    "reached through `properties` alone.",
    "`x-mcp-header` は重複のないヘッダー名とし、`properties` だけでたどれる string、integer、"
    "boolean に付ける必要があります。",
)

_VALID = sample("get_order", order_id="Such as ord_81.")
_PARAMETERS = _VALID["inputSchema"]["properties"]
_WHOLE_VALUES = ("items", "additionalProperties")


def _with_schema(**schema: object) -> Example:
    return Example(_VALID | {"inputSchema": schema})


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{keyword}` is {value}, but must be {expected}.",
        "`{keyword}` が {value} ですが、{expected}である必要があります。",
    ),
    why=Phrase(
        "The schema is not valid JSON Schema. An API fails the whole request over it, and some "
        "clients drop every tool of the server.",
        "スキーマが JSON Schema として不正です。API はリクエスト全体を失敗させ、"
        "サーバーの全ツールを"
        "捨てるクライアントもあります。",
    ),
    cure=Phrase(
        "Correct the value, or remove the keyword.", "値を直すか、キーワードを削除してください。"
    ),
    bad=Example(sample("get_order", order_id={"type": "string", "required": True})),
    good=_with_schema(type="object", properties=_PARAMETERS, required=["order_id"]),
)
def invalid_schema(tool: Subject) -> Iterator[Hit]:
    definition = tool.definition
    seen = set()
    for root, schema, parts in (
        (ROOT, definition.input_schema, tool.schemas),
        (
            "/outputSchema",
            definition.output_schema,
            walk(definition.output_schema, "/outputSchema"),
        ),
    ):
        for flaw in flaws_among(parts, schema, root):
            if (root, flaw.keyword) not in seen:
                seen.add((root, flaw.keyword))
                value = value_at(schema, flaw.pointer.removeprefix(root))
                is_flag = flaw.keyword == "required" and isinstance(value, bool)
                yield Hit(
                    flaw.pointer,
                    keyword=flaw.keyword,
                    value=shorten(compact(value), 60),
                    expected=flaw.expected,
                    cure=LIST_IT if is_flag else FIXABLE if flaw.repair else None,
                )


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        'The root of the input schema does not say `"type": "object"`.',
        '入力スキーマのルートに `"type": "object"` がありません。',
    ),
    why=Phrase(
        "Arguments are always an object, and the schema must say so. MCP and every API insist on "
        "it, even for a tool without parameters.",
        "引数は常にオブジェクトであり、スキーマにもそう書く必要があります。パラメーターのない"
        "ツールでも、MCP とすべての API が要求します。",
    ),
    cure=Phrase(
        'Write `{{"type": "object", "properties": {{…}}}}`.',
        '`{{"type": "object", "properties": {{…}}}}` の形にしてください。',
    ),
    bad=_with_schema(properties=_PARAMETERS),
    good=Example(_VALID),
)
def non_object_root(tool: Subject) -> Iterator[Hit]:
    schema = tool.definition.input_schema
    if not isinstance(schema, dict):
        if tool.name:
            yield Hit(ROOT, says=NO_SCHEMA if schema is None else None)
    elif schema.get("type") != "object" and all(flaw.pointer != "/type" for flaw in flaws(schema)):
        yield Hit(ROOT)


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`required` names {names}, which `properties` does not define.",
        "`required` にある {names} が `properties` に定義されていません。",
    ),
    why=Phrase(
        "The model must send a value that nothing describes. Gemini and the strict modes refuse "
        "the tool; elsewhere its calls fail.",
        "モデルは、どこにも説明のない値を送らなければなりません。Gemini と strict モードはツールを"
        "拒否し、それ以外では呼び出しが失敗します。",
    ),
    cure=Phrase(
        "Define the property, or take its name out of `required`.",
        "プロパティを定義するか、`required` から名前を外してください。",
    ),
    bad=_with_schema(type="object", properties=_PARAMETERS, required=["id"]),
    good=_with_schema(type="object", properties=_PARAMETERS, required=["order_id"]),
)
def undefined_required(tool: Subject) -> Iterator[Hit]:
    root = tool.definition.input_schema
    for pointer, schema in tool.schemas:
        if "required" not in schema:
            continue
        missing = [name for name in required_of(schema) if name not in properties_of(schema)]
        if missing and _stands_alone(pointer):
            parts = alternatives(schema, root)
            if not any(map(_describes_other_keys, parts)):
                defined = {name for part in parts for name in properties_of(part)}
                if names := ", ".join(f"`{name}`" for name in missing if name not in defined):
                    yield Hit(f"{pointer}/required", names=shorten(names, 200))


def _stands_alone(pointer: str) -> bool:
    """Under `anyOf`, `if` and the like, a schema may require what its parent defines."""
    keys = iter(keys_of(pointer)[1:])
    return all(
        key in _WHOLE_VALUES or (key == "properties" and next(keys, None) is not None)
        for key in keys
    )


def _describes_other_keys(schema: JsonObject) -> bool:
    return "patternProperties" in schema or isinstance(schema.get("additionalProperties"), dict)


@rule(
    Severity.ERROR,
    Failure.WRONG_TOOL,
    says=Phrase(
        "`{key}` is {value}, which is not of the type that MCP gives it.",
        "`{key}` が {value} ですが、MCP の定める型ではありません。",
    ),
    why=Phrase(
        "A field breaks MCP's own rules for a tool. Clients check them, and drop the tool or the "
        "whole list.",
        "フィールドが MCP のツールの規則に反しています。クライアントはこれを検査し、ツールまたは"
        "一覧全体を捨てます。",
    ),
    cure=Phrase("Correct the field, or remove it.", "フィールドを直すか、削除してください。"),
    bad=Example(_VALID | {"annotations": {"readOnlyHint": "yes"}}),
    good=Example(_VALID | {"annotations": {"readOnlyHint": True}}),
)
def invalid_field(tool: Subject) -> Iterator[Hit]:
    if any(target == "mcp" or target in CLIENTS for target in tool.targets):
        for pointer in mistyped_fields(tool.definition):
            value = compact(value_at(tool.definition.to_mcp(), pointer))
            yield Hit(pointer, key=keys_of(pointer)[-1], value=shorten(value, 60))
        if "x-mcp-header" in tool.written:
            for pointer in misplaced_headers(tool.definition.input_schema):
                yield Hit(ROOT + pointer, says=MISPLACED_HEADER)

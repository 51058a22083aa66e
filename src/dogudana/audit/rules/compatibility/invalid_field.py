from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule
from dogudana.audit.rules.compatibility import VALID
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity, compact
from dogudana.core.pointers import keys_of, value_at
from dogudana.providers.limits import CLIENTS
from dogudana.providers.violations import ROOT
from dogudana.schema.normalize import misplaced_headers, mistyped_fields
from dogudana.text import Phrase, shorten

MISPLACED_HEADER = Phrase(
    "`x-mcp-header` must be a unique header name, on a string, integer or boolean that is "
    "reached through `properties` alone.",
    "`x-mcp-header` は重複のないヘッダー名とし、`properties` だけでたどれる string、integer、"
    "boolean に付ける必要があります。",
)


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
    bad=Example(VALID | {"annotations": {"readOnlyHint": "yes"}}),
    good=Example(VALID | {"annotations": {"readOnlyHint": True}}),
)
def invalid_field(tool: Subject) -> Iterator[Hit]:
    if any(target == "mcp" or target in CLIENTS for target in tool.targets):
        for pointer in mistyped_fields(tool.definition):
            value = compact(value_at(tool.definition.to_mcp(), pointer))
            yield Hit(pointer, key=keys_of(pointer)[-1], value=shorten(value, 60))
        if "x-mcp-header" in tool.written:
            for pointer in misplaced_headers(tool.definition.input_schema):
                yield Hit(ROOT + pointer, says=MISPLACED_HEADER)

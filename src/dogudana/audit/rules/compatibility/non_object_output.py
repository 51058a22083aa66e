from collections.abc import Iterable

from dogudana.audit.rule import Example, Hit, rule
from dogudana.audit.rules.compatibility import AS_FOUND, LOOKUP, TEXT, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.providers.limits import Need
from dogudana.text import Phrase


@rule(
    Severity.WARNING,
    Failure.MISREAD_RESULT,
    says=AS_FOUND,
    why=Phrase(
        "Clients before MCP 2026-07-28 take only an object as structured output. They may refuse "
        "the whole list of tools.",
        "MCP 2026-07-28 より前のクライアントは、構造化出力にオブジェクトしか受け付けません。"
        "ツールの"
        "一覧全体を拒否することがあります。",
    ),
    cure=Phrase(
        "Return the value under a key of an object.",
        "値をオブジェクトのキーに入れて返してください。",
    ),
    bad=Example(LOOKUP | {"outputSchema": {"type": "array", "items": TEXT}}),
    good=Example(LOOKUP | {"outputSchema": {"type": "object", "properties": {"name": TEXT}}}),
)
def non_object_output(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, Need.OBJECT_OUTPUT)

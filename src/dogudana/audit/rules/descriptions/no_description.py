from collections import Counter
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.rules.descriptions import GETS_ORDER, WRITE_A_MANUAL
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase("It has no description.", "説明がありません。"),
    why=Phrase(
        "The tool has no description. The model has only the name to choose by. It is only "
        "`info` for a read whose long name is like no other.",
        "ツールに説明がありません。モデルは名前だけで選ぶことになります。"
        "ほかと紛れない長い名前の読み取りツールでは `info` です。",
    ),
    cure=WRITE_A_MANUAL,
    bad=Example(sample("get_order")),
    good=Example(sample("get_order", GETS_ORDER)),
)
def no_description(scope: Scope) -> Iterator[Hit]:
    objects = Counter("".join(tool.pieces[-1:]) for tool in scope.tools)
    for tool in scope.tools:
        if not tool.description.strip():
            is_plain = tool.reads and len(tool.pieces) > 2 and objects[tool.pieces[-1]] == 1
            severity = Severity.INFO if is_plain else None
            yield Hit("/description", tool=tool, severity=severity)

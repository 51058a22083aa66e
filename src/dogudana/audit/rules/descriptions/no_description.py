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
        "`info` for a read whose long name is like no other, on a server that describes others.",
        "ツールに説明がありません。モデルは名前だけで選ぶことになります。"
        "ほかのツールに説明があり、紛れない長い名前の読み取りツールなら `info` です。",
    ),
    cure=WRITE_A_MANUAL,
    bad=Example(sample("get_order")),
    good=Example(sample("get_order", GETS_ORDER)),
)
def no_description(scope: Scope) -> Iterator[Hit]:
    objects = Counter("".join(tool.pieces[-1:]) for tool in scope.tools)
    # Plain names excuse a few gaps, but not a server that describes nothing.
    describing = {tool.server for tool in scope.tools if tool.description.strip()}
    for tool in scope.tools:
        if not tool.description.strip():
            is_plain = tool.reads and len(tool.pieces) > 2 and objects[tool.pieces[-1]] == 1
            is_habit = tool.server not in describing and len(scope.tools) > 1
            severity = Severity.INFO if is_plain and not is_habit else None
            yield Hit("/description", tool=tool, severity=severity)

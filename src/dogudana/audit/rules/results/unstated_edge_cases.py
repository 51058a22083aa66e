import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

_SAYS_EDGE = re.compile(
    r"\b(?:empty|none|no (?:match|result)|nothing|not found|several|multiple match|ambiguous|null)"
    r"|見つから|該当.{0,4}な|一致.{0,4}な|空の|0 ?件|複数",
    re.I,
)


@rule(
    Severity.INFO,
    Failure.MISREAD_RESULT,
    says=Phrase(
        "Nothing says what happens when nothing matches, or several things do.",
        "該当がないとき、または複数あるときにどうなるかが書かれていません。",
    ),
    why=Phrase(
        "A search does not say what no match or several matches look like. The model takes an "
        "empty result for a failure, or the first match for the answer.",
        "該当なしや複数該当のときの結果が書かれていません。モデルは空の結果を失敗と取ったり、"
        "最初の候補を答えと思い込んだりします。",
    ),
    cure=Phrase(
        "Say that no match gives an empty list, and that several come back as candidates.",
        "該当なしなら空の一覧が、複数なら候補の一覧が返ることを書いてください。",
    ),
    bad=Example(sample("search_orders", Phrase("Search orders.", "注文を検索します。"))),
    good=Example(
        sample(
            "search_orders", Phrase("No match gives an empty list.", "該当がなければ空の一覧です。")
        )
    ),
)
def unstated_edge_cases(tool: Subject) -> Iterator[Hit]:
    if tool.verb in ("search", "find", "lookup") and not _SAYS_EDGE.search(tool.description):
        yield Hit("/description")

import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

_SAYS_RESULT = re.compile(
    r"return|result|output|respon|includ|contain|provid|\bwith\b|[:：(（]|返|戻り値|結果|含", re.I
)


@rule(
    Severity.INFO,
    Failure.MISREAD_RESULT,
    says=Phrase("Nothing says what comes back.", "何が返るのか書かれていません。"),
    why=Phrase(
        "Neither the description nor an output schema says what comes back. The model can't plan "
        "its next step.",
        "説明にも出力スキーマにも、何が返るかがありません。モデルは次の手を計画できません。",
    ),
    cure=Phrase(
        "Name the main fields of the result, or give an `outputSchema`.",
        "結果の主な項目を書くか、`outputSchema` を付けてください。",
    ),
    bad=Example(sample("get_order", Phrase("Look up an order.", "注文を調べます。"))),
    good=Example(
        sample("get_order", Phrase("Returns its items and total.", "明細と合計を返します。"))
    ),
)
def unstated_result(tool: Subject) -> Iterator[Hit]:
    relies_on_words = tool.reads and tool.description and not tool.definition.output_schema
    if relies_on_words and not _SAYS_RESULT.search(tool.description):
        yield Hit("/description")

from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


@rule(
    Severity.ERROR,
    Failure.WRONG_TOOL,
    says=Phrase("A definition has no name.", "名前のない定義があります。"),
    why=Phrase(
        "A tool without a name can't be called. Every API refuses the request that holds it.",
        "名前のないツールは呼び出せません。どの API も、それを含むリクエストを拒否します。",
    ),
    cure=Phrase("Give it a `name`, as text.", "文字列の `name` を付けてください。"),
    bad=Example(sample("")),
    good=Example(sample("get_order")),
)
def missing_name(tool: Subject) -> Iterator[Hit]:
    if not tool.name:
        yield Hit("/name")

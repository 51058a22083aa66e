from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


@shelf_rule(
    Severity.ERROR,
    Failure.WRONG_TOOL,
    says=Phrase(
        "{count} tools are named `{name}`.", "`{name}` という名前のツールが {count} 個あります。"
    ),
    why=Phrase(
        "Two tools with one name can't be told apart. An API refuses the request, and a client "
        "keeps only one of them.",
        "同じ名前のツールは区別できません。API はリクエストを拒否し、"
        "クライアントは片方しか残しません。",
    ),
    cure=Phrase(
        "Rename one, or give its server a `prefix` in the shelf file.",
        "片方の名前を変えるか、シェルフファイルでサーバーに `prefix` を付けてください。",
    ),
    bad=Example(sample("get_status"), sample("get_status")),
    good=Example(sample("get_order_status"), sample("get_refund_status")),
)
def duplicate_name(scope: Scope) -> Iterator[Hit]:
    namesakes: dict[str, list[Subject]] = {}
    for tool in scope.tools:
        namesakes.setdefault(tool.name, []).append(tool)
    for name, tools in namesakes.items():
        if name and len(tools) > 1:
            yield Hit("/name", tool=tools[1], name=name, count=len(tools))

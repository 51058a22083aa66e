from collections.abc import Iterable

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.compatibility import AS_FOUND, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


@rule(
    Severity.ERROR,
    Failure.WRONG_TOOL,
    says=AS_FOUND,
    why=Phrase(
        "A target refuses the tool's name, or cuts it. APIs fail the whole request over one name, "
        "and clients put the server's name before it first.",
        "ツール名がターゲットに拒否されるか、切り詰められます。API は名前 1 つでリクエスト全体を"
        "失敗させ、クライアントは名前の前にサーバー名を付けます。",
    ),
    cure=Phrase(
        "Use a short name of letters, digits and underscores. An overlay's `name` renames "
        "somebody else's tool.",
        "英数字とアンダースコアの短い名前にしてください。他者のツールはオーバーレイの `name` で"
        "変えられます。",
    ),
    bad=Example(sample("orders.get")),
    good=Example(sample("orders_get")),
)
def refused_name(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, "name")

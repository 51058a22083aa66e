from collections.abc import Iterable

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.compatibility import AS_FOUND, violation_hits
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase


@rule(
    Severity.ERROR,
    Failure.WRONG_ARGUMENTS,
    says=AS_FOUND,
    why=Phrase(
        "A target refuses the name of a parameter. The whole request then fails.",
        "パラメーター名がターゲットに拒否されます。その場合、リクエスト全体が失敗します。",
    ),
    cure=Phrase(
        "Use letters, digits and underscores, 64 at most, and no digit first.",
        "英数字とアンダースコアで 64 文字以内にし、数字で始めないでください。",
    ),
    bad=Example(sample("search_orders", **{"filter[status]": "Such as paid."})),
    good=Example(sample("search_orders", status="Such as paid.")),
)
def refused_key(tool: Subject) -> Iterable[Hit]:
    return violation_hits(tool, "key")

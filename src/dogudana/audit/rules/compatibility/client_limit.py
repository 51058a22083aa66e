from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, shelf_rule
from dogudana.audit.rules.compatibility import AS_FOUND, GET_ORDER
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.providers.limits import Size
from dogudana.providers.targets import limits_of
from dogudana.providers.violations import oversize
from dogudana.text import Phrase


@shelf_rule(
    Severity.INFO,
    Failure.MISREAD_RESULT,
    says=AS_FOUND,
    why=Phrase(
        "The shelf allows a longer result or wait than a client does. The client then cuts the "
        "result with no way to read on, or gives up on a call that is still running.",
        "シェルフが、クライアントの上限より長い結果や待ち時間を許しています。"
        "クライアントは続きを読めない"
        "形で結果を切るか、実行中の呼び出しを打ち切ります。",
    ),
    cure=Phrase(
        "Lower `max_tokens` or `timeout` in the shelf file, or raise the client's limit.",
        "シェルフファイルの `max_tokens` や `timeout` を下げるか、"
        "クライアントの上限を上げてください。",
    ),
    bad=Example(GET_ORDER, targets=["codex"], timeout=120),
    good=Example(GET_ORDER, targets=["claude-desktop"], timeout=120),
)
def client_limit(scope: Scope) -> Iterator[Hit]:
    # Unless somebody set it, a result's size is fitted to the client that is connected.
    sizes = (tool.policy.max_tokens for tool in scope.tools if tool.policy.sets_max_tokens)
    allowed = {
        Size.RESULT_TOKENS: max(sizes, default=0),
        Size.SECONDS: max((tool.policy.timeout for tool in scope.tools), default=0),
    }
    for size, amount in allowed.items():
        for violation in oversize(size, amount, limits_of(*scope.targets)):
            yield Hit(violation=violation.message)

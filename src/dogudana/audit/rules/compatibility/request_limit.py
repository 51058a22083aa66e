from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, shelf_rule
from dogudana.audit.rules.compatibility import AS_FOUND, hit
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.providers.targets import limits_of
from dogudana.providers.violations import OF_A_REQUEST, oversize
from dogudana.text import Phrase

FOR_ROLE = Phrase("Role {role}: {violation}", "ロール {role}: {violation}")


def _with_options(count: int) -> Example:
    options = {f"p{number}": {"type": "boolean"} for number in range(count)}
    tool = {"name": "set_options", "inputSchema": {"type": "object", "properties": options}}
    return Example(tool, targets=["anthropic-strict"])


@shelf_rule(
    Severity.ERROR,
    Failure.COST,
    says=AS_FOUND,
    why=Phrase(
        "Together the tools exceed what a target takes in one request. It refuses the request, or "
        "drops the tools past its limit.",
        "ツール全体で、ターゲットが 1 リクエストに受け付ける量を超えています。"
        "リクエストが拒否されるか、"
        "上限を超えたツールが捨てられます。",
    ),
    cure=Phrase(
        'Give each agent a role with fewer tools, or set `discovery = "search"`.',
        'エージェントごとにツールの少ないロールを与えるか、`discovery = "search"` にしてください。',
    ),
    bad=_with_options(25),
    good=_with_options(2),
)
def request_limit(scope: Scope) -> Iterator[Hit]:
    for role, tools in scope.audiences().items():
        # Tools that ask for strict mode by themselves count towards its limits by themselves.
        strict = [tool for tool in tools if len(tool.all_targets) > len(tool.targets)]
        modes = {tool.all_targets[-1] for tool in strict} & {"anthropic-strict"} - {*scope.targets}
        sent = [*(tool.definition for tool in tools), *scope.builtins]
        for counted, limits in (
            (sent, limits_of(*scope.targets)),
            ([tool.definition for tool in strict], limits_of(*modes)),
        ):
            for size, share in OF_A_REQUEST.items():
                if size in limits.sizes:
                    total = sum(map(share, counted))
                    for found in map(hit, oversize(size, total, limits)):
                        found.says = FOR_ROLE if role else None
                        found.values["role"] = role
                        yield found

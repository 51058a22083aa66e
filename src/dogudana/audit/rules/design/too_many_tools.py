from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

MOST_TOOLS = 18
_CHEAP = 10_000
FOR_ROLE = Phrase(
    "The role `{role}` is offered {count} tools; choice gets worse beyond about {most}.",
    "ロール `{role}` には {count} 個のツールが渡されます。{most} "
    "個あたりから選択の精度が落ちます。",
)


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "The model is offered {count} tools at once, for {tokens:,} tokens on every round; choice "
        "gets worse beyond about {most}.",
        "モデルに一度に {count} 個のツール (毎回 {tokens:,} トークン) が渡されます。"
        "{most} 個あたりから選択の精度が落ちます。",
    ),
    why=Phrase(
        "A model is offered too many tools at once. It chooses best among four or five, and pays "
        "for every definition on every round. Without roles, up to 27 is only `info`, and so is "
        "up to 36 that cost under 10,000 tokens.",
        "モデルに一度に渡すツールが多すぎます。最もよく選べるのは 4〜5 個で、"
        "定義のトークンは毎回すべて消費されます。ロールがなければ、27 個まで "
        "(10,000 トークン未満なら 36 個まで) は `info` です。",
    ),
    cure=Phrase(
        'Give each agent a role with the few that it needs, or set `discovery = "search"`.',
        'エージェントごとに必要なツールだけのロールを作るか、`discovery = "search"` '
        "にしてください。",
    ),
    bad=Example(*(sample(f"get_report_{number}") for number in range(40))),
    good=Example(sample("get_report")),
)
def too_many_tools(scope: Scope) -> Iterator[Hit]:
    for role, tools in scope.audiences().items():
        if (count := len(tools) + len(scope.builtins)) > MOST_TOOLS:
            # A role is meant to be lean. For a whole server, a few over is no news.
            tokens = sum(tool.tokens for tool in tools) + scope.builtin_tokens
            is_slight = not role and count <= MOST_TOOLS * (2 if tokens < _CHEAP else 1.5)
            yield Hit(
                says=FOR_ROLE if role else None,
                severity=Severity.INFO if is_slight else None,
                role=role,
                count=count,
                most=MOST_TOOLS,
                tokens=tokens,
            )

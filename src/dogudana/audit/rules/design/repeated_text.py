from collections import defaultdict
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase, count_tokens, shorten

_LONG = 120
"""In bytes, which count English and Japanese about alike."""
_OFTEN = 4
_COSTLY = 1000
_SHARE = 0.2
_NOTICE = Phrase(
    "Before any call, read the shop's terms and tell the user which ones apply. " * 10,
    "呼び出す前に必ずショップの規約を読み、該当する条項を利用者に伝えてください。" * 10,
)


@shelf_rule(
    Severity.WARNING,
    Failure.COST,
    says=Phrase(
        "Text repeated from tool to tool costs {tokens:,} tokens on every round, {share:.0%} of "
        "the server's. The costliest is in {count} tools: “{text}”",
        "ツール間で繰り返される文章が、毎回 {tokens:,} トークン (サーバー全体の {share:.0%}) を"
        "消費します。最大のものは {count} 個のツールにあります: 「{text}」",
    ),
    why=Phrase(
        "Many tools repeat the same long passage. Each copy is paid for on every round, and hides "
        "what sets the tools apart.",
        "多くのツールが同じ長い文章を繰り返しています。写しの分だけ毎回支払うことになり、"
        "ツールごとの違いも埋もれます。",
    ),
    cure=Phrase(
        "Say it once, in the server's `instructions`, and leave a few words in each tool.",
        "サーバーの `instructions` に一度だけ書き、各ツールには短い一言を残してください。",
    ),
    bad=Example(*(sample(f"get_report_{number}", _NOTICE) for number in range(10))),
    good=Example(sample("get_report", _NOTICE)),
)
def repeated_text(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        holders: dict[str, list[Subject]] = defaultdict(list)
        for tool in tools:
            passages = [*tool.description.split("\n\n"), *(one.description for one in tool.outer)]
            for passage in dict.fromkeys(passages):
                holders[passage].append(tool)
        waste = {
            passage: count_tokens(passage) * (len(having) - 1)
            for passage, having in holders.items()
            if len(having) >= _OFTEN and len(passage.encode(errors="replace")) >= _LONG
        }
        if (tokens := sum(waste.values())) < _COSTLY:
            continue
        if (share := tokens / sum(tool.tokens for tool in tools)) >= _SHARE:
            worst = max(waste, key=waste.__getitem__)
            first, *others = holders[worst]
            yield Hit(
                tool=first,
                related=[tool.name for tool in others],
                tokens=tokens,
                share=share,
                count=len(holders[worst]),
                text=shorten(" ".join(worst.split()), 80),
            )

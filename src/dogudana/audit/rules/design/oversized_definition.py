from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

MOST_TOKENS = 1000


@rule(
    Severity.WARNING,
    Failure.COST,
    says=Phrase(
        "Its definition costs {tokens:,} tokens on every round (over {most:,}).",
        "この定義は毎回 {tokens:,} トークンを消費します ({most:,} 超)。",
    ),
    why=Phrase(
        "A definition is very large. It is paid for on every round, whether or not it is used. "
        "Up to 2,000 tokens it is only `info`.",
        "定義が非常に大きくなっています。使っても使わなくても、毎回その分を支払います。"
        "2,000 トークンまでは `info` です。",
    ),
    cure=Phrase(
        "Cut repetition, hide rarely used parameters, and move long guides into a resource.",
        "重複を削り、めったに使わないパラメーターを隠し、長い手引きはリソースに移してください。",
    ),
    bad=Example(sample("get_sales", day={"enum": [f"day_{number}" for number in range(366)]})),
    good=Example(sample("get_sales", day={"type": "string", "format": "date"})),
)
def oversized_definition(tool: Subject) -> Iterator[Hit]:
    if tool.tokens > MOST_TOKENS:
        severity = Severity.INFO if tool.tokens < 2 * MOST_TOKENS else None
        yield Hit(severity=severity, tokens=tool.tokens, most=MOST_TOKENS)

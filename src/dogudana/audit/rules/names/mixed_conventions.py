import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, listing, sample, shelf_rule
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

_CONVENTIONS = {
    "snake_case": re.compile(r"[a-z0-9]+(?:_+[a-z0-9]+)+"),
    "kebab-case": re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)+"),
    "camelCase": re.compile(r"[a-z0-9]+[A-Z][A-Za-z0-9]*"),
    "PascalCase": re.compile(r"[A-Z][a-z0-9]+[A-Z][A-Za-z0-9]*"),
}


@shelf_rule(
    Severity.INFO,
    Failure.WRONG_TOOL,
    says=Phrase(
        "Most names are in {usual}, but not {tools}.",
        "ほとんどの名前は {usual} ですが、{tools} は違います。",
    ),
    why=Phrase(
        "One server's names follow several conventions. A model may then write a name in the "
        "wrong one.",
        "一つのサーバーの名前に複数の命名規則が混ざっています。モデルが別の規則で名前を"
        "書いてしまうことがあります。",
    ),
    cure=Phrase("Keep to one convention.", "命名規則を一つにそろえてください。"),
    bad=Example(sample("get_order"), sample("refundOrder")),
    good=Example(sample("get_order"), sample("refund_order")),
)
def mixed_conventions(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        named = {
            convention: [tool.name for tool in tools if pattern.fullmatch(tool.name)]
            for convention, pattern in _CONVENTIONS.items()
        }
        usual = max(named, key=lambda convention: len(named[convention]))
        if odd := [name for key, names in named.items() if key != usual for name in names]:
            yield Hit(related=odd, usual=usual, tools=listing(odd))

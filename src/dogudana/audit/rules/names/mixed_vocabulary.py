from collections import defaultdict
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, listing, sample, shelf_rule
from dogudana.audit.rules.synonyms import SYNONYMS
from dogudana.audit.subject import Scope
from dogudana.core import Failure, Severity
from dogudana.text import Phrase

# These are near enough to overlap, yet authors mean different things by them.
_SHADES = frozenset({"read", "load", "query", "add", "new", "insert", "remove", "client", "issue"})
_GROUP_OF = {word: group[0] for group in SYNONYMS for word in group if word not in _SHADES}


@shelf_rule(
    Severity.INFO,
    Failure.WRONG_TOOL,
    says=Phrase(
        "The names use {synonyms} for one idea: {tools}.",
        "同じ意味に {synonyms} を使い分けています: {tools}。",
    ),
    why=Phrase(
        "Names use different words for the same idea. The model looks for a difference that is "
        "not there.",
        "同じ意味に別々の語を使っています。モデルは、ありもしない違いを探してしまいます。",
    ),
    cure=Phrase("Choose one word and keep to it.", "語を一つに決めて統一してください。"),
    bad=Example(sample("find_order"), sample("search_customers")),
    good=Example(sample("search_orders"), sample("search_customers")),
)
def mixed_vocabulary(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        users: dict[str, dict[str, str]] = defaultdict(dict)
        for tool in tools:
            for piece in tool.pieces:
                if piece in _GROUP_OF:
                    users[_GROUP_OF[piece]].setdefault(piece, tool.name)
        for used in users.values():
            if len(names := list(dict.fromkeys(used.values()))) > 1:
                yield Hit(related=names, synonyms=listing(used), tools=listing(names))

"""Names are specific, and keep to one convention and one vocabulary."""

import re
from collections import defaultdict
from collections.abc import Iterator

from dogudana.audit.example import Example, sample
from dogudana.audit.reach import fetched_urls
from dogudana.audit.rule import Hit, listing, shelf_rule
from dogudana.audit.subject import Scope, Subject
from dogudana.audit.synonyms import SYNONYMS
from dogudana.core import Failure, Severity
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

_GENERIC = vocabulary("""
    get set list search find query fetch read write create add update delete remove run execute exec
    call send lookup analyze check test eval retrieve do handle process manage perform main handler
    data info information detail details content item items thing stuff value result results tool
    function helper util utils action operation input output new my all it 1 2 3
    データ 情報 処理 ツール 検索 取得 実行 更新 削除 作成 登録 一覧
""")
_CONNECTOR = {"search", "fetch"}
"""ChatGPT's connectors must have these very names."""
_ERRANDS = (["task"], ["job"], ["work"], ["request"])


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "The name does not say what the tool works on.",
        "名前から、何を扱うツールなのか分かりません。",
    ),
    why=Phrase(
        "The name would fit almost any tool. Beside other servers' tools it attracts the wrong "
        "requests, or collides.",
        "どんなツールにも当てはまる名前です。他のサーバーのツールと並ぶと、無関係な依頼を"
        "引き寄せたり、名前が衝突したりします。",
    ),
    cure=Phrase(
        "Name the service and the object, as in `asana_projects_search`. In a shelf file, set "
        "`name`, or the server's `prefix`.",
        "`asana_projects_search` のようにサービスと対象を名前に入れてください。"
        "シェルフファイルでは "
        "`name` かサーバーの `prefix` を指定します。",
    ),
    bad=Example(sample("get_data")),
    good=Example(sample("get_invoice")),
)
def generic_name(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        is_connector = {tool.name for tool in tools} >= _CONNECTOR
        for tool in filter(_is_generic, tools):
            # `run_query` names its object, if not the database, and `fetch` means a URL by custom.
            is_known = "query" in tool.pieces[1:] or (tool.verb == "fetch" and fetched_urls(tool))
            is_known = is_known or (is_connector and tool.name in _CONNECTOR)
            yield Hit("/name", tool=tool, severity=Severity.INFO if is_known else None)


def _is_generic(tool: Subject) -> bool:
    is_errand = tool.pieces[:1] in (["do"], ["handle"], ["perform"]) and tool.pieces[1:] in _ERRANDS
    return is_errand or (0 < len(tool.pieces) < 3 and _GENERIC.issuperset(tool.split))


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

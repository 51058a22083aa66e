from collections.abc import Iterator

from dogudana.audit.inventory import fetched_urls
from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.rules.synonyms import meanings
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

_GENERIC = vocabulary("""
    get set list search find query fetch read write create add update delete remove run execute exec
    call send lookup analyze check test eval retrieve do handle process manage perform main handler
    data info information detail details content item items thing stuff value result results tool
    generate convert validate
    function helper util utils action operation input output new my all it 1 2 3
    データ 情報 処理 ツール 検索 取得 実行 更新 削除 作成 登録 一覧
""")
_CONNECTOR = {"search", "fetch"}
"""ChatGPT's connectors must have these very names."""
_TERSE = 1
_FEW = 3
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
        "requests, or collides. It is only `info` when the description makes up for it, and most "
        "of the server's names are better.",
        "どんなツールにも当てはまる名前です。他のサーバーのツールと並ぶと、無関係な依頼を"
        "引き寄せたり、名前が衝突したりします。"
        "説明で補われていて、ほかの名前の多くが具体的なら `info` です。",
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
        generic = [*filter(_is_generic, tools)]
        # One description can make up for one name, but not for a server with no subject.
        is_habit = len(generic) >= max(_FEW, len(tools) / 2)
        for tool in generic:
            # `run_query` names its object, if not the database, and `fetch` means a URL by custom.
            is_known = "query" in tool.pieces[1:] or (tool.verb == "fetch" and fetched_urls(tool))
            is_known = is_known or (is_connector and tool.name in _CONNECTOR)
            is_known = is_known or (len(meanings(tool.opening_terms)) > _TERSE and not is_habit)
            yield Hit("/name", tool=tool, severity=Severity.INFO if is_known else None)


def _is_generic(tool: Subject) -> bool:
    is_errand = tool.pieces[:1] in (["do"], ["handle"], ["perform"]) and tool.pieces[1:] in _ERRANDS
    return is_errand or (0 < len(tool.pieces) < 3 and _GENERIC.issuperset(tool.split))

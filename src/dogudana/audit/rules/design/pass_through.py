import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.design import GETS_ORDER
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

_ROUTES = vocabulary("path endpoint route")
_REQUEST_PARTS = vocabulary("body query param parameter payload data method")
_OF_AN_API = re.compile(r"(?<![a-z])(?:api|rest|http|endpoint)(?![a-z])|エンドポイント", re.I)
_CALLS = Phrase("Call the shop's API.", "ショップの API を呼び出します。")


@rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "It passes raw requests through: a free `{name}` reaches any endpoint, and no schema says "
        "what each takes.",
        "リクエストを素通しします。自由記述の `{name}` でどのエンドポイントにも届き、"
        "それぞれの入力を示すスキーマもありません。",
    ),
    why=Phrase(
        "One tool stands for a whole API. The model guesses paths and bodies, and a harmless call "
        "can't be allowed apart from a harmful one.",
        "一つのツールが API 全体の窓口になっています。モデルはパスと本文を推測するしかなく、"
        "無害な呼び出しだけを許可することもできません。",
    ),
    cure=Phrase(
        "Offer a typed tool for each common task, and limit the path with `enum` or `pattern`.",
        "よく使うタスクごとに型のあるツールを用意し、"
        "パスは `enum` か `pattern` で制限してください。",
    ),
    bad=Example(sample("shop_request", _CALLS, path="", body={"type": "object"})),
    good=Example(sample("get_order", GETS_ORDER, order_id="")),
)
def pass_through(tool: Subject) -> Iterator[Hit]:
    for route in tool.outer:
        if route.last not in _ROUTES or not route.required or not route.is_free_text:
            continue
        is_route = _ROUTES.union(("api", "url", "request", "resource")).issuperset(route.pieces)
        has_rest = any(
            one.last in _REQUEST_PARTS and not one.has("properties") for one in tool.outer
        )
        about = f"{tool.name} {tool.description[:200]} {route.name} {route.text}"
        if is_route and has_rest and _OF_AN_API.search(about):
            yield Hit(route.pointer, name=route.name)

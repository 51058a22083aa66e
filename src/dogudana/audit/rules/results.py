"""Results are bounded and understood, and definitions are worth their tokens."""

import re
from collections.abc import Iterator

from dogudana.audit.example import Example, sample
from dogudana.audit.rule import Hit, listing, rule
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Policy, Severity, compact
from dogudana.inference.patterns import Clued
from dogudana.inference.verbs import opening
from dogudana.schema.parameters import described
from dogudana.schema.walk import properties_of, walk
from dogudana.text import Phrase
from dogudana.text.words import singular, split_name, vocabulary

_BOUNDS = vocabulary("""
    limit max maximum top page cursor offset count size depth head tail first last num n k line
    length per after range result day rows
""")
_SAYS_BOUND = Clued(
    r"\b(?:up to|at most|top|first|last|latest|max(?:imum)?(?: of)?|limited to) (?:\d|ten|five)"
    r"|paginat|truncat"
    r"|\d ?[件条个]|ページ|分页",
    re.I,
    clues="up to|at most|top |first |last |latest |max|limited to|paginat|truncat|件|条|个"
    "|ページ|分页",
)
_SAYS_ALL = re.compile(
    r"\b(?:entire|whole|recursive(?:ly)?) (?!search)|\ball\b|\bevery\b|全件|すべての|全ての|全文"
    r"|所有|全部",
    re.I,
)
_SAYS_EVERY = re.compile(r"\bevery\b|in the (?:database|system)\b", re.I)
_SAYS_WHOLE = re.compile(r"\b(?:entire|whole|recursive) |全件|全文", re.I)
# Collections that grow with use.
_GROWING = vocabulary("""
    log message email mail event record row order transaction issue ticket comment commit contact
    customer user file document note task post invoice payment product item entry history
    chat room conversation thread paper article recipe employee
""")
_BRIEF = re.compile(r'"enum":\[[^\]]*"(?:toc|outline|summary|concise|brief|minimal)"')
_USUAL_CAP = Policy().max_tokens
_NARROWED = vocabulary("overview summary selected current with")
_LOGS = Phrase("List all log entries.", "すべてのログを一覧します。")
RETURNS_WHOLE = Phrase(
    "It returns the whole of something that can be large, with no limit, depth or page to ask for.",
    "大きくなり得るものを丸ごと返しますが、件数・深さ・ページを指定できません。",
)


@rule(
    Severity.WARNING,
    Failure.COST,
    says=Phrase(
        "It returns a list with no limit or page, and states no bound.",
        "一覧を返しますが、件数やページを指定できず、上限も書かれていません。",
    ),
    why=Phrase(
        "A result has no bound. One call can fill the context, or be cut by the client without a "
        "word. It is only `info` for lists that are usually short or filtered.",
        "結果に上限がありません。一度の呼び出しでコンテキストが埋まったり、クライアントに黙って"
        "切り捨てられたりします。普通は短い一覧や、絞り込める一覧では `info` です。",
    ),
    cure=Phrase(
        "Add filters, a `limit` with a default, and a cursor. In a shelf file, set `max_tokens`.",
        "絞り込み条件、既定値つきの `limit`、カーソルを加えてください。シェルフファイルでは "
        "`max_tokens` を指定します。",
    ),
    bad=Example(sample("list_logs", _LOGS)),
    good=Example(sample("list_logs", _LOGS, limit={"type": "integer", "default": 20})),
)
def unbounded_result(tool: Subject) -> Iterator[Hit]:
    if not tool.reads or tool.policy.max_tokens < _USUAL_CAP or not tool.pieces:
        return
    if any(
        not _BOUNDS.isdisjoint(one.pieces) or one.name.lower().startswith(("max", "page", "num"))
        for one in tool.parameters
    ):
        return
    if _SAYS_BOUND.search(tool.description):
        return
    first = opening(tool.description)
    if not _NARROWED.isdisjoint(tool.pieces):
        return
    if _SAYS_WHOLE.search(first) and tool.verb in ("get", "read", "list", "fetch", "return", ""):
        has_brief = _BRIEF.search(compact(tool.definition.parameters))
        yield Hit("/inputSchema", says=RETURNS_WHOLE, severity=Severity.INFO if has_brief else None)
        return
    nouns = [piece for piece in tool.split if piece != tool.verb]
    plural = bool(nouns) and nouns[-1] not in tool.pieces
    if tool.verb in ("list", "search") or (
        tool.verb in ("get", "read", "fetch")
        and plural
        and (_SAYS_ALL.search(first) or tool.pieces[-1] in _GROWING)
    ):
        grows = plural and (
            singular(nouns[-1]) in _GROWING or "all" in nouns or _SAYS_EVERY.search(first)
        )
        filtered = any(one.last != "id" and not one.has("properties") for one in tool.parameters)
        yield Hit("/inputSchema", severity=None if grows and not filtered else Severity.INFO)


_SAYS_RESULT = re.compile(
    r"return|result|output|respon|includ|contain|provid|\bwith\b|[:：(（]|返|戻り値|結果|含", re.I
)


@rule(
    Severity.INFO,
    Failure.MISREAD_RESULT,
    says=Phrase("Nothing says what comes back.", "何が返るのか書かれていません。"),
    why=Phrase(
        "Neither the description nor an output schema says what comes back. The model can't plan "
        "its next step.",
        "説明にも出力スキーマにも、何が返るかがありません。モデルは次の手を計画できません。",
    ),
    cure=Phrase(
        "Name the main fields of the result, or give an `outputSchema`.",
        "結果の主な項目を書くか、`outputSchema` を付けてください。",
    ),
    bad=Example(sample("get_order", Phrase("Look up an order.", "注文を調べます。"))),
    good=Example(
        sample("get_order", Phrase("Returns its items and total.", "明細と合計を返します。"))
    ),
)
def unstated_result(tool: Subject) -> Iterator[Hit]:
    relies_on_words = tool.reads and tool.description and not tool.definition.output_schema
    if relies_on_words and not _SAYS_RESULT.search(tool.description):
        yield Hit("/description")


_SAYS_EDGE = re.compile(
    r"\b(?:empty|none|no (?:match|result)|nothing|not found|several|multiple match|ambiguous|null)"
    r"|見つから|該当.{0,4}な|一致.{0,4}な|空の|0 ?件|複数",
    re.I,
)


@rule(
    Severity.INFO,
    Failure.MISREAD_RESULT,
    says=Phrase(
        "Nothing says what happens when nothing matches, or several things do.",
        "該当がないとき、または複数あるときにどうなるかが書かれていません。",
    ),
    why=Phrase(
        "A search does not say what no match or several matches look like. The model takes an "
        "empty result for a failure, or the first match for the answer.",
        "該当なしや複数該当のときの結果が書かれていません。モデルは空の結果を失敗と取ったり、"
        "最初の候補を答えと思い込んだりします。",
    ),
    cure=Phrase(
        "Say that no match gives an empty list, and that several come back as candidates.",
        "該当なしなら空の一覧が、複数なら候補の一覧が返ることを書いてください。",
    ),
    bad=Example(sample("search_orders", Phrase("Search orders.", "注文を検索します。"))),
    good=Example(
        sample(
            "search_orders", Phrase("No match gives an empty list.", "該当がなければ空の一覧です。")
        )
    ),
)
def unstated_edge_cases(tool: Subject) -> Iterator[Hit]:
    if tool.verb in ("search", "find", "lookup") and not _SAYS_EDGE.search(tool.description):
        yield Hit("/description")


_INTERNAL = vocabulary("uuid guid etag mimetype cachehit traceid shard checksum")
_SHORTHAND = re.compile(r"[a-z]\d?|[a-z]{2}|[b-df-hj-np-tv-xz]{3,5}")
_WELL_KNOWN = vocabulary("""
    id ok to at by of in is on no up as x y z ui ip os db cc bcc ms km kg px kb mb gb kph mph html
    pdf css sql xml csv svg png http https dns ssl tls ttl src
""")


@rule(
    Severity.WARNING,
    Failure.MISREAD_RESULT,
    says=Phrase(
        "The result has fields that mean little to a model and are not described: {names}.",
        "結果に、モデルには意味が分からず説明もない項目があります: {names}。",
    ),
    why=Phrase(
        "Result fields are abbreviations or internals. The model misreads them or wastes tokens on "
        "them. One or two are only `info`.",
        "結果の項目が略語や内部情報です。モデルは読み違えるか、トークンを無駄にします。"
        "1〜2 個なら `info` です。",
    ),
    cure=Phrase(
        "Give them plain names or descriptions, or leave them out with `concise`.",
        "分かる名前か説明を付けるか、`concise` で結果から除いてください。",
    ),
    bad=Example(sample("get_order") | {"outputSchema": {"properties": {"st": {}, "uuid": {}}}}),
    good=Example(sample("get_order") | {"outputSchema": {"properties": {"status": {}}}}),
)
def cryptic_result(tool: Subject) -> Iterator[Hit]:
    names = {
        name: None
        for _, schema in walk(tool.definition.output_schema)
        for name, field in properties_of(schema).items()
        if not described(field) and _is_cryptic(split_name(name))
    }
    if names and not tool.policy.concise:
        severity = None if len(names) > 2 else Severity.INFO
        yield Hit("/outputSchema", severity=severity, names=listing(names))


def _is_cryptic(pieces: list[str]) -> bool:
    return "".join(pieces) in _INTERNAL or any(map(_SHORTHAND.fullmatch, set(pieces) - _WELL_KNOWN))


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
        "Up to 1,200 tokens it is only `info`.",
        "定義が非常に大きくなっています。使っても使わなくても、毎回その分を支払います。"
        "1,200 トークンまでは `info` です。",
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
        severity = Severity.INFO if tool.tokens < 1.2 * MOST_TOKENS else None
        yield Hit(severity=severity, tokens=tool.tokens, most=MOST_TOKENS)

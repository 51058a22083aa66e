import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Policy, Severity, compact
from dogudana.inference.verbs import opening
from dogudana.text import Phrase
from dogudana.text.words import singular, vocabulary

_BOUNDS = vocabulary("""
    limit max maximum top page cursor offset count size depth head tail first last num n k line
    length per after range result day rows
""")
_SAYS_BOUND = re.compile(
    r"\b(?:up to|at most|top|first|last|latest|max(?:imum)?(?: of)?|limited to) (?:\d|ten|five)"
    r"|paginat|truncat"
    r"|\d ?[件条个]|ページ|分页",
    re.I,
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

import re
from collections.abc import Iterator
from itertools import takewhile

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Policy, Severity, compact
from dogudana.schema.parameters import Parameter
from dogudana.schema.prose import stated_range
from dogudana.text import Phrase
from dogudana.text.words import singular, vocabulary

_BOUNDS = vocabulary("""
    limit max maximum top page cursor offset count size depth head tail first last num n k line
    length per after range result day rows period hour timeframe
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
    chat room conversation thread paper article recipe employee path endpoint tweet review
    member activity deal lead page bookmark memo
""")
_BRIEF = re.compile(r'"enum":\[[^\]]*"(?:toc|outline|summary|concise|brief|minimal)"')
_USUAL_CAP = Policy().max_tokens
_NARROWED = vocabulary("overview summary selected current with")
_LOGS = Phrase("List all log entries.", "すべてのログを一覧します。")
_GETTING = vocabulary("get read fetch load retrieve")
_LARGE = vocabulary("sheet spreadsheet history log graph tree")
_PAGING = vocabulary("page cursor offset after skip start")
_SIZE = re.compile(
    r"limit|tail|depth|top_[kn]|per_page|page_size|count"
    r"|(?:max|num)_(?:result|record|row|item|count|entry|message)"
)
_HUGE = 500
_SAYS_LIST = re.compile(r"\b(?:or list|a list of)\b|一覧", re.I)
_LISTS_ALL = re.compile(r"\b(?:lists|returns) all\b|全件", re.I)
NO_DEFAULT = Phrase(
    "`{name}` is optional with no default or maximum, and there is no paging, so a plain call may "
    "return everything.",
    "`{name}` は省略でき、既定値も上限もページ送りもないため、普通に呼ぶと全件が返りかねません。",
)
HUGE_DEFAULT = Phrase(
    "`{name}` defaults to {default:,}, so a plain call can flood the context.",
    "`{name}` の既定値が {default:,} なので、普通に呼ぶだけでコンテキストがあふれかねません。",
)
NO_MAXIMUM = Phrase("`{name}` has no maximum.", "`{name}` に上限がありません。")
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
        "A result has no bound, or a huge default one. "
        "One call can fill the context, or be cut by the client without a "
        "word. It is only `info` for lists that are usually short.",
        "結果に上限がないか、既定の件数が過大です。"
        "一度の呼び出しでコンテキストが埋まったり、クライアントに黙って"
        "切り捨てられたりします。普通は短い一覧では `info` です。",
    ),
    cure=Phrase(
        "Add filters, a `limit` with a default, and a cursor. In a shelf file, set `max_tokens`.",
        "絞り込み条件、既定値つきの `limit`、カーソルを加えてください。シェルフファイルでは "
        "`max_tokens` を指定します。",
    ),
    bad=Example(sample("list_logs", _LOGS)),
    good=Example(
        sample("list_logs", _LOGS, limit={"type": "integer", "default": 20, "maximum": 100})
    ),
)
def unbounded_result(tool: Subject) -> Iterator[Hit]:
    looks = tool.reads or (
        tool.is_assumed and {tool.verb, *tool.pieces[:1]} & {*_GETTING, "list", "search"}
    )
    if not looks or tool.policy.max_tokens < _USUAL_CAP or not tool.pieces:
        return
    if bounds := [one for one in tool.parameters if _is_bound(one)]:
        yield from _loose_bounds(bounds, tool)
    elif not _SAYS_BOUND.search(tool.description) and _NARROWED.isdisjoint(tool.pieces):
        yield from _without_bounds(tool)


def _is_bound(parameter: Parameter) -> bool:
    is_named = not _BOUNDS.isdisjoint(parameter.pieces)
    return is_named or parameter.name.lower().startswith(("max", "page", "num"))


def _loose_bounds(bounds: list[Parameter], tool: Subject) -> Iterator[Hit]:
    # A service that pages has a page size of its own, and `head` beside `tail` is an extra.
    is_paged = any(not _PAGING.isdisjoint(one.pieces) for one in bounds)
    for one in bounds:
        if not one.is_number or not _SIZE.fullmatch("_".join(one.pieces)):
            continue
        default = one.keywords.get("default")
        if isinstance(default, int | float) and default >= _HUGE:
            yield Hit(one.pointer, says=HUGE_DEFAULT, kind="huge", name=one.label, default=default)
        elif not (one.has("maximum", "exclusiveMaximum", "enum") or stated_range(one.text)):
            is_open = not (one.required or one.has_default or _SAYS_BOUND.search(tool.description))
            if is_open and not is_paged and not any(other.name == "head" for other in bounds):
                yield Hit(one.pointer, says=NO_DEFAULT, kind="open", name=one.label)
            else:
                yield Hit(one.pointer, says=NO_MAXIMUM, severity=Severity.INFO, name=one.label)


def _without_bounds(tool: Subject) -> Iterator[Hit]:
    nouns = [piece for piece in tool.split if piece != tool.verb]
    head = [*takewhile(lambda piece: piece not in ("by", "for", "in", "from", "of"), nouns)]
    noun = singular(next((piece for piece in reversed(head) if piece != "list"), ""))
    gets = tool.verb in _GETTING
    is_whole = _SAYS_WHOLE.search(tool.opening) and (gets or tool.verb in ("list", "return", ""))
    if is_whole or (gets and noun in _LARGE):
        has_brief = _BRIEF.search(compact(tool.definition.parameters))
        severity = Severity.INFO if has_brief else None
        yield Hit("/inputSchema", says=RETURNS_WHOLE, severity=severity, kind="whole")
        return
    lists = (
        tool.verb in ("list", "search")
        or "list" in nouns
        or (gets and _SAYS_LIST.search(tool.opening))
    )
    # In `notes_get`, the plural only names the family.
    plural = bool(head) and head[-1] != singular(head[-1]) and tool.split[-1] != tool.verb
    if lists or (gets and plural and (noun in _GROWING or _SAYS_ALL.search(tool.opening))):
        grows = noun in _GROWING or "all" in nouns or _SAYS_EVERY.search(tool.opening)
        # What is asked for item by item is as long as the request.
        is_picked = any(one.required and "array" in one.types for one in tool.outer)
        is_open_ended = any(_LISTS_ALL.search(one.text) for one in tool.outer if not one.required)
        is_grave = (grows or is_open_ended) and not is_picked and not _is_narrow(tool)
        yield Hit("/inputSchema", severity=None if is_grave else Severity.INFO, kind="list")


def _is_narrow(tool: Subject) -> bool:
    """Whether it lists one folder, or must be given a period or several filters."""
    needed = [one for one in tool.outer if one.required]
    in_folder = tool.verb == "list" and bool(tool.paths)
    return in_folder or len(needed) > 2 or any("date" in one.pieces for one in needed)

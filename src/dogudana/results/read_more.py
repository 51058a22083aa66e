"""The built-in tool that reads on in a cut result, without running its tool again."""

import asyncio
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from dogudana.core import Call, Code, Definition, JsonObject, Language, Offer, Result, ToolError
from dogudana.results.caps import page_cap
from dogudana.results.content import is_within
from dogudana.results.cursors import Cursor, open_cursor
from dogudana.results.paging import first_page, page
from dogudana.results.stored_result import CHARACTERS, ITEMS, Layout, Numbering, StoredResult
from dogudana.text import Phrase, shorten

if TYPE_CHECKING:
    from dogudana.store.database import Store

READ_MORE = "read_more"
INSTRUCTIONS = "instructions"
"""The cursor of all servers' instructions. "instructions:NAME" is one server's."""

DESCRIPTION = Phrase(
    "Returns a truncated result's next page, a range or matching lines.",
    "途中で切られた結果の続き、指定した範囲、または文字列に一致する行を返します。",
)
PARAMETERS: dict[str, tuple[JsonObject, Phrase]] = {
    "cursor": (
        {"type": "string"},
        Phrase("next_cursor from the truncation notice.", "切り詰めの通知にある next_cursor。"),
    ),
    "start": (
        {"type": "integer", "minimum": 1},
        Phrase("First item or line to return.", "返す範囲の最初の項目または行の番号。"),
    ),
    "end": (
        {"type": "integer", "minimum": 1},
        Phrase("Last item or line to return.", "返す範囲の最後の項目または行の番号。"),
    ),
    "match": (
        {"type": "string", "maxLength": 500},
        Phrase("Plain text to find in the whole result.", "結果全体から探す文字列。"),
    ),
    "context": (
        {"type": "integer", "minimum": 0, "maximum": 50},
        Phrase("Lines to show around each match.", "一致した行の前後に示す行数。"),
    ),
}

_MOST_LINES = 5000
_LONGEST_LINE = 2000
_EXCERPT_REACH = 200

NO_INSTRUCTIONS = Phrase("There are no such instructions.", "該当する指示はありません。")
NO_MATCH = Phrase("Nothing matches {text}.", "{text} に一致する箇所はありません。")
STOPPED = Phrase(
    "There are more matches. Search the original cursor again with start={start}.",
    "一致する箇所はまだあります。元の cursor に start={start} を付けて検索し直してください。",
)
BAD_RANGE = Phrase(
    "The range is empty: the result has {total} {unit}.",
    "範囲が空です。結果は全部で {total} {unit}です。",
)
BAD_RANGE_HINT = Phrase(
    "Give a start from 1 to {total}, and an end that is not before it.",
    "start は 1 から {total} の間に、end は start 以上にしてください。",
)


def read_more_offer(
    store: Callable[[], "Store"],
    shelf: str,
    language: Language,
    instructions: Callable[[str | None], dict[str, str]],
) -> Offer:
    """`instructions` gives those that a role may read, by server."""
    properties = {
        name: schema | {"description": description.say(language)}
        for name, (schema, description) in PARAMETERS.items()
    }
    definition = Definition(
        READ_MORE,
        DESCRIPTION.say(language),
        {
            "type": "object",
            "properties": properties,
            "required": ["cursor"],
            "additionalProperties": False,
        },
        annotations={"readOnlyHint": True, "openWorldHint": False},
    )

    async def run(call: Call) -> Result:
        kind, _, server = call.arguments["cursor"].partition(":")
        if kind != INSTRUCTIONS:
            return await asyncio.to_thread(_read, call, store, shelf)
        texts = instructions(call.caller.role)
        text = texts.get(server) if server else "\n\n".join(texts.values())
        found = Result.of(text or NO_INSTRUCTIONS.say(call.language))
        layout = Layout(READ_MORE, [], *page_cap(call))
        return await asyncio.to_thread(_paged, found, call, layout, store, shelf)

    return Offer(definition, run, settings={"risk": "read"})


def _read(call: Call, store: Callable[[], "Store"], shelf: str) -> Result:
    arguments, language = call.arguments, call.language
    stored, cursor = open_cursor(call, store(), shelf)
    if not (arguments.get("match") or arguments.get("start") or arguments.get("end")):
        return page(stored, cursor, language)

    numbering = Numbering(stored)
    start = numbering.position_of(int(arguments.get("start") or 1))
    stop = numbering.position_of(int(arguments.get("end") or numbering.total) + 1)
    if start >= stop:
        raise ToolError(
            Code.INVALID_ARGUMENTS,
            BAD_RANGE.say(language, total=numbering.total, unit=numbering.unit),
            hint=BAD_RANGE_HINT.say(language, total=numbering.total),
            category="validation",
        )
    if text := arguments.get("match"):
        context = arguments.get("context")
        found = Result.of(_matching(stored, start, stop, text, context and int(context), language))
        layout = Layout(stored.layout.tool, [], *stored.layout.cap)
        return _paged(found, call, layout, store, shelf)
    if numbering.in_structured:
        return page(stored, Cursor(stored.id, stored.layout.divide, stop, start), language)
    return page(stored, Cursor(stored.id, start, stop), language)


def _paged(
    found: Result, call: Call, layout: Layout, store: Callable[[], "Store"], shelf: str
) -> Result:
    return found if is_within(found, layout.cap) else first_page(found, call, layout, store, shelf)


def _matching(
    stored: StoredResult, start: int, stop: int, text: str, context: int | None, language: Language
) -> str:
    """`N: line` for a match and `N- line` for its context. Case is ignored."""
    numbering = Numbering(stored)
    # In JSON the text may have been written with escapes.
    spellings = {text, *(json.dumps(text, ensure_ascii=only)[1:-1] for only in (True, False))}
    pattern = re.compile("|".join(map(re.escape, sorted(spellings))), re.IGNORECASE)
    if context is None:
        context = 0 if numbering.unit is ITEMS else 2
    first = numbering.number_at(start)
    if numbering.unit is CHARACTERS:
        excerpts = _excerpts(stored.read(start, stop), pattern)
        found: Iterator[tuple[int, str]] = ((first + at, f": {text}") for at, text in excerpts)
    else:
        found = _by_line(stored.lines(start, stop), first, pattern, context)
    shown = [f"{number}{line}" for number, line in islice(found, _MOST_LINES)]
    if beyond := next(found, None):
        shown.append(STOPPED.say(language, start=beyond[0]))
    return "\n".join(shown) or NO_MATCH.say(language, text=json.dumps(text, ensure_ascii=False))


def _by_line(
    lines: Iterator[str], first: int, pattern: re.Pattern[str], context: int
) -> Iterator[tuple[int, str]]:
    before: deque[tuple[int, str]] = deque(maxlen=context)
    context_until = 0
    for number, line in enumerate(lines, first):
        if pattern.search(line):
            yield from ((n, f"- {shorten(near, _LONGEST_LINE)}") for n, near in before)
            before.clear()
            context_until = number + context
            if len(line) <= _LONGEST_LINE:
                yield number, f": {line}"
            else:
                yield from ((number, f": {excerpt}") for _, excerpt in _excerpts(line, pattern))
        elif number <= context_until:
            yield number, f"- {shorten(line, _LONGEST_LINE)}"
        else:
            before.append((number, line))


def _excerpts(line: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, str]]:
    shown_until = 0
    for found in pattern.finditer(line):
        if found.end() > shown_until:
            start, shown_until = (
                max(found.start() - _EXCERPT_REACH, 0),
                found.end() + _EXCERPT_REACH,
            )
            excerpt = "…" * (start > 0) + line[start:shown_until] + "…" * (shown_until < len(line))
            yield found.start(), excerpt

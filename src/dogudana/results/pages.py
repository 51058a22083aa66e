"""One page of a scroll. Only about a page's worth of text is ever tokenized."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence

from dogudana.core import Json, JsonObject, Language, Result, compact
from dogudana.results.content import is_envelope, shown_texts, with_text
from dogudana.results.cursors import Cursor, notice, room_on_page
from dogudana.results.formats import rendered
from dogudana.results.stored_result import Layout, Piece, Scroll
from dogudana.text import count_tokens

MOST_CHARACTERS_A_TOKEN = 12
"""No page is longer than this allows, even of text that takes fewer tokens."""
_GUESSES = 4


def page(
    scroll: Scroll,
    cursor: Cursor,
    language: Language,
    notices: tuple[JsonObject, ...] = (),
    *,
    kept: bool = True,
) -> Result:
    """The page at a cursor. It carries `notices`, then its own unless it is the last."""
    layout = scroll.layout
    room = room_on_page(layout, language, notices)
    stop = layout.size if cursor.stop is None else cursor.stop
    content: tuple[JsonObject, ...] = ()
    structured, after = None, cursor
    if cursor.at < min(stop, layout.divide):
        end, shown = _fill(scroll, cursor.at, min(stop, layout.divide), room, of_blocks)
        content, structured, after = shown.content, shown.structured, after._replace(at=end)
    if cursor.data_at is not None and cursor.data_at < stop:
        end, shown = _fill(scroll, cursor.data_at, stop, room, of_structured)
        structured, after = shown.structured, after._replace(data_at=end if end < stop else None)
    if after.at < min(stop, layout.divide) or after.data_at is not None:
        notices = (*notices, notice(scroll, cursor, after, language, kept=kept))
    wrapped = layout.wrapped and is_envelope(structured)
    return Result(content, structured, wrapped=wrapped, notices=notices)


def of_blocks(layout: Layout, pieces: list[Piece]) -> Result:
    content = tuple(
        rendered(with_text(block.shell, text), layout.format if block.frame and whole else None)
        for block, text, whole in pieces
    )
    whole = all(piece.whole for piece in pieces)
    return Result(content, layout.echo and layout.echo.of([p.text for p in pieces], whole=whole))


def of_structured(layout: Layout, pieces: list[Piece]) -> Result:
    ((_, text, whole),) = pieces
    structured: Json = json.loads(text) if whole else {"text": text}
    return Result(structured=structured)


def tokens_of(shown: Result) -> int:
    """Of its text or of its structured content, whichever has more."""
    forms = {"\n".join(shown_texts(shown))}
    if shown.structured is not None:
        forms.add(compact(shown.structured))
    return max(map(count_tokens, forms))


def _fill(
    scroll: Scroll, start: int, stop: int, room: int, show: Callable[[Layout, list[Piece]], Result]
) -> tuple[int, Result]:
    def shown(end: int) -> Result:
        return show(scroll.layout, scroll.pieces(start, end))

    def farthest(ends: Sequence[int]) -> int | None:
        return _farthest(start, ends, room, lambda end: tokens_of(shown(end)))

    limit = min(stop, start + room * MOST_CHARACTERS_A_TOKEN)
    ends = _line_ends(scroll, start, limit, room)
    if limit == stop and stop not in ends[-1:] and not scroll.starts_line(stop):
        ends.append(stop)
    # If no line fits, the first is cut, but never just before its break: that may be padding.
    end = farthest(ends) or farthest(range(start + 1, (ends or [limit])[0] - 1)) or start + 1
    return end, shown(end)


def _line_ends(scroll: Scroll, start: int, limit: int, room: int) -> list[int]:
    """Where a page may end. A later block that could have a page to itself is not broken into."""
    ends: list[int] = []
    for part in scroll.parts(start, limit):
        block = scroll.layout.blocks[part.block]
        if block.start > start and block.end - block.start < 4 * room:
            if part.end == block.end <= limit:
                ends.append(block.end)
            continue
        first = max(start, part.start)
        text = scroll.read(first, min(limit, part.end))
        ends += (first + found.end() for found in re.finditer("\n", text))
        if block.frame and not scroll.starts_line(first):
            return ends[:1]  # The tail of an item that was too long gets a page of its own.
    return ends


def _farthest(start: int, ends: Sequence[int], room: int, cost: Callable[[int], int]) -> int | None:
    """An end that fits and nearly fills the room, or else the last that fits."""
    fitting, too_far = -1, len(ends)
    reach, guesses = 2.0 * room, _GUESSES
    while too_far - fitting > 1:
        index = bisect_right(ends, start + reach) - 1 if guesses > 0 else (fitting + too_far) // 2
        index = min(max(index, fitting + 1), too_far - 1)
        tokens = cost(ends[index])
        if 0.9 * room <= tokens <= room:
            return ends[index]
        fitting, too_far = (index, too_far) if tokens <= room else (fitting, index)
        reach, guesses = (ends[index] - start) * 0.96 * room / max(tokens, 1), guesses - 1
    return ends[fitting] if fitting >= 0 else None

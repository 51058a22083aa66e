"""A result that is over the cap goes to the store, and is shown a page at a time.

Everything here blocks. Only about a page's worth of text is ever tokenized.
"""

import logging
import re
import secrets
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import takewhile
from typing import TYPE_CHECKING, TypeAlias

from dogudana.core import Call, Json, JsonObject, Language, Problem, Result, compact, text_block
from dogudana.core.values import load_json
from dogudana.results.caps import Cap
from dogudana.results.content import find_text_copy, is_envelope, shown_text, text_of, with_text
from dogudana.results.cursors import Cursor
from dogudana.results.formats import rendered
from dogudana.results.json_lists import SplitJson, join_json, split_json
from dogudana.results.notices import notice, room_for_lists, room_on_page
from dogudana.results.stored_result import Layout, Piece, StoredResult, Writer
from dogudana.store import tables
from dogudana.text import SetupError

if TYPE_CHECKING:
    from dogudana.store.database import Store

_MOST_CHARACTERS_A_TOKEN = 12
"""No page is longer than this allows, even of text that takes fewer tokens."""
_MOST_SPLIT_BLOCKS = 8
_ITEMS_TRIED = 4
_GUESSES = 4

_Save: TypeAlias = Callable[[], tuple[StoredResult, bool]]


def first_page(
    result: Result, call: Call, layout: Layout, store: Callable[[], "Store"], shelf: str
) -> Result:
    """Store the result, and give its start. Of a failure, that is the error in brief."""
    writer = Writer(layout)

    def save() -> tuple[StoredResult, bool]:
        """Also says whether the store took it."""
        id, chunks, kept = secrets.token_hex(6), writer.chunks(), True
        try:
            tables.pages.save(store(), id, shelf, call.caller, layout.to_json(), chunks)
        except SetupError as error:
            logging.getLogger("dogudana").warning(error.message.say(call.language))
            kept = False
        return StoredResult(id, layout, chunks.__getitem__), kept

    if result.error:
        return _cut_failure(result, result.error, writer, save, call.language)
    return _cut_success(result, writer, save, call.language)


def page(
    stored: StoredResult,
    cursor: Cursor,
    language: Language,
    notices: tuple[JsonObject, ...] = (),
    *,
    kept: bool = True,
) -> Result:
    """The page at a cursor. It carries `notices`, then its own unless it is the last."""
    layout = stored.layout
    room = room_on_page(layout, language, notices)
    if layout.may_leave_out_lists:
        room = max(room - room_for_lists(layout), 10)
    stop = layout.size if cursor.stop is None else cursor.stop
    content: tuple[JsonObject, ...] = ()
    structured, after = None, cursor
    if cursor.at < min(stop, layout.divide):
        end, shown = _fill(stored, cursor.at, min(stop, layout.divide), room, _of_blocks)
        content, structured, after = shown.content, shown.structured, after._replace(at=end)
    if cursor.data_at is not None and cursor.data_at < stop:
        end, shown = _fill(stored, cursor.data_at, stop, room, _of_structured)
        structured, after = shown.structured, after._replace(data_at=end if end < stop else None)
    if after.at < min(stop, layout.divide) or after.data_at is not None:
        notices = (*notices, notice(stored, cursor, after, language, kept=kept))
    wrapped = layout.wrapped and is_envelope(structured)
    return Result(content, structured, wrapped=wrapped, notices=notices)


def _cut_success(result: Result, writer: Writer, save: _Save, language: Language) -> Result:
    layout, structured = writer.layout, result.structured
    room = room_on_page(layout, language, result.notices)
    # With a format, blocks are stored as rendered, and can't be parsed back.
    if structured is not None and not layout.format:
        texts = [text for block in result.content if (text := text_of(block)) is not None]
        copy = find_text_copy(structured, texts)
        if copy and layout.cap.fits(compact(copy.rest), room // 8):
            layout.echo, structured = copy, None
    _write_blocks(writer, result.content, room)
    if structured is not None and not layout.cap.fits(written := compact(structured), room):
        writer.add({}, written, _split(written, layout, room))
        structured = None
    stored, kept = save()
    cursor = Cursor(stored.id, data_at=layout.divide if layout.size > layout.divide else None)
    shown = page(stored, cursor, language, result.notices, kept=kept)

    media = [block for block in result.content if text_of(block) is None]
    leading = len(list(takewhile(lambda block: text_of(block) is None, result.content)))
    content = (*media[:leading], *shown.content, *media[leading:])
    if structured is not None:
        shown = replace(shown, structured=structured, wrapped=result.wrapped)
    return replace(shown, content=content, extra=result.extra)


def _cut_failure(
    result: Result, problem: Problem, writer: Writer, save: _Save, language: Language
) -> Result:
    """Its cursor leads to all that was left out, from the start."""
    cap, room = writer.layout.cap, room_on_page(writer.layout, language, result.notices)
    share = max(room - 40, 64) // 4  # Even the least cap leaves a few words.
    kept_values: JsonObject = {
        name: value if cap.fits(compact(value), share // 2) else None
        for name in ("attempted", "example", "partial_results")
        if (value := getattr(problem, name)) is not None
    }
    message, hint = _ends(problem.message, 2 * share, cap), _ends(problem.hint, share // 2, cap)
    brief = replace(problem, message=message, hint=hint, **kept_values)
    if error := problem.protocol_error:
        said = _ends(str(error.get("message")), 2 * share, cap)
        brief = replace(brief, protocol_error={"code": error.get("code"), "message": said})

    left_out = [problem.message] * (message != problem.message)
    left_out += [problem.hint] * (hint != problem.hint)
    left_out += [compact(getattr(problem, n)) for n, v in kept_values.items() if v is None]
    _write_blocks(writer, (*map(text_block, left_out), *result.content), room)
    notices = result.notices
    if writer.layout.size:
        stored, kept = save()
        start = Cursor(stored.id)
        notices = (*notices, notice(stored, start, start, language, kept=kept))
    media = tuple(block for block in result.content if text_of(block) is None)
    return Result(media, error=brief, extra=result.extra, notices=notices)


def _ends(text: str, max_tokens: int, cap: Cap) -> str:
    """A long message's start and end, where its gist usually is."""
    length = 2 * max_tokens
    if len(text) <= 4 * length and cap.cost(compact(text)) <= max_tokens:
        return text
    while True:
        brief = f"{text[:length]} … {text[len(text) - length // 2 :]}"
        if length == 0 or cap.cost(compact(brief)) <= max_tokens:
            return brief
        length = length * 2 // 3


def _write_blocks(writer: Writer, content: tuple[JsonObject, ...], room: int) -> None:
    layout = writer.layout
    blocks = [block for block in content if text_of(block) is not None]
    texts = [text_of(block) or "" for block in blocks]
    longest = nlargest(_MOST_SPLIT_BLOCKS, range(len(texts)), lambda index: len(texts[index]))
    for index, (block, text) in enumerate(zip(blocks, texts, strict=True)):
        is_long = index in longest and (len(texts) == 1 or len(text) > room // 2)
        split = _split(text, layout, room) if is_long and block.get("type") == "text" else None
        shown = block if split else rendered(block, layout.format)
        writer.add(with_text(block, ""), text_of(shown) or "", split)
    layout.divide = layout.size


def _split(text: str, layout: Layout, room: int) -> SplitJson | None:
    """None if an item could not have a page, since the JSON must then be cut as text."""
    split = split_json(text, longest_frame=2 * room)
    if split is None:
        return None
    if len(split.lists) > 1:
        room -= room_for_lists(layout)
    items = ((slot, item) for slot, found in enumerate(split.lists) for item in found.items)
    for slot, item in nlargest(_ITEMS_TRIED, items, lambda pair: len(pair[1])):
        if len(item) >= room * _MOST_CHARACTERS_A_TOKEN:
            return None
        alone = rendered(text_block(join_json(split.frame, {slot: item})), layout.format)
        if not layout.cap.fits(alone["text"], room):
            return None
    return split


def _of_blocks(layout: Layout, pieces: list[Piece]) -> Result:
    content = tuple(
        rendered(with_text(block.shell, text), layout.format if block.frame and whole else None)
        for block, text, whole in pieces
    )
    whole = all(piece.whole for piece in pieces)
    return Result(content, layout.echo and layout.echo.of([p.text for p in pieces], whole=whole))


def _of_structured(layout: Layout, pieces: list[Piece]) -> Result:
    ((_, text, whole),) = pieces
    structured: Json = load_json(text) if whole else {"text": text}
    return Result(structured=structured)


def _cost_of(shown: Result, cap: Cap) -> int:
    """Of its text or of its structured content, whichever has more."""
    forms = {shown_text(shown, cap)}
    if shown.structured is not None:
        forms.add(compact(shown.structured))
    return max(map(cap.cost, forms))


def _fill(
    stored: StoredResult,
    start: int,
    stop: int,
    room: int,
    show: Callable[[Layout, list[Piece]], Result],
) -> tuple[int, Result]:
    def shown(end: int) -> Result:
        return show(stored.layout, stored.pieces(start, end))

    def farthest(ends: Sequence[int]) -> int | None:
        return _farthest(start, ends, room, lambda end: _cost_of(shown(end), stored.layout.cap))

    limit = min(stop, start + room * _MOST_CHARACTERS_A_TOKEN)
    ends = _line_ends(stored, start, limit, room)
    if limit == stop and stop not in ends[-1:] and not stored.starts_line(stop):
        ends.append(stop)
    # If no line fits, the first is cut, but never just before its break: that may be padding.
    end = farthest(ends) or farthest(range(start + 1, (ends or [limit])[0] - 1)) or start + 1
    return end, shown(end)


def _line_ends(stored: StoredResult, start: int, limit: int, room: int) -> list[int]:
    """Where a page may end. A later block that could have a page to itself is not broken into."""
    ends: list[int] = []
    for part in stored.parts(start, limit):
        block = stored.layout.blocks[part.block]
        if block.start > start and block.end - block.start < 4 * room:
            if part.end == block.end <= limit:
                ends.append(block.end)
            continue
        first = max(start, part.start)
        text = stored.read(first, min(limit, part.end))
        ends += (first + found.end() for found in re.finditer("\n", text))
        if block.frame and not stored.starts_line(first):
            return ends[:1]  # The tail of an item that was too long gets a page of its own.
    return ends


def _farthest(start: int, ends: Sequence[int], room: int, cost: Callable[[int], int]) -> int | None:
    """Interpolation search for an end that nearly fills the room, or else the last that fits."""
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

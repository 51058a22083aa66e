"""Cutting a result that is over the cap: it goes to the store, and its first page to the model."""

import logging
import secrets
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import takewhile
from typing import TYPE_CHECKING

from dogudana.core import Call, JsonObject, Problem, Result, compact, text_block
from dogudana.results.chunks import Chunks
from dogudana.results.content import shown_texts, structured_text, text_of, with_text
from dogudana.results.cursors import Cursor, notice, room_on_page
from dogudana.results.echo import find_echo
from dogudana.results.formats import rendered
from dogudana.results.json_lists import Outline, filled, outline
from dogudana.results.pages import MOST_CHARACTERS_A_TOKEN, page
from dogudana.results.stored_result import Layout, Scroll, Writer
from dogudana.store import tables
from dogudana.text import SetupError, count_tokens
from dogudana.text.tokens import fits

if TYPE_CHECKING:
    from dogudana.store.database import Store

_MOST_OUTLINED_BLOCKS = 8
_ITEMS_TRIED = 4


def is_within(result: Result, max_tokens: int) -> bool:
    return fits("\n".join(shown_texts(result)), max_tokens) and (
        result.structured is None or fits(structured_text(result), max_tokens)
    )


@dataclass(frozen=True, slots=True)
class Cutter:
    """Cuts one result of one call. Blocks while it counts and stores."""

    call: Call
    layout: Layout
    store: Callable[[], "Store"]
    shelf: str

    def cut(self, result: Result) -> Result:
        with closing(Chunks()) as chunks:
            writer = Writer(self.layout, chunks)
            if result.error:
                return self._abridged(writer, result, result.error)
            return self._first_page(writer, result)

    def _first_page(self, writer: Writer, result: Result) -> Result:
        language, layout = self.call.language, self.layout
        room = room_on_page(layout, language, result.notices)
        texts, outlines = self._write_blocks(writer, result.content, room)
        structured = result.structured
        if structured is not None:
            # With a format, blocks are stored as rendered, and can't be parsed back.
            echo = None if layout.format else find_echo(structured, texts, outlines.get(0))
            if echo and fits(compact(echo.rest), room // 8):
                layout.echo, structured = echo, None
            elif not fits(written := compact(structured), room):
                self._write(writer, {}, written, self._outline(written, room, None))
                structured = None
        scroll, kept = self._save(writer)
        cursor = Cursor(scroll.id, data_at=layout.divide if layout.size > layout.divide else None)
        shown = page(scroll, cursor, language, result.notices, kept=kept)

        media = [block for block in result.content if text_of(block) is None]
        leading = len(list(takewhile(lambda block: text_of(block) is None, result.content)))
        content = (*media[:leading], *shown.content, *media[leading:])
        if structured is not None:
            shown = replace(shown, structured=structured, wrapped=result.wrapped)
        return replace(shown, content=content, extra=result.extra)

    def _abridged(self, writer: Writer, result: Result, problem: Problem) -> Result:
        """A failure in brief. Its cursor leads to all of it, from the start."""
        language = self.call.language
        room = room_on_page(self.layout, language, result.notices)
        share = max(room - 40, 64) // 4  # Even the least cap leaves a few words.
        kept_values: JsonObject = {
            name: value if fits(compact(value), share // 2) else None
            for name in ("attempted", "example", "partial_results")
            if (value := getattr(problem, name)) is not None
        }
        message, hint = _ends(problem.message, 2 * share), _ends(problem.hint, share // 2)
        brief = replace(problem, message=message, hint=hint, **kept_values)
        if error := problem.protocol_error:
            said = _ends(str(error.get("message")), 2 * share)
            brief = replace(brief, protocol_error={"code": error.get("code"), "message": said})

        left_out = [problem.message] * (message != problem.message)
        left_out += [problem.hint] * (hint != problem.hint)
        left_out += [compact(getattr(problem, n)) for n, v in kept_values.items() if v is None]
        self._write_blocks(writer, (*map(text_block, left_out), *result.content), room)
        notices = result.notices
        if writer.size:
            scroll, kept = self._save(writer)
            start = Cursor(scroll.id)
            notices = (*notices, notice(scroll, start, start, language, kept=kept))
        media = tuple(block for block in result.content if text_of(block) is None)
        return Result(media, error=brief, extra=result.extra, notices=notices)

    def _write_blocks(
        self, writer: Writer, content: tuple[JsonObject, ...], room: int
    ) -> tuple[list[str], dict[int, Outline]]:
        """Returns the texts, and the outline of each that is cut between items."""
        blocks = [block for block in content if text_of(block) is not None]
        texts = [text_of(block) or "" for block in blocks]
        outlines = {
            index: found
            for index in nlargest(_MOST_OUTLINED_BLOCKS, range(len(texts)), lambda i: len(texts[i]))
            if blocks[index].get("type") == "text"
            and (len(texts) == 1 or len(texts[index]) > room // 2)
            and (found := self._outline(texts[index], room, self.layout.format))
        }
        for index, block in enumerate(blocks):
            if index not in outlines:
                block = rendered(block, self.layout.format)
            self._write(writer, with_text(block, ""), text_of(block) or "", outlines.get(index))
        self.layout.divide = writer.size
        return texts, outlines

    @staticmethod
    def _write(writer: Writer, shell: JsonObject, text: str, found: Outline | None) -> None:
        if found:
            writer.add_json(shell, found)
        else:
            writer.add_text(shell, text)

    @staticmethod
    def _outline(text: str, room: int, format: str | None) -> Outline | None:
        """None if an item could not have a page, since the JSON must then be cut as text."""
        found = outline(text, longest_frame=2 * room)
        if found is None:
            return None
        for slot, item in found.longest_items(_ITEMS_TRIED):
            if len(item) >= room * MOST_CHARACTERS_A_TOKEN:
                return None
            alone = rendered(text_block(filled(found.frame, {slot: item})), format)
            if not fits(alone["text"], room):
                return None
        return found

    def _save(self, writer: Writer) -> tuple[Scroll, bool]:
        """The scroll, and whether the store took it."""

        id, chunks, kept = secrets.token_hex(6), writer.finish(), True
        layout = self.layout.to_json()
        try:
            tables.pages.save(
                self.store(), id, self.shelf, self.call.caller, layout, chunks, chunks.size
            )
        except SetupError as error:
            logging.getLogger("dogudana").warning(error.message.say(self.call.language))
            kept = False
        return Scroll(id, self.layout, chunks.read), kept


def _ends(text: str, max_tokens: int) -> str:
    """A long message's start and end, where its gist usually is."""
    length = 2 * max_tokens
    if len(text) <= 4 * length and count_tokens(compact(text)) <= max_tokens:
        return text
    while True:
        brief = f"{text[:length]} … {text[len(text) - length // 2 :]}"
        if length == 0 or count_tokens(compact(brief)) <= max_tokens:
            return brief
        length = length * 2 // 3

"""A cut result as one long text, and the layout that turns any stretch of it back into blocks.

A JSON list is written an item a line, so that cutting, ranges and matching all work on lines.
Structured content that says something of its own follows the blocks.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple, Self

from dogudana.core import JsonObject
from dogudana.results.caps import Cap
from dogudana.results.content import TextCopy
from dogudana.results.json_lists import SplitJson, join_json
from dogudana.text import Phrase

ITEMS = Phrase("items", "件")
LINES = Phrase("lines", "行")
CHARACTERS = Phrase("characters", "文字")

CHUNK = 2**18
"""In characters. A page is read without fetching the other chunks."""


class Block(NamedTuple):
    shell: JsonObject
    """The content block without its text."""
    frame: list[str] | None
    """The JSON round its lists, if it is cut between items."""
    start: int
    end: int


class Part(NamedTuple):
    """A block of text, or one list of a block of JSON."""

    start: int
    end: int
    block: int
    slot: int = 0
    padded: bool = False
    """Whether its last line break is ours."""
    name: str = ""
    """A list's dotted path."""
    items: int = 0


class Piece(NamedTuple):
    """As much of a block as is on a page."""

    block: Block
    text: str
    whole: bool
    """Whether it is all of the block, or else valid JSON with some of the block's items."""


@dataclass(slots=True)
class Layout:
    """Stored as JSON, so the names of its fields are part of the store's format."""

    tool: str
    filters: list[str]
    max_tokens: int
    max_size: int | None = None
    in_bytes: bool = False
    format: str | None = None
    wrapped: bool = False
    echo: TextCopy | None = None
    """Structured content that repeats the text is not stored, but made from each page."""
    blocks: list[Block] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    divide: int = 0
    """Where the blocks end and the structured content starts."""
    lines_before: list[int] = field(default_factory=lambda: [0])
    """For each chunk, and lastly for the end."""

    @property
    def cap(self) -> Cap:
        return Cap(self.max_tokens, self.max_size, self.in_bytes)

    @property
    def size(self) -> int:
        return self.parts[-1].end if self.parts else 0

    @property
    def may_leave_out_lists(self) -> bool:
        """Whether there is a list, and something else that could fill a page."""
        return len(self.parts) > 1 and any(part.items for part in self.parts)

    def to_json(self) -> JsonObject:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        tuples: JsonObject = {
            "echo": stored["echo"] and TextCopy(*stored["echo"]),
            "blocks": [Block(*block) for block in stored["blocks"]],
            "parts": [Part(*part) for part in stored["parts"]],
        }
        return cls(**stored | tuples)


class Writer:
    """Puts the text together, and notes in the layout where each block lies."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._texts: list[str] = []

    def add(self, shell: JsonObject, text: str, split: SplitJson | None) -> None:
        start = self.layout.size
        if split is None:
            padded = not text.endswith("\n")
            self._add_part(text + "\n" * padded, padded=padded)
        else:
            # Short lists, such as a table's column names, go first: they explain the long ones.
            long = self.layout.max_tokens // 2
            in_order = sorted(
                enumerate(split.lists), key=lambda one: sum(map(len, one[1].items)) > long
            )
            for slot, (name, items) in in_order:
                self._add_part("\n".join([*items, ""]), slot=slot, name=name, items=len(items))
        self.layout.blocks.append(
            Block(shell, split.frame if split else None, start, self.layout.size)
        )

    def chunks(self) -> list[bytes]:
        text, before = "".join(self._texts), self.layout.lines_before
        starts = range(0, len(text), CHUNK)
        for start in starts:
            before.append(before[-1] + text.count("\n", start, start + CHUNK))
        return [text[start : start + CHUNK].encode(errors="surrogatepass") for start in starts]

    def _add_part(self, text: str, **details: Any) -> None:
        start, block = self.layout.size, len(self.layout.blocks)
        self._texts.append(text)
        self.layout.parts.append(Part(start, start + len(text), block, **details))


class StoredResult:
    """Positions count characters, and lines count from 0."""

    def __init__(self, id: str, layout: Layout, fetch: Callable[[int], bytes]) -> None:
        self.id = id
        self.layout = layout
        self._chunk = lru_cache(8)(lambda number: fetch(number).decode(errors="surrogatepass"))

    def read(self, start: int, end: int) -> str:
        return "".join(self._stretches(start, end))

    def lines(self, start: int, end: int) -> Iterator[str]:
        """Without their line breaks."""
        unfinished: list[str] = []
        for stretch in self._stretches(start, end):
            *finished, rest = stretch.split("\n")
            if finished:
                finished[0] = "".join([*unfinished, finished[0]])
                unfinished.clear()
            yield from finished
            unfinished.append(rest)
        if any(unfinished):
            yield "".join(unfinished)

    def line_at(self, position: int) -> int:
        before = self.read(position - position % CHUNK, position)
        return self.layout.lines_before[position // CHUNK] + before.count("\n")

    def start_of(self, line: int) -> int:
        """The end, if there is no such line."""
        before = self.layout.lines_before
        if not 0 < line <= before[-1]:
            return self.layout.size if line > 0 else 0
        number = bisect_left(before, line) - 1
        lines = islice(self._chunk(number).split("\n"), line - before[number])
        return number * CHUNK + sum(len(line) + 1 for line in lines)

    def starts_line(self, position: int) -> bool:
        return position == 0 or self.read(position - 1, position) == "\n"

    def parts(self, start: int, end: int) -> list[Part]:
        parts = self.layout.parts
        first = bisect_right(parts, start, key=attrgetter("end"))
        return parts[first : bisect_left(parts, end, key=attrgetter("start"))]

    def pieces(self, start: int, end: int) -> list[Piece]:
        pieces = []
        for index, parts in groupby(self.parts(start, end), attrgetter("block")):
            block = self.layout.blocks[index]
            first, last = max(start, block.start), min(end, block.end)
            texts = {
                part.slot: self.read(max(first, part.start), min(last, part.end - part.padded))
                for part in parts
            }
            if block.frame and self.starts_line(first) and self.starts_line(last):
                items = {slot: lines[:-1].replace("\n", ",") for slot, lines in texts.items()}
                pieces.append(Piece(block, join_json(block.frame, items), True))
            else:
                whole = (first, last) == (block.start, block.end)
                pieces.append(Piece(block, "".join(texts.values()), whole))
        return pieces

    def _stretches(self, start: int, end: int) -> Iterator[str]:
        while start < end:
            number, offset = divmod(start, CHUNK)
            yield self._chunk(number)[offset : offset + end - start]
            start = (number + 1) * CHUNK


class Numbering:
    """The numbering, from 1, that notices and ranges use for the bulk of a result."""

    def __init__(self, stored: StoredResult) -> None:
        self._stored = stored
        layout = stored.layout
        self.in_structured = layout.size - layout.divide > 4 * layout.divide
        self.start, self.end = (
            (layout.divide, layout.size) if self.in_structured else (0, layout.divide)
        )
        self._first_line = stored.line_at(self.start)
        self.total = stored.line_at(self.end) - self._first_line
        self.unit = LINES
        if any(block.frame for block in layout.blocks if self.start <= block.start < self.end):
            self.unit = ITEMS
        elif self.end - self.start > self.total * layout.max_tokens:
            self.unit = CHARACTERS
            self.total = self.end - self.start - stored.parts(self.end - 1, self.end)[0].padded

    def number_at(self, position: int) -> int:
        if self.unit is CHARACTERS:
            return position - self.start + 1
        return self._stored.line_at(position) - self._first_line + 1

    def position_of(self, number: int) -> int:
        if number > self.total:
            return self.end
        if self.unit is CHARACTERS:
            return self.start + number - 1
        return self._stored.start_of(self._first_line + number - 1)

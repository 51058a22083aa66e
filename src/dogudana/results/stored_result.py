"""A cut result as one long text, and the layout that turns any stretch of it back into blocks.

A JSON list is written an item a line, so that cutting, ranges and matching all work on lines.
Structured content that says something of its own follows the blocks.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple, Self

from dogudana.core import JsonObject
from dogudana.results.chunks import Chunks
from dogudana.results.echo import Echo
from dogudana.results.json_lists import Outline, filled

CHUNK = 2**18
"""In characters."""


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


class Piece(NamedTuple):
    """As much of a block as is on a page."""

    block: Block
    text: str
    whole: bool
    """Whether it is all of the block, or else valid JSON with some of the block's items."""


@dataclass(slots=True)
class Layout:
    tool: str
    filters: list[str]
    max_tokens: int
    format: str | None = None
    wrapped: bool = False
    echo: Echo | None = None
    blocks: list[Block] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    divide: int = 0
    """Where the blocks end and the structured content starts."""
    lines_before: list[int] = field(default_factory=lambda: [0])
    """For each chunk, and lastly for the end."""

    @property
    def size(self) -> int:
        return self.parts[-1].end if self.parts else 0

    def to_json(self) -> JsonObject:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        tuples: JsonObject = {
            "echo": stored["echo"] and Echo(*stored["echo"]),
            "blocks": [Block(*block) for block in stored["blocks"]],
            "parts": [Part(*part) for part in stored["parts"]],
        }
        return cls(**stored | tuples)


class Writer:
    def __init__(self, layout: Layout, chunks: Chunks) -> None:
        self._layout = layout
        self._chunks = chunks
        self._pending: list[str] = []
        self.size = 0

    def add_text(self, shell: JsonObject, text: str) -> None:
        start, padded = self.size, not text.endswith("\n")
        self._write([text, "\n"] if padded else [text])
        self._layout.parts.append(Part(start, self.size, len(self._layout.blocks), padded=padded))
        self._layout.blocks.append(Block(shell, None, start, self.size))

    def add_json(self, shell: JsonObject, outline: Outline) -> None:
        first, lists = self.size, outline.lists
        # Short lists, such as a table's column names, go first: they explain the long ones.
        long = self._layout.max_tokens // 2
        for slot in sorted(range(len(lists)), key=lambda slot: lists[slot].length > long):
            start = self.size
            self._write(item + "\n" for item in outline.items(lists[slot]))
            self._layout.parts.append(Part(start, self.size, len(self._layout.blocks), slot))
        self._layout.blocks.append(Block(shell, outline.frame, first, self.size))

    def finish(self) -> Chunks:
        if self._pending:
            self._flush()
        return self._chunks

    def _write(self, texts: Iterable[str]) -> None:
        for text in texts:
            done = 0
            while done < len(text):
                piece = text[done : done + CHUNK - self.size % CHUNK]
                self._pending.append(piece)
                done += len(piece)
                self.size += len(piece)
                if self.size % CHUNK == 0:
                    self._flush()

    def _flush(self) -> None:
        text = "".join(self._pending)
        self._pending.clear()
        self._chunks.append(text.encode(errors="surrogatepass"))
        self._layout.lines_before.append(self._layout.lines_before[-1] + text.count("\n"))


class Scroll:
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
                pieces.append(Piece(block, filled(block.frame, items), True))
            else:
                whole = (first, last) == (block.start, block.end)
                pieces.append(Piece(block, "".join(texts.values()), whole))
        return pieces

    def _stretches(self, start: int, end: int) -> Iterator[str]:
        while start < end:
            number, offset = divmod(start, CHUNK)
            yield self._chunk(number)[offset : offset + end - start]
            start = (number + 1) * CHUNK

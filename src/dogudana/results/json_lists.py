"""Where the lists and their items lie in a JSON text.

The text is never parsed as a whole, which would take many times its size in memory, and items
are copied from it as written, so that every number stays exact.
"""

import json
import re
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from heapq import nlargest
from operator import getitem

from dogudana.core import Json
from dogudana.results.content import looks_like_json

_WINDOW = 2**20
_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
# A JSON string can't hold a raw line break, so each one is padding.
_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")

_Path = tuple[str | int, ...]


@dataclass(slots=True)
class Listing:
    path: _Path
    starts: "array[int]" = field(default_factory=lambda: array("q"))
    ends: "array[int]" = field(default_factory=lambda: array("q"))

    @property
    def length(self) -> int:
        return self.ends[-1] - self.starts[0]


@dataclass(frozen=True, slots=True)
class Outline:
    text: str
    frame: list[str]
    """The JSON before, between and after the lists' items."""
    lists: list[Listing]

    def items(self, listing: Listing) -> Iterator[str]:
        """Each on one line."""
        return map(self._item, listing.starts, listing.ends)

    def longest_items(self, count: int) -> list[tuple[int, str]]:
        """With the index of the list that each is in."""
        spans = (
            (end - start, slot, start)
            for slot, listing in enumerate(self.lists)
            for start, end in zip(listing.starts, listing.ends, strict=True)
        )
        return [(slot, self._item(at, at + length)) for length, slot, at in nlargest(count, spans)]

    def spells(self, value: Json) -> bool:
        """Whether the text is this value's JSON."""
        frame = json.loads("".join(self.frame))
        try:
            for listing in self.lists:
                theirs = reduce(getitem, listing.path, value)
                pairs = zip(self.items(listing), theirs, strict=True)
                if not all(json.loads(ours) == item for ours, item in pairs):
                    return False
                reduce(getitem, listing.path, frame).extend(theirs)
        except (LookupError, TypeError, ValueError, AttributeError):
            return False
        return bool(frame == value)

    def _item(self, start: int, end: int) -> str:
        item = self.text[start:end]
        return _LINE_BREAK.sub("", item) if "\n" in item else item


def outline(text: str, longest_frame: int) -> Outline | None:
    """None unless the text is JSON that holds a list, and little besides its lists."""
    if looks_like_json(text):
        scanner = _Scanner(text, longest_frame)
        with suppress(ValueError, RecursionError):
            end = scanner.trace(scanner.past_space(0), ())
            if scanner.past_space(end) == len(text) and scanner.lists:
                return Outline(text, scanner.frame, scanner.lists)
    return None


def filled(frame: list[str], items: dict[int, str]) -> str:
    """The JSON with these items in each list, by its index. Lists not given are empty."""
    return "".join(piece + items.get(slot, "") for slot, piece in enumerate(frame))


class _Scanner:
    """Each method takes a position and returns a later one, or raises ValueError."""

    def __init__(self, text: str, longest_frame: int) -> None:
        self.text = text
        self.frame = [""]
        self.lists: list[Listing] = []
        self._longest_frame = self._room = longest_frame
        self._window, self._window_start = text[:_WINDOW], 0

    def trace(self, at: int, path: _Path) -> int:
        """Add a value to the frame, leaving a gap for each list's items."""
        if self.text.startswith("[", at):
            return self._trace_list(at, path)
        if not self.text.startswith("{", at):
            return self._copy(at, self._skip(at))

        def member(start: int) -> int:
            key, end = self._key(start)
            self._add("" if self.frame[-1].endswith("{") else ",")
            return self.trace(self.past_space(self._copy(start, end)), (*path, key))

        self._add("{")
        end = self._each(at, "}", member)
        self._add("}")
        return end

    def _trace_list(self, at: int, path: _Path) -> int:
        listing = Listing(path)

        def item(start: int) -> int:
            listing.starts.append(start)
            listing.ends.append(self._skip(start))
            return listing.ends[-1]

        end = self._each(at, "]", item)
        self._add("[")
        if len(listing.starts) == 1 and listing.length > 2 * self._longest_frame:
            self.trace(listing.starts[0], (*path, 0))  # A mere wrapper: what can be cut is inside.
        elif listing.starts:
            self.lists.append(listing)
            self.frame.append("")
        self._add("]")
        return end

    def _skip(self, at: int) -> int:
        for _ in range(2):
            offset = at - self._window_start
            if offset >= 0:
                with suppress(ValueError):
                    end = _DECODER.raw_decode(self._window, offset)[1]
                    # At the window's edge a number may have been cut short.
                    if end < _WINDOW - 2:
                        return self._window_start + end
            self._window, self._window_start = self.text[at : at + _WINDOW], at
        if self.text.startswith("[", at):
            return self._each(at, "]", self._skip)
        if self.text.startswith("{", at):
            return self._each(at, "}", lambda key: self._skip(self.past_space(self._key(key)[1])))
        return _DECODER.raw_decode(self.text, at)[1]

    def _each(self, at: int, closer: str, visit: Callable[[int], int]) -> int:
        at = self.past_space(at + 1)
        if self.text.startswith(closer, at):
            return at + 1
        while True:
            at = self.past_space(visit(at))
            if not self.text.startswith(",", at):
                return self._past(closer, at)
            at = self.past_space(at + 1)

    def _key(self, at: int) -> tuple[str, int]:
        self._past('"', at)
        key, end = _DECODER.raw_decode(self.text, at)
        return key, self._past(":", self.past_space(end))

    def _past(self, mark: str, at: int) -> int:
        if not self.text.startswith(mark, at):
            raise ValueError(f"expected {mark}")
        return at + 1

    def past_space(self, at: int) -> int:
        space = _SPACE.match(self.text, at)
        return space.end() if space else at

    def _copy(self, start: int, end: int) -> int:
        self._add(self.text[start : min(end, start + self._room + 1)])
        return end

    def _add(self, piece: str) -> None:
        self._room -= len(piece)
        if self._room < 0:
            raise ValueError("too much to repeat on every page")
        self.frame[-1] += piece

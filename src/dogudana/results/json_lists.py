"""A JSON text split into the items of its lists and the frame round them.

Items are copied as written, so that numbers and repeated keys stay as they are.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from dogudana.results.content import looks_like_json

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
# A JSON string can't hold a raw control character. So a line break is padding, and two others
# can mark the lists in a frame.
_LINE_BREAK = re.compile(r"[\r\n][ \t\r\n]*")
_ABSENT, _PRESENT = "\0", "\1"
_ONLY_ABSENT = re.compile(r'\[\0\]|\{\0\}|\0(?:,\0)+|(?<=[{,])"(?:[^"\\]|\\.)*+"\s*:\0')


class JsonList(NamedTuple):
    name: str
    """Its dotted path."""
    items: list[str]
    """Each on one line."""


class SplitJson(NamedTuple):
    frame: list[str]
    """The JSON before, between and after the lists' items."""
    lists: list[JsonList]


def split_json(text: str, longest_frame: int) -> SplitJson | None:
    """None unless the text is JSON that holds a list, and little besides its lists."""
    if looks_like_json(text):
        scanner = _Scanner(text, longest_frame)
        with suppress(ValueError, RecursionError):
            end = scanner.value(scanner.past_space(0), ())
            if scanner.past_space(end) == len(text) and scanner.lists:
                return SplitJson(scanner.frame, scanner.lists)
    return None


def join_json(frame: list[str], items: dict[int, str]) -> str:
    """The JSON with these items in each list, by its index.

    Any other list is left out, as is whatever holds nothing else: `[]` would say it is empty.
    """
    marks = [_PRESENT if index in items else _ABSENT for index in range(len(frame) - 1)]
    text, replaced = "".join(map(str.__add__, frame, [*marks, ""])), 1
    while replaced:
        text, replaced = _ONLY_ABSENT.subn(_ABSENT, text)
    pieces = re.sub(",\0|\0,", "", text).split(_PRESENT)
    return "".join(map(str.__add__, pieces, [*(items[index] for index in sorted(items)), ""]))


class _Scanner:
    """Each method takes a position and returns a later one, or raises ValueError."""

    def __init__(self, text: str, longest_frame: int) -> None:
        self.text = text
        self.frame = [""]
        self.lists: list[JsonList] = []
        self._longest_frame = self._room = longest_frame

    def value(self, at: int, path: tuple[str, ...]) -> int:
        """Add a value to the frame, leaving a gap for each list's items."""
        if self.text.startswith("[", at):
            return self._list(at, path)
        if self.text.startswith("{", at):
            return self._object(at, path)
        end = _DECODER.raw_decode(self.text, at)[1]
        self._add(self.text[at:end])
        return end

    def past_space(self, at: int) -> int:
        space = _SPACE.match(self.text, at)
        return space.end() if space else at

    def _object(self, at: int, path: tuple[str, ...]) -> int:
        def member(start: int) -> int:
            self._past('"', start)
            key, end = _DECODER.raw_decode(self.text, start)
            self._add(f"{'' if self.frame[-1].endswith('{') else ','}{self.text[start:end]}:")
            return self.value(self.past_space(self._past(":", self.past_space(end))), (*path, key))

        self._add("{")
        end = self._each(at, "}", member)
        self._add("}")
        return end

    def _list(self, at: int, path: tuple[str, ...]) -> int:
        items: list[str] = []

        def item(start: int) -> int:
            end = _DECODER.raw_decode(self.text, start)[1]
            items.append(_LINE_BREAK.sub("", self.text[start:end]))
            return end

        end = self._each(at, "]", item)
        self._add("[")
        if len(items) == 1 and len(items[0]) > 2 * self._longest_frame:
            self.value(self.past_space(at + 1), path)  # A mere wrapper: what can be cut is inside.
        elif items:
            self.lists.append(JsonList(".".join(path), items))
            self.frame.append("")
        self._add("]")
        return end

    def _each(self, at: int, closer: str, visit: Callable[[int], int]) -> int:
        at = self.past_space(at + 1)
        if self.text.startswith(closer, at):
            return at + 1
        while True:
            at = self.past_space(visit(at))
            if not self.text.startswith(",", at):
                return self._past(closer, at)
            at = self.past_space(at + 1)

    def _past(self, mark: str, at: int) -> int:
        if not self.text.startswith(mark, at):
            raise ValueError(f"expected {mark}")
        return at + 1

    def _add(self, piece: str) -> None:
        self._room -= len(piece)
        if self._room < 0:
            raise ValueError("too much to repeat on every page")
        self.frame[-1] += piece

"""The one long text of a huge message, read a piece at a time so that it is never held twice."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from typing import NamedTuple

_MOST_STRINGS = 1000
_STRING = re.compile(rb'"((?:[^"\\\0-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+)(")?')
# About a megabyte at most. It never ends inside a character, however that is spelt: as bytes, as
# one or two escapes, or as the escapes of JSON within the text.
_PIECE = re.compile(
    rb"(?:[^\\]{1,256}+[\x80-\xbf]{0,3}+|(?:\\\\?u[dD][89abAB]\w\w)?\\\\?u\w{4}|\\.){1,4096}+"
)
_NOT_ASCII = re.compile(r"\\\\|(?:[^\0-\x7f]|\\u(?!00[0-7])[0-9a-fA-F]{4})++")
# Up to the structured content, and then up to its first member's value.
_STRUCTURED = re.compile(rb'"structuredContent"\s*:\s*(?P<wrapper>\{\s*"\w+"\s*:\s*)?')
_OPENS_CONTAINER = re.compile(rb"\s*[\[{]")
_SPACES = b" \t\r\n"


class Span(NamedTuple):
    start: int
    end: int


def find_text(message: bytearray) -> Span | None:
    """What lies between the quotes of a valid string that is over a third of the message."""
    for found in islice(_STRING.finditer(message), _MOST_STRINGS):
        if found[2] and found.end() - found.start() > len(message) / 3:
            return Span(*found.span(1))
    return None


def find_quotation(message: bytearray, text: Span) -> Span | None:
    """The text again, as the first member of the structured content that follows it."""
    if found := _STRUCTURED.search(message, text.end):
        with memoryview(message) as view:
            if message.startswith(view[text.start - 1 : text.end + 1], found.end()):
                return Span(found.end(), found.end() + text.end - text.start + 2)
    return None


def find_json(message: bytearray, text: Span) -> Span | None:
    """The list or object that the text spells, as the structured content or its first member."""
    found = _STRUCTURED.search(message, text.end)
    if found and _OPENS_CONTAINER.match(message, text.start):
        # The text may have been written by another encoder than the message.
        for respell, start in product((False, True), (found.start("wrapper"), found.end())):
            pieces: Iterator[str] = (_unescaped(one[0]) for one in _PIECE.finditer(message, *text))
            if respell:
                pieces = map(partial(_respelt, only_ascii=message.isascii()), pieces)
            if start >= 0 and (end := _past(message, start, pieces)):
                return Span(start, end)
    return None


def take_text(message: bytearray, text: Span) -> str:
    """Empties the message as it goes."""
    del message[text.end :], message[: text.start]
    pieces = tuple(_Piece(message, len(found[0])) for found in _PIECE.finditer(message))
    # Formatting reads one piece at a time, where a join would hold them all beside the whole.
    return ("%s" * len(pieces)) % pieces


@dataclass(frozen=True, slots=True)
class _Piece:
    """So many bytes, taken from the front of the message when they are read."""

    message: bytearray
    length: int

    def __str__(self) -> str:
        piece = self.message[: self.length]
        del self.message[: self.length]
        return _unescaped(piece)


def _unescaped(piece: bytes | bytearray) -> str:
    text: str = json.loads(f'"{piece.decode(errors="replace")}"')
    return text.encode(errors="replace").decode()  # Half a surrogate pair could not be sent on.


def _respelt(json_text: str, *, only_ascii: bool) -> str:
    def respell(run: re.Match[str]) -> str:
        return json.dumps(json.loads(f'"{run[0]}"'), ensure_ascii=only_ascii)[1:-1]

    return _NOT_ASCII.sub(respell, json_text)


def _past(message: bytearray, at: int, pieces: Iterator[str]) -> int | None:
    """Where the pieces end, if the message has them here. Either may be indented."""
    for piece in pieces:
        wanted = piece.encode(errors="replace").translate(None, _SPACES)
        while wanted:
            said = message[at : at + len(wanted)].translate(None, _SPACES)
            if at >= len(message) or not wanted.startswith(said):
                return None
            at, wanted = at + len(wanted), wanted[len(said) :]
    return at

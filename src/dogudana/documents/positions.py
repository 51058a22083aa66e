"""What the JSON and YAML parsers have in common: a value, and where its parts are written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dogudana.core import MAX_DEPTH, Json
from dogudana.text import Message, Phrase

TOO_DEEP = Phrase(
    "nested more deeply than the limit of {limit} levels",
    "入れ子が上限の {limit} 段を超えています",
)(limit=MAX_DEPTH)
REPEATED_KEY = Phrase(
    "the key {key} is written twice in one object, and only the last counts.",
    "キー {key} が一つのオブジェクトに二度書かれています。最後のものだけが有効です。",
)


class Place(NamedTuple):
    """Offsets into the text."""

    head: int
    """Where the member's key starts. For an item of a list, the same as `start`."""
    start: int
    end: int
    shared: bool = False
    """Whether a YAML anchor makes this text stand for more than one place."""


@dataclass(frozen=True, slots=True)
class Parsed:
    value: Json
    root: Place
    members: Callable[[Place], Mapping[str, Place]]
    """The places of an object's members by key, or of a list's items by index."""
    losses: Sequence[tuple[int, Message]] = ()
    """Where the syntax drops something that its writer may have meant."""


class MalformedError(Exception):
    def __init__(self, reason: str | Message, offset: int) -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset

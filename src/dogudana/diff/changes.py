"""One difference between two versions, and its kind."""

from dataclasses import dataclass
from enum import StrEnum

from dogudana.core import Json, compact
from dogudana.text import Message, Phrase, shorten

ADDED = Phrase("{what} was added.", "{what} が追加されました。")
REMOVED = Phrase("{what} was removed.", "{what} が削除されました。")
CHANGED = Phrase("{what} changed.", "{what} が変わりました。")
FROM_TO = Phrase("{what} was {old}, and is now {new}.", "{what} が {old} から {new} になりました。")
UNSET = Phrase("not set", "未設定")


class Kind(StrEnum):
    BREAKING = "breaking"
    RISKIER = "riskier"
    ADDED = "added"
    COMPATIBLE = "compatible"
    WORDING = "wording"


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    tool: str
    """Empty for a change to a server's name, instructions or prompts."""
    kind: Kind
    pointer: str
    """Into the definition, as if every `$ref` and union were written out in place."""
    message: Message
    old: Json = None
    new: Json = None
    """With `old`, what a reviewer must read that the message has no room for."""
    server: str = ""
    """Empty where only one is compared."""


def edit_of(what: object, old: Json, new: Json) -> Message:
    """For values too long to quote. None stands for an absent one."""
    return (ADDED if old is None else REMOVED if new is None else CHANGED)(what=what)


def from_to(what: str, old: Json, new: Json) -> Message:
    old, new = (UNSET if value is None else quoted(value) for value in (old, new))
    return FROM_TO(what=what, old=old, new=new)


def quoted(value: Json) -> str:
    return shorten(compact(value), 200)


def is_equal(old: Json, new: Json) -> bool:
    """As JSON values: to Python, `true` equals 1."""
    if old is not new and old != new:
        return False
    pairs = [(old, new)]
    for a, b in pairs:
        if isinstance(a, dict):
            pairs += ((value, b[key]) for key, value in a.items() if not isinstance(value, str))
        elif isinstance(a, list):
            pairs += zip(a, b, strict=True)
        elif isinstance(a, bool) != isinstance(b, bool):
            return False
    return True

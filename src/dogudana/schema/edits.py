"""Changes to a JSON value, said so that they can be made to its text as well."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from dogudana.core import Json
from dogudana.core.pointers import keys_of

REMOVE: Final = object()


@dataclass(frozen=True, slots=True)
class Edit:
    """Sets a member of an object, whether or not it is there yet, or removes it."""

    pointer: str
    value: Json


def edited(value: Json, edits: Iterable[Edit]) -> Json:
    """A changed copy, which shares with the original whatever is not changed."""
    for edit in edits:
        value = _with(value, keys_of(edit.pointer), edit.value)
    return value


def _with(value: Json, keys: list[str], new: Json) -> Json:
    if not keys:
        return new
    key, *rest = keys
    copy = value.copy()
    if not rest and new is REMOVE:
        copy.pop(key, None)
    elif isinstance(value, list):
        copy[int(key)] = _with(value[int(key)], rest, new)
    else:
        copy[key] = _with(value.get(key), rest, new)
    return copy

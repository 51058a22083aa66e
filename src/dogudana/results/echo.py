"""Structured content that only says again what the text says.

It is neither stored nor paged: each page's is made from that page's text, so the two agree.
"""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from dogudana.core import Json
from dogudana.core.stand_in import STAND_IN
from dogudana.results.json_lists import Outline

_Kind = Literal["text", "texts", "json", "items"]
_MOST_KEYS = 8


class Echo(NamedTuple):
    kind: _Kind
    """The one block as a string or parsed, or all the blocks as strings or parsed."""
    key: str | None
    """The member that holds it; None if it is the whole of the structured content."""
    rest: dict[str, Json]
    """The other members."""

    def of(self, texts: Sequence[str], *, whole: bool) -> Json:
        """`whole` is false when a value was cut apart, so that it can't be parsed."""
        value: Json
        if self.kind in ("text", "texts"):
            value = "".join(texts) if self.kind == "text" else list(texts)
        elif not whole:
            return {"text": "".join(texts)}
        else:
            value = json.loads(texts[0]) if self.kind == "json" else list(map(json.loads, texts))
        return value if self.key is None else self.rest | {self.key: value}


def find_echo(structured: Json, texts: list[str], outline: Outline | None) -> Echo | None:
    """`outline` is the first text's, if it has one."""
    members = structured if isinstance(structured, dict) and len(structured) <= _MOST_KEYS else {}
    for key, value in [*members.items(), (None, structured)]:
        if kind := _kind(value, texts, outline):
            rest = {} if key is None else {k: v for k, v in members.items() if k != key}
            return Echo(kind, key, rest)
    return None


def _kind(value: Json, texts: list[str], outline: Outline | None) -> _Kind | None:
    if len(texts) == 1:
        if value == texts[0]:
            return "text"
        if value == STAND_IN or (outline.spells(value) if outline else _spells(texts[0], value)):
            return "json"
    if texts and isinstance(value, list) and len(value) == len(texts):
        if value == texts:
            return "texts"
        if all(map(_spells, texts, value)):
            return "items"
    return None


def _spells(text: str, value: Json) -> bool:
    try:
        return not isinstance(value, str) and bool(json.loads(text) == value)
    except (ValueError, RecursionError):
        return False

"""Telling another spelling of a name from a slip of the pen, and both from another name."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

_LONGEST_NAME = 200
# Only within a name and beside a letter: `_id`, `-date` and `1-2` differ from `id`, `date`, `12`.
_SEPARATORS = re.compile(r"(?<=[^\W\d_])[-_ ]+(?=[^\W_])|(?<=\d)[-_ ]+(?=[^\W\d_])")


def folded(name: str) -> str:
    """The same for `pageSize`, `page_size`, `Page Size` and their full-width forms."""
    if len(name) > _LONGEST_NAME:
        return name
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).strip().casefold())


def respelled(name: str, known: Iterable[str]) -> list[str]:
    """The known names that `name` is another spelling of."""
    wanted = folded(name)
    return [candidate for candidate in known if folded(candidate) == wanted]


def mistyped(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` misses by a letter or two."""
    typed = folded(name)
    slips = {candidate: _slips(typed, folded(candidate)) for candidate in known}
    best = min(slips, key=slips.__getitem__, default=None)
    if best is None or slips[best] > (2 if len(typed) >= 9 else 1):
        return None
    return best


def _slips(typed: str, meant: str) -> float:
    if typed == meant:
        return 0
    if sorted(typed) == sorted(meant) and len(typed) > 2:
        return 1
    # `x` is no slip for `y`, nor `line2` for `line1`.
    numbered = typed.rstrip("0123456789_") == meant.rstrip("0123456789_")
    too_short = len(typed) == len(meant) < 4 or min(len(typed), len(meant)) < 2
    if numbered or too_short or abs(len(typed) - len(meant)) > 2:
        return float("inf")
    edits = SequenceMatcher(None, typed, meant).get_opcodes()
    return sum(max(b - a, d - c) for change, a, b, c, d in edits if change != "equal")

"""Telling another spelling of a name from a typo, and both from another name."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

from dogudana.schema.budget import check_time

_LONGEST_NAME = 200
# Only within a name and beside a letter: `_id`, `-date` and `1-2` differ from `id`, `date`, `12`.
_SEPARATORS = re.compile(r"(?<=[^\W\d_])[-_ ]+(?=[^\W_])|(?<=\d)[-_ ]+(?=[^\W\d_])")
# A hyphen before a digit may be a minus sign, as in `UTC-5`.
_WORD_BREAK = re.compile(
    r"(?<=[^\W_])(?:[-_ ](?=[^\W\d_])|(?<!\d)[_ ](?=\d))"
    r"|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])"
)
# One letter or a run of it (`MMM`), milli or mega, pico or peta, bits or bytes.
_SYMBOL = re.compile(
    r"(.)\1*|m[^\W\d_aeiouy]\w{0,4}|[mp](ev|ah?|ohms?)|p(wh?|hz|pa)|[kgtpem]i?b(its?|ytes?|ps|s)?|bps",
    re.IGNORECASE,
)
_WIDE_OR_NARROW = re.compile("[\u3000\uff01-\uff9f]+")


def half_width(text: str) -> str:
    """Only widths are unified. Full NFKC would also turn `m²` into `m2`."""
    return _WIDE_OR_NARROW.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)


def folded(name: str) -> str:
    """The same for `pageSize`, `page_size`, `Page Size` and their full-width forms."""
    if len(name) > _LONGEST_NAME:
        return name
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).strip().casefold())


def respelled(name: str, known: Iterable[str]) -> list[str]:
    """The known names that `name` is another spelling of."""
    check_time()
    wanted = folded(name)
    return [candidate for candidate in known if folded(candidate) == wanted]


def mistyped(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` misses by a letter or two."""
    check_time()
    typed = folded(name)
    typos = {candidate: _typos(typed, folded(candidate)) for candidate in known}
    best = min(typos, key=typos.__getitem__, default=None)
    if best is None or typos[best] > (2 if len(typed) >= 9 else 1):
        return None
    return best


def _typos(typed: str, meant: str) -> float:
    if typed == meant:
        return 0
    if len(typed) == len(meant) and sorted(typed) == sorted(meant) and len(typed) > 2:
        return 1
    # `x` is no typo for `y`, nor `line2` for `line1`.
    numbered = typed.rstrip("0123456789_") == meant.rstrip("0123456789_")
    too_short = len(typed) == len(meant) < 4 or min(len(typed), len(meant)) < 2
    if numbered or too_short or abs(len(typed) - len(meant)) > 2 or len(typed) > _LONGEST_NAME:
        return float("inf")
    edits = SequenceMatcher(None, typed, meant).get_opcodes()
    return sum(max(b - a, d - c) for change, a, b, c, d in edits if change != "equal")


def is_same_key(sent: str, key: str) -> bool:
    """For two spellings of a name: whether their difference can't carry meaning, as `n`/`N` may."""
    pieces = [_SEPARATORS.split(half_width(name).strip()) for name in (sent, key)]
    if len(pieces[0]) != len(pieces[1]) or pieces[0][-1] == pieces[1][-1]:
        return True
    is_all_capitals = len(pieces[0]) > 1 and (sent.isupper() or key.isupper())
    return is_all_capitals or not _SYMBOL.fullmatch(pieces[0][-1])


def is_same_choice(sent: str, choice: str) -> bool:
    """Whether both are the same ordinary words, as `In Progress` and `in_progress` are.

    Case tells symbols apart (`mW`, `MW`), and a separator words (`re-sign`, `resign`).
    """
    ours, theirs = (_WORD_BREAK.split(half_width(text).strip()) for text in (sent, choice))
    if len(ours) != len(theirs):
        return False
    is_phrase = any(len(word) > 2 and word.isalpha() for word in ours)
    return all(
        one == other or (is_phrase and one.lower() == other.lower() and _is_word(one, other))
        for one, other in zip(ours, theirs, strict=True)
    )


def _is_word(*spellings: str) -> bool:
    return all(
        word.isalpha()
        and (word.islower() or word.isupper() or word.istitle())
        and not _SYMBOL.fullmatch(word)
        for word in spellings
    )

"""Which strings in a result are long ids, and which in arguments are short ones."""

import hashlib
import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote

from dogudana.core import MAX_DEPTH, Json
from dogudana.text.words import split_name, vocabulary

PREFIX = "id~"
"""Real ids don't start so, and an unknown short id is therefore never taken for a real one."""
UUID = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

Swap = Callable[[str], str]
Lookup = Callable[[str, bool], str | None]
"""A short id's long one, if it is known. The flag says that it can be nothing but a short id."""

_SHORT = re.compile(rf"{PREFIX}[0-9A-Za-z]{{1,80}}")
# As it may be written inside a query, a URL or JSON that is still text.
_MENTION = re.compile(r"id(~|%7e|\\u007e)([0-9]{1,80})", re.I | re.A)
_BEFORE_URL_QUERY = re.compile(r"(?:https?://|/)[^\s?]*\?")
_UNMISTAKABLE_DIGITS = 6
_PLAINLY_AN_ID = re.compile(
    rf"([A-Za-z]{{1,16}}[_:-])?{UUID}|[a-z]{{1,16}}_(?=[A-Za-z]*[0-9])[A-Za-z0-9]{{20,100}}"
)
# Something that is only an id by its key must not read as words, a date, a path or an address.
_OPAQUE = re.compile(r"(?=.*[A-Za-z0-9]{12})(?=.*[0-9]|.*([a-z][A-Z].*){3})[\w=+-]{16,400}", re.A)

_ID_WORDS = vocabulary("gid guid id identifier ids oid sha uid uuid uuids")
_FREE_TEXT_WORDS = vocabulary("""
    body caption comment content contents description diff html line lines markdown memo message
    note notes output patch prompt reason script snippet stderr stdout str string subject summary
    text title
""")
# A model shows these to people or builds on them, so it needs them as they are.
_VERBATIM_WORDS = _FREE_TEXT_WORDS | vocabulary("""
    code data file filename files key name password path paths secret token uri url
""")


def short_id(long: str, attempt: int) -> str:
    """Digits, because three make one token. Each further attempt is a longer id."""
    digits = str(int(hashlib.sha256(long.encode()).hexdigest(), 16))
    return PREFIX + digits[-(9 + 3 * attempt) :]


def swap_long_ids(value: Json, swap: Swap, key: str = "") -> Json:
    """A copy of a result's JSON. Only a whole string can be an id."""
    if isinstance(value, str):
        return swap(value) if 12 <= len(value) <= 400 and _is_long_id(value, key) else value
    if isinstance(value, dict):
        return {name: swap_long_ids(field, swap, name) for name, field in value.items()}
    if isinstance(value, list):
        return [swap_long_ids(item, swap, key) for item in value]
    return value


def _is_long_id(text: str, key: str) -> bool:
    word = _last_word(key)
    if word in _VERBATIM_WORDS:
        return False
    # A short id from another shelf behind this one needs one of ours, or it could not go back.
    if _PLAINLY_AN_ID.fullmatch(text) or _SHORT.fullmatch(text):
        return True
    return word in _ID_WORDS and _OPAQUE.fullmatch(text) is not None


class RepeatedKeyError(ValueError):
    """An object has both forms of one id as keys."""


def swap_short_ids(value: Json, swap: Lookup, key: str = "", depth: int = 0) -> Json:
    """A copy of arguments as they were sent, with every short id swapped, in keys and text too."""
    if isinstance(value, str):
        return _swap_in_text(value, swap, key)
    if depth > MAX_DEPTH:
        return value  # Validation refuses it.
    if isinstance(value, list | tuple):
        return [swap_short_ids(item, swap, key, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    swapped = {}
    for name, field in value.items():
        if (long := swap_short_ids(name, swap)) in swapped:
            raise RepeatedKeyError(long)
        swapped[long] = swap_short_ids(field, swap, str(name), depth + 1)
    return swapped


def _swap_in_text(text: str, swap: Lookup, key: str) -> str:
    is_free_text = _last_word(key) in _FREE_TEXT_WORDS
    if _SHORT.fullmatch(text.strip()) and not is_free_text:
        return swap(text.strip(), True) or text
    url = _BEFORE_URL_QUERY.match(text)

    def swapped(found: re.Match[str]) -> str:
        # In `user_id~42`, the tilde may be an operator of the tool's own query language.
        before = text[found.start() - 1 : found.start()]
        stands_alone = not (before.isascii() and (before.isalnum() or before == "_"))
        is_sure = stands_alone and (len(found[2]) >= _UNMISTAKABLE_DIGITS or not is_free_text)
        if (long := swap(PREFIX + found[2], is_sure)) is None:
            return found[0]
        is_encoded = found[1].startswith("%") or (url and found.start() >= url.end())
        return quote(long, safe="") if is_encoded else long

    return _MENTION.sub(swapped, text)


@lru_cache(maxsize=4096)
def _last_word(key: str) -> str:
    return (split_name(key[-100:]) or [""])[-1]

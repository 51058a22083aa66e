"""Which strings in a result are long ids, and which in arguments are short ones."""

import hashlib
import re
from collections.abc import Callable, Collection
from functools import lru_cache

from dogudana.core import MAX_DEPTH, Json
from dogudana.results.content import looks_like_json, read_json, write_json
from dogudana.text.words import split_name, vocabulary

PREFIX = "id~"
"""Real ids don't start so, and an unknown short id is therefore never taken for a real one."""
UUID = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

Swap = Callable[[str], str]

_SHORT = re.compile(rf"(?<![\w~]){PREFIX}[0-9A-Za-z]{{1,80}}(?![\w~])")
_PLAINLY_AN_ID = re.compile(
    rf"([A-Za-z]{{1,16}}[_:-])?{UUID}|[a-z]{{1,16}}_(?=[A-Za-z]*[0-9])[A-Za-z0-9]{{20,100}}"
)
# Something that is only an id by its key must not read as words, a date, a path or an address.
_OPAQUE = re.compile(r"(?=.*[A-Za-z0-9]{12})(?=.*[0-9]|.*([a-z][A-Z].*){3})[\w=+-]{16,400}", re.A)
_LITERAL = re.compile(r"""("(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|[\w~]++)(\s*+[:=])?""", re.S)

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


def swap_short_ids(arguments: Json, swap: Swap, strings: Collection[str] = ()) -> Json:
    """A copy of arguments as they were sent. JSON in a parameter named in `strings` is text."""

    def walk(value: Json, key: str, depth: int) -> Json:
        if depth > MAX_DEPTH:
            return value
        if isinstance(value, dict):
            return {name: walk(field, str(name), depth + 1) for name, field in value.items()}
        if isinstance(value, list):
            return [walk(item, key, depth + 1) for item in value]
        if not isinstance(value, str) or PREFIX not in value:
            return value
        word = _last_word(key)
        if word in _FREE_TEXT_WORDS:
            return value
        if word in _ID_WORDS or _SHORT.fullmatch(value.strip()):
            return _SHORT.sub(lambda found: swap(found[0]), value)
        if depth == 0 or (looks_like_json(value) and key not in strings):
            return in_source(value, key, depth + 1)
        return value

    def in_source(source: str, key: str, depth: int) -> str:
        """JSON that is still a string, and may be malformed."""
        if (parsed := read_json(source)) is not None:
            walked = walk(parsed, key, depth)
            return source if walked == parsed else write_json(walked)

        def literal(found: re.Match[str]) -> str:
            nonlocal key
            inner = found[1].strip("\"'")
            if found[2]:
                key = inner
                return found[0]
            if not key and looks_like_json(inner) and (twice := read_json(f"[{found[1]}]")):
                return write_json(walk(twice[0], key, depth))
            return found[0].replace(inner, walk(inner, key, depth))

        return _LITERAL.sub(literal, source)

    return walk(arguments, "", 0)


def mentions_short_id(value: Json, depth: int = 0) -> bool:
    """A quick test, since most calls hold none."""
    if isinstance(value, str):
        return PREFIX in value
    if depth > MAX_DEPTH or not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return any(mentions_short_id(child, depth + 1) for child in children)


@lru_cache(maxsize=4096)
def _last_word(key: str) -> str:
    return (split_name(key[-100:]) or [""])[-1]

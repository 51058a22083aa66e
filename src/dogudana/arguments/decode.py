"""From what was sent to plain JSON values. Nothing that is missing is ever made up."""

import json
import math
import re
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID

from dogudana.core import MAX_DEPTH, MAX_MESSAGE_BYTES, Json, JsonObject
from dogudana.core.values import MAX_DIGITS, read_number
from dogudana.text import Message, Phrase, shorten

TOO_LARGE = Phrase(
    "The arguments are larger than the limit of {limit} MiB.",
    "引数が上限の {limit} MiB を超えています。",
)(limit=MAX_MESSAGE_BYTES // 2**20)
TOO_DEEP = Phrase(
    "The arguments nest deeper than the limit of {limit} levels.",
    "引数の入れ子が上限の {limit} 段を超えています。",
)(limit=MAX_DEPTH)
NOT_JSON = Phrase(
    "The arguments are not valid JSON: {reason} (character {position}).",
    "引数が正しい JSON ではありません: {reason} ({position} 文字目)。",
)
CUT_OFF = Phrase(
    "The arguments are not valid JSON: they stop before the end, and may have been cut off.",
    "引数が正しい JSON ではありません。途中で切れている可能性があります。",
)
REPEATED_KEY = Phrase(
    "The JSON has the key `{key}` twice. Send it once.",
    "JSON にキー `{key}` が二度あります。一度だけ指定してください。",
)
BAD_NUMBER = Phrase(
    "JSON can't hold NaN, infinity or a number that large.",
    "NaN、無限大、大きすぎる数は JSON で表せません。",
)
BAD_NUMBER_AT = Phrase(
    "`{place}` is NaN, infinite, or a number with too many digits.",
    "`{place}` が NaN、無限大、または桁数の多すぎる数です。",
)
BAD_TEXT = Phrase(
    "The arguments hold half of a surrogate pair, which is not text.",
    "引数に、対になっていないサロゲートが含まれています。",
)
NO_JSON_FORM = Phrase("JSON can't hold a {kind}.", "{kind} は JSON で表せません。")

_FENCE = re.compile(r"(`{3}|`)(?:json[5c]?|python|javascript|js)?(.*)\1", re.DOTALL | re.IGNORECASE)
_TOKEN = re.compile(
    r""" "(?:[^"\\]|\\.)*+"?
       | '(?P<quoted>(?:[^'\\]|\\.)*+)(?P<closed>')?
       | (?P<word>[^\W\d]\w*+)(?P<colon>\s*+:)?
       | [\[{]\s*+,
       | (?P<comma>,)(?=\s*+[\]}])""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_REQUOTED = {"\\'": "'", '"': '\\"'}
_MOST_ENCODINGS = 3
_LONGEST_LOOSE_TEXT = 2**19


class UnreadableError(Exception):
    def __init__(self, message: Message) -> None:
        self.message = message


def decode(text: str) -> tuple[Json, bool]:
    """The value that a text spells out, and whether it was plain JSON, encoded once."""
    if len(text) > MAX_MESSAGE_BYTES:
        raise UnreadableError(TOO_LARGE)
    value, exact = _decode_once(text)
    for _ in range(_MOST_ENCODINGS - 1):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"', "`")):
            value, exact = _decode_once(value)[0], False
    return plain(value), exact


def plain(value: Json) -> Json:
    """The value within the limits, with a Python caller's dates, paths and enums as JSON."""
    if _is_plain(value):
        return value
    converted = _converted(value)
    _is_plain(converted)
    return converted


def _is_plain(value: Json) -> bool:
    """Raises for a value that is past a limit, or that no conversion would make JSON."""
    room, level, is_plain = MAX_MESSAGE_BYTES, [value], True
    for depth in range(MAX_DEPTH + 1):
        below: list[Json] = []
        for item in level:
            kind = type(item)
            if kind is str:
                room -= len(item) if item.isascii() else _size_in_bytes(item)
            elif isinstance(item, dict | list | tuple):
                if depth == MAX_DEPTH:
                    raise UnreadableError(TOO_DEEP)
                room -= 2 * len(item)
                below += item
                if isinstance(item, dict):
                    below += item.values()
                    is_plain &= all(type(key) is str for key in item)
                is_plain &= kind is dict or kind is list
            elif kind is float or kind is int or kind is Decimal:
                if not _is_within_range(item):
                    place = shorten(".".join(_path_to(item, value, depth) or ()), 100)
                    raise UnreadableError(BAD_NUMBER_AT(place=place) if place else BAD_NUMBER())
            elif kind is not bool and item is not None:
                is_plain = False
            if room < 0:
                raise UnreadableError(TOO_LARGE)
        if not below:
            break
        level = below
    return is_plain


def _is_within_range(number: float | Decimal) -> bool:
    if isinstance(number, Decimal):
        return number.is_finite() and max(len(str(number)), abs(number.adjusted())) <= MAX_DIGITS
    return number.bit_length() < 1024 if isinstance(number, int) else math.isfinite(number)


def _path_to(item: Json, value: Json, depth: int) -> list[str] | None:
    if depth == 0 or not isinstance(value, dict | list | tuple):
        return [] if value is item else None
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        if (rest := _path_to(item, member, depth - 1)) is not None:
            return [str(key).encode(errors="replace").decode(), *rest]
    return None


def _size_in_bytes(text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise UnreadableError(BAD_TEXT()) from None


def _converted(value: object) -> Json:
    if isinstance(value, dict):
        return _without_repeats([(_key(key), _converted(item)) for key, item in value.items()])
    if isinstance(value, list | tuple):
        return list(map(_converted, value))
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, PurePath | UUID):
        return str(value)
    if isinstance(value, Decimal):
        return Decimal(value)
    if value is None or isinstance(value, str | int | float):
        return value if type(value) in (str, int, float) else _load(json.dumps(value))
    raise UnreadableError(NO_JSON_FORM(kind=type(value).__name__))


def _key(key: object) -> str:
    if key is not None and not isinstance(key, str | int | float):
        raise UnreadableError(NO_JSON_FORM(kind="non-string key"))
    converted = _converted(key)
    return converted if isinstance(converted, str) else json.dumps(converted)


def _decode_once(text: str) -> tuple[Json, bool]:
    try:
        return _load(text), True
    except json.JSONDecodeError as error:
        fault = error
    if len(text) <= _LONGEST_LOOSE_TEXT:
        text = text.lstrip("\ufeff").strip()
        if fence := _FENCE.fullmatch(text):
            text = fence[2]
        try:
            if re.match(r'[\[{\s]+\\"', text):  # Escaped for a string, but never put in one.
                text = _load(f'"{text}"')
            # Some clients put a stream's first, empty, arguments before the real ones.
            text = re.sub(r"^\{\}\s*(?=\{)", "", text)
            return _load(_TOKEN.sub(_as_json, text)), False
        except json.JSONDecodeError:
            pass
    if fault.pos >= len(fault.doc.rstrip()) or fault.msg.startswith("Unterminated"):
        raise UnreadableError(CUT_OFF())
    raise UnreadableError(NOT_JSON(reason=fault.msg, position=fault.pos + 1))


def _as_json(token: re.Match[str]) -> str:
    """One token of a Python or JavaScript literal, as JSON writes it."""
    if token["closed"]:
        inner = re.sub(r'\\.|"', lambda m: _REQUOTED.get(m[0], m[0]), token["quoted"])
        return f'"{inner}"'
    if word := token["word"]:
        return f'"{word}":' if token["colon"] else _PYTHON_WORDS.get(word, word)
    return "" if token["comma"] else token[0]


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    found: JsonObject = {}
    for key, value in pairs:
        if key in found:
            raise UnreadableError(REPEATED_KEY(key=shorten(plain(key), 60)))
        found[key] = value
    return found


def _number(text: str) -> float | Decimal:
    try:
        return read_number(text)
    except ValueError:
        return float("nan")  # Refused by `plain`, which can name the argument.


# Not strict, so that a line break within a string is read as one.
_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_number, strict=False)


def _load(text: str) -> Json:
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise UnreadableError(BAD_NUMBER()) from None

"""JSON, with comments and trailing commas, or one value a line."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache

from dogudana.core import MAX_DEPTH, Json, nests_deeper
from dogudana.core.values import read_number
from dogudana.documents.positions import REPEATED_KEY, TOO_DEEP, MalformedError, Parsed, Place
from dogudana.text import Message, Phrase, shorten

NOT_A_NUMBER = Phrase(
    "{number} is not a number that JSON has", "{number} は JSON の数値ではありません"
)

# An unclosed string or comment matches too, so that no text is scanned twice.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])", re.DOTALL)
_BRACKET = re.compile(rf"{_STRING}|([\[{{])|([\]}}])", re.DOTALL)
_KEY_OR_BRACE = re.compile(rf"({_STRING})(\s*+:)?|[{{}}]", re.DOTALL)
_GAP = re.compile(r"[\s,:]*")


def parse_json(text: str) -> Parsed:
    try:
        return _parse(text)
    except MalformedError:
        return _parse(_blank(_TRAILING_COMMA, without_comments(text)))


def without_comments(text: str) -> str:
    """Spaces stand in for them, so that every offset stays true."""
    return _blank(_COMMENT, text)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)


def _parse(text: str) -> Parsed:
    has_repeats = False

    def finite(written: str) -> float | Decimal:
        with suppress(ValueError):
            if math.isfinite(float(written)):
                return read_number(written)
        unquoted = re.finditer(rf"{_STRING}|({re.escape(written)})", text)
        offset = next(match.start() for match in unquoted if match[1])
        raise MalformedError(NOT_A_NUMBER(number=shorten(written, 20)), offset)

    def joined(pairs: list[tuple[str, Json]]) -> Json:
        nonlocal has_repeats
        members = dict(pairs)
        has_repeats = has_repeats or len(members) < len(pairs)
        return members

    decoder = json.JSONDecoder(parse_float=finite, parse_constant=finite, object_pairs_hook=joined)
    values: list[Json] = []
    places: list[Place] = []
    start = _skip(text, 0)
    while start < len(text) or not values:
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise MalformedError(error.msg.removesuffix(" at"), error.pos) from None
        except RecursionError:
            raise MalformedError(TOO_DEEP, _too_deep_at(text)) from None
        except ValueError as error:
            raise MalformedError(str(error).partition(";")[0], start) from None
        if values and not (isinstance(value, dict | list) and isinstance(values[0], dict | list)):
            raise MalformedError("Extra data", start)
        values.append(value)
        places.append(Place(start, start, end))
        start = _skip(text, end)
    if nests_deeper(values, MAX_DEPTH + 1):
        raise MalformedError(TOO_DEEP, _too_deep_at(text))

    all_lines = Place(0, 0, len(text)) if len(values) > 1 else None

    @cache
    def members(place: Place) -> dict[str, Place]:
        if place == all_lines:
            return {str(index): line for index, line in enumerate(places)}
        return _members(text, place.start)

    losses = [*_repeated_keys(text)] if has_repeats else []
    return Parsed(values if all_lines else values[0], all_lines or places[0], members, losses)


def _repeated_keys(text: str) -> Iterator[tuple[int, Message]]:
    objects: list[set[str]] = []
    for match in _KEY_OR_BRACE.finditer(text):
        if match[0] == "{":
            objects.append(set())
        elif match[0] == "}":
            objects.pop()
        elif match[2]:
            if (key := json.loads(match[1])) in objects[-1]:
                yield match.start(), REPEATED_KEY(key=shorten(key, 60))
            objects[-1].add(key)


def _members(text: str, start: int) -> dict[str, Place]:
    """Only one level is located at a time, and only when asked: most places never are."""
    if text[start] not in "[{":
        return {}
    decode = json.JSONDecoder().raw_decode
    found: dict[str, Place] = {}
    head = _skip(text, start + 1)
    while text[head] not in "]}":
        key, value_start = str(len(found)), head
        if text[start] == "{":
            key, key_end = decode(text, head)
            value_start = _skip(text, key_end)
        _, end = decode(text, value_start)
        found[key] = Place(head, value_start, end)
        head = _skip(text, end)
    return found


def _skip(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset


def _too_deep_at(text: str) -> int:
    depth = 0
    for match in _BRACKET.finditer(text):
        depth += bool(match[1]) - bool(match[2])
        if depth > MAX_DEPTH:
            return match.start()
    return 0

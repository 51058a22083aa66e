"""JSON values, and the limits on them that hold everywhere.

A number is an int or a float. One that a float would change is a `Decimal`, so read and write
callers' and tools' JSON with the functions here.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from decimal import MAX_PREC, Context, Decimal
from typing import Any, Literal, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
Language: TypeAlias = Literal["en", "ja"]

MAX_DEPTH = 64
"""How deeply arguments, schemas and documents may nest."""
MAX_MESSAGE_BYTES = 4 * 2**20
"""The largest request that a client may send."""
MAX_RESULT_BYTES = 128 * 2**20
"""The largest result that a tool may give."""
MAX_DIGITS = 1000
"""How many digits a decimal may have, and how large its exponent may be."""

# Neither `json` nor pydantic can write a Decimal as a number. So it is encoded as a string with
# this random prefix, and unquoted in the output.
_TAG = f"number-{os.urandom(12).hex()}:"
_TAGGED = re.compile(rf'"{_TAG}([-0-9.e]+)"')
_NO_ROUNDING = Context(prec=MAX_PREC)


def read_number(text: str) -> float | Decimal:
    """A JSON number as a float, unless that would change its value. Raises `ValueError`."""
    number = float(text)
    if (len(text) < 16 and 1e-300 < abs(number) < 1e300) or repr(number) == text:
        return number
    with suppress(ArithmeticError):
        exact = Decimal(text)
        if exact == Decimal(repr(number)):
            return number
        if _is_within_limit(exact):
            return exact
    shown = text if len(text) <= 40 else f"{text[:40]}..."
    raise ValueError(f"the number {shown} is past the limit of {MAX_DIGITS} digits")


def _is_within_limit(number: Decimal) -> bool:
    size = max(len(number.as_tuple().digits), abs(number.adjusted()))
    return number.is_finite() and size <= MAX_DIGITS


def _tagged(value: object) -> str:
    """A Decimal that `load_json` would refuse stays a string, so what is stored can be read."""
    if isinstance(value, Decimal) and _is_within_limit(value):
        return _TAG + str(value).lower().replace("+", "")
    return str(value)


def _normalized(value: object) -> str:
    return _tagged(value.normalize(_NO_ROUNDING) if isinstance(value, Decimal) else value)


_DECODER = json.JSONDecoder(parse_float=read_number)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_tagged)
_CANONICAL = json.JSONEncoder(separators=(",", ":"), sort_keys=True, default=_normalized)


def load_json(text: str | bytes, **options: Any) -> Json:
    """`json.loads`, but a number that a float would change is a Decimal."""
    if options or not isinstance(text, str):
        return json.loads(text, parse_float=read_number, **options)
    return _DECODER.decode(text)


def dump_json(value: Json, **options: Any) -> str:
    """`json.dumps`, but a Decimal is written as a number, and any other object as its `str`."""
    return untag_numbers(json.dumps(value, default=_tagged, **options))


def compact(value: Json) -> str:
    """JSON as a model should read it: no padding, and Japanese left unescaped."""
    return untag_numbers(_COMPACT.encode(value))


def digest(value: Json) -> str:
    """A fingerprint that does not depend on the order of keys."""
    return hashlib.sha256(untag_numbers(_CANONICAL.encode(value)).encode()).hexdigest()


def tag_numbers(value: Json) -> Json:
    """For another library's serializer: each Decimal as a string that `untag_numbers` restores.

    A value that holds no Decimal is returned itself.
    """
    text = _COMPACT.encode(value)
    return json.loads(text) if _TAG in text else value


def untag_numbers(text: str) -> str:
    """JSON text with each tagged string turned back into its number."""
    return _TAGGED.sub(r"\1", text) if _TAG in text else text


def nests_deeper(value: Json, limit: int = MAX_DEPTH) -> bool:
    """Whether lists and objects nest more than `limit` levels. A cycle does."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        if not level:
            return False
        # Keyed by identity, so that a value shared many times is visited once a level.
        level = list(
            {
                id(child): child
                for parent in level
                for child in (parent.values() if isinstance(parent, dict) else parent)
                if isinstance(child, dict | list)
            }.values()
        )
    return bool(level)

"""The JSON of one message, which may be too large or slightly broken."""

import json
import re

from pydantic_core import from_json

from dogudana.core import MAX_RESULT_BYTES, Json, compact

ANSWER = re.compile(rb'\s*\{(?:\s*"(?:jsonrpc|id)"\s*:[^,]*,)*\s*"(?:result|error)"')
"""How a message begins that answers a request."""


def is_too_large(message: bytes | bytearray) -> bool:
    """The SDKs send a result twice, as content and as structured content. Each has the limit."""
    if len(message) <= MAX_RESULT_BYTES:
        return False
    divide = message.find(b'"structuredContent"')
    return divide < 0 or max(divide, len(message) - divide) > MAX_RESULT_BYTES


def parse(data: bytes | bytearray) -> Json:
    """Raises `ValueError` or `RecursionError`."""
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError:
        # Bad bytes, half a surrogate pair or a NaN cost the one value, which no client could read.
        value = json.loads(data.decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
        return json.loads(compact(value).encode(errors="replace"))

"""The JSON of one message, which may be a hundred megabytes or slightly broken."""

import json
import re
import secrets
from contextlib import suppress

from pydantic_core import from_json

from dogudana.core import Json, compact
from dogudana.core.stand_in import HUGE_BYTES, STAND_IN, stands_in
from dogudana.mcp.client.long_text import (
    Span,
    find_json,
    find_quotation,
    find_text,
    take_text,
)

ANSWER = re.compile(rb'\s*\{(?:\s*"(?:jsonrpc|id)"\s*:[^,]*,)*\s*"(?:result|error)"')
"""How a message begins that answers a request."""
_KEPT_AT_EACH_END = 4096


def parse(data: bytes | bytearray) -> Json:
    """Raises `ValueError` or `RecursionError`. A buffer is used up: only its ends are left."""
    if isinstance(data, bytes):
        return _parse(data)
    # The ends tell whose answer it was. What joins them keeps them from passing for JSON.
    ends = data[:_KEPT_AT_EACH_END] + b"\0" + data[-_KEPT_AT_EACH_END:]
    try:
        text = find_text(data)
        return (text and _parse_around(data, text)) or _parse(_emptied(data))
    finally:
        data[:] = ends


def drain(buffer: bytearray) -> bytes | bytearray:
    """What to give `parse`: the buffer's bytes, leaving it empty, or a huge buffer itself."""
    return buffer if len(buffer) > HUGE_BYTES else _emptied(buffer)


def _emptied(buffer: bytearray) -> bytes:
    data = bytes(buffer)
    buffer.clear()
    return data


def _parse(data: bytes) -> Json:
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError:
        # Bad bytes, half a surrogate pair or a NaN cost the one value, which no client could read.
        value = json.loads(data.decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
        return json.loads(compact(value).encode(errors="replace"))


def _parse_around(message: bytearray, text: Span) -> Json:
    """None unless the text is a tool result's only block. Its repeat is never parsed."""
    marker = secrets.token_hex()
    swaps = [(Span(text.start - 1, text.end + 1), compact(marker))]
    if repeat := find_quotation(message, text):
        swaps.append((repeat, compact(marker)))
    elif repeat := find_json(message, text):
        swaps.append((repeat, compact(STAND_IN)))
    with suppress(ValueError):
        match answer := _parse(_swapped(message, swaps)):
            case {"result": {"content": [{"type": "text"} as block]} as result} if (
                block.get("text") == marker
            ):
                structured = result.get("structuredContent")
                quoting = _keys_of(structured, marker)
                if not repeat or quoting or stands_in(structured):
                    block["text"] = take_text(message, text)
                    for key in quoting:
                        structured[key] = block["text"]
                    return answer
    return None


def _swapped(message: bytearray, swaps: list[tuple[Span, str]]) -> bytes:
    parts: list[bytes | bytearray] = []
    at = 0
    for span, new in swaps:
        parts += message[at : span.start], new.encode()
        at = span.end
    return b"".join([*parts, message[at:]])


def _keys_of(structured: Json, value: str) -> list[str]:
    members = structured if isinstance(structured, dict) else {}
    return [key for key, member in members.items() if member == value]

"""The text and the JSON in a result: reading, measuring and rewriting them."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from dogudana.core import Json, JsonObject, Result, compact, nests_deeper
from dogudana.core.stand_in import STAND_IN
from dogudana.text.tokens import byte_length

NOTICE_KEY = "_dogudana"
"""Where structured content carries our notices, for clients that show the model nothing else."""

_OPENS_CONTAINER = re.compile(r"[ \t\r\n]*[\[{]")
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def looks_like_json(text: str) -> bool:
    return _OPENS_CONTAINER.match(text) is not None


def read_json(text: str) -> Json:
    """The list or object that a text is, or None. A number that a float would alter is Decimal."""
    if not looks_like_json(text):
        return None
    try:
        value = json.loads(text, parse_float=_exact)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return None if nests_deeper(value) else value


def _exact(written: str) -> float | Decimal:
    number = float(written)
    return number if repr(number) == written else Decimal(written)


def write_json(value: Json) -> str:
    """Compact JSON of what `read_json` gave."""
    try:
        text = _ENCODER.encode(value)
    except TypeError:
        if isinstance(value, dict):
            members = (f"{write_json(str(key))}:{write_json(v)}" for key, v in value.items())
            return "{" + ",".join(members) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(write_json, value)) + "]"
        return str(value) if isinstance(value, Decimal) else compact(value)
    # Half a surrogate pair can only be sent as an escape.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def text_of(block: JsonObject) -> str | None:
    """What a model reads in a text block or an embedded text resource."""
    holder = block.get("resource") if block.get("type") == "resource" else block
    text = holder.get("text") if isinstance(holder, dict) else None
    return text if isinstance(text, str) else None


def with_text(block: JsonObject, text: str) -> JsonObject:
    if block.get("type") == "resource":
        return block | {"resource": block["resource"] | {"text": text}}
    return block | {"text": text}


def json_in(block: JsonObject) -> Json:
    """The JSON that a text block is. An embedded resource is a file, and is never looked into."""
    return read_json(text_of(block) or "") if block.get("type") == "text" else None


def shown_texts(result: Result) -> list[str]:
    return [text for block in result.blocks if (text := text_of(block)) is not None]


def is_within_bytes(result: Result, limit: int) -> bool:
    """Whether the text, and the structured content with the notices, each take so few bytes."""
    left = limit
    for text in shown_texts(result):
        left -= byte_length(text) + 1 if len(text) < left else len(text) + 1
    if left < 0:
        return False
    return result.structured is None or byte_length(structured_text(result)) <= limit


def result_bytes(result: Result) -> int:
    """Of its blocks. Structured content counts in their place only when they are mere remarks."""
    size = sum(
        len(compact(block)) if (text := text_of(block)) is None else _long_byte_length(text)
        for block in result.content
    )
    if size < 2**20 and result.structured is not None:
        size += byte_length(compact(result.structured))
    return size


def _long_byte_length(text: str) -> int:
    """A slice at a time, since measuring makes a copy."""
    return sum(byte_length(text[at : at + 2**18]) for at in range(0, len(text), 2**18))


def without_stand_in(result: Result) -> Result:
    """With the text's JSON where the stand-in was."""
    value = replace(result, structured=None, error=None).data
    if value is not None and result.structured != STAND_IN:
        value = dict.fromkeys(result.structured, value)
    return replace(result, structured=value)


def structured_text(result: Result) -> str:
    """The structured content at the length that it is sent, which is with the notices."""
    if result.notices:
        return compact([result.structured, {NOTICE_KEY: result.notices}])
    return compact(result.structured)


def is_preview(result: Result) -> bool:
    data = result.structured
    return isinstance(data, dict) and data.get("dry_run") is True and "tool" in data


def is_envelope(structured: Json) -> bool:
    """Whether it is only the wrapper that SDKs put round a value that is not an object."""
    return isinstance(structured, dict) and structured.keys() == {"result"}


def rewrite(result: Result, change: Callable[[Json], Json]) -> Result:
    """Apply `change` to the JSON in the text and in the structured content alike."""
    new_texts: dict[str, str] = {}
    content = []
    for block in result.content:
        value = json_in(block)
        if value is not None and (changed := change(value)) != value:
            new_texts[block["text"]] = write_json(changed)
            block = with_text(block, new_texts[block["text"]])
        content.append(block)
    structured = result.structured
    if structured is not None and not nests_deeper(structured):
        if quotes_text(result):
            structured = {key: new_texts.get(text, text) for key, text in structured.items()}
        else:
            structured = change(structured)
    return replace(result, content=tuple(content), structured=structured)


def quotes_text(result: Result) -> bool:
    """Whether structured content merely holds the text as a string, as `{"content": text}` does."""
    if not isinstance(result.structured, dict) or len(result.structured) != 1:
        return False
    (value,) = result.structured.values()
    return isinstance(value, str) and any(value == text_of(block) for block in result.content)

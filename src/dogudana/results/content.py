"""The text and the JSON in a result: reading, measuring and rewriting them."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Literal, NamedTuple

from dogudana.core import Json, JsonObject, Result, compact, nests_deeper
from dogudana.core.values import load_json
from dogudana.results.caps import Cap
from dogudana.text.tokens import byte_length

NOTICE_KEY = "_dogudana"
"""Where structured content carries our notices, for clients that show the model nothing else."""

_OPENS_CONTAINER = re.compile(r"[ \t\r\n]*[\[{]")
_MOST_KEYS = 8


def looks_like_json(text: str) -> bool:
    return _OPENS_CONTAINER.match(text) is not None


def read_json(text: str) -> Json:
    """The list or object that a text is. None unless `write_json` would give all of it back."""
    if not looks_like_json(text):
        return None
    try:
        value = json.loads(text, parse_float=_as_written, object_pairs_hook=_without_repeats)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return None if nests_deeper(value) else value


def _as_written(written: str) -> float | Decimal:
    number = float(written)
    return number if repr(number) == written else Decimal(written)


def _without_repeats(members: list[tuple[str, Json]]) -> JsonObject:
    if len(value := dict(members)) < len(members):
        raise ValueError("a key is repeated")
    return value


def write_json(value: Json) -> str:
    """Compact JSON. Half a surrogate pair can only be sent as an escape."""
    text = compact(value)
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


def shown_text(result: Result, cap: Cap) -> str:
    """A client that cuts by size may write an embedded resource out as JSON, escapes and all."""
    return "\n".join(
        compact(block) if cap.size and block.get("type") == "resource" else text
        for block in result.blocks
        if (text := text_of(block)) is not None
    )


def is_within(result: Result, cap: Cap) -> bool:
    """Whether the text, and the structured content with the notices, each fit."""
    sent = (
        [result.structured, {NOTICE_KEY: result.notices}] if result.notices else result.structured
    )
    return cap.fits(shown_text(result, cap), cap.tokens) and (
        result.structured is None or cap.fits(compact(sent), cap.tokens)
    )


def result_bytes(result: Result) -> int:
    """Of its blocks. Structured content counts in their place only when they are mere remarks."""
    size = sum(
        len(compact(block)) if (text := text_of(block)) is None else byte_length(text)
        for block in result.content
    )
    if size < 2**20 and result.structured is not None:
        size += byte_length(compact(result.structured))
    return size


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


class TextCopy(NamedTuple):
    """Structured content that repeats the text, as SDKs send it, and how to make it from text."""

    kind: Literal["text", "texts", "json", "items"]
    """The one block as a string or parsed, or all the blocks as strings or parsed."""
    key: str | None
    """The member that holds it; None if it is the whole of the structured content."""
    rest: JsonObject
    """The other members."""

    def of(self, texts: Sequence[str], *, whole: bool) -> Json:
        """`whole` is false when a value was cut apart, so that it can't be parsed."""
        value: Json
        if self.kind in ("text", "texts"):
            value = "".join(texts) if self.kind == "text" else list(texts)
        elif not whole:
            return {"text": "".join(texts)}
        else:
            value = load_json(texts[0]) if self.kind == "json" else list(map(load_json, texts))
        return value if self.key is None else self.rest | {self.key: value}


def find_text_copy(structured: Json, texts: list[str]) -> TextCopy | None:
    """None if the structured content says something else than the texts."""
    if not texts:
        return None
    try:
        parsed = list(map(load_json, texts))
    except (ValueError, RecursionError):
        parsed = []
    members = structured if isinstance(structured, dict) and len(structured) <= _MOST_KEYS else {}
    for key, value in [*members.items(), (None, structured)]:
        rest = {} if key is None else {k: v for k, v in members.items() if k != key}
        if [value] == texts:
            return TextCopy("text", key, rest)
        if value == texts:
            return TextCopy("texts", key, rest)
        if [value] == parsed:
            return TextCopy("json", key, rest)
        if parsed and value == parsed:
            return TextCopy("items", key, rest)
    return None

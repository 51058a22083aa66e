"""A tool's return value as a result, true to the schema that its annotation gives."""

import re
from dataclasses import replace
from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

from pydantic import TypeAdapter
from pydantic_core import SchemaSerializer

from dogudana.core import MAX_RESULT_BYTES, Json, JsonObject, Language, Result, text_block
from dogudana.core.values import load_json
from dogudana.mcp.content import sdk_result
from dogudana.sources.functions.files import File, block_of, is_content
from dogudana.sources.functions.hints import parts
from dogudana.sources.functions.schemas import schema_of
from dogudana.sources.functions.serializer import BYTES, Writing, serializer_of
from dogudana.text import Phrase

if TYPE_CHECKING:
    from jsonschema_rs import Validator

NOT_FINITE = Phrase(
    "JSON has no number for NaN or infinity, so these are written as text.",
    "JSON の数値では NaN と無限大を表せないため、文字列で示しています。",
)
PRINTED = Phrase(
    "Values of the type {types} have no JSON form, and are written as Python prints them.",
    "型 {types} の値は JSON で表せないため、Python での表示のまま示しています。",
)

_NOT_FINITE = re.compile(r'"(NaN|-?Infinity)"')


class Output:
    """Raises pydantic's errors for a type that has no JSON form."""

    def __init__(self, hint: Any = Any) -> None:
        bare = get_args(hint)[0] if get_origin(hint) is Annotated else hint
        open_ended = hint in (Any, object, str, NoneType) or bare in BYTES
        open_ended = open_ended or any(map(_has_no_schema, parts(hint)))
        self._adapter: TypeAdapter[Any] = TypeAdapter(Any if open_ended else hint)
        self.schema: JsonObject | None = None
        self._wraps = False
        if not open_ended:
            schema = schema_of(self._adapter, "serialization")
            self._wraps = schema.get("type") != "object"
            self.schema = _wrapped(schema) if self._wraps else schema

    def result(self, value: Any, language: Language = "en") -> Result:
        if isinstance(value, Result):
            return value
        if self.schema:
            return self._as_json(value, language)
        if type(value) is str:
            return Result.of(value)
        if whole := sdk_result(value):
            return whole
        if isinstance(value, BYTES):
            value = File(bytes(value))
        items = value if isinstance(value, list | tuple) else [value]
        if not any(map(is_content, set(map(type, items)))):
            return self._as_json(value, language)
        each = [
            Result((block,)) if (block := block_of(item)) else self._as_json(item, language)
            for item in items
        ]
        return Result(
            tuple(block for part in each for block in part.content),
            notices=tuple(notice for part in each for notice in part.notices),
        )

    def _as_json(self, value: Any, language: Language) -> Result:
        writing = Writing()
        written = writing.json(value, self._serializer).decode()
        if len(written) > MAX_RESULT_BYTES:
            return Result.of(written)  # To be refused, so it is not worth parsing.
        data: Json = load_json(written)
        wraps = self._wraps if self.schema else not isinstance(data, dict)
        structured = {"result": data} if wraps else data
        text = data if isinstance(data, str) else written
        result = Result((text_block(text), *writing.blocks), structured, wrapped=wraps)
        if self.schema is None and isinstance(data, str):
            result = Result.of(data)
        # The advertised schema admits any result that has a notice.
        if writing.printed:
            types = ", ".join(dict.fromkeys(writing.printed))
            notice = {"hint": PRINTED.say(language, types=types)}
        elif not self.schema or self._validator.is_valid(structured):
            return result
        elif _NOT_FINITE.search(written):
            notice = {"hint": NOT_FINITE.say(language)}
        else:
            place = next(self._validator.iter_errors(structured)).schema_path
            raise TypeError(f"The value returned does not match the return annotation: {place}")
        return replace(result, notices=(notice,))

    @cached_property
    def _serializer(self) -> SchemaSerializer:
        return serializer_of(self._adapter)

    @cached_property
    def _validator(self) -> "Validator":
        from dogudana.schema.validator import compile_schema  # Not needed just to list tools.

        return compile_schema(self.schema)


def _has_no_schema(hint: Any) -> bool:
    kind = get_origin(hint) or hint
    is_numpy = getattr(kind, "__module__", "").partition(".")[0] == "numpy"
    return is_numpy or kind is Result or (isinstance(kind, type) and is_content(kind))


def _wrapped(schema: JsonObject) -> JsonObject:
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    return {
        "type": "object",
        "properties": {"result": schema},
        "required": ["result"],
    } | definitions

"""A tool's return value as a result, true to the schema that its annotation gives."""

from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from dogudana.core import MAX_RESULT_BYTES, Json, JsonObject, Result, text_block
from dogudana.core.values import load_json
from dogudana.sources.functions.hints import parts
from dogudana.sources.functions.schemas import schema_of

if TYPE_CHECKING:
    from jsonschema_rs import Validator


class Output:
    """Raises pydantic's errors for a type that has no JSON form."""

    def __init__(self, hint: Any = Any) -> None:
        open_ended = hint in (Any, object, str, NoneType) or Result in parts(hint)
        self._adapter: TypeAdapter[Any] = TypeAdapter(Any if open_ended else hint)
        self.schema: JsonObject | None = None
        self._wraps = False
        if not open_ended:
            schema = schema_of(self._adapter, "serialization")
            self._wraps = schema.get("type") != "object"
            self.schema = _wrapped(schema) if self._wraps else schema

    def result(self, value: Any) -> Result:
        if isinstance(value, Result):
            return value
        if type(value) is str and self.schema is None:
            return Result.of(value)
        written = self._adapter.dump_json(value, by_alias=True, warnings=False).decode()
        if len(written) > MAX_RESULT_BYTES:
            return Result.of(written)  # To be refused, so it is not worth parsing.
        data: Json = load_json(written)
        if self.schema is None and isinstance(data, str):
            return Result.of(data)
        wraps = self._wraps if self.schema else not isinstance(data, dict)
        structured = {"result": data} if wraps else data
        if self.schema and not self._validator.is_valid(structured):
            place = next(self._validator.iter_errors(structured)).schema_path
            raise TypeError(f"The value returned does not match the return annotation: {place}")
        text = data if isinstance(data, str) else written
        return Result((text_block(text),), structured, wrapped=wraps)

    @cached_property
    def _validator(self) -> "Validator":
        from dogudana.schema.validator import compile_schema  # Not needed just to list tools.

        return compile_schema(self.schema)


def _wrapped(schema: JsonObject) -> JsonObject:
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    return {
        "type": "object",
        "properties": {"result": schema},
        "required": ["result"],
    } | definitions

"""A tool's return value as a result, true to the schema that its annotation gives."""

from functools import cached_property
from types import NoneType
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter
from pydantic_core import from_json

from dogudana.core import Json, JsonObject, Result, text_block
from dogudana.core.stand_in import HUGE_BYTES, STAND_IN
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
        if len(written) > HUGE_BYTES and written.startswith(("{", "[")):
            # Too large to read back and check. Its pages are not held to the schema anyway.
            wraps = self._wraps if self.schema else written.startswith("[")
            stand_in = {"result": STAND_IN} if wraps else STAND_IN
            return Result((text_block(written),), stand_in, wrapped=wraps)
        data: Json = from_json(written)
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
        from dogudana.schema.validator import validator_for  # Not needed just to list tools.

        return validator_for(self.schema)


def _wrapped(schema: JsonObject) -> JsonObject:
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    return {
        "type": "object",
        "properties": {"result": schema},
        "required": ["result"],
    } | definitions

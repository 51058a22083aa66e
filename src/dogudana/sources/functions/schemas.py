"""Pydantic's JSON Schema, made strict and lean for a model to read."""

from contextlib import suppress
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from dogudana.core import Json, JsonObject
from dogudana.sources.functions.hints import description_in

_NOISE = ("title", "discriminator", "$defs")
_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "contentSchema", "not")
_SCHEMA_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties")


class _Generator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def sort(self, value: JsonObject, parent_key: str | None = None) -> JsonObject:
        return value

    def bytes_schema(self, schema: Any) -> JsonObject:
        if self.mode == "serialization" and self._config.ser_json_bytes == "utf8":
            return {"type": "string", "contentEncoding": "base64"}
        return super().bytes_schema(schema)

    def model_schema(self, schema: Any) -> JsonObject:
        return _described(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: Any) -> JsonObject:
        return _described(super().dataclass_schema(schema), schema["cls"])

    def typed_dict_schema(self, schema: Any) -> JsonObject:
        return _described(super().typed_dict_schema(schema), schema.get("cls"))


def _described(schema: JsonObject, holder: type | None) -> JsonObject:
    fields = schema.get("properties", {})
    with suppress(NameError, TypeError):  # A local type may name others that are out of reach.
        for name, hint in get_type_hints(holder, include_extras=True).items():
            if name in fields and (text := description_in(hint)):
                fields[name].setdefault("description", text)
    return schema


def schema_of(adapter: TypeAdapter[Any], mode: JsonSchemaMode) -> JsonObject:
    """With no titles, and no `$ref` but for recursion. For validation, with no extra keys."""
    schema = adapter.json_schema(mode=mode, schema_generator=_Generator)
    definitions = schema.get("$defs", {})
    recursive: dict[str, Json] = {}

    def lean(node: Json, within: tuple[str, ...]) -> Json:
        if not isinstance(node, dict):
            return node
        node = {key: value for key, value in node.items() if key not in _NOISE}
        name = node.get("$ref", "").rpartition("/")[2]
        if name in definitions and name not in within:
            del node["$ref"]
            return lean(definitions[name] | node, (*within, name))
        if name in definitions and name not in recursive:
            recursive[name] = {}  # Claimed first, since it refers to itself.
            recursive[name] = lean(definitions[name], within)
        for key, value in node.items():
            if key in _ONE_SCHEMA:
                node[key] = lean(value, within)
            elif key in _SCHEMA_LISTS:
                node[key] = [lean(child, within) for child in value]
            elif key in _SCHEMA_MAPS:
                node[key] = {field: lean(child, within) for field, child in value.items()}
        if mode == "validation" and "properties" in node:
            node.setdefault("additionalProperties", False)
        if mode == "serialization" and node.get("format") in ("date-time", "time"):
            del node["format"]  # It demands an offset, which a Python value need not have.
        return node

    root: JsonObject = lean(schema, ())
    return root | ({"$defs": recursive} if recursive else {})


def without_null_default(parameter: JsonObject) -> JsonObject:
    """`X | None = None` is just an optional X: leaving it out says all that null would."""
    if parameter.get("default", True) is not None:
        return parameter
    rest = {key: value for key, value in parameter.items() if key != "default"}
    options = [option for option in rest.pop("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        return {**options[0], **rest}
    return {"anyOf": options, **rest} if options else rest

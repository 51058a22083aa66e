"""Python values as JSON, where pydantic alone would fail or write null.

Bytes become base64, NaN and the infinities their names, and NumPy's values Python's own.
"""

import dataclasses
import sys
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import (
    PydanticSerializationUnexpectedValue,
    SchemaSerializer,
    core_schema,
    from_json,
)

from dogudana.core import JsonObject
from dogudana.sources.functions.files import block_of, is_content

BYTES = (bytes, bytearray, memoryview)

_SCALARS = frozenset([str, int, float, bool, type(None)])
_CONFIG: core_schema.CoreConfig = {"ser_json_inf_nan": "strings"}
_NOT_SCHEMAS = ("default", "metadata", "expected", "members", "config")


class Writing:
    """One value being written, and what was found in it that JSON can't hold."""

    def __init__(self) -> None:
        self.blocks: list[JsonObject] = []
        self.printed: list[str] = []
        """The types of the values that were written as `str` shows them."""

    def json(self, value: Any, serializer: SchemaSerializer) -> bytes:
        return serializer.to_json(
            value, by_alias=True, warnings=False, fallback=self._unknown, context=self
        )

    def plain(self, value: Any) -> Any:
        """For a value of no declared type. What pydantic writes well is left to it."""
        kind: Any = type(value)
        if kind in _SCALARS:
            return value
        if isinstance(value, dict):
            return {self._key(key): self.plain(inner) for key, inner in value.items()}
        if isinstance(value, tuple):
            return tuple(map(self.plain, value))
        if isinstance(value, list | set | frozenset | Iterator):
            return list(map(self.plain, value))
        if isinstance(value, BYTES):
            return b64encode(value).decode()
        if _is_content(kind) and (block := block_of(value)):
            self.blocks.append(block)
            return {"attachment": len(self.blocks)}
        if hasattr(kind, "__pydantic_serializer__"):
            return from_json(self.json(value, _serializer_of_model(kind)))
        if dataclasses.is_dataclass(kind):
            return {f.name: self.plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return value

    def _key(self, key: Any) -> Any:
        return self.plain(key) if isinstance(key, bytes) else key

    def _unknown(self, value: Any) -> Any:
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(value, numpy.ndarray | numpy.generic):
            # `tolist` would give a time as a bare count, and pad a float32 with false digits.
            if value.dtype.kind in "Mm":
                return value.astype(str).tolist()
            if value.dtype.kind == "f" and value.dtype.itemsize != 8:
                return value.astype(str).astype(float).tolist()
            return self.plain(value.tolist())
        if isinstance(value, Mapping):
            return self.plain(dict(value))
        if isinstance(value, Sequence):
            return self.plain(list(value))
        self.printed.append(type(value).__name__)
        return str(value)


def serializer_of(adapter: TypeAdapter[Any]) -> SchemaSerializer:
    # A model's own serializer, which is otherwise reused, follows that model's config alone.
    return SchemaSerializer(_lossless(adapter.core_schema), _CONFIG, _use_prebuilt=False)


@lru_cache(256)
def _serializer_of_model(model: type) -> SchemaSerializer:
    return serializer_of(TypeAdapter(model))


_is_content = lru_cache(256)(is_content)


def _lossless(node: Any) -> Any:
    """A copy of a core schema. A serializer or a form of bytes that its author chose stays."""
    if type(node) in (list, tuple):
        return type(node)(map(_lossless, node))
    if not isinstance(node, dict):
        return node
    kind = node.get("type")
    if not isinstance(kind, str):
        return {name: _lossless(field) for name, field in node.items()}
    if kind in ("model", "dataclass", "typed-dict"):
        node = node | {"config": node.get("config", {}) | _CONFIG}
        if node["config"].get("ser_json_bytes", "utf8") != "utf8":
            return node
    node = {key: inner if key in _NOT_SCHEMAS else _lossless(inner) for key, inner in node.items()}
    if kind in ("any", "bytes") and "serialization" not in node:
        write = _write_any if kind == "any" else _write_bytes
        node["serialization"] = core_schema.plain_serializer_function_ser_schema(
            write, info_arg=True
        )
    return node


def _write_any(value: Any, info: core_schema.SerializationInfo[Any]) -> Any:
    return info.context.plain(value)


def _write_bytes(value: Any, info: core_schema.SerializationInfo[Any]) -> Any:
    if not isinstance(value, BYTES):
        raise PydanticSerializationUnexpectedValue("Expected bytes.")  # A union tries its next.
    return b64encode(value).decode()

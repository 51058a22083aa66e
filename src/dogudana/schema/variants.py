"""A schema seen as the few variants that a value may take, with references and unions worked out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, product
from typing import TypeAlias
from urllib.parse import unquote

from jsonschema_rs import ValidatorMap

from dogudana.core import Json, JsonObject
from dogudana.core.pointers import below, value_at
from dogudana.schema.validator import validator_for, validators_within

Path: TypeAlias = tuple[str | int, ...]
"""Where a value is within the arguments."""
_Parts: TypeAlias = dict[str, JsonObject]
"""Subschemas that all apply, by their pointers."""

_MOST_FORMS = 64
_KINDS = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


def kind_of(value: Json) -> str:
    """Its JSON type. The validator hands back a long fraction as a `Decimal`."""
    return _KINDS.get(type(value), "number")


def dotted(path: Iterable[str | int]) -> str:
    return ".".join(map(str, path))


def part_at(schema: Json, pointer: str) -> Json:
    """What a pointer such as `#/$defs/item` leads to, or None."""
    return value_at(schema, pointer[1:]) if pointer.partition("/")[0] == "#" else None


class InputSchema:
    """A compiled input schema. `barred` names top-level keys that must never be sent."""

    def __init__(self, schema: JsonObject, barred: frozenset[str] = frozenset()) -> None:
        self.schema = schema
        self.barred = barred
        self.validator = validator_for(schema)
        self._shapes: dict[tuple[str, ...], ValueSchema] = {}
        self.root = self.shape(["#"])

    def shape(self, pointers: Iterable[str]) -> ValueSchema:
        key = tuple(pointers)
        if key not in self._shapes:
            self._shapes[key] = ValueSchema(self, key)
        return self._shapes[key]

    def accepts(self, pointers: Iterable[str], value: Json) -> bool:
        for pointer in pointers:
            validator = self.validator if pointer == "#" else self._within.get(pointer)
            if validator and not validator.is_valid(value):
                return False
        return True

    @cached_property
    def _within(self) -> ValidatorMap:
        return validators_within(self.schema)

    def alternatives(self, pointers: Sequence[str], above: tuple[str, ...] = ()) -> list[_Parts]:
        """Each way to satisfy all of `pointers`: one for every choice among their unions."""
        return _combined([self._alternatives_at(pointer, above) for pointer in pointers])

    def _alternatives_at(self, pointer: str, above: tuple[str, ...]) -> list[_Parts]:
        node = part_at(self.schema, pointer)
        if node is False or (isinstance(node, dict) and node.get("not") == {}):
            return []  # Zod writes an optional value as a union with the latter.
        if not isinstance(node, dict) or pointer in above:
            return [{}]
        above = (*above, pointer)

        def listed(keyword: str) -> list[str]:
            return [f"{pointer}/{keyword}/{index}" for index in range(len(node.get(keyword, ())))]

        reference = [unquote(node["$ref"])] if "$ref" in node else []
        factors = [[{pointer: node}], self.alternatives(reference + listed("allOf"), above)]
        for branches in filter(None, map(listed, ("anyOf", "oneOf"))):
            factors.append([way for b in branches for way in self._alternatives_at(b, above)])
        return _combined(factors)


def _combined(factors: list[list[_Parts]]) -> list[_Parts]:
    return [
        {pointer: node for parts in choice for pointer, node in parts.items()}
        for choice in islice(product(*factors), _MOST_FORMS)
    ]


class ValueSchema:
    """All that the schema says of one place in the arguments."""

    def __init__(self, outline: InputSchema, pointers: tuple[str, ...]) -> None:
        self._outline = outline
        self._pointers = pointers

    def accepts(self, value: Json) -> bool:
        return self._outline.accepts(self._pointers, value)

    @cached_property
    def variants(self) -> list[Variant]:
        barred = self._outline.barred if self is self._outline.root else frozenset()
        ways = self._outline.alternatives(self._pointers)
        return [Variant(self._outline, parts, barred) for parts in ways]

    def taking(self, kind: str) -> list[Variant]:
        return [variant for variant in self.variants if kind in variant.kinds]

    def variants_for(self, value: Json) -> list[Variant]:
        return self.taking(kind_of(value))


class Variant:
    """One alternative of a shape, with no unions left at its top."""

    def __init__(self, outline: InputSchema, parts: _Parts, barred: frozenset[str]) -> None:
        self._outline = outline
        self._parts = parts
        self._barred = barred

    def accepts(self, value: Json) -> bool:
        return self._outline.accepts(self._parts, value)

    def values(self, keyword: str) -> list[Json]:
        return [node[keyword] for node in self._parts.values() if keyword in node]

    def get(self, keyword: str, default: Json = None) -> Json:
        return next(iter(self.values(keyword)), default)

    @cached_property
    def choices(self) -> list[Json]:
        return self.values("const") or self.get("enum", [])

    @cached_property
    def kinds(self) -> set[str]:
        """The JSON types that it takes. Whatever takes numbers takes integers."""
        declared = [{kind} if isinstance(kind, str) else set(kind) for kind in self.values("type")]
        if self.choices:
            declared.append(set(map(kind_of, self.choices)))
        widened = (kinds | {"integer"} if "number" in kinds else kinds for kinds in declared)
        return set(_KINDS.values()).intersection(*widened)

    @cached_property
    def required(self) -> list[str]:
        return list(dict.fromkeys(key for keys in self.values("required") for key in keys))

    @cached_property
    def properties(self) -> dict[str, ValueSchema]:
        pointers: dict[str, list[str]] = {}
        for pointer, node in self._parts.items():
            for key in node.get("properties", ()):
                pointers.setdefault(key, []).append(below(pointer, "properties", key))
        return {k: self._outline.shape(p) for k, p in pointers.items() if k not in self._barred}

    @cached_property
    def is_map(self) -> bool:
        """Whether keys beyond `properties` are part of the design, not merely tolerated."""
        others = self.values("additionalProperties") + self.values("patternProperties")
        return any(isinstance(schema, dict) and schema for schema in others)

    def field(self, key: str) -> ValueSchema:
        if key in self.properties:
            return self.properties[key]
        return self._outline.shape(
            f"{pointer}/additionalProperties"
            for pointer, node in self._parts.items()
            if "additionalProperties" in node and "patternProperties" not in node
        )

    def item(self, index: int) -> ValueSchema:
        pointers = []
        for pointer, node in self._parts.items():
            older = isinstance(node.get("items"), list)
            leading, rest = ("items", "additionalItems") if older else ("prefixItems", "items")
            if index < len(node.get(leading, ())):
                pointers.append(f"{pointer}/{leading}/{index}")
            elif rest in node:
                pointers.append(f"{pointer}/{rest}")
        return self._outline.shape(pointers)

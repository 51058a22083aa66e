"""What a schema says of each place in a value, with references followed and unions expanded."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import islice, product
from typing import TypeAlias

from dogudana.core import Json, JsonObject
from dogudana.schema.budget import check_time
from dogudana.schema.validator import Validator
from dogudana.schema.walk import item_schema, listed, properties_of, referent

Path: TypeAlias = tuple[str | int, ...]
"""Where a value is within the arguments."""
_Parts: TypeAlias = dict[int, JsonObject]
"""Subschemas that all apply, by identity."""

_MOST_VARIANTS = 256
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
    """Its JSON type. A `Decimal` is a number."""
    return _KINDS.get(type(value), "number")


def dotted(path: Iterable[str | int]) -> str:
    return ".".join(map(str, path))


class InputSchema:
    """A tool's compiled input schema. `barred` names top-level keys that must never be sent."""

    def __init__(self, validator: Validator, barred: frozenset[str] = frozenset()) -> None:
        self.validator = validator
        self.barred = barred
        self._values: dict[tuple[int, ...], ValueSchema] = {}
        self._expanded: dict[int, list[_Parts]] = {}
        self.root = self.value_schema([validator.schema])
        variants = self.root.variants
        self.keys = frozenset(variants[0].properties if len(variants) == 1 else ())
        """The top-level keys, unless a union makes them depend on each other."""

    def value_schema(self, parts: list[Json]) -> ValueSchema:
        key = tuple(map(id, parts))
        if key not in self._values:
            self._values[key] = ValueSchema(self, parts)
        return self._values[key]

    def accepts(self, parts: Iterable[Json], value: Json) -> bool:
        return all(self.validator.accepts(part, value) for part in parts)

    def expand(self, parts: list[Json], above: tuple[int, ...] = ()) -> list[_Parts]:
        """Each way to satisfy all of `parts`: one for every choice among their unions."""
        return _combined([self._expand(part, above) for part in parts])

    def _expand(self, part: Json, above: tuple[int, ...]) -> list[_Parts]:
        if part is False or (isinstance(part, dict) and part.get("not") == {}):
            return []  # Zod writes an optional value as a union with the latter.
        if not isinstance(part, dict) or id(part) in above:
            return [{}]
        if id(part) not in self._expanded:
            above = (*above, id(part))
            target = referent(part.get("$ref"), self.validator.schema)
            factors = [[{id(part): part}], self.expand([target, *listed(part, "allOf")], above)]
            for branches in filter(None, (listed(part, "anyOf"), listed(part, "oneOf"))):
                factors.append([way for one in branches for way in self._expand(one, above)])
            self._expanded[id(part)] = _combined(factors)
        return self._expanded[id(part)]


def _combined(factors: list[list[_Parts]]) -> list[_Parts]:
    ways = []
    for choice in islice(product(*factors), _MOST_VARIANTS):
        check_time()
        ways.append({key: part for parts in choice for key, part in parts.items()})
    return ways


class ValueSchema:
    """All that the schema says of one place in the arguments."""

    def __init__(self, inputs: InputSchema, parts: list[Json]) -> None:
        self._inputs = inputs
        self._parts = parts
        self._variants: list[Variant] | None = None

    def accepts(self, value: Json) -> bool:
        return self._inputs.accepts(self._parts, value)

    @property
    def variants(self) -> list[Variant]:
        # Python 3.11's `cached_property` would make the event loop wait for another thread's.
        if self._variants is None:
            barred = self._inputs.barred if self is self._inputs.root else frozenset()
            ways = self._inputs.expand(self._parts)
            self._variants = [Variant(self._inputs, [*parts.values()], barred) for parts in ways]
        return self._variants

    def taking(self, kind: str) -> list[Variant]:
        return [variant for variant in self.variants if kind in variant.kinds]

    def variants_for(self, value: Json) -> list[Variant]:
        return self.taking(kind_of(value))


class Variant:
    """One alternative of a `ValueSchema`, with no unions left at its top."""

    def __init__(
        self, inputs: InputSchema, parts: list[JsonObject], barred: frozenset[str]
    ) -> None:
        self._inputs = inputs
        self._parts = parts
        self._barred = barred

    def accepts(self, value: Json) -> bool:
        return self._inputs.accepts(self._parts, value)

    def values(self, keyword: str) -> list[Json]:
        return [part[keyword] for part in self._parts if keyword in part]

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
        found: dict[str, list[Json]] = {}
        for part in self._parts:
            for key, inner in properties_of(part).items():
                if key not in self._barred:
                    found.setdefault(key, []).append(inner)
        return {key: self._inputs.value_schema(parts) for key, parts in found.items()}

    @cached_property
    def is_map(self) -> bool:
        """Whether keys beyond `properties` are part of the design, not merely tolerated."""
        others = self.values("additionalProperties") + self.values("patternProperties")
        return any(isinstance(schema, dict) and schema for schema in others)

    def field(self, key: str) -> ValueSchema:
        if key in self.properties:
            return self.properties[key]
        plain = (part for part in self._parts if "patternProperties" not in part)
        return self._inputs.value_schema([part.get("additionalProperties", True) for part in plain])

    def item(self, index: int) -> ValueSchema:
        return self._inputs.value_schema([item_schema(part, index) for part in self._parts])

"""A spec's schemas as lean JSON Schema 2020-12. The result may allow more, never less.

Each object and each target of a reference is read once, as a `Component`, and is linked to as
`{"$ref": component}`. So no cycle or nesting multiplies the work. `inlining` removes the links.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

from dogudana.core import Json, JsonObject, compact
from dogudana.schema.drafts import in_current_draft
from dogudana.schema.edits import REMOVE, Edit, edited
from dogudana.schema.flaws import SCHEMA, flaws_among
from dogudana.schema.merge import choices_of
from dogudana.schema.walk import properties_of, required_of, types_of, walk, without
from dogudana.sources.openapi.descriptions import plain
from dogudana.sources.openapi.spec import LOOP, Flaws, Node, Spec
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

MUST_BE = Phrase("`{keyword}` must be {expected}.", "`{keyword}` は{expected}にしてください。")
NO_CHOICE = Phrase(
    "`enum` has no value of the schema's type.", "`enum` にスキーマの型に合う値がありません。"
)

_KEPT = vocabulary("""
    type enum const default format pattern minLength maxLength minimum maximum exclusiveMinimum
    exclusiveMaximum multipleOf minItems maxItems uniqueItems minProperties maxProperties required
    contentEncoding deprecated nullable
""")
_STRUCTURE = frozenset({"properties", "allOf", "anyOf", "oneOf", "discriminator"})
_IDLE_FORMATS = ("int32", "int64", "uint32", "uint64", "float", "double", "string", "")
_LONGEST_EXAMPLE = 60
_OMITTED: JsonObject = {"not": {}}


class Tag(NamedTuple):
    """The values of a discriminator that select one variant."""

    property: str
    values: tuple[str, ...]


@dataclass(eq=False, repr=False)
class Component:
    schemas: Schemas
    node: Node
    tag: Tag | None
    flaws: Flaws = field(default_factory=list)
    """Known once `schema` has been read."""

    @property
    def name(self) -> str:
        return re.sub(r"\W", "", str(self.node.path[-1:]).split(".")[-1], flags=re.ASCII) or "Part"

    @cached_property
    def schema(self) -> JsonObject:
        return self.schemas.build(self.node, self.tag, self.flaws)

    @cached_property
    def links(self) -> list[Component]:
        return links_in(self.schema)

    @cached_property
    def prose_size(self) -> int:
        return sum(len(inner.get("description", "")) for _, inner in walk(self.schema))

    @cached_property
    def structure_size(self) -> int:
        return len(compact(self.schema)) - self.prose_size

    def __repr__(self) -> str:
        return self.name


def links_in(schema: JsonObject) -> list[Component]:
    return [inner["$ref"] for _, inner in walk(schema) if "$ref" in inner]


def opened(schema: JsonObject) -> JsonObject:
    """With the link at its top replaced by what it leads to."""
    return merge(schema["$ref"].schema, without(schema, "$ref")) if "$ref" in schema else schema


def merge(base: JsonObject, above: JsonObject) -> JsonObject:
    """As `allOf`, but where both give a keyword, the second stands."""
    merged = base | above
    if "properties" in base and "properties" in above:
        merged["properties"] = properties = dict(base["properties"])
        for name, inner in above["properties"].items():
            below = properties.get(name, {})
            properties[name] = _OMITTED if _OMITTED in (below, inner) else merge(below, inner)
    if "required" in base and "required" in above:
        merged["required"] = [*dict.fromkeys(base["required"] + above["required"])]
    return merged


class Schemas:
    def __init__(self, spec: Spec, omitted: str) -> None:
        """`omitted` marks the properties to leave out: `readOnly` or `writeOnly`."""
        self._spec, self._omitted = spec, omitted
        self._components: dict[tuple[int, Tag | None], Component] = {}

    def read(self, node: Node, flaws: Flaws, tag: Tag | None = None) -> JsonObject:
        beside: JsonObject = {}
        seen: set[int] = set()
        while (inner := _wrapped(node)) is not None:
            if id(node.value) in seen:
                flaws.append((inner, LOOP(reference=inner.value)))
                return beside
            seen.add(id(node.value))
            beside = self._own(node, flaws) | beside
            target = self._spec.target(inner, flaws) if inner.path[-1] == "$ref" else inner
            if target is None:
                return beside
            node = target
        if not isinstance(node.value, dict):
            if not isinstance(node.value, bool | None):
                flaws.append((node, MUST_BE(keyword=node.path and node.path[-1], expected=SCHEMA)))
            return beside
        if not seen and _STRUCTURE.isdisjoint(node.value):
            return self._own(node, flaws)
        if (key := (id(node.value), tag)) not in self._components:
            self._components[key] = Component(self, node, tag)
        return {"$ref": self._components[key]} | beside

    def build(self, node: Node, tag: Tag | None, flaws: Flaws) -> JsonObject:
        parts = self._parts(node, flaws)
        schema = reduce(merge, (self._own(part, flaws) for part in parts))
        unions = [*filter(None, (self._union(part, parts, flaws) for part in parts))]
        if not (unions or tag) and (heirs := self._heirs(node, flaws)):
            return {key: schema[key] for key in schema.keys() & {"description"}} | {"anyOf": heirs}
        if unions:
            branches = [{"anyOf": union} for union in unions]
            schema = schema | (branches[0] if len(unions) == 1 else {"allOf": branches})
        if tag and len(choices_of(properties_of(schema).get(tag.property))) != 1:
            chosen = {"type": "string", "enum": [*tag.values]}
            properties = properties_of(schema) | {tag.property: chosen}
            schema = merge(schema | {"properties": properties}, {"required": [tag.property]})
        if omitted := [name for name, one in properties_of(schema).items() if one is _OMITTED]:
            schema = without(schema, "required") | {
                "properties": without(schema["properties"], *omitted),
                "required": [name for name in required_of(schema) if name not in omitted],
            }
        return schema if schema.get("required") else without(schema, "required")

    def _parts(self, node: Node, flaws: Flaws) -> list[Node]:
        """All that a schema inherits through `allOf` and `$ref`, and last the schema itself."""
        parts, waiting = {}, [node]
        while waiting:
            part = waiting.pop()
            if isinstance(part.value, dict) and id(part.value) not in parts:
                parts[id(part.value)] = part
                if "$ref" in part.value and (target := self._spec.target(part.at("$ref"), flaws)):
                    waiting.append(target)
                waiting += part.at("allOf").items()
        return [*reversed(parts.values())]

    def _own(self, node: Node, flaws: Flaws) -> JsonObject:
        """Without what `$ref`, `allOf` and unions add."""
        schema = _keywords(node, flaws)
        if "properties" in node.value:
            members = node.at("properties").members()
            schema.setdefault("type", "object")
            schema["properties"] = {
                name: _OMITTED if self._is_omitted(member) else self.read(member, flaws)
                for name, member in members.items()
            }
            if marked := [name for name, one in members.items() if one.get("required") is True]:
                schema = merge(schema, {"required": marked})
        items = node.at("items")
        if leading := node.at("prefixItems").items() or items.items():
            schema["prefixItems"] = [self.read(item, flaws) for item in leading]
        elif items.value is not None:
            schema["items"] = self.read(items, flaws)
        others = node.at("additionalProperties")
        if node.get("patternProperties"):
            schema["additionalProperties"] = True
        elif others.value is not None:
            allows_any = others.value is not False
            schema["additionalProperties"] = self.read(others, flaws) or allows_any
        return schema

    def _is_omitted(self, node: Node) -> bool:
        parts = self._parts(node, []) if node.get("$ref") or node.get("allOf") else [node]
        return node.value is False or any(part.get(self._omitted) is True for part in parts)

    def _union(self, node: Node, parts: list[Node], flaws: Flaws) -> list[JsonObject]:
        """`oneOf` becomes `anyOf`: real specs' branches overlap, and would refuse good values."""
        branches = node.at("oneOf").items() or node.at("anyOf").items()
        targets = [self._spec.resolve(branch, []) or branch for branch in branches]
        if any(target.value is part.value for target in targets for part in parts):
            return []  # A variant that inherits from its own union.
        tags = self._tags(node, targets, flaws) if branches else {}
        return [
            self.read(branch, flaws, tags.get(id(target.value), (None, None))[1])
            for branch, target in zip(branches, targets, strict=True)
        ]

    def _heirs(self, node: Node, flaws: Flaws) -> list[JsonObject]:
        """A base with a discriminator stands for any of the schemas that inherit from it."""
        if not node.get("discriminator"):
            return []
        heirs = self._heirs_by_base.get(id(node.value), [])
        if heirs and not node.at("discriminator").get("mapping"):
            heirs = [*heirs, node]
        return [
            {"$ref": self._components.setdefault((key, tag), Component(self, heir, tag))}
            for key, (heir, tag) in self._tags(node, heirs, flaws).items()
        ]

    @cached_property
    def _heirs_by_base(self) -> dict[int, list[Node]]:
        heirs: dict[int, list[Node]] = {}
        for node in self._spec.schemas.values():
            for base in self._parts(node, [])[:-1] if node.get("allOf") else ():
                heirs.setdefault(id(base.value), []).append(node)
        return heirs

    def _tags(self, node: Node, variants: list[Node], flaws: Flaws) -> dict[int, tuple[Node, Tag]]:
        """By the discriminator's mapping, and else by each variant's name."""
        discriminator = node.at("discriminator")
        if not (name := node.text("discriminator") or discriminator.text("propertyName")):
            return {}
        found: dict[int, tuple[Node, Tag]] = {}
        for value, reference in discriminator.at("mapping").members().items():
            named = self._spec.schemas.get(str(reference.value))
            variant = named or self._spec.target(reference, flaws)
            if variant and isinstance(variant.value, dict):
                earlier = found[key][1].values if (key := id(variant.value)) in found else ()
                found[key] = variant, Tag(name, (*earlier, value))
        for variant in variants:
            if variant.path and (label := str(variant.path[-1])) in self._spec.schemas:
                found.setdefault(id(variant.value), (variant, Tag(name, (label,))))
        return found


def _wrapped(node: Node) -> Node | None:
    """The `$ref`, or the one member of `allOf`, of a schema that adds no structure to it."""
    if not isinstance(node.value, dict):
        return None
    structure = _STRUCTURE.intersection(node.value)
    if "$ref" in node.value:
        return None if structure else node.at("$ref")
    members = node.at("allOf").items() if structure == {"allOf"} else []
    return members[0] if len(members) == 1 else None


def _keywords(node: Node, flaws: Flaws) -> JsonObject:
    """Those that hold no schema and tell a model something, with their flaws repaired."""
    schema = in_current_draft({key: value for key, value in node.value.items() if key in _KEPT})
    if isinstance(schema.get("required"), bool):
        del schema["required"]  # A parameter's or a property's own, which its holder reads.
    is_raw = node.get("contentMediaType") and "contentEncoding" not in schema
    if schema.get("type") == "file" or is_raw:
        schema |= {"type": "string", "format": "binary"}
    for flaw in [*flaws_among([("", schema)], schema, "")]:
        flaws.append((node.at(flaw.keyword), MUST_BE(keyword=flaw.keyword, expected=flaw.expected)))
        schema = edited(schema, flaw.repair or [Edit(flaw.pointer, REMOVE)])
    if "enum" in schema and not any(_has_type(value, schema) for value in schema["enum"]):
        flaws.append((node.at("enum"), NO_CHOICE()))
        del schema["enum"]
    if node.get("x-nullable") is True:
        schema["nullable"] = True
    schema = without(schema, *_idle(schema))
    if description := plain(node.text("description")):
        schema["description"] = description
    example = node.text("example") or next(iter(node.at("examples").texts()), "")
    is_free_text = schema.get("type") == "string" and schema.keys().isdisjoint(("enum", "const"))
    if is_free_text and 0 < len(example) <= _LONGEST_EXAMPLE and example not in description:
        schema["examples"] = [example]
    return schema


def _idle(schema: JsonObject) -> Iterator[str]:
    """The keywords that say nothing."""
    for keyword, value in schema.items():
        if (
            (keyword == "format" and value in _IDLE_FORMATS)
            or (keyword == "default" and value is None)
            or (keyword == "uniqueItems" and "array" not in types_of(schema))
            or (keyword in ("deprecated", "nullable", "uniqueItems", "minLength") and not value)
        ):
            yield keyword


def _has_type(value: Json, schema: JsonObject) -> bool:
    kinds = {str: "string", bool: "boolean", list: "array", dict: "object", type(None): "null"}
    fitting = {kinds[type(value)]} if type(value) in kinds else {"integer", "number"}
    return not fitting.isdisjoint(types_of(schema) or fitting)

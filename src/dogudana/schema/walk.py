"""Traversing a JSON Schema and resolving its references. Broken schemas are tolerated."""

from collections.abc import Callable, Iterator
from urllib.parse import unquote

from dogudana.core import Json, JsonObject
from dogudana.core.pointers import below, value_at

TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
COMBINATORS = ("allOf", "anyOf", "oneOf")
DEFINITIONS = ("$defs", "definitions")
NAMED_SCHEMAS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITIONS}
)
"""Keywords whose value maps names to schemas."""
INNER_SCHEMAS = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
    | {"not", "if", "then", "else", *COMBINATORS}
)
"""Keywords whose value is a schema or a list of schemas."""
_HOLDERS = frozenset({*NAMED_SCHEMAS, *INNER_SCHEMAS})


def subschemas(schema: JsonObject, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    """The schemas directly inside this one, with their pointers."""
    for keyword, value in schema.items():
        if keyword in NAMED_SCHEMAS and isinstance(value, dict):
            holder = f"{pointer}/{keyword}"
            for name, inner in value.items():
                if isinstance(inner, dict):
                    yield below(holder, name), inner
        elif keyword in INNER_SCHEMAS:
            if isinstance(value, dict):
                yield f"{pointer}/{keyword}", value
            elif isinstance(value, list):
                for index, inner in enumerate(value):
                    if isinstance(inner, dict):
                        yield f"{pointer}/{keyword}/{index}", inner


def walk(schema: Json, pointer: str = "") -> Iterator[tuple[str, JsonObject]]:
    """The schema and all that it holds, in the order written. `$ref` is not followed."""
    waiting = [(pointer, schema)] if isinstance(schema, dict) else []
    while waiting:
        pointer, schema = waiting.pop()
        yield pointer, schema
        if not _HOLDERS.isdisjoint(schema):
            waiting += reversed([*subschemas(schema, pointer)])


def with_subschemas(schema: JsonObject, change: Callable[[JsonObject], Json]) -> JsonObject:
    """A copy in which each schema directly inside this one has been through `change`."""

    def changed(inner: Json) -> Json:
        return change(inner) if isinstance(inner, dict) else inner

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in NAMED_SCHEMAS and isinstance(value, dict):
            copy[keyword] = {name: changed(inner) for name, inner in value.items()}
        elif keyword in INNER_SCHEMAS:
            copy[keyword] = [*map(changed, value)] if isinstance(value, list) else changed(value)
    return copy


def referent(reference: Json, root: Json) -> Json:
    """The schema within `root` that a `$ref` names, or None. Nothing is ever fetched."""
    if not isinstance(reference, str):
        return None
    if reference == "#" or reference.startswith("#/"):
        found = value_at(root, unquote(reference[1:]))
        return found if isinstance(found, dict | bool) else None
    for _, schema in walk(root):
        if reference == schema.get("$id") or reference.partition("#")[1:] == (
            "#",
            schema.get("$anchor"),
        ):
            return schema
    return None


def resolve(schema: Json, root: Json) -> JsonObject:
    """The schema with its `$ref` followed and its own keywords on top; empty if it is none."""
    if not isinstance(schema, dict):
        return {}
    followed = []
    while "$ref" in schema and schema["$ref"] not in followed:
        followed.append(schema["$ref"])
        target = referent(schema["$ref"], root)
        schema = (target if isinstance(target, dict) else {}) | without(schema, "$ref")
    return without(schema, "$ref") if "$ref" in schema else schema


def alternatives(schema: Json, root: Json) -> list[JsonObject]:
    """Every schema that speaks of the same value: this one, its `$ref`, and their branches."""
    found: dict[int, JsonObject] = {}
    waiting = [schema]
    for current in waiting:
        if isinstance(current, dict) and id(current) not in found:
            found[id(current)] = current
            waiting.append(referent(current.get("$ref"), root))
            for keyword in COMBINATORS:
                waiting += listed(current, keyword)
    return list(found.values())


def types_of(schema: Json) -> list[str]:
    """What `type` says, as a list."""
    declared = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(declared, list):
        return [name for name in declared if isinstance(name, str)]
    return [declared] if isinstance(declared, str) else []


def properties_of(schema: Json) -> JsonObject:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) else {}


def required_of(schema: Json) -> list[str]:
    return [name for name in listed(schema, "required") if isinstance(name, str)]


def item_schema(schema: JsonObject, index: int) -> Json:
    """The one for an item of a list, by 2020-12."""
    leading = listed(schema, "prefixItems")
    return leading[index] if index < len(leading) else schema.get("items", True)


def listed(schema: Json, keyword: str) -> list[Json]:
    """The keyword's value if that is a list, else an empty one."""
    value = schema.get(keyword) if isinstance(schema, dict) else None
    return value if isinstance(value, list) else []


def without(schema: JsonObject, *keywords: str) -> JsonObject:
    return {keyword: value for keyword, value in schema.items() if keyword not in keywords}

"""Folding `allOf` and unions into one plain schema. The result may allow more, never less."""

from collections.abc import Sequence

from dogudana.core import Json, JsonObject
from dogudana.schema.walk import listed, properties_of, required_of, without


def all_of(schemas: Sequence[JsonObject]) -> JsonObject:
    """Where two give the same keyword, the first stands."""
    merged: JsonObject = {}
    for schema in schemas:
        merged |= without(schema, *merged)
    if properties := _gathered(schemas):
        merged["properties"] = {
            name: each[0] if len(each) == 1 else {"allOf": each}
            for name, each in properties.items()
        }
    if required := [name for schema in schemas for name in required_of(schema)]:
        merged["required"] = list(dict.fromkeys(required))
    return merged


def any_object(base: JsonObject, branches: Sequence[JsonObject]) -> JsonObject:
    """`base` with every branch's properties, requiring what all of them require."""
    properties = {name: _any_of(each) for name, each in _gathered(branches).items()}
    shared = [n for n in required_of(branches[0]) if all(n in required_of(b) for b in branches)]
    return all_of([base, {"properties": without(properties, *properties_of(base))}]) | (
        {"required": required} if (required := [*dict.fromkeys(required_of(base) + shared)]) else {}
    )


def _gathered(schemas: Sequence[JsonObject]) -> dict[str, list[Json]]:
    """The different schemas given for each property."""
    gathered: dict[str, list[Json]] = {}
    for schema in schemas:
        for name, inner in properties_of(schema).items():
            if inner not in gathered.setdefault(name, []):
                gathered[name].append(inner)
    return gathered


def _any_of(schemas: list[Json]) -> Json:
    if len(schemas) == 1:
        return schemas[0]
    choices = [choices_of(schema) for schema in schemas]
    if all(each and all(isinstance(choice, str) for choice in each) for each in choices):
        values = dict.fromkeys(choice for each in choices for choice in each)
        return without(schemas[0], "const") | {"type": "string", "enum": list(values)}
    return {"anyOf": schemas}


def choices_of(schema: Json) -> list[Json]:
    """The values that `const` or `enum` allows."""
    is_constant = isinstance(schema, dict) and "const" in schema
    return [schema["const"]] if is_constant else listed(schema, "enum")

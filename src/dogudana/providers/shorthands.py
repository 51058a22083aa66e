"""The ways of listing parameters that are not JSON Schema, turned into it."""

from dogudana.core import Json, JsonObject
from dogudana.schema.walk import COMBINATORS, TYPES, with_subschemas, without

_GEMINI_COUNTS = {
    f"{bound}_{thing}": bound + thing.title()
    for bound in ("min", "max")
    for thing in ("items", "length", "properties")
}
_GEMINI_SNAKE_CASE = _GEMINI_COUNTS | {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "property_ordering": "propertyOrdering",
}


def is_shorthand(parameters: Json) -> bool:
    """Whether this maps names to descriptions or schemas. A parameter may be named `type`."""
    if not isinstance(parameters, dict):
        return False
    kind, properties = parameters.get("type"), parameters.get("properties")
    return not (
        str(kind).lower() in ("object", "dict")
        or (kind == "array" and "items" in parameters)
        or (kind in TYPES and len(parameters) == 1)
        or isinstance(kind, list)
        or (isinstance(properties, dict) and not _is_one_parameter(properties))
        or any(isinstance(parameters.get(keyword), list) for keyword in COMBINATORS)
        or {"$schema", "$ref"} & parameters.keys()
    )


def _is_one_parameter(value: JsonObject) -> bool:
    return isinstance(value.get("type", value.get("description")), str)


def from_map(parameters: JsonObject, required: Json) -> JsonObject:
    """From names mapped to schemas, type names, or the descriptions of strings."""
    if isinstance(parameters.get("required"), list):
        parameters, required = without(parameters, "required"), parameters["required"]
    names = list(required) if isinstance(required, list) else []
    properties: JsonObject = {}
    for name, given in parameters.items():
        if isinstance(given, str):
            given = {"type": given} if given in TYPES else {"type": "string", "description": given}
        elif isinstance(given, dict) and isinstance(given.get("required"), bool):
            names += [name] if given["required"] and name not in names else []
            given = without(given, "required")
        properties[name] = {} if given is None else given
    return {"type": "object", "properties": properties} | ({"required": names} if names else {})


def from_list(parameters: list[Json], required: Json) -> Json:
    """From objects that each have a `name`, as in Docker's MCP registry."""
    if not all(isinstance(one, dict) and isinstance(one.get("name"), str) for one in parameters):
        return parameters
    by_name = {}
    for one in parameters:
        schema = {"description" if key == "desc" else key: value for key, value in one.items()}
        if "desc" in one or "optional" in one:
            schema.setdefault("required", not one.get("optional"))
        by_name[one["name"]] = without(schema, "name", "optional")
    return from_map(by_name, required)


def from_gemini(schema: JsonObject) -> JsonObject:
    """From Gemini's Schema: types in capitals, counts as text, and keys in either case."""
    plain = {_GEMINI_SNAKE_CASE.get(k, k): v for k, v in schema.items() if v is not None}
    if isinstance(plain.get("type"), str):
        plain["type"] = plain["type"].lower()
    for keyword in _GEMINI_COUNTS.values():
        if isinstance(count := plain.get(keyword), str) and count.isdecimal() and len(count) < 20:
            plain[keyword] = int(count)
    return with_subschemas(plain, from_gemini)

"""An input schema with a tool's parameter overlays applied."""

from collections.abc import Mapping
from decimal import Decimal

from dogudana.config.settings import NOTES, ParameterSettings
from dogudana.core import Definition, Json, JsonObject
from dogudana.schema.validator import validator_for
from dogudana.schema.walk import (
    COMBINATORS,
    TYPES,
    alternatives,
    listed,
    properties_of,
    types_of,
    without,
)

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
# JSON Schema applies each of these to one type alone, and lets any other pass.
_TYPE_OF_KEYWORD = dict.fromkeys(
    ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), "number"
) | dict.fromkeys(("pattern", "minLength", "maxLength"), "string")


def overlaid_schema(schema: JsonObject, overlays: Mapping[str, ParameterSettings]) -> JsonObject:
    """Each overlay names one of the schema's parameters."""
    needed = [n for n, o in overlays.items() if _must_be_given(properties_of(schema)[n], o)]
    properties = {
        name: _tightened(inner, overlays[name]) if name in overlays else inner
        for name, inner in properties_of(schema).items()
    }
    schema = schema | {"properties": properties}
    required = listed(schema, "required")
    if added := [name for name in needed if name not in required]:
        schema["required"] = required + added
    # A parameter with a default of ours is sent whether or not the model gives it.
    defaulted = {name for name, overlay in overlays.items() if "default" in overlay.keywords}
    if defaulted and "required" in schema:
        schema["required"] = [name for name in listed(schema, "required") if name not in defaulted]
    names = {name: None if o.is_unseen else o.name or name for name, o in overlays.items()}
    return _with_names(schema, names)


def _with_names(schema: JsonObject, names: Mapping[str, str | None]) -> JsonObject:
    """Rename or drop parameters here, and in the branches that speak of the same object."""
    schema = dict(schema)
    for keyword in ("properties", "dependentRequired"):
        if isinstance(members := schema.get(keyword), dict):
            schema[keyword] = {
                new: inner if keyword == "properties" else _renamed(inner, names)
                for name, inner in members.items()
                if (new := names.get(name, name)) is not None
            }
    if "required" in schema:
        schema["required"] = _renamed(schema["required"], names)
    for keyword in (*COMBINATORS, "if", "then", "else"):
        if isinstance(inner := schema.get(keyword), dict):
            schema[keyword] = _with_names(inner, names)
        elif isinstance(inner, list):
            schema[keyword] = [_with_names(b, names) if isinstance(b, dict) else b for b in inner]
    return schema


def _renamed(required: Json, names: Mapping[str, str | None]) -> Json:
    if not isinstance(required, list):
        return required
    return [new for name in required if (new := names.get(str(name), name)) is not None]


def _tightened(schema: Json, overlay: ParameterSettings) -> Json:
    """Whatever the source refused is still refused."""
    if schema is False:
        return schema
    schema, keywords = dict(schema) if isinstance(schema, dict) else {}, overlay.keywords
    if overlay.required is True or keywords.keys() - NOTES:
        schema = _without_null(schema)
    if overlay.name:
        schema.pop("title", None)
    if overlay.description is not None:
        schema["description"] = overlay.description
    for keyword, value in keywords.items():
        own = schema.get(keyword, value)
        if keyword in NOTES or own == value:
            schema[keyword] = value
        elif keyword in _LOWER_BOUNDS + _UPPER_BOUNDS and isinstance(own, int | float | Decimal):
            schema[keyword] = (max if keyword in _LOWER_BOUNDS else min)(own, value)
        elif keyword == "enum" and isinstance(own, list):
            schema[keyword] = [choice for choice in value if choice in own]
        else:
            schema["allOf"] = [*listed(schema, "allOf"), {keyword: value}]
    if "default" not in keywords and (
        overlay.required is True or _refuses_default(schema, overlay)
    ):
        schema.pop("default", None)
    wanted = _types_wanted(overlay)
    if len(wanted) == 1 and "type" not in keywords and _types_taken(schema) != wanted:
        schema["allOf"] = [*listed(schema, "allOf"), {"type": wanted.pop()}]
    return schema


def _must_be_given(schema: Json, overlay: ParameterSettings) -> bool:
    """Left out, it would take a default that the overlay forbids. An empty one means "none"."""
    is_forbidden = _refuses_default(schema, overlay) and schema["default"] not in (None, "", [])
    return overlay.required is True or is_forbidden


def _refuses_default(schema: Json, overlay: ParameterSettings) -> bool:
    has_default = isinstance(schema, dict) and "default" in schema
    return has_default and not validator_for(overlay.keywords).is_valid(schema["default"])


def _types_wanted(overlay: ParameterSettings) -> set[str]:
    return {_TYPE_OF_KEYWORD[key] for key in overlay.keywords.keys() & _TYPE_OF_KEYWORD.keys()}


def _types_taken(schema: Json, root: Json = None) -> set[str]:
    kinds = {kind for form in alternatives(schema, root) for kind in types_of(form)}
    return {"number" if kind == "integer" else kind for kind in kinds} - {"null"}


def cannot_hold(definition: Definition, name: str, overlay: ParameterSettings) -> bool:
    """Whether the overlay bounds another type than the parameter's, or fixes it to one."""
    taken = _types_taken(definition.parameters[name], definition.input_schema)
    if taken and overlay.is_fixed and overlay.fixed is not None:
        return not validator_for({"type": [*taken & set(TYPES)] or [*TYPES]}).is_valid(
            overlay.fixed
        )
    return bool(taken and _types_wanted(overlay) - taken)


def _without_null(schema: JsonObject) -> JsonObject:
    """Null would pass any bound or pattern, and make the tool use a value that nothing checked."""
    branches = [branch for branch in listed(schema, "anyOf") if branch != {"type": "null"}]
    if len(branches) == 1 and isinstance(branches[0], dict):
        schema = branches[0] | without(schema, "anyOf")
    schema = without(schema, "nullable")
    kinds = [kind for kind in listed(schema, "type") if kind != "null"]
    if kinds:
        schema = schema | {"type": kinds[0] if len(kinds) == 1 else kinds}
    return without(schema, "default") if schema.get("default", ...) is None else schema

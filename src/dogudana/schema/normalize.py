"""Making a definition valid MCP, since many clients drop every tool over one bad one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dogudana.core import Definition, Json, JsonObject, nests_deeper
from dogudana.core.pointers import below
from dogudana.schema.edits import REMOVE, Edit, edited
from dogudana.schema.flaws import SCHEMA, flaws
from dogudana.schema.walk import properties_of, types_of, walk, without

MAX_REPAIRS = 500
"""A schema with more flaws than this is set aside."""

_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_ANNOTATIONS: dict[str, type] = {"title": str} | dict.fromkeys(_HINTS, bool)
_EXTRAS: dict[str, type] = {"title": str, "icons": list, "_meta": dict, "execution": dict}
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def normalize(definition: Definition) -> Definition | None:
    """The same object if nothing is wrong, and None if it can't be repaired."""
    input_schema = _object_schema(
        {} if definition.input_schema is None else definition.input_schema
    )
    if not definition.name or input_schema is None:
        return None
    if misplaced := [Edit(pointer, REMOVE) for pointer in misplaced_headers(input_schema)]:
        input_schema = edited(input_schema, misplaced)
    output_schema = definition.output_schema
    # Clients before MCP 2026-07-28 refuse any other root, and the tool works without one.
    describes_object = "object" in types_of(output_schema) or properties_of(output_schema)
    normalized = replace(
        definition,
        input_schema=input_schema,
        output_schema=_object_schema(output_schema) if describes_object else None,
        annotations=without(
            definition.annotations, *_mistyped(definition.annotations, _ANNOTATIONS)
        ),
        extra=without(definition.extra, *_mistyped(definition.extra, _EXTRAS)),
    )
    return definition if normalized == definition else normalized


def mistyped_fields(definition: Definition) -> Iterator[str]:
    """Pointers to the annotations and other fields whose type is not the one that MCP gives."""
    if hints := definition.annotations:
        yield from (below("/annotations", key) for key in _mistyped(hints, _ANNOTATIONS))
    if extra := definition.extra:
        yield from (below("", key) for key in _mistyped(extra, _EXTRAS))


def _mistyped(fields: JsonObject, types: dict[str, type]) -> list[str]:
    return [key for key, value in fields.items() if not isinstance(value, types.get(key, object))]


def misplaced_headers(schema: Json) -> Iterator[str]:
    """Pointers to each `x-mcp-header` for which an HTTP client must drop the tool."""
    seen = set()
    for pointer, inner in walk(schema):
        if "x-mcp-header" in inner:
            name = inner["x-mcp-header"]
            if (
                set(pointer.split("/")[1::2]) != {"properties"}
                or inner.get("type") not in ("string", "integer", "boolean")
                or not (isinstance(name, str) and _HEADER_NAME.fullmatch(name))
                or name.lower() in seen
            ):
                yield below(pointer, "x-mcp-header")
            seen.add(str(name).lower())


def _object_schema(schema: Json) -> JsonObject | None:
    """What can't be repaired is left out: the schema then allows more, never less."""
    if not isinstance(schema, dict) or nests_deeper(schema):
        return None
    for _ in range(MAX_REPAIRS):
        # One at a time, since a repair may move what the next flaw points at.
        if (flaw := next(flaws(schema), None)) is None:
            break
        fallback = Edit(flaw.pointer, {} if flaw.expected is SCHEMA else REMOVE)
        schema = edited(schema, flaw.repair or [fallback])
    else:
        return None
    if "object" not in (types_of(schema) or ["object"]):
        return None
    if schema.get("type") != "object":
        schema = {"type": "object"} | without(schema, "type")
    # MCP wants an object for each parameter, where JSON Schema also allows true and false.
    normalized: JsonObject = edited(
        schema,
        (
            Edit(below("/properties", name), {} if allowed else {"not": {}})
            for name, allowed in properties_of(schema).items()
            if isinstance(allowed, bool)
        ),
    )
    return normalized

"""What an API's operation says of its own effect, for `risk` to weigh against its method.

Its fields describe a resource, at length, so their prose tells little of what a call does.
"""

import re
from dataclasses import replace

from dogudana.core import Definition, Json, JsonObject
from dogudana.inference.verbs import opening, said_verbs
from dogudana.schema.parameters import described
from dogudana.schema.walk import listed, resolve, types_of
from dogudana.text.words import split_name, vocabulary

ROUTE = "dogudana/route"
"""The key in a definition's `_meta` for its method and path, as "GET /orders/{id}"."""
TAGS = "dogudana/tags"

_SENT_TO_THE_CALLER = re.compile(r"send\w*(events|headers|results|fields|metadata)", re.I)
_PLAIN_READS = vocabulary("get list search find")


def route_of(definition: Definition) -> str | None:
    meta = definition.extra.get("_meta")
    route = meta.get(ROUTE) if isinstance(meta, dict) else None
    return route if isinstance(route, str) and re.match("[A-Z]+ /", route) else None


def aliases_of(definition: Definition) -> tuple[str, ...]:
    """What `only` and `exclude` also know an operation by: its route, and "tag:NAME"."""
    if (route := route_of(definition)) is None:
        return ()
    return route, *(f"tag:{tag}" for tag in listed(definition.extra["_meta"], TAGS))


def outline(definition: Definition, method: str) -> Definition:
    """With a name that starts at its verb, and no prose on its parameters but for switches."""
    pieces, said = split_name(definition.name), said_verbs(definition.description)
    if method == "POST" and pieces[:1] == ["post"]:
        pieces = pieces[1:]  # In `post_orders`, the method sends nothing to anybody.
    elif method == "GET" and all(_PLAIN_READS.intersection(v) for v in (pieces[1:2], said[:1])):
        pieces = pieces[1:]  # In `notify_get_thread`, "Get a thread", the first word is a group.
    parameters = {
        name: _outlined(schema, definition.input_schema)
        for name, schema in definition.parameters.items()
        if not (method == "GET" and _SENT_TO_THE_CALLER.fullmatch(name))
    }
    result = definition.output_schema
    return replace(
        definition,
        output_schema=result | {"description": ""} if isinstance(result, dict) else result,
        name="_".join(pieces),
        description=definition.description.removeprefix(f"{method} "),
        input_schema={"type": "object", "properties": parameters},
    )


def _outlined(schema: Json, root: Json) -> JsonObject:
    schema = resolve(schema, root)
    kept = {key: schema[key] for key in ("type", "enum", "const") if key in schema}
    is_switch = "boolean" in types_of(schema)
    return kept | {"description": opening(described(schema))} if is_switch else kept

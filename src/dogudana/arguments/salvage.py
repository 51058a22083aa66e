"""Keeps the rest of a schema in force when a part of it can't be compiled."""

import json
import logging
from urllib.parse import unquote

from dogudana.core import Json, JsonObject, compact, nests_deeper
from dogudana.core.pointers import below, value_at
from dogudana.schema.validator import validator_for
from dogudana.schema.variants import InputSchema, dotted, part_at

_MOST_FAULTS = 200


def outline_of(schema: Json, barred: frozenset[str], tool: str) -> InputSchema:
    if schema is None or isinstance(schema, bool):
        return InputSchema({}, barred)
    try:
        return InputSchema(schema, barred)
    except ValueError:
        usable, dropped = _usable_part(schema)
    logging.getLogger("dogudana").warning(
        "%s: arguments are not checked against the broken parts of its input schema: %s",
        tool,
        ", ".join(dropped),
    )
    return InputSchema(usable, barred)


def _usable_part(schema: Json) -> tuple[JsonObject, list[str]]:
    if not isinstance(schema, dict) or nests_deeper(schema):
        return {}, ["all"]
    schema = json.loads(compact(schema))
    dropped = _drop_dead_references(schema, schema)
    for _ in range(_MOST_FAULTS):
        try:
            validator_for(schema)
        except ValueError as error:
            place = getattr(error, "instance_path", [])
            if not _drop(schema, place):
                break
            dropped.append(dotted(place))
        else:
            return schema, dropped
    return {}, ["all"]


def _drop_dead_references(node: Json, root: JsonObject) -> list[str]:
    if type(node) not in (dict, list):
        return []
    dropped = []
    refers = type(node) is dict and isinstance(node.get("$ref"), str)
    if refers and part_at(root, unquote(node["$ref"])) is None:
        dropped.append(node.pop("$ref"))
    for child in node.values() if isinstance(node, dict) else node:
        dropped += _drop_dead_references(child, root)
    return dropped


def _drop(schema: JsonObject, place: list[str | int]) -> bool:
    if not place:
        return False
    *steps, last = place
    parent = value_at(schema, below("", *steps))
    if isinstance(parent, list):
        del parent[int(last)]
    elif not isinstance(parent, dict) or str(last) not in parent:
        return False
    elif steps[-1:] == ["properties"] and parent[str(last)] != {}:
        parent[str(last)] = {}  # The parameter still exists, and may be anything.
    else:
        del parent[str(last)]
    return True

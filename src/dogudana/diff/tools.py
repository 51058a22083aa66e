"""Comparing two versions of one tool."""

from collections.abc import Iterator
from dataclasses import replace

from dogudana.core import Definition, Json, JsonObject
from dogudana.core.pointers import below, value_at
from dogudana.diff.changes import Change, Kind, edit_of, from_to, is_equal
from dogudana.diff.risk import risk_changes
from dogudana.diff.schemas import INPUT, OUTPUT, schema_changes
from dogudana.inference.operations import ROUTE, route_of


def tool_changes(old: Definition, new: Definition) -> list[Change]:
    """The gravest first. Names are not compared."""
    name = new.name
    old = replace(old, name=name)
    if is_equal(old.to_mcp(), new.to_mcp()):
        return []
    changes = list(risk_changes(old, new))
    said = {change.pointer for change in changes}
    changes += (change for change in _annotations(old, new) if change.pointer not in said)
    changes += schema_changes(name, _inputs(old), _inputs(new), INPUT)
    changes += _output(name, old.output_schema, new.output_schema)
    if (route := route_of(old)) and route != route_of(new):  # Calls would reach another operation.
        message = from_to("route", route, route_of(new))
        changes.append(Change(name, Kind.BREAKING, below("/_meta", ROUTE), message))
    for key, was, now in differences(_other_fields(old), _other_fields(new)):
        kind = Kind.WORDING
        if key == "execution":  # A tool that runs only as a task refuses a plain call.
            needed, needs = (value_at(one, "/taskSupport") == "required" for one in (was, now))
            kind = Kind.BREAKING if needs and not needed else Kind.COMPATIBLE
        changes.append(Change(name, kind, below("", key), edit_of(key, was, now), was, now))
    return sorted(changes, key=lambda change: list(Kind).index(change.kind))


def differences(old: JsonObject, new: JsonObject) -> Iterator[tuple[str, Json, Json]]:
    """Each key whose value differs, with both values. None stands for an absent one."""
    for key in old | new:
        if not is_equal(old.get(key), new.get(key)):
            yield key, old.get(key), new.get(key)


def _inputs(definition: Definition) -> Json:
    return {} if definition.input_schema is None else definition.input_schema


def _other_fields(definition: Definition) -> JsonObject:
    return {"description": definition.description or None} | definition.extra


def _annotations(old: Definition, new: Definition) -> Iterator[Change]:
    for key, was, now in differences(old.annotations, new.annotations):
        pointer = below("/annotations", key)
        if isinstance(was if now is None else now, bool):
            yield Change(new.name, Kind.COMPATIBLE, pointer, from_to(key, was, now))
        else:
            yield Change(new.name, Kind.WORDING, pointer, edit_of(key, was, now), was, now)


def _output(tool: str, old: Json, new: Json) -> list[Change]:
    if (old is None) == (new is None):
        return schema_changes(tool, old, new, OUTPUT)
    kind = Kind.BREAKING if new is None else Kind.COMPATIBLE
    return [Change(tool, kind, OUTPUT, edit_of("outputSchema", old, new), None, new)]

"""JSON Schema validation, with one reading of a schema and a bound on the work."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import jsonschema_rs

from dogudana.core import Json, JsonObject, compact, nests_deeper
from dogudana.core.pointers import below, value_at
from dogudana.core.values import load_json
from dogudana.schema import patterns
from dogudana.schema.budget import TooComplexError, allowed_steps, check_time, time_limit
from dogudana.schema.cost import Cost, patterns_in
from dogudana.schema.drafts import standardize
from dogudana.schema.walk import referent, walk

_STEPS_TO_COMPILE = 2_000
"""For each subschema."""
_MOST_CACHED = 100_000
"""Subschemas, over all the compiled parts of one schema."""
_MOST_DROPPED = 200
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")
_CHECKED = {"date", "date-time", "time", "email", "hostname", "ipv4", "ipv6", "uuid", "uri"}


def _standard(name: str) -> Callable[[str], bool]:
    return jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True).is_valid


def _with_optional_offset(name: str) -> Callable[[str], bool]:
    check = _standard(name)
    return lambda text: check(text) or check(text + "Z")


# A format must not refuse what its tool would take: Python's `datetime` takes a local time, and
# JavaScript's `URL` takes Japanese. The rarer formats differ too much between libraries to check.
_FORMATS: dict[str, Callable[[str], bool]] = {
    name: lambda _: True
    for name in jsonschema_rs.known_formats(jsonschema_rs.Draft202012)
    if name not in _CHECKED
} | {
    "date-time": _with_optional_offset("date-time"),
    "time": _with_optional_offset("time"),
    "uri": lambda text: bool(_URI.fullmatch(text)),
    "uuid": _standard("uuid"),  # Older drafts don't know it.
}
_OPTIONS: dict[str, Any] = {
    "offline": True,
    "formats": _FORMATS,
    "validate_formats": True,
    "pattern_options": patterns.OPTIONS,
}


class Validator:
    """For a schema that is already standardized. Its methods may raise `TooComplexError`."""

    def __init__(self, schema: JsonObject) -> None:
        self.schema = schema
        self.compiled = _compile_within_budget(schema)
        self.cost = Cost(schema)
        self._parts: dict[tuple[int, tuple[str, ...]], jsonschema_rs.Validator] = {}
        self._cached = 0

    def is_valid(self, value: Json) -> bool:
        self.cost.check(self.schema, value)
        return self.compiled.is_valid(value)

    def may_be_valid(self, value: Json) -> bool:
        """For a condition that tightens a guard: what can't be checked meets it."""
        try:
            return self.is_valid(value)
        except TooComplexError:
            return True

    def accepts(self, part: Json, value: Json, *keywords: str) -> bool:
        """Whether one of this schema's subschemas does, or only the given keywords of it."""
        if isinstance(part, bool):
            return part
        if part is self.schema and not keywords:
            return self.is_valid(value)
        self.cost.check(part, value)
        if (compiled := self._parts.get((id(part), keywords))) is None:
            chosen = {keyword: part[keyword] for keyword in keywords or part if keyword in part}
            compiled = self._parts[id(part), keywords] = self._compile_part(chosen)
        return compiled.is_valid(value)

    def _compile_part(self, part: JsonObject) -> jsonschema_rs.Validator:
        """With only the definitions that it needs."""
        if self._cached > _MOST_CACHED:
            self._parts, self._cached = {}, 0
        needed, waiting = {}, [part]
        for holder in waiting:
            for _, schema in walk(holder):
                self._cached += 1
                if "$ref" in schema and (name := schema["$ref"].rpartition("/")[2]) not in needed:
                    needed[name] = referent(schema["$ref"], self.schema)
                    waiting.append(needed[name])
        return _compile_within_budget(part | {"$defs": needed})


def validator_for(schema: Json) -> Validator:
    """Raises `ValueError` for a schema that is broken, too complex or refers elsewhere."""
    with time_limit():
        standard, dangling = _standardized(schema)
        if dangling:
            raise ValueError(f"$ref {dangling[0]} names nothing within the schema.")
        return Validator(standard)


def lenient_validator(schema: Json) -> tuple[Validator, list[str]]:
    """One for all that is not broken in a schema, and the places of what is.

    Raises `ValueError` if the broken parts can't be singled out.
    """
    with time_limit():
        standard, dropped = _standardized(schema)
        for _ in range(_MOST_DROPPED):
            try:
                return Validator(standard), dropped
            except jsonschema_rs.ValidationError as error:
                standard = load_json(compact(standard))  # It shares values with the original.
                if not _drop(standard, error.instance_path):
                    raise
                dropped.append(".".join(map(str, error.instance_path)))
        return Validator(standard), dropped


def compile_schema(schema: Json) -> jsonschema_rs.Validator:
    """The library's validator, with no bound on its work. Only for schemas that we generate."""
    return jsonschema_rs.validator_for(schema, **_OPTIONS)


def _standardized(schema: Json) -> tuple[JsonObject, list[str]]:
    if isinstance(schema, bool):
        schema = {} if schema else {"not": {}}
    if not isinstance(schema, dict):
        raise ValueError("A schema is an object or a boolean.")
    if nests_deeper(schema):
        raise TooComplexError
    return standardize(schema)


def _compile_within_budget(schema: JsonObject) -> jsonschema_rs.Validator:
    for count, (_, inner) in enumerate(walk(schema)):
        check_time()
        if count * _STEPS_TO_COMPILE > allowed_steps():
            raise TooComplexError
        # One at a time first, so that many slow ones run out of time here.
        for source in patterns_in(inner):
            with suppress(ValueError):
                patterns.compile_pattern(source)
    return compile_schema(schema)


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

"""JSON Schema validators, built the same way everywhere."""

import re
from collections.abc import Callable
from typing import Any

import jsonschema_rs
from jsonschema_rs import Validator, ValidatorMap

from dogudana.core import Json

_DRAFTS = re.compile(r"https?://json-schema\.org/(draft-0[467]|draft/20(19-09|20-12))/schema#?")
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
    "pattern_options": jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000),
}


def validator_for(schema: Json) -> Validator:
    """A validator for the draft that `$schema` names, else 2020-12.

    Raises `ValueError` for a schema that is broken or refers to another document. Its subclass
    `jsonschema_rs.ValidationError` has the place within the schema as `instance_path`.
    """
    return jsonschema_rs.validator_for(_in_known_draft(schema), **_OPTIONS)


def compile_schema(schema: Json) -> Validator:
    """The library's validator, with no bound on its work. Only for schemas that we generate."""
    return jsonschema_rs.validator_for(_in_known_draft(schema), **_OPTIONS)


def validators_within(schema: Json) -> ValidatorMap:
    """A validator for each part of a schema, under its pointer, such as `#/properties/id`."""
    return jsonschema_rs.validator_map_for(_in_known_draft(schema), **_OPTIONS)


def _in_known_draft(schema: Json) -> Json:
    if isinstance(schema, bool):
        return schema
    if not isinstance(schema, dict):
        raise ValueError("A schema is an object or a boolean.")
    if "$schema" in schema and not _DRAFTS.fullmatch(str(schema["$schema"])):
        return {key: value for key, value in schema.items() if key != "$schema"}
    return schema

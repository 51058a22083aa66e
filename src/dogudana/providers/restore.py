"""Undoing, in a call's arguments, what export did to the schema. It needs only the original."""

import json
from collections.abc import Sequence

from dogudana.core import Json, JsonObject, nests_deeper
from dogudana.providers.aliases import key_aliases
from dogudana.schema.merge import choices_of
from dogudana.schema.walk import alternatives, listed, properties_of, required_of, types_of

JSON_TEXT = "json_text"
"""The only key of an object that stands in for a value which a target can't describe."""


def restore(arguments: Json, root: Json) -> Json:
    """Original keys, no nulls that only mean "left out", and JSON text parsed.

    Arguments that are not a JSON object come back as they are, for the guards to repair or refuse.
    """
    sent = parsed(arguments)
    if not isinstance(sent, dict) or nests_deeper(sent):
        return {} if arguments is None else arguments
    originals = {alias: key for key, alias in key_aliases(root).items()}
    restored = _restored(sent, [root], root, originals)
    # The guards read text more carefully than this, so they get it whenever they can.
    return arguments if restored == sent and isinstance(arguments, str) else restored


def parsed(value: Json) -> Json:
    """What JSON text holds; anything else as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _restored(value: Json, schemas: Sequence[Json], root: Json, originals: dict[str, str]) -> Json:
    if not isinstance(value, dict | list):
        return value
    options = alternatives({"anyOf": list(schemas)}, root)
    if isinstance(value, list):
        items = [
            inner
            for option in options
            for inner in (
                option.get("items"),
                *listed(option, "items"),
                *listed(option, "prefixItems"),
            )
        ]
        return [_restored(item, items, root, originals) for item in value]

    declared = {key for option in options for key in properties_of(option)}
    if [*value] == [JSON_TEXT] and JSON_TEXT not in declared and isinstance(value[JSON_TEXT], str):
        return parsed(value[JSON_TEXT])
    declared.update(key for option in options for key in required_of(option))
    members = {}
    for key, member in value.items():
        original = originals.get(key, key)
        members[original if original in declared and original not in value else key] = member
    options = [option for option in options if _may_describe(option, members)] or options
    restored = {}
    for key, member in members.items():
        owners = [option for option in options if key in properties_of(option)]
        inner = [properties_of(owner)[key] for owner in owners]
        is_optional = any(key not in required_of(owner) for owner in owners)
        if member is not None or not is_optional or _takes_null(inner, root):
            others = [option.get("additionalProperties") for option in options]
            restored[key] = _restored(member, inner or others, root, originals)
    return restored


def _may_describe(option: JsonObject, members: JsonObject) -> bool:
    """Whether a branch of a union is not ruled out by a constant, such as `kind`."""
    return not any(
        len(choices := choices_of(inner)) == 1 and members.get(key) not in (None, *choices)
        for key, inner in properties_of(option).items()
    )


def _takes_null(schemas: Sequence[Json], root: Json) -> bool:
    """Only if it says so: with no type at all, null more likely stands for "left out"."""
    return any(
        "null" in types_of(option) or None in choices_of(option)
        for option in alternatives({"anyOf": list(schemas)}, root)
    )

"""JSON pointers (RFC 6901)."""

import re

from dogudana.core.values import Json

_INDEX = re.compile("0|[1-9][0-9]{0,9}")


def below(pointer: str, *keys: str | int) -> str:
    for key in keys:
        pointer += "/" + str(key).replace("~", "~0").replace("/", "~1")
    return pointer


def keys_of(pointer: str) -> list[str]:
    return [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]


def value_at(value: Json, pointer: str) -> Json:
    """None if there is nothing there."""
    for key in keys_of(pointer):
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value

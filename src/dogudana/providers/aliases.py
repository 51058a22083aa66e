"""Aliases for names and keys that a target does not accept.

An alias depends only on the names around it, never on the target or on an earlier export, so
any process can map a call back.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from dogudana.core import Json, digest
from dogudana.schema.walk import properties_of, required_of, walk

JSON_TEXT = "json_text"
"""The only key of an object that stands in for a value which a target can't describe."""

_LONGEST = 64
_MARK_LENGTH = 8


def tool_aliases(names: Iterable[str]) -> dict[str, str]:
    """By original name, for each that some target would refuse."""
    return _aliases(set(names), r"[^A-Za-z0-9_-]")


def key_aliases(schema: Json) -> dict[str, str]:
    """By original key. All depths share a namespace, as merged branches may bring any together."""
    keys = {key for _, one in walk(schema) for key in (*properties_of(one), *required_of(one))}
    return _aliases(keys, r"[^A-Za-z0-9_]")


def _aliases(names: set[str], refused: str) -> dict[str, str]:
    plain = {name: _plain(name, refused) for name in names}
    uses = Counter(plain.values())
    aliases: dict[str, str] = {}
    taken = set(plain.values())
    for name in sorted(name for name in names if plain[name] != name or len(name) > _LONGEST):
        alias, mark = plain[name], name
        # Little is left of a Japanese name, so it is marked even while nothing collides with it.
        if uses[alias] > 1 or len(alias) > _LONGEST or not name.isascii():
            stem = re.sub("__+", "_", alias)[: _LONGEST - _MARK_LENGTH - 1].rstrip("_")
            while alias in taken:
                mark = digest(mark)
                alias = f"{stem}_{mark[:_MARK_LENGTH]}"
            taken.add(alias)
        aliases[name] = alias
    return aliases


def _plain(name: str, refused: str) -> str:
    plain = re.sub(refused, "_", unicodedata.normalize("NFKD", name))
    return plain if re.match("[A-Za-z_]", plain) else f"_{plain}"

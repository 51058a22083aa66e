"""Keeping only the fields that a tool's `concise` paths name."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from dogudana.core import Json, Result
from dogudana.results.content import is_envelope, rewrite

_Wanted: TypeAlias = dict[str, "_Wanted | None"]
"""The fields to keep of an object. None keeps all of a field."""

_PAGING_FIELDS = ("has_more", "next_cursor", "approx_total", "truncated")


def concise(result: Result, paths: tuple[str, ...]) -> Result:
    return rewrite(result, lambda value: keep(value, paths))


def keep(value: Json, paths: tuple[str, ...]) -> Json:
    """A value that has none of the fields is some other answer, and is left whole."""
    wanted = _wanted(paths)
    if is_envelope(value) and "result" not in wanted:
        return {"result": keep(value["result"], paths)}
    if not _has_any(value, wanted):
        return value
    if isinstance(value, dict) and True in (value.get("has_more"), value.get("truncated")):
        # Part of an answer must never pass for the whole of it.
        wanted = wanted | dict.fromkeys(_PAGING_FIELDS)
    return _only(value, wanted)


@lru_cache(maxsize=1024)
def _wanted(paths: tuple[str, ...]) -> _Wanted:
    """A key may itself hold dots, as `@odata.count` does, so every split of a path is tried."""
    below: dict[str, list[str]] = {}
    for path in paths:
        for key, rest in _splits(path):
            below.setdefault(key, []).append(rest)
    return {key: _wanted(tuple(rests)) for key, rests in below.items()} | dict.fromkeys(paths)


def _splits(path: str) -> Iterable[tuple[str, str]]:
    return ((path[:at], path[at + 1 :]) for at, letter in enumerate(path) if letter == ".")


def _has_any(value: Json, wanted: _Wanted) -> bool:
    if isinstance(value, list):
        return any(_has_any(item, wanted) for item in value)
    return isinstance(value, dict) and not wanted.keys().isdisjoint(value)


def _only(value: Json, wanted: _Wanted | None) -> Json:
    if wanted is None:
        return value
    if isinstance(value, list):
        return [_only(item, wanted) for item in value]
    if isinstance(value, dict):
        return {key: _only(field, wanted[key]) for key, field in value.items() if key in wanted}
    return value

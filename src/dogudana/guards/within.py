"""Paths that must stay inside a folder."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from dogudana.core import Json
from dogudana.text import user_path


class OutsideError(Exception):
    """A path leads out of its folder, or is no path at all."""


def confined(arguments: Json, parameter: str, folder: Path, start: str | None = None) -> Json:
    """A copy in which each path under the dotted `parameter` is absolute and resolved.

    Relative paths begin at `start`, or else at the folder.
    """
    root = Path(os.path.realpath(folder))
    return _changed(arguments, parameter, lambda path: _inside(path, root, Path(start or root)))


def _changed(value: Json, place: str | None, change: Callable[[Json], Json]) -> Json:
    if isinstance(value, list):
        return [_changed(item, place, change) for item in value]
    if not isinstance(value, dict):
        return change(value) if place is None and value is not None else value
    if place is None:
        return {key: _changed(inner, None, change) for key, inner in value.items()}
    name, _, below = (place, "", "") if place in value else place.partition(".")
    return value | {name: _changed(value[name], below or None, change)} if name in value else value


def _inside(path: Json, root: Path, start: Path) -> str:
    if not isinstance(path, str) or "://" in path:
        raise OutsideError
    try:
        return str(_resolved(start / user_path(path), root))
    except (OSError, ValueError, RecursionError):
        raise OutsideError from None


def _resolved(path: Path, root: Path) -> Path:
    resolved = Path(os.path.realpath(path))
    # At a loop of links the first pass gives up, and leaves the rest of the path unchecked.
    if Path(os.path.realpath(resolved)) != resolved or not resolved.is_relative_to(root):
        raise OutsideError
    for twin in _twins(resolved):
        _resolved(twin, root)
    return resolved


def _twins(path: Path) -> Iterator[Path]:
    """For a name that is missing, some servers open one that differs only in its Unicode form."""
    found = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if found != path and found.is_dir():
        missing, *rest = path.relative_to(found).parts
        wanted = unicodedata.normalize("NFC", missing)
        for entry in found.iterdir():
            if unicodedata.normalize("NFC", entry.name) == wanted:
                yield entry.joinpath(*rest)

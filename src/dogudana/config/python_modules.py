"""Importing a user's Python file or module, and finding the shelf in it."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from dogudana.core import digest
from dogudana.text import Phrase, SetupError, nearest, user_path

NO_FILE = Phrase("{file}: no such file.", "{file}: ファイルがありません。")
BROKEN = Phrase(
    "{place}: importing it failed with {error}", "{place}: インポートに失敗しました: {error}"
)
NO_SHELF = Phrase(
    "{target} has no Shelf called `{name}`. The shelves in it: {found}. "
    "Name one, or a list of tools or a server object, as {target}:NAME.",
    "{target} に `{name}` という Shelf はありません。見つかったもの: {found}。"
    "Shelf、ツールのリスト、サーバーのいずれかを {target}:名前 の形で指定してください。",
)
NO_MEMBER = Phrase(
    "{reference} names no function. Write it as FILE.py:NAME. The nearest name there: {nearest}.",
    "{reference} に当たる関数がありません。FILE.py:名前 の形で書いてください。"
    "近い名前: {nearest}。",
)
NONE = Phrase("none", "なし")


def split_reference(reference: str) -> tuple[str, str]:
    """The file or module, and the name after its colon. A Windows drive has a colon too."""
    target, colon, name = reference.rpartition(":")
    return (target, name) if colon and name.isidentifier() else (reference, "")


def is_python(reference: str) -> bool:
    target, name = split_reference(reference)
    is_module = bool(name) and all(part.isidentifier() for part in target.split("."))
    return is_module or target.lower().endswith(".py")


def find(reference: str, folder: Path, kind: type) -> Any:
    """What the reference names. With no name: the `kind` called `shelf`, or else the only one."""
    target, name = split_reference(reference)
    members = vars(_imported(target, folder))
    shelves = [key for key, value in members.items() if isinstance(value, kind)]
    wanted = name or (shelves[0] if len(shelves) == 1 else "shelf")
    if wanted not in (members if name else shelves):
        raise SetupError(NO_SHELF(target=target, name=wanted, found=", ".join(shelves) or NONE))
    return members[wanted]


def shelf_name(reference: str, folder: Path) -> str:
    """For tools that are on no shelf. Two projects may both have an `app.py:tools`."""
    target, name = split_reference(reference)
    return f"{name}-{digest(str((folder / target).resolve()))[:8]}"


def members(references: Iterable[str], folder: Path) -> Iterator[Any]:
    """What each `FILE.py:NAME` names. Those of one file share one import of it."""
    imported = cache(_imported)
    for reference in references:
        target, name = split_reference(reference)
        found = vars(imported(target, folder))
        if name not in found:
            public = (key for key in found if not key.startswith("_"))
            close = ", ".join(nearest(name, public, limit=1, cutoff=0)) or NONE
            raise SetupError(NO_MEMBER(reference=reference, nearest=close))
        yield found[name]


def _imported(target: str, folder: Path) -> ModuleType:
    file = (folder / user_path(target)) if target.lower().endswith(".py") else None
    if file and not file.is_file():
        raise SetupError(NO_FILE(file=file))
    # As when it is run: it can import the modules beside it.
    beside = str(file.resolve().parent if file else folder)
    if beside not in sys.path:
        sys.path.insert(0, beside)
    try:
        # Standard output is for results.
        with redirect_stdout(sys.stderr):
            return _executed(file.resolve()) if file else importlib.import_module(target)
    except SetupError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f"{f.filename}:{f.lineno}" for f in frames if f.filename.startswith(beside)]
        said = f"{type(error).__name__}: {error}"
        raise SetupError(BROKEN(place=own[-1] if own else file or target, error=said)) from error


def _executed(file: Path) -> ModuleType:
    """Under a name of its own, since two shelves may both be `tools.py`."""
    name = f"{file.stem.replace('.', '_')}_{digest(str(file))[:8]}"
    loader = SourceFileLoader(name, str(file))  # Whatever the case of its suffix.
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module

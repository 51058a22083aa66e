"""What a path leads to on disk, and whether a folder with its `deny` patterns allows that."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from dogudana.text import user_path

MOST_ENTRIES = 200_000
_MOST_BRACES = _MOST_PARTS = 256
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\[\w.?$-]+[\\/]")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
WILDCARD = re.compile(r"[*?\[]|\{[^{},]*,")


class OutsideError(Exception):
    """A path leads out of its folder, or is no path at all."""


class DeniedError(OutsideError):
    """A path matches `deny`."""


class HoldsDeniedError(OutsideError):
    """A folder or a glob takes in something that is refused, or too much to tell."""


def is_on_another_drive(text: str, root: PurePath) -> bool:
    """By the text alone: Windows sends the user's credentials to a UNC host that is looked at."""
    if not root.drive:
        return bool(_WINDOWS_ROOT.match(text))
    drive = type(root)(text).drive.lower()
    return drive not in ("", root.drive.lower()) or text.replace("/", "\\").startswith("\\??\\")


class Folder:
    """Made for one call, since the disk changes between calls."""

    def __init__(self, folder: Path, deny: Sequence[str] = (), deny_in: Path | None = None) -> None:
        self.root = _real(folder)
        self._deny_root = _real(deny_in) if deny_in else self.root
        self._deny = [
            _pattern_parts(each, deny_in or folder) for one in deny for each in _unbraced(one)
        ]
        self._entries_left = MOST_ENTRIES

    def locate(self, text: str, start: Path) -> Path:
        """The absolute path that the text means, with no `..` and with its links left as links."""
        if is_on_another_drive(text, self.root):
            raise OutsideError
        whole = start / user_path(text)
        if len(whole.parts) > _MOST_PARTS:
            raise OutsideError
        path = Path(whole.anchor)
        for part in whole.parts[1:]:
            path = _real(path).parent if part == ".." else path / part
            if _nfc(path) == _nfc(self.root) and not os.path.lexists(path):
                path = self.root
        if path.is_relative_to(self.root):
            return path
        # Another name for the folder itself, such as /tmp for /private/tmp.
        alias = next((p for p in (*reversed(path.parents), path) if self._is_root(p)), None)
        return self.root / path.relative_to(alias) if alias else path

    def check(self, path: Path) -> None:
        """A tool may act on a link or on its target, so both must be allowed."""
        real = _real(path)
        # At a loop of links the first pass gives up, and leaves the rest of the path unchecked.
        if _real(real) != real:
            raise OutsideError
        places = {real} if path == self.root else {real, _real(path.parent) / path.name}
        inside = [self._inside(place) for place in places]
        if any(map(self.is_denied, (path, *inside))):
            raise DeniedError
        for twin in _twins(real):
            self.check(twin)

    def check_contents(self, path: Path) -> None:
        """Moving, deleting or searching a folder does the same to each file in it."""
        if self._deny and any(map(self.is_denied, self._below(_real(path)))):
            raise HoldsDeniedError

    def check_glob(self, text: str, start: Path, *, expand: bool) -> None:
        for pattern in _unbraced(text):
            parts = PurePath(pattern).parts
            fixed = next((n for n, part in enumerate(parts) if WILDCARD.search(part)), len(parts))
            if ".." in parts[fixed:]:
                raise OutsideError
            self.check(top := self.locate(str(PurePath(*parts[:fixed])), start))
            if expand:
                self._check_matches(top, parts[fixed:])

    def _check_matches(self, top: Path, parts: Sequence[str]) -> None:
        found = {top}
        try:
            for part in parts:
                folders = [place for place in found if place.is_dir()]
                for link in filter(Path.is_symlink, folders):
                    self.check(link)
                if part == "**":
                    found = {*folders, *(inner for one in folders for inner in self._below(one))}
                else:
                    entries = (entry for one in folders for entry in self._entries(one))
                    found = {e for e in entries if fnmatchcase(_folded(e.name), _folded(part))}
            if self._deny and parts:  # To git and find, `*` matches a slash too.
                whole = _folded("/".join(parts))
                names = ((e, e.relative_to(top).as_posix()) for e in self._below(top))
                found |= {entry for entry, name in names if fnmatchcase(_folded(name), whole)}
            for match in found:
                self.check(match)
                self.check_contents(match)
        except OutsideError:
            raise HoldsDeniedError from None

    def _below(self, folder: Path) -> Iterator[Path]:
        waiting = [folder] if folder.is_dir() else []
        while waiting:
            for entry in self._entries(waiting.pop()):
                yield entry
                if not entry.is_symlink() and entry.is_dir():
                    waiting.append(entry)

    def _entries(self, folder: Path) -> list[Path]:
        entries = list(folder.iterdir())
        self._entries_left -= len(entries)
        if self._entries_left < 0:
            raise HoldsDeniedError
        return entries

    def _is_root(self, path: Path) -> bool:
        """The file system says whether another case or Unicode form is the same folder."""
        try:
            return path == self.root or path.samefile(self.root)
        except OSError:
            return False

    def _inside(self, real: Path) -> Path:
        depth = len(self.root.parts)
        if not self._is_root(Path(*real.parts[:depth])):
            raise OutsideError
        return self.root.joinpath(*real.parts[depth:])

    def is_denied(self, path: Path) -> bool:
        if not (self._deny and path.is_relative_to(self._deny_root)):
            return False
        # Windows opens `.env` for `.env.` and `.env::$DATA` too.
        names = [_folded(name) for name in path.relative_to(self._deny_root).parts]
        plain = [name.partition(":")[0].rstrip(". ") for name in names]
        return any(_covers(p, names) or (plain != names and _covers(p, plain)) for p in self._deny)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _nfc(path: Path | str) -> str:
    return unicodedata.normalize("NFC", str(path))


def _folded(name: str) -> str:
    """For `deny`, which errs on the safe side whatever the file system."""
    return _nfc(name.casefold())


def _pattern_parts(pattern: str, folder: Path) -> list[str]:
    """As in .gitignore, a pattern with no slash but a last one holds at any depth."""
    path = user_path(pattern)
    for root in (folder, _real(folder)):
        if path.is_relative_to(root):
            return [*map(_folded, path.relative_to(root).parts)]
    anywhere = [] if "/" in pattern.rstrip("/") else ["**"]
    return [*anywhere, *map(_folded, path.parts[bool(path.anchor) :])]


def _covers(pattern: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the pattern matches the path, or a folder above it."""
    reached = {0}
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
        if not reached:
            return False
    return True


def _unbraced(pattern: str) -> list[str]:
    waiting, plain = [pattern], []
    for each in waiting:
        if len(waiting) > _MOST_BRACES:
            raise HoldsDeniedError
        if found := _BRACES.search(each):
            waiting += [
                each[: found.start()] + x + each[found.end() :] for x in found[1].split(",")
            ]
        else:
            plain.append(each)
    return plain


def _twins(path: Path) -> Iterator[Path]:
    """For a name that is missing, some servers open one that differs only in its Unicode form."""
    found = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if found != path and found.is_dir():
        missing, *rest = path.relative_to(found).parts
        # These three are the only ASCII characters that have another form.
        if not missing.isascii() or re.search("[K;`]", missing):
            for entry in found.iterdir():
                if _nfc(entry.name) == _nfc(missing):
                    yield entry.joinpath(*rest)

"""Keeps the paths in a call's arguments inside their folder.

A parameter that is known to hold a path is sent as an absolute one. Any other value is sent as it
came, or refused if it reads as a path that is not allowed.
"""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dogudana.core import Call, Category, Code, Json, JsonObject, Risk, ToolError
from dogudana.core.policy import PathKind, PathRules
from dogudana.guards.allowed_folder import (
    WILDCARD,
    DeniedError,
    Folder,
    HoldsDeniedError,
    OutsideError,
    is_on_another_drive,
)
from dogudana.inference.paths import is_prose
from dogudana.text import Phrase, shorten, user_path

OUTSIDE = Phrase(
    "{parameter} must be a path inside {folder}.",
    "{parameter} には {folder} の中のパスを指定してください。",
)
LEFT_OUT = Phrase(
    "{parameter} must be given, as a path inside {folder}.",
    "{parameter} は省略できません。{folder} の中のパスを指定してください。",
)
STAY_INSIDE = Phrase(
    'Give a path inside that folder; a relative one starts from it, and "." is the folder itself. '
    "Nothing else can be reached, through links either.",
    'そのフォルダー内のパスを指定してください。相対パスはそこから数え、"." はフォルダー自体です。'
    "リンク経由でも、外には届きません。",
)
DENIED = Phrase(
    "{parameter} names a path in {folder} that is off limits.",
    "{parameter} は {folder} の中の、使用が禁止されたパスです。",
)
DO_WITHOUT = Phrase(
    "Do without that file, or ask the user.",
    "そのファイルを使わずに進めるか、ユーザーに相談してください。",
)
HOLDS_DENIED = Phrase(
    "{parameter} takes in a path that is off limits, or too many to check.",
    "{parameter} の範囲に使用禁止のパスがあるか、確認するには数が多すぎます。",
)
BE_NARROWER = Phrase(
    "Name the files, or a smaller folder.", "ファイルを個別に指定するか、範囲を狭めてください。"
)
READS_AS_PATH = Phrase(
    "{parameter} reads as a path, and not as one that is allowed in {folder}.",
    "{parameter} はパスと見なされ、{folder} の中の許可されたパスではありません。",
)
IF_NO_PATH = Phrase(
    "Give an absolute path inside that folder. If it is no path, the user can write "
    "`parameters.{name}.within = false` under {table} in the shelf file.",
    "そのフォルダー内の絶対パスを指定してください。パスでない場合は、ユーザーがシェルフファイルの "
    "{table} に `parameters.{name}.within = false` と書けます。",
)
_REFUSALS: dict[type, tuple[Phrase, Phrase]] = {
    DeniedError: (DENIED, DO_WITHOUT),
    HoldsDeniedError: (HOLDS_DENIED, BE_NARROWER),
}

_LONGEST_PATH = 4096
_FILE_URL = re.compile(r"(?:[\w-]+[+:])?file:(?=[/\\.~])", re.I)
_URL = re.compile(r"[a-z][\w+.-]+://(?![/.~])|data:[\w/+.-]*[;,]", re.I)
_HOME = re.compile(r"^(?:\$HOME|\$\{HOME\}|%USERPROFILE%)(?=[/\\]|$)")
# As in `a.txt,b.txt`, `--output=a.txt`, `HEAD:a.txt`, `@a.txt` and `sqlite:///a.db`.
_JOINS = re.compile(r":///|[,;=|\n]|(?<!\b[A-Za-z]):|^@")
_PLAIN = re.compile(r"\w[\w .@-]*", re.A)
_UNREADABLE = (OSError, ValueError, RecursionError)


def confined(call: Call, arguments: JsonObject, rules: PathRules) -> JsonObject:
    """The arguments to send. Raises `ToolError` for a path that is not allowed."""
    return _Confiner(call, rules).arguments(arguments)


def allows_resource(uri: str, within: Path, deny: Sequence[str]) -> bool:
    """A `file:` resource is a path like any other."""
    if uri.lstrip()[:5].lower() != "file:":
        return True
    try:
        folder = Folder(within, deny)
        for text in _url_readings(uri.strip()):
            for reading in {text, os.path.normpath(text)}:
                folder.check(folder.locate(reading, folder.root))
    except (OutsideError, *_UNREADABLE):
        return False
    return True


class _Confiner:
    def __init__(self, call: Call, rules: PathRules) -> None:
        self._call, self._policy, self._rules = call, call.tool.policy, rules
        self._folder = cache(lambda place: Folder(place, rules.deny, rules.folder))
        self._base: Path | None = None
        self._given: list[Path] = []
        self._judged: set[tuple[str, PathKind | None]] = set()

    def arguments(self, given: JsonObject) -> JsonObject:
        kinds, within = self._rules.kinds, self._policy.within
        arguments = self._with_defaults(given, "")
        arguments |= self._left_out(arguments)
        # Paths start from the base, and globs from a path.
        for name in sorted(arguments, key=lambda n: (kinds.get(n) != "base", n not in within)):
            arguments[name] = self._value(arguments[name], name, name, None)
        return arguments

    def _with_defaults(self, fields: JsonObject, prefix: str) -> JsonObject:
        defaults = {
            name: value
            for place, value in self._rules.defaults.items()
            if place.startswith(prefix) and "." not in (name := place.removeprefix(prefix))
        }
        return fields | {name: v for name, v in defaults.items() if fields.get(name) is None}

    def _left_out(self, arguments: JsonObject) -> JsonObject:
        """Given no folder, a tool would work in its own."""
        policy, definition = self._policy, self._call.tool.offer.definition
        unseen = policy.hidden | policy.fixed.keys()
        known = [name for name in definition.parameters if name in policy.within]
        missing = [
            name for name in known if arguments.get(name) in (None, []) and name not in unseen
        ]
        filled: JsonObject = {}
        for name in missing:
            if self._rules.kinds[name] in ("base", "folder"):
                filled[name] = "."
        # For a destructive tool, "." could take in more than its own choice would have.
        needed = [*filled] if policy.risk is Risk.DESTRUCTIVE else []
        if not filled and missing == known:
            needed = [name for name in missing if name in ("path", "paths")]
        if needed:
            raise self._refusal(
                needed[0], needed[0], policy.within[needed[0]], LEFT_OUT, STAY_INSIDE
            )
        return filled

    def _value(self, value: Json, place: str, top: str, inherited: Path | None) -> Json:
        kind, folder = self._rules.kinds.get(place), self._policy.within.get(place, inherited)
        if kind == "exempt" or value is None:
            return value
        if isinstance(value, list):
            return [self._value(item, place, top, folder) for item in value]
        if isinstance(value, dict):
            for key in value:  # A map may go from paths to contents.
                self._other(key, place, top, None if re.search(r"[/\\.]", key) else "address")
            fields = self._with_defaults(value, f"{place}.")
            return {k: self._value(v, f"{place}.{k}", top, folder) for k, v in fields.items()}
        if not folder:
            if isinstance(value, str) and kind != "text":
                self._other(value, place, top, kind)
            return value
        try:
            return self._path(value, self._folder(folder), kind, is_top=place == top)
        except (OutsideError, *_UNREADABLE) as error:
            phrases = _REFUSALS.get(type(error), (OUTSIDE, STAY_INSIDE))
            raise self._refusal(place, top, folder, *phrases) from None

    def _path(self, value: Json, folder: Folder, kind: PathKind | None, *, is_top: bool) -> str:
        if not isinstance(value, str) or not value.strip() or len(value) > _LONGEST_PATH:
            raise OutsideError
        if kind == "path_or_url" and _URL.match(value) and "/../" not in value:
            return value
        is_url = value[:5].lower() == "file:"
        text, start = _from_url(value) if is_url else value, self._base or folder.root
        if "://" in text:
            raise OutsideError
        path = folder.locate(text, start)
        folder.check(path)
        folder.check(folder.locate(_trimmed(str(path)), start))
        if kind == "base":
            self._base = self._base or (path if is_top else None)
        elif self._rules.opens_folders:
            folder.check_contents(path)
        if not os.path.lexists(path):
            if WILDCARD.search(text):
                tail = os.path.relpath(path, folder.root)
                folder.check_glob(f"./{tail}", folder.root, expand=True)
            for piece in _JOINS.split(text)[1:]:
                self._judge(piece, folder, "address")
        self._given.append(path)
        slash = os.sep if text.endswith(("/", "/.")) and path != folder.root else ""
        return path.as_uri() if is_url else f"{path}{slash}"

    def _other(self, value: str, place: str, top: str, kind: PathKind | None) -> None:
        if not self._rules.folder or (value, kind) in self._judged:
            return
        self._judged.add((value, kind))
        try:
            folder, text = self._folder(self._rules.folder), _trimmed(value)
            self._judge(text, folder, kind)
            is_one_word = len(text) <= _LONGEST_PATH and not re.search(r"\s", text)
            if is_one_word and not _URL.match(text) and _JOINS.search(text):
                for piece in _JOINS.split(text):
                    self._judge(piece, folder, "address")
        except (OutsideError, *_UNREADABLE) as error:
            phrases = _REFUSALS[HoldsDeniedError] if type(error) is HoldsDeniedError else None
            phrases = phrases or (READS_AS_PATH, IF_NO_PATH)
            raise self._refusal(place, top, self._rules.folder, *phrases) from None

    def _judge(self, text: str, folder: Folder, kind: PathKind | None) -> None:
        """Refuses a value that a tool could take for a path that is not allowed."""
        text, start = _HOME.sub("~", text.strip()), self._base or folder.root
        if scheme := _FILE_URL.match(text):
            for path in _url_readings("file:" + text[scheme.end() :]):
                folder.check(folder.locate(path, start))
                self._judge(path, folder, None)
            return
        if len(text) > _LONGEST_PATH and "\n" not in text:
            text = os.path.normpath(text)
        if not text or len(text) > _LONGEST_PATH or re.search("[\n\0]", text):
            return
        if (_URL.match(text) and "/../" not in text) or (kind == "address" and text == "/"):
            return
        if is_on_another_drive(text, folder.root):
            if re.match(r"\S:(?![\\/])|//\s", text) or is_prose(text, None):
                return
            raise OutsideError
        if kind == "glob":
            top = next(filter(Path.is_dir, self._given), start)
            folder.check_glob(text, top, expand=self._rules.opens_folders)
            return
        if self._names_nothing(text, start, folder):
            return
        # `link/..` is one folder to the system, and another to a tool that tidies the text first.
        for reading in {text, os.path.normpath(text)}:
            self._judge_place(reading, text, folder, kind)
        if not self._base and not user_path(text).is_absolute():
            self._judge_from_cwd(text, folder)
        if kind is None and WILDCARD.search(text) and re.fullmatch(r"[^\s\\^$()]*/\S*", text):
            folder.check_glob(text, start, expand=self._rules.opens_folders)

    def _names_nothing(self, text: str, start: Path, folder: Folder) -> bool:
        """The quick way for a plain word, of which a call may hold thousands."""
        if not _PLAIN.fullmatch(text) or folder.is_denied(start / text):
            return False
        places = (f"{start}/{text}", f"{self._rules.cwd or '.'}/{text}")
        return not any(map(os.path.lexists, places))

    def _judge_place(self, text: str, written: str, folder: Folder, kind: PathKind | None) -> None:
        start = self._base or folder.root
        path = start / user_path(text)
        try:
            folder.check(place := folder.locate(text, start))
            if text.startswith(("/", "~")) and place != Path(os.path.normpath(path)):
                folder.check(Path(os.path.realpath(path)))  # We send it as it is spelt.
            if self._rules.opens_folders and re.search(r"[/\\]|^\.$", text):
                folder.check_contents(place)
        except (OutsideError, *_UNREADABLE) as error:
            if os.path.lexists(path):
                raise
            could_create = os.path.isdir(path.parent) and path.parent != Path(path.anchor)  # noqa: PTH112
            if kind == "address" and not could_create:
                return
            is_denied = isinstance(error, DeniedError)
            if not is_prose(written, path.name if could_create and not is_denied else None):
                raise

    def _judge_from_cwd(self, text: str, folder: Folder) -> None:
        path = (self._rules.cwd or Path.cwd()) / text
        # Beside a path, a bare word such as "docs" is a search term or a branch.
        is_word = bool(self._given) and "/" not in text
        if os.path.isfile(path) or (os.path.lexists(path) and not is_word):  # noqa: PTH113
            folder.check(folder.locate(str(path), folder.root))

    def _refusal(self, place: str, top: str, folder: Path, why: Phrase, hint: Phrase) -> ToolError:
        call = self._call
        known_as = shorten(self._policy.name_for_model(top) + place.removeprefix(top), 100)
        call.trace.faults.append(known_as)
        return ToolError(
            Code.NOT_ALLOWED,
            why.say(call.language, parameter=known_as, folder=folder),
            hint=hint.say(call.language, name=shorten(top, 100), table=call.tool.table),
            category=Category.PERMISSION,
        )


def _trimmed(text: str) -> str:
    """As servers do that forgive stray spaces and quotes."""
    text = text.strip()
    ends_a_quotation = re.search(r"\s[\"']", text[:_LONGEST_PATH])
    return text if ends_a_quotation else text.strip("\"'")


def _url_readings(url: str) -> set[str]:
    """Some tools parse a `file:` URL, and others only cut off its scheme."""
    return {_from_url(url), re.sub("(?i)^file:(//(localhost)?)?(/(?=[a-z]:))?", "", url)}


def _from_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.netloc.lower() not in ("", "localhost"):
        raise OutsideError
    path = unquote(parts.path)
    if not path:
        raise OutsideError
    return path[1:] if re.match("/[A-Za-z]:", path) else path

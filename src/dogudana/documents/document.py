"""A user's JSON, YAML or TOML file: its value, and the line on which each part is written."""

import re
import sys
import tomllib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from itertools import accumulate
from pathlib import Path
from typing import Literal, TypeAlias

from dogudana.core import Json, nests_deeper
from dogudana.core.pointers import keys_of
from dogudana.documents.json_parser import parse_json
from dogudana.documents.positions import TOO_DEEP, MalformedError, Parsed, Place
from dogudana.text import Phrase, SetupError, decode, read_text, remark
from dogudana.text.files import MAX_FILE_BYTES

Syntax: TypeAlias = Literal["JSON", "YAML", "TOML"]

STANDARD_INPUT = "<stdin>"

EMPTY = Phrase("{file}: is empty.", "{file}: 中身が空です。")
FENCED = Phrase(
    "{file}: starts with a Markdown code fence. Remove the ``` lines.",
    "{file}: Markdown のコードフェンスで始まっています。``` の行を削除してください。",
)
MALFORMED = Phrase(
    "{file}:{line}:{column}: can't be read as {syntax}: {reason}.{cure}",
    "{file}:{line}:{column}: {syntax} として読めません: {reason}。{cure}",
)
# What editors and input methods leave on a line, by a pattern that finds it there.
_CURES = {
    r'\A\s*"(?:mcpServers|servers|tools)"\s*:': Phrase(
        " If this was pasted as a fragment, put {{ and }} around it all.",
        "一部分を貼り付けた場合は、全体を {{ と }} で囲んでください。",
    ),
    r'"[^"]*?(?:[A-Za-z]:|\.)\\(?!\\)': Phrase(
        " In double quotes a backslash starts an escape: write a path with / or \\\\, or, outside "
        "JSON, in single quotes.",
        "二重引用符の中では \\ がエスケープになります。パスは / か \\\\ で書くか、"
        "JSON 以外では単一引用符で囲んでください。",
    ),
    "[“”‘’＂＇]": Phrase(
        " Replace the curly or full-width quotes with straight ones.",
        "曲がった引用符や全角の引用符を、半角の引用符に直してください。",
    ),
    "[\u3000\xa0]": Phrase(
        " Replace the full-width or non-breaking space with an ordinary one.",
        "全角スペースやノーブレークスペースを、半角スペースに直してください。",
    ),
}

_SYNTAX_BY_SUFFIX: dict[str, Syntax] = {
    ".json": "JSON",
    ".jsonc": "JSON",
    ".jsonl": "JSON",
    ".yaml": "YAML",
    ".yml": "YAML",
    ".toml": "TOML",
}
_AT = Phrase("{file}:{line}: {loss}", "{file}:{line}: {loss}")
_MOST_LOSSES = 10
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, eq=False, repr=False)
class Document:
    name: str
    text: str
    syntax: Syntax
    parsed: Parsed

    @property
    def value(self) -> Json:
        return self.parsed.value

    def places_to(self, pointer: str) -> list[Place]:
        """The places from the root towards the pointer, as far as they are written."""
        places = [self.parsed.root]
        for key in keys_of(pointer):
            if (place := self.parsed.members(places[-1]).get(key)) is None:
                break
            places.append(place)
        return places

    def line_of(self, pointer: str) -> int:
        """Counted from 1. For what is not written, the line of the nearest thing around it."""
        return bisect_right(self._line_starts, self.places_to(pointer)[-1].head)

    def line_text(self, line: int) -> str:
        start, *rest = self._line_starts[line - 1 : line + 1]
        return self.text[start : rest[0] if rest else None].rstrip("\r\n")

    def warn_of_losses(self) -> None:
        for offset, loss in self.parsed.losses[:_MOST_LOSSES]:
            line = bisect_right(self._line_starts, offset)
            remark(_AT(file=self.name, line=line, loss=loss))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, StringIO(self.text, newline="")))]


def read_document(path: str | Path) -> Document:
    """`-` is standard input. Raises SetupError, naming the file and the place."""
    if str(path) == "-":
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        document = parse_document(decode(data, STANDARD_INPUT), STANDARD_INPUT)
    else:
        document = parse_document(read_text(Path(path)), str(path))
    document.warn_of_losses()
    return document


def parse_document(text: str, name: str) -> Document:
    """The name's suffix gives the syntax; failing that, the first character."""
    if not text or text.isspace():
        raise SetupError(EMPTY(file=name))
    if re.match(r"\s*```", text):
        raise SetupError(FENCED(file=name))
    # Notepad adds .txt to a name, and Windows then hides it.
    syntax = _SYNTAX_BY_SUFFIX.get(Path(name.lower().removesuffix(".txt")).suffix)
    syntax = syntax or ("JSON" if re.match(r"\s*[{\[/]", text) else "YAML")
    try:
        return Document(name, text, syntax, _parse(text, syntax))
    except MalformedError as error:
        lines = _LINE_END.split(text[: error.offset])
        place = {"file": name, "line": len(lines), "column": len(lines[-1]) + 1}
        near = lines[-1][-200:] + _LINE_END.split(text[error.offset :][:200])[0]
        cure = next((cure for sign, cure in _CURES.items() if re.search(sign, near)), "")
        fault = MALFORMED(**place, syntax=syntax, reason=error.reason, cure=cure)
        raise SetupError(fault) from None


def _parse(text: str, syntax: Syntax) -> Parsed:
    if syntax == "YAML":
        from dogudana.documents.yaml_parser import parse_yaml  # PyYAML is slow to import.

        return parse_yaml(text)
    return parse_json(text) if syntax == "JSON" else _parse_toml(text)


def _parse_toml(text: str) -> Parsed:
    try:
        value = tomllib.loads(text)
    except RecursionError:
        raise MalformedError(TOO_DEEP, 0) from None
    except ValueError as error:
        # Before Python 3.14 the place is only in the message.
        reason, _, place = str(error).partition(" (at ")
        offset = len(text)
        if numbers := re.findall(r"\d+", place):
            line, column = map(int, numbers)
            offset = sum(len(before) + 1 for before in text.split("\n")[: line - 1]) + column - 1
        raise MalformedError(reason, offset) from None
    if nests_deeper(value):
        raise MalformedError(TOO_DEEP, 0)
    return Parsed(value, Place(0, 0, len(text)), lambda _: {})

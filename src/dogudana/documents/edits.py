"""Making edits to the text of a JSON or YAML document, and leaving every other byte alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dogudana.core import Json
from dogudana.core.pointers import below, keys_of
from dogudana.core.values import dump_json
from dogudana.documents.document import Document, parse_document
from dogudana.documents.positions import Place
from dogudana.schema.edits import REMOVE, Edit

_COMMENT = r"//[^\r\n]*|\#[^\r\n]*|/\*.*?\*/"
_UP_TO_COMMA = re.compile(rf"(?:\s|{_COMMENT})*+,", re.DOTALL)
_UP_TO_LINE_END = re.compile(rf"(?:[ \t,]|{_COMMENT})*+(?=[\r\n]|\Z)", re.DOTALL)
_BLANK_REST = re.compile(r"[ \t]*(\r\n?|\n)")
_PLAIN_IN_YAML = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)\Z)[A-Za-z_][A-Za-z0-9_]*")


class _Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def can_edit(document: Document, pointer: str) -> bool:
    """Not through a YAML anchor, which other places share, and never at the cost of a comment."""
    places, depth = document.places_to(pointer), len(keys_of(pointer))
    if len(places) < depth or any(
        place.shared or "<<" in document.parsed.members(place) for place in places
    ):
        return False
    member = document.text[places[-1].head : places[-1].end] if len(places) > depth else ""
    return not re.search(_COMMENT, member, re.DOTALL)


def rewrite(document: Document, wanted: Json) -> Document:
    """The document with that value. Each round makes the edits that don't touch one another."""
    while edits := list(_differences(document.value, wanted, "")):
        splices: list[_Splice] = []
        for edit in {edit.pointer.rpartition("/")[0]: edit for edit in reversed(edits)}.values():
            # Taken from the end of the text backwards, so each must end before the last began.
            new = sorted(_Editor(document, edit).splices(), reverse=True)
            if not splices or new[0].end < splices[-1].start:
                splices += new
        pieces, end = [], len(document.text)
        for splice in splices:
            pieces += [document.text[splice.end : end], splice.text]
            end = splice.start
        changed = parse_document(document.text[:end] + "".join(reversed(pieces)), document.name)
        if len(list(_differences(changed.value, wanted, ""))) >= len(edits):
            return changed
        document = changed
    return document


def _differences(old: Json, new: Json, pointer: str) -> Iterator[Edit]:
    if old is new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, REMOVE), new.get(key, REMOVE), below(pointer, key))
    elif isinstance(old, list) and isinstance(new, list) and 0 < len(old) <= len(new):
        for index, item in enumerate(new):
            before = old[index] if index < len(old) else REMOVE
            yield from _differences(before, item, below(pointer, index))
    elif type(old) is not type(new) or old != new:
        yield Edit(pointer, new)


class _Editor:
    def __init__(self, document: Document, edit: Edit) -> None:
        self.text, self.edit = document.text, edit
        self.is_yaml = document.syntax == "YAML"
        self.key = keys_of(edit.pointer)[-1]
        self.parent = document.places_to(edit.pointer.rpartition("/")[0])[-1]
        self.members = document.parsed.members(self.parent)
        self.is_block = self.text[self.parent.start] not in "[{"
        self.is_list = self.text[self.parent.start] in "[-" and "0" in self.members

    def splices(self) -> list[_Splice]:
        if (place := self.members.get(self.key)) is None:
            return self._added()
        if self.edit.value is REMOVE:
            return self._removed(place)
        start, space = place.start, ""
        if self.is_yaml and not self.is_list:
            start, space = place.head + len(self.text[place.head : start].rstrip()), " "
        return [_Splice(start, place.end, space + self._written(self.edit.value))]

    def _added(self) -> list[_Splice]:
        member = self._written(self.edit.value)
        if not self.is_list:
            member = f"{self._written(self.key)}: {member}"
        elif self.is_block:
            member = f"- {member}"
        if not self.members:
            return [_Splice(self.parent.start + 1, self.parent.start + 1, member)]
        places = list(self.members.values())
        first, last = places[0], places[-1]
        line_end = _UP_TO_LINE_END.match(self.text, last.end)
        before = self._line_before(self.parent.start if self.is_block else first.head)
        if not self.is_block and (before.strip() or not line_end):
            return [_Splice(last.end, last.end, f", {member}")]
        newline = "\r\n" if "\r\n" in self.text[:10_000] else "\n"
        indent = re.sub(r"\S", " ", before)
        comma = "" if self.is_block else ","
        if self.key == "type":
            return [_Splice(first.head, first.head, member + comma + newline + indent)]
        if self.text[last.end - 1] == "\n":  # A block of text ends with its line.
            return [_Splice(last.end, last.end, indent + member + newline)]
        end = line_end.end() if line_end else last.end
        if _UP_TO_COMMA.match(self.text, last.end):
            return [_Splice(end, end, newline + indent + member + comma)]
        rest = self.text[last.end : end]
        return [_Splice(last.end, end, comma + rest + newline + indent + member)]

    def _removed(self, place: Place) -> list[_Splice]:
        start, end, commas = place.head, place.end, []
        if self.is_block and len(self.members) == 1:
            return [_Splice(start, end, "{}")]
        earlier = [other.end for other in self.members.values() if other.end <= start]
        if comma := _UP_TO_COMMA.match(self.text, end):
            if comma[0].strip() == ",":
                end = comma.end()
            else:
                commas.append(_Splice(comma.end() - 1, comma.end()))
        elif earlier and (comma := _UP_TO_COMMA.match(self.text, max(earlier))):
            if comma.end() + 1 >= start and "\n" not in self.text[comma.end() : start]:
                start = comma.end() - 1
            else:
                commas.append(_Splice(comma.end() - 1, comma.end()))
        before, rest = self._line_before(start), _BLANK_REST.match(self.text, end)
        if rest and not before.strip():
            start, end = start - len(before), rest.end()
        elif start == place.head and self.text[end : end + 1] == " ":
            end += 1
        return [_Splice(start, end), *commas]

    def _line_before(self, offset: int) -> str:
        """Only its last thousand characters, as a whole file may be on one line."""
        return self.text[max(offset - 1_000, 0) : offset].rpartition("\n")[2]

    def _written(self, value: Json) -> str:
        if isinstance(value, dict):
            members = (f"{self._written(k)}: {self._written(v)}" for k, v in value.items())
            return f"{{{', '.join(members)}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._written, value))}]"
        if self.is_yaml and isinstance(value, str) and _PLAIN_IN_YAML.fullmatch(value):
            return value
        return dump_json(value, ensure_ascii=False)

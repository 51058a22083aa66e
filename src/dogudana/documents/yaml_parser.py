"""YAML as a way to write JSON.

Values are built from the parser's events rather than by `yaml.safe_load`, which would turn
`no` into false and dates into objects, keep no places, and crash on deep nesting.
"""

import math
import re
from contextlib import suppress
from typing import Any

import yaml

from dogudana.core import MAX_DEPTH, Json, nests_deeper
from dogudana.core.values import read_number
from dogudana.documents.positions import REPEATED_KEY, TOO_DEEP, MalformedError, Parsed, Place
from dogudana.text import Message, Phrase, shorten

MAX_ALIASED_CHARACTERS = 16 * 2**20

TOO_MANY_ALIASES = Phrase(
    "aliases expand to more than the limit of {limit:,} characters",
    "エイリアスを展開すると上限の {limit:,} 文字を超えます",
)
UNKNOWN_ALIAS = Phrase(
    "*{name} names no anchor that ends before it", "*{name} より前に完結したアンカーがありません"
)
COMPLEX_KEY = Phrase(
    "a key must be text; quote it if it starts with a bracket",
    "キーは文字列にしてください。括弧で始まる場合は引用符で囲みます",
)
CUT_AT_HASH = Phrase(
    "the text ends at #, which starts a comment. To keep the rest, put it all in quotes.",
    "# 以降はコメントとして扱われます。続きも含めるには、全体を引用符で囲んでください。",
)

# As in "order #81". Those who mean a comment leave a space after the sign, or more before it.
_HASH_IN_TEXT = re.compile(r" #\w")
_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99}|(?=\.[0-9]))(\.[0-9]*)?([eE][-+]?[0-9]+)?")
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse_yaml(text: str) -> Parsed:
    """Several documents in one file make a list."""
    try:
        return _Builder(text).stream()
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        raise MalformedError(str(error.problem), offset) from None
    except yaml.reader.ReaderError as error:
        raise MalformedError(error.reason, max(text.find(chr(error.character)), 0)) from None


class _Builder:
    def __init__(self, text: str) -> None:
        self.text = text
        self.events: Any = yaml.parse(text, _Loader)
        self.members: dict[tuple[int, int], dict[str, Place]] = {}
        self.anchors: dict[str, tuple[Json, int]] = {}
        """Each value with its length once aliases are written out."""
        self.aliased = 0
        self.losses: list[tuple[int, Message]] = []

    def stream(self) -> Parsed:
        nodes = (self.node(event, 1) for event in self.events if isinstance(event, yaml.NodeEvent))
        documents = [(value, place) for value, place in nodes if value is not None]
        if len(documents) == 1:
            value, root = documents[0]
        else:
            value, root = [value for value, _ in documents] or None, Place(0, 0, len(self.text))
            self.members[0, root.end] = {str(i): place for i, (_, place) in enumerate(documents)}
        if self.anchors and nests_deeper(value):
            raise MalformedError(TOO_DEEP, root.start)
        members = self.members
        return Parsed(value, root, lambda at: members.get((at.start, at.end), {}), self.losses)

    def node(self, event: Any, depth: int) -> tuple[Json, Place]:
        start, end, aliased = event.start_mark.index, event.end_mark.index, self.aliased
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), start), Place(start, start, end, shared=True)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
            if not event.style and isinstance(value, str) and _HASH_IN_TEXT.match(self.text, end):
                self.losses.append((end, CUT_AT_HASH()))
        elif depth > MAX_DEPTH:
            raise MalformedError(TOO_DEEP, start)
        else:
            value, end = self.collection(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = value, end - start + self.aliased - aliased
        return value, Place(start, start, end, shared=bool(event.anchor))

    def alias(self, name: str, offset: int) -> Json:
        if name not in self.anchors:
            raise MalformedError(UNKNOWN_ALIAS(name=name), offset)
        value, length = self.anchors[name]
        self.aliased += length
        if self.aliased > MAX_ALIASED_CHARACTERS:
            raise MalformedError(TOO_MANY_ALIASES(limit=MAX_ALIASED_CHARACTERS), offset)
        return value

    def collection(self, opening: Any, depth: int) -> tuple[Json, int]:
        is_mapping = isinstance(opening, yaml.MappingStartEvent)
        values: dict[str, Json] = {}
        places: dict[str, Place] = {}
        end = opening.end_mark.index
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            key, head = str(len(values)), event.start_mark.index
            if is_mapping:
                if not isinstance(event, yaml.ScalarEvent):
                    raise MalformedError(COMPLEX_KEY(), head)
                key, event = event.value, next(self.events)
                if key in values:
                    self.losses.append((head, REPEATED_KEY(key=shorten(key, 60))))
            values[key], place = self.node(event, depth + 1)
            places[key], end = place._replace(head=head), place.end
        # A block's closing event lies beyond the comments that follow it.
        if opening.flow_style and event.end_mark:
            end = event.end_mark.index
        self.members[opening.start_mark.index, end] = places
        return (_merged(values) if is_mapping else list(values.values())), end


def _merged(values: dict[str, Json]) -> dict[str, Json]:
    bases = values.pop("<<", [])
    for base in bases if isinstance(bases, list) else [bases]:
        if isinstance(base, dict):
            values = base | values
    return values


def _scalar(event: Any) -> Json:
    written = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return written
    if number := _NUMBER.fullmatch(written):
        if not any(number.groups()):
            return int(written)
        with suppress(ValueError):
            return read_number(written) if math.isfinite(float(written)) else written
    return _WORDS.get(written, written)

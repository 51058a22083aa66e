"""The notice that ends a cut result, and the cursor in it."""

import re
from typing import NamedTuple, Self

from dogudana.core import JsonObject, Language, Risk, Tool, compact
from dogudana.results.stored_result import Layout, Scroll
from dogudana.text import Message, Phrase, count_tokens, shorten
from dogudana.text.words import split_name, vocabulary

ITEMS = Phrase("items", "件")
LINES = Phrase("lines", "行")
CHARACTERS = Phrase("characters", "文字")

SHOWN = Phrase(
    "Showing {unit} {first}-{last} of {total}.", "全 {total} {unit}中 {first}-{last} {unit}目です。"
)
GO_ON = Phrase(
    "Call read_more with next_cursor for the next page; add match to find text, "
    "or start and end to jump.",
    "続きは next_cursor を渡して read_more を呼んでください。"
    "match で検索、start と end で範囲指定ができます。",
)
GO_ON_BRIEFLY = Phrase("Call read_more.", "続きは read_more で。")
IN_STRUCTURED = Phrase(
    "The rest is structured content only.", "残りは structuredContent だけに入っています。"
)
FILTER = Phrase(
    "To get less, call {tool} with: {filters}.", "絞り込むには {tool} に {filters} を指定します。"
)
NOT_KEPT = Phrase(
    "The store is down, so the rest was not kept.", "ストアが使えず、続きは保存されていません。"
)

_NARROWING = vocabulary("""
    after before category count cursor date depth end exclude fields filter filters from glob head
    include keyword keywords label labels length limit lines max min offset page pattern prefix q
    query range search since size skip start state status tag tags tail to top type until where
""")
_NOT_NARROWING = vocabulary("direction dry encoding format order password secret sort timeout")
_ROOMY_CAP = 600
_CURSOR = re.compile(r"([0-9a-f]{12})-([0-9]{1,12})(?:s([0-9]{1,12}))?(?:d([0-9]{1,12}))?")


class Cursor(NamedTuple):
    id: str
    at: int = 0
    """In the blocks."""
    stop: int | None = None
    """The end of the range that was asked for."""
    data_at: int | None = None
    """In the structured content; None if no more of that is to come."""

    @classmethod
    def read(cls, text: str) -> Self | None:
        found = _CURSOR.fullmatch(text.strip())
        if not found:
            return None
        stop, data_at = (None if number is None else int(number) for number in found.groups()[2:])
        return cls(found[1], int(found[2]), stop, data_at)

    def __str__(self) -> str:
        marks = {"-": self.at, "s": self.stop, "d": self.data_at}
        return self.id + "".join(f"{mark}{at}" for mark, at in marks.items() if at is not None)


class Ruler:
    """The numbering, from 1, that notices and ranges use for the bulk of a result."""

    def __init__(self, scroll: Scroll) -> None:
        self._scroll = scroll
        layout = scroll.layout
        self.in_structured = layout.size - layout.divide > 4 * layout.divide
        self.start, self.end = (
            (layout.divide, layout.size) if self.in_structured else (0, layout.divide)
        )
        self._first_line = scroll.line_at(self.start)
        self.total = scroll.line_at(self.end) - self._first_line
        self.unit = LINES
        if any(block.frame for block in layout.blocks if self.start <= block.start < self.end):
            self.unit = ITEMS
        elif self.end - self.start > self.total * layout.max_tokens:
            self.unit = CHARACTERS
            self.total = self.end - self.start - scroll.parts(self.end - 1, self.end)[0].padded

    def number_at(self, position: int) -> int:
        if self.unit is CHARACTERS:
            return position - self.start + 1
        return self._scroll.line_at(position) - self._first_line + 1

    def position_of(self, number: int) -> int:
        if number > self.total:
            return self.end
        if self.unit is CHARACTERS:
            return self.start + number - 1
        return self._scroll.start_of(self._first_line + number - 1)


def filters_of(tool: Tool) -> list[str]:
    """The parameters most likely to make a result smaller. None where a second call would act."""
    policy, schema = tool.policy, tool.definition.input_schema
    guessed_write = policy.risk is Risk.WRITE and policy.risk_basis == "inferred"
    if not (policy.risk is Risk.READ or guessed_write) or not tool.definition.parameters:
        return []
    words = {name: set(split_name(name)) for name in tool.definition.parameters}
    usable = [name for name in words if not words[name] & _NOT_NARROWING]
    named = [name for name in usable if words[name] & _NARROWING]
    optional = [name for name in usable if name not in (schema.get("required") or ())]
    return [shorten(name, 40) for name in dict.fromkeys(named + optional)][:8]


def notice(
    scroll: Scroll, before: Cursor, after: Cursor, language: Language, *, kept: bool = True
) -> JsonObject:
    """For the page between two cursors."""
    layout, ruler = scroll.layout, Ruler(scroll)
    first, last = (before.data_at, after.data_at) if ruler.in_structured else (before.at, after.at)
    remarks: list[Phrase | Message] = []
    if first is not None and last is not None and first < last:
        numbers = {"first": ruler.number_at(first), "last": ruler.number_at(last - 1)}
        remarks.append(SHOWN(unit=ruler.unit, total=ruler.total, **numbers))
    if after.at >= layout.divide:
        remarks.append(IN_STRUCTURED)
    hint = _hint(layout, remarks, language, kept=kept)
    return _notice(str(after) if kept else None, ruler.total, hint)


def room_on_page(layout: Layout, language: Language, others: tuple[JsonObject, ...] = ()) -> int:
    """The tokens that are left beside the longest notice that a page could have, and `others`."""
    large = 999_999_999
    remarks = (SHOWN(unit=CHARACTERS, first=large, last=large, total=large), IN_STRUCTURED)
    cursor = Cursor("1a2b3c4d5e6f", large, data_at=large)
    longest = _notice(str(cursor), large, _hint(layout, [*remarks], language, kept=True))
    return max(layout.max_tokens - count_tokens(compact([longest, *others])) - 10, 10)


def _hint(layout: Layout, remarks: list[Phrase | Message], language: Language, kept: bool) -> str:
    roomy = layout.max_tokens >= _ROOMY_CAP
    way_on = (GO_ON if roomy else GO_ON_BRIEFLY) if kept else NOT_KEPT
    sentences: list[Phrase | Message] = [*remarks, way_on] if roomy else [way_on]
    if filters := layout.filters[: layout.max_tokens // 50 - 2]:
        sentences.append(FILTER(tool=layout.tool, filters=", ".join(filters)))
    return " ".join(sentence.say(language) for sentence in sentences)


def _notice(cursor: str | None, total: int, hint: str) -> JsonObject:
    return {
        "truncated": True,
        "has_more": True,
        "next_cursor": cursor,
        "approx_total": total,
        "hint": hint,
    }

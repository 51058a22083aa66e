"""The notice that ends a page: what was shown, what was not, and how to get it."""

from dogudana.core import JsonObject, Language, Risk, Tool, compact
from dogudana.results.cursors import Cursor
from dogudana.results.stored_result import CHARACTERS, Layout, Numbering, Part, StoredResult
from dogudana.text import Message, Phrase, shorten
from dogudana.text.words import split_name, vocabulary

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
OTHER_LISTS = Phrase("Not on this page: {lists}.", "このページにないリスト: {lists}。")
LIST = Phrase("{name} ({items} items)", "{name} ({items} 件)")
LIST_AT = Phrase("{name} ({items} items, start={start})", "{name} ({items} 件、start={start})")
MORE_LISTS = Phrase("{count} more", "ほか {count} 個")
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
    stored: StoredResult, before: Cursor, after: Cursor, language: Language, *, kept: bool = True
) -> JsonObject:
    """For the page between two cursors."""
    layout, numbering = stored.layout, Numbering(stored)
    first, last = (
        (before.data_at, after.data_at) if numbering.in_structured else (before.at, after.at)
    )
    remarks: list[Phrase | Message] = []
    if first is not None and last is not None and first < last:
        numbers = {"first": numbering.number_at(first), "last": numbering.number_at(last - 1)}
        remarks.append(SHOWN(unit=numbering.unit, total=numbering.total, **numbers))
    if after.at >= layout.divide:
        remarks.append(IN_STRUCTURED)
    hint = _hint(layout, remarks, language, kept=kept)
    if lists := _other_lists(stored, numbering, before, after, language):
        hint = f"{lists} {hint}"
    return _notice(str(after) if kept else None, numbering.total, hint)


def room_on_page(layout: Layout, language: Language, others: tuple[JsonObject, ...] = ()) -> int:
    """The tokens that are left beside the longest notice that a page could have, and `others`."""
    large = 999_999_999
    remarks = (SHOWN(unit=CHARACTERS, first=large, last=large, total=large), IN_STRUCTURED)
    cursor = Cursor("1a2b3c4d5e6f", large, data_at=large)
    longest = _notice(str(cursor), large, _hint(layout, [*remarks], language, kept=True))
    return max(layout.max_tokens - layout.cap.cost(compact([longest, *others])) - 10, 10)


def room_for_lists(layout: Layout) -> int:
    """The tokens that a notice may spend on naming the lists that its page leaves out."""
    return min(layout.max_tokens // 12, 300)


def _other_lists(
    stored: StoredResult, numbering: Numbering, before: Cursor, after: Cursor, language: Language
) -> str:
    """As many as there is room for, those still to come first."""
    layout = stored.layout
    if not layout.may_leave_out_lists:
        return ""
    shown = stored.parts(before.at, after.at)
    if before.data_at is not None:
        shown += stored.parts(before.data_at, after.data_at or layout.size)
    others = [part for part in layout.parts if part.name and part not in shown]
    others.sort(key=lambda part: part.end <= before.at)

    def described(part: Part) -> str:
        name = compact(shorten(part.name, 60))
        if numbering.start <= part.start < numbering.end:
            start = numbering.number_at(part.start)
            return LIST_AT.say(language, name=name, items=part.items, start=start)
        return LIST.say(language, name=name, items=part.items)

    named: list[str] = []
    sentence = ""
    for part in others:
        named.append(described(part))
        left = len(others) - len(named)
        lists = [*named, MORE_LISTS.say(language, count=left)] if left else named
        longer = OTHER_LISTS.say(language, lists=", ".join(lists))
        if layout.cap.cost(compact(longer)) > room_for_lists(layout):
            break
        sentence = longer
    return sentence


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

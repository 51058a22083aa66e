"""The built-in tool that reads on in a cut result, without running its tool again."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from dogudana.core import Call, Code, Definition, JsonObject, Language, Offer, Result, ToolError
from dogudana.results.cursors import Cursor, Ruler
from dogudana.results.matching import matching
from dogudana.results.pages import page
from dogudana.results.paging import Cutter, is_within
from dogudana.results.stored_result import Layout, Scroll
from dogudana.store import tables
from dogudana.text import Phrase

if TYPE_CHECKING:
    from dogudana.store.database import Store

READ_MORE = "read_more"

DESCRIPTION = Phrase(
    "Returns the next page of a truncated result, a range of it, or its lines that match a text.",
    "途中で切られた結果の続き、指定した範囲、または文字列に一致する行を返します。",
)
PARAMETERS: dict[str, tuple[JsonObject, Phrase]] = {
    "cursor": (
        {"type": "string"},
        Phrase("next_cursor from the truncation notice.", "切り詰めの通知にある next_cursor。"),
    ),
    "start": (
        {"type": "integer", "minimum": 1},
        Phrase("First item or line to return.", "返す範囲の最初の項目または行の番号。"),
    ),
    "end": (
        {"type": "integer", "minimum": 1},
        Phrase("Last item or line to return.", "返す範囲の最後の項目または行の番号。"),
    ),
    "match": (
        {"type": "string", "maxLength": 500},
        Phrase("Plain text to find in the whole result.", "結果全体から探す文字列。"),
    ),
    "context": (
        {"type": "integer", "minimum": 0, "maximum": 50},
        Phrase("Lines to show around each match.", "一致した行の前後に示す行数。"),
    ),
}

UNKNOWN_CURSOR = Phrase(
    "This cursor is unknown or has expired.", "この cursor は存在しないか、期限が切れています。"
)
UNKNOWN_CURSOR_HINT = Phrase(
    "Copy next_cursor exactly from a notice that has `truncated` and `hint`; a tool's own cursor "
    "goes back to that tool. If it has expired, call the original tool again, if that only reads.",
    "`truncated` と `hint` のある通知から next_cursor を正確に写してください。ツール自身の "
    "cursor はそのツールに渡します。期限切れなら、読み取り専用の場合に限り元のツールを"
    "呼び直してください。",
)
BAD_RANGE = Phrase(
    "The range is empty: the result has {total} {unit}.",
    "範囲が空です。結果は全部で {total} {unit}です。",
)
BAD_RANGE_HINT = Phrase(
    "Give a start from 1 to {total}, and an end that is not before it.",
    "start は 1 から {total} の間に、end は start 以上にしてください。",
)


def read_more_offer(store: Callable[[], "Store"], shelf: str, language: Language) -> Offer:
    properties = {
        name: schema | {"description": description.say(language)}
        for name, (schema, description) in PARAMETERS.items()
    }
    definition = Definition(
        READ_MORE,
        DESCRIPTION.say(language),
        {
            "type": "object",
            "properties": properties,
            "required": ["cursor"],
            "additionalProperties": False,
        },
        annotations={"readOnlyHint": True, "openWorldHint": False},
    )

    async def run(call: Call) -> Result:
        return await asyncio.to_thread(_read, call, store, shelf)

    return Offer(definition, run, settings={"risk": "read"})


def _read(call: Call, store: Callable[[], "Store"], shelf: str) -> Result:
    arguments, language = call.arguments, call.language
    scroll, cursor = _open(call, store(), shelf)
    if not (arguments.get("match") or arguments.get("start") or arguments.get("end")):
        return page(scroll, cursor, language)

    ruler = Ruler(scroll)
    start = ruler.position_of(int(arguments.get("start") or 1))
    stop = ruler.position_of(int(arguments.get("end") or ruler.total) + 1)
    if start >= stop:
        raise ToolError(
            Code.INVALID_ARGUMENTS,
            BAD_RANGE.say(language, total=ruler.total, unit=ruler.unit),
            hint=BAD_RANGE_HINT.say(language, total=ruler.total),
            category="validation",
        )
    if text := arguments.get("match"):
        context = arguments.get("context")
        found = Result.of(matching(scroll, start, stop, text, context and int(context), language))
        layout = Layout(scroll.layout.tool, [], scroll.layout.max_tokens)
        if is_within(found, layout.max_tokens):
            return found
        return Cutter(call, layout, store, shelf).cut(found)
    if ruler.in_structured:
        return page(scroll, Cursor(scroll.id, scroll.layout.divide, stop, start), language)
    return page(scroll, Cursor(scroll.id, start, stop), language)


def _open(call: Call, store: "Store", shelf: str) -> tuple[Scroll, Cursor]:
    """Another caller's cursor gets the same answer as one that never existed."""

    unknown = ToolError(
        Code.INVALID_ARGUMENTS,
        UNKNOWN_CURSOR.say(call.language),
        hint=UNKNOWN_CURSOR_HINT.say(call.language),
        category="validation",
    )
    cursor = Cursor.read(call.arguments["cursor"])
    stored = cursor and tables.pages.layout(store, cursor.id, shelf, call.caller)
    if not cursor or not stored:
        raise unknown
    layout = Layout.from_json(stored)
    stop = layout.size if cursor.stop is None else cursor.stop
    if cursor.data_at is None:
        in_bounds = cursor.at < min(stop, layout.divide)
    else:
        in_bounds = cursor.at <= layout.divide <= cursor.data_at < stop
    if not in_bounds or stop > layout.size:
        raise unknown

    def fetch(number: int) -> bytes:
        if (data := tables.pages.chunk(store, cursor.id, number)) is None:
            raise unknown
        return data

    return Scroll(cursor.id, layout, fetch), cursor

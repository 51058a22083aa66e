"""A cursor names a place in a stored result, and works only for the caller who was given it."""

import re
from typing import TYPE_CHECKING, NamedTuple, Self

from dogudana.core import Call, Code, ToolError
from dogudana.results.stored_result import Layout, StoredResult
from dogudana.store import tables
from dogudana.text import Phrase

if TYPE_CHECKING:
    from dogudana.store.database import Store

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


def open_cursor(call: Call, store: "Store", shelf: str) -> tuple[StoredResult, Cursor]:
    """Another caller's cursor gets the same answer as one that never existed."""
    unknown = ToolError(
        Code.INVALID_ARGUMENTS,
        UNKNOWN_CURSOR.say(call.language),
        hint=UNKNOWN_CURSOR_HINT.say(call.language),
        category="validation",
    )
    cursor = Cursor.read(call.arguments["cursor"])
    row = cursor and tables.pages.layout(store, cursor.id, shelf, call.caller)
    if not cursor or not row:
        raise unknown
    layout = Layout.from_json(row)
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

    return StoredResult(cursor.id, layout, fetch), cursor

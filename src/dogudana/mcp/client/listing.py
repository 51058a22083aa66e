"""A server's lists, whole whatever is wrong with their pages, and its tools kept current."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from dogudana.core import MAX_DEPTH, JsonObject, ProtocolError, digest, nests_deeper
from dogudana.mcp.client.errors import MALFORMED, REQUEST_ERRORS, BadAnswerError
from dogudana.text import Message, Phrase, shorten

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection

LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
"""Each method, and the key of its entries."""
MAX_PAGES = 2000
REFETCH_PAUSE_SECONDS = 0.2
REFETCH_SECONDS = 30

NOT_AN_ENTRY = Phrase(
    "An entry of {method} is not an object, and is set aside: {entry}",
    "{method} の項目がオブジェクトではないため、除外しました: {entry}",
)
ENTRY_TOO_DEEP = Phrase(
    f"{{entry}} in {{method}} nests deeper than {MAX_DEPTH} levels, and is set aside.",
    f"{{method}} の {{entry}} は入れ子が {MAX_DEPTH} 段を超えているため、除外しました。",
)
NO_LAST_PAGE = Phrase(
    "{method} has no last page, so the list may be incomplete.",
    "{method} に最後のページがないため、一覧が不完全な可能性があります。",
)
PAGE_FAILED = Phrase(
    "A later page of {method} failed, so the list may be incomplete: {reason}",
    "{method} の続きのページを取得できず、一覧が不完全な可能性があります: {reason}",
)
NOT_REFETCHED = Phrase(
    "Its tools changed but could not be listed, so the last list stays for now.",
    "ツールが変更されましたが一覧を取得できないため、当面は前回の一覧を使います。",
)


class ToolList:
    """Fetches a server's tools, and again whenever it says that they changed."""

    def __init__(
        self, connection: Connection, on_tools: Callable[[list[JsonObject]], None]
    ) -> None:
        self._connection = connection
        self._on_tools = on_tools
        self._stale = asyncio.Event()
        self.fresh = asyncio.Event()

    async def start(self, announce: Callable[[], None]) -> None:
        await self._fetch()
        if self._stale.is_set():
            # Some servers add tools as soon as they know what the client can do.
            await self._fetch()
        self.fresh.set()
        self._connection.spawn(self._follow(announce))

    def invalidate(self) -> None:
        self._stale.set()
        self.fresh.clear()

    async def wait_briefly(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.fresh.wait(), 2 * REFETCH_PAUSE_SECONDS)

    async def _follow(self, announce: Callable[[], None]) -> None:
        """Debounced: one fetch serves any number of notifications."""
        failures = 0
        while await self._stale.wait():
            try:
                async with asyncio.timeout(REFETCH_SECONDS):
                    await self._fetch()
            except (*REQUEST_ERRORS, TimeoutError):
                self._connection.warn(NOT_REFETCHED())
                self._stale.set()
                failures = min(failures + 1, 8)
            else:
                announce()
                failures = 0
            self.fresh.set()
            await asyncio.sleep(REFETCH_PAUSE_SECONDS * 2**failures)

    async def _fetch(self) -> None:
        self._stale.clear()
        connection = self._connection
        try:
            tools = await whole_list("tools/list", connection.request, connection.warn)
        except ProtocolError:
            # Some servers have tools without saying so, which is why the others were asked too.
            if "tools" in connection.capabilities:
                raise
            tools = []
        self._on_tools(connection.transport.usable_tools(tools))


async def whole_list(
    method: str,
    send: Callable[[str, JsonObject], Awaitable[JsonObject]],
    remark: Callable[[Message], None],
) -> list[JsonObject]:
    entries: list[JsonObject] = []
    seen: set[str] = set()
    cursors: list[object] = []
    while len(cursors) < MAX_PAGES:
        try:
            page = await send(method, {"cursor": cursors[-1]} if cursors else {})
        except ProtocolError as error:
            if not cursors:
                raise
            remark(PAGE_FAILED(method=method, reason=error.message))
            return entries
        usable, cursor = _usable(method, page, remark), page.get("nextCursor")
        if cursor is None and not cursors:
            return usable
        # A server that ignores the cursor sends a page again.
        marked = [(digest(entry), entry) for entry in usable]
        new = [entry for mark, entry in marked if mark not in seen]
        seen.update(mark for mark, _ in marked)
        entries += new
        if cursor is None:
            return entries
        if cursor in cursors or (usable and not new):
            break
        cursors.append(cursor)
    remark(NO_LAST_PAGE(method=method))
    return entries


def _usable(method: str, page: JsonObject, remark: Callable[[Message], None]) -> list[JsonObject]:
    listed = page.get(LISTS[method]) or []
    if not isinstance(listed, list):
        raise BadAnswerError(MALFORMED())
    usable = []
    for entry in listed:
        if not isinstance(entry, dict):
            shown = "[…]" if isinstance(entry, list) else shorten(repr(entry), 80)
            remark(NOT_AN_ENTRY(method=method, entry=shown))
        elif nests_deeper(entry, MAX_DEPTH + 1):
            remark(ENTRY_TOO_DEEP(method=method, entry=shorten(str(entry.get("name")), 80)))
        else:
            usable.append(entry)
    return usable

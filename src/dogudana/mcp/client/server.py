"""A server that we are connected to: its tools, kept current, and what clients ask of it."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from mcp.shared.inbound import find_invalid_x_mcp_header, mcp_param_headers, x_mcp_header_map

from dogudana.core import Client, JsonObject, ProtocolError
from dogudana.mcp.client.connection import Connection
from dogudana.mcp.client.errors import BadAnswerError, TransportError
from dogudana.mcp.client.handshake import Session
from dogudana.mcp.client.listing import LISTS, whole_list
from dogudana.mcp.client.results import checked
from dogudana.mcp.client.subscriptions import Changes
from dogudana.mcp.client.transport import Link
from dogudana.text import Message, Phrase

TOOLS_CHANGED = "notifications/tools/list_changed"
ROOTS_CHANGED = "notifications/roots/list_changed"
REFETCH_PAUSE_SECONDS = 0.2
REFETCH_SECONDS = 30

BAD_HEADER_PARAMETER = Phrase(
    "{tool} is set aside, as the protocol demands: {reason}.",
    "プロトコルの規定により {tool} を除外しました: {reason}。",
)
NOT_REFETCHED = Phrase(
    "Its tools changed but could not be listed, so the last list stays for now.",
    "ツールが変更されましたが一覧を取得できないため、当面は前回の一覧を使います。",
)


class Server:
    def __init__(
        self,
        link: Link,
        on_tools: Callable[[list[JsonObject]], None],
        notify: Callable[[str, JsonObject], None],
        remark: Callable[[Message], None],
    ) -> None:
        self.connection = Connection(link)
        self.session = Session(self.connection)
        self.was_used = False
        self._changes = Changes(self.session, self._hear)
        self._on_tools = on_tools
        self._notify = notify
        self._remark = remark
        self._header_maps: dict[str, dict[tuple[str, ...], str]] = {}
        self._stale = asyncio.Event()
        self._fresh = asyncio.Event()
        self._fresh.set()

    async def start(self, discover: bool, owner: Client | None, subscribed: Iterable[str]) -> None:
        self.connection.owner = owner
        await self.session.greet(discover=discover)
        await self._changes.follow_lists()
        await self._fetch_tools()
        if self._stale.is_set():
            # Some servers add tools as soon as they know what the client can do.
            await self._fetch_tools()
        self._fresh.set()
        self.connection.spawn(self._follow_tools())
        for uri in [*subscribed]:
            with suppress(ProtocolError):
                await self._changes.subscribe(uri)

    def announce(self) -> None:
        """After a restart, anything may have changed."""
        for kind in ("tools", "prompts", "resources"):
            if kind == "tools" or kind in self.session.capabilities:
                self._notify(f"notifications/{kind}/list_changed", {})

    async def call(self, name: str, arguments: JsonObject, client: Client) -> JsonObject:
        self.was_used = True
        mirrored = self._header_maps.get(name)
        headers = mcp_param_headers(mirrored, arguments) if mirrored else {}
        params = {"name": name, "arguments": arguments}
        result = await self.session.serve("tools/call", params, client, headers)
        if not self._fresh.is_set():
            # If this call added a tool, the caller's next may be to that tool.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._fresh.wait(), 2 * REFETCH_PAUSE_SECONDS)
        return result

    async def request(self, method: str, params: JsonObject, client: Client) -> JsonObject:
        if method in LISTS:
            send = partial(self.session.serve, client=client)
            return {LISTS[method]: await whole_list(method, send, self._remark)}
        if method == "resources/subscribe":
            await self._changes.subscribe(params["uri"])
        elif method == "resources/unsubscribe":
            await self._changes.unsubscribe(params["uri"])
        elif method == ROOTS_CHANGED:
            self.connection.owner = client
            if not self.session.stateless:
                await self.connection.notify(method)
        else:
            own = {key: value for key, value in params.items() if key != "_meta"}
            return checked(await self.session.serve(method, own, client))
        return {}

    def _hear(self, method: str, params: JsonObject) -> None:
        if method == TOOLS_CHANGED:
            self._stale.set()
            self._fresh.clear()
        else:
            self._notify(method, params)

    async def _follow_tools(self) -> None:
        """One fetch serves any number of notifications."""
        failures = 0
        while await self._stale.wait():
            try:
                async with asyncio.timeout(REFETCH_SECONDS):
                    await self._fetch_tools()
            except (TransportError, BadAnswerError, ProtocolError, TimeoutError):
                self._remark(NOT_REFETCHED())
                self._stale.set()
                failures = min(failures + 1, 8)
            else:
                self._notify(TOOLS_CHANGED, {})
                failures = 0
            self._fresh.set()
            await asyncio.sleep(REFETCH_PAUSE_SECONDS * 2**failures)

    async def _fetch_tools(self) -> None:
        self._stale.clear()
        try:
            tools = await whole_list("tools/list", self.session.send, self._remark)
        except ProtocolError:
            # Some servers have tools without saying so, which is why the others were asked too.
            if "tools" in self.session.capabilities:
                raise
            tools = []
        if self.session.stateless and self.connection.link.has_headers:
            tools = [tool for tool in tools if self._has_sound_headers(tool)]
            self._header_maps = {
                str(tool.get("name")): x_mcp_header_map(tool.get("inputSchema")) for tool in tools
            }
        self._on_tools(tools)

    def _has_sound_headers(self, tool: JsonObject) -> bool:
        if reason := find_invalid_x_mcp_header(tool.get("inputSchema")):
            self._remark(BAD_HEADER_PARAMETER(tool=tool.get("name"), reason=reason))
        return not reason

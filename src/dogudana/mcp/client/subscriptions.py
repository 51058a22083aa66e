"""Subscriptions to a server's changes. The old era pushes them; the new one must be asked."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from dogudana.core import JsonObject, ProtocolError
from dogudana.mcp.client.errors import BadAnswerError, TransportError
from dogudana.mcp.client.waiting import first_of

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection

ACKNOWLEDGE_SECONDS = 2
RELISTEN_SECONDS = 1
_LISTS = ("tools", "prompts", "resources")


class Subscriptions:
    def __init__(self, connection: Connection, notify: Callable[[str, JsonObject], None]) -> None:
        self._connection = connection
        self._notify = notify
        self._streams: dict[str, asyncio.Task[None]] = {}
        self._acknowledged = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()
        connection.on_notification = self._hear

    def _hear(self, method: str, params: JsonObject) -> None:
        if method == "notifications/subscriptions/acknowledged":
            self._acknowledged.set()
        else:
            self._notify(method, params)

    async def follow_lists(self) -> None:
        offered = self._connection.capabilities
        changing = [kind for kind in _LISTS if offered.get(kind, {}).get("listChanged")]
        if self._connection.stateless and changing:
            wanted = {f"{kind}ListChanged": True for kind in changing}
            missed: dict[str, JsonObject] = {
                f"notifications/{kind}/list_changed": {} for kind in changing
            }
            with suppress(ProtocolError):
                await self._listen(wanted, missed)

    async def subscribe(self, uri: str) -> None:
        if not self._connection.stateless:
            await self._connection.request("resources/subscribe", {"uri": uri})
        elif uri not in self._streams:
            missed = {"notifications/resources/updated": {"uri": uri}}
            self._streams[uri] = await self._listen({"resourceSubscriptions": [uri]}, missed)

    async def unsubscribe(self, uri: str) -> None:
        if not self._connection.stateless:
            await self._connection.request("resources/unsubscribe", {"uri": uri})
        elif stream := self._streams.pop(uri, None):
            stream.cancel()

    async def _listen(
        self, wanted: JsonObject, missed: dict[str, JsonObject]
    ) -> asyncio.Task[None]:
        """Open a stream, and return once no change can slip by."""
        spawn = self._connection.spawn
        async with self._one_at_a_time:
            self._acknowledged.clear()
            stream = spawn(self._keep_listening(wanted, missed))
            heard = spawn(self._acknowledged.wait())
            await first_of(stream, heard, seconds=ACKNOWLEDGE_SECONDS)
            heard.cancel()
        if stream.done() and not stream.cancelled():
            stream.result()
        return stream

    async def _keep_listening(self, wanted: JsonObject, missed: dict[str, JsonObject]) -> None:
        """Ends only if the server refuses. After a gap, all that may have changed is announced."""
        pause = RELISTEN_SECONDS
        loop = asyncio.get_running_loop()
        while True:
            opened = loop.time()
            try:
                await self._connection.request("subscriptions/listen", {"notifications": wanted})
            except (TransportError, BadAnswerError):
                self._connection.check_health()
            pause = RELISTEN_SECONDS if loop.time() - opened > pause else min(2 * pause, 60)
            await asyncio.sleep(pause)
            for method, params in missed.items():
                self._notify(method, params)

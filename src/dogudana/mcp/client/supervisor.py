"""Keeps one server connected: restarts it when it is lost, and backs off while that fails."""

from __future__ import annotations

import asyncio
import contextvars
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import TYPE_CHECKING

from dogudana.mcp.client.errors import TransportError
from dogudana.mcp.client.waiting import first_of
from dogudana.text import Message, Phrase

if TYPE_CHECKING:
    from dogudana.mcp.client.server import Server

SHORTEST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30
STEADY_SECONDS = 10
"""A server that lasted this long, or was called, did not fail of its own start."""

STOPPED = Phrase("It is not running.", "停止しています。")


class Supervisor:
    """One task opens and closes every connection, as the SDK's cancel scopes demand."""

    def __init__(
        self,
        connect: Callable[[], AbstractAsyncContextManager[Server]],
        on_loss: Callable[[Message], None],
    ) -> None:
        self._connect = connect
        self._on_loss = on_loss
        self._task: asyncio.Task[None] | None = None
        self._server: Server | None = None
        self._stopping = False

    async def start(self) -> None:
        """Raises `TransportError` if the first try fails, and then tries no more."""
        await self.stop()
        self._stopping = False
        self._wanted = asyncio.Event()
        self._next_try: asyncio.Future[Server | TransportError] = asyncio.Future()
        self._task = asyncio.create_task(self._keep_up(), context=contextvars.Context())
        try:
            await self.server()
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        if self._task and not self._task.done():
            if not self._stopping:
                self._stopping = True
                self._task.cancel()
            await first_of(self._task)

    async def server(self) -> Server:
        """The connected server, after any probe or restart that is due."""
        if self._server and self._server.session.probing:
            # A call sent now could be lost with the server, its outcome unknown.
            await first_of(self._server.session.probing)
        if self._server and self._server.connection.is_open:
            return self._server
        if (task := self._task) and not task.done():
            self._wanted.set()
            outcome = self._next_try
            await first_of(outcome, task)
            if outcome.done():
                if isinstance(found := outcome.result(), TransportError):
                    raise TransportError(found.reason, sent=False, cure=found.cure)
                return found
            if not task.cancelled():
                task.result()
        raise TransportError(STOPPED(), sent=False)

    async def _keep_up(self) -> None:
        pause = 0.0
        has_run = False
        while True:
            steady = False
            try:
                async with self._connect() as self._server:
                    server, began = self._server, time.monotonic()
                    if has_run:
                        server.announce()
                    has_run = True
                    self._settle(server)
                    self._on_loss(await asyncio.shield(server.connection.ended))
                    steady = server.was_used or time.monotonic() - began > STEADY_SECONDS
            except TransportError as error:
                self._settle(error)
                if not has_run:
                    return
            finally:
                self._server = None
            pause = 0 if steady else min(2 * pause or SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
            await self._rest(pause)

    def _settle(self, outcome: Server | TransportError) -> None:
        self._next_try.set_result(outcome)
        self._next_try = asyncio.Future()
        self._wanted.clear()

    async def _rest(self, seconds: float) -> None:
        """A caller cuts a long pause short, though never to nothing."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await asyncio.sleep(SHORTEST_PAUSE_SECONDS)
                await self._wanted.wait()

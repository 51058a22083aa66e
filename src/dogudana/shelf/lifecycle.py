"""Keeps a shelf's sources started for as long as anyone holds them."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

from dogudana.core import JsonObject, Source
from dogudana.text import SetupError

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl+C.


def is_running_here(loop: asyncio.AbstractEventLoop) -> bool:
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """A forked child has no threads, and so needs a loop of its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="dogudana-loop", daemon=True).start()
    return loop


Listener: TypeAlias = Callable[[str, str, JsonObject], None]
"""Gets the server's name, and a notification's method and params."""

TOOLS_CHANGED = "notifications/tools/list_changed"
RETRY_SECONDS = (5, 15, 60)
"""The waits before a server that did not start is tried again. The last one repeats."""


class Lifecycle:
    def __init__(self, sources: dict[str, Source]) -> None:
        self.sources = sources
        self.failures: dict[str, SetupError] = {}
        self.version = 0
        """Goes up whenever the tools may have changed."""
        self.listeners: list[Listener] = []
        self.loop: asyncio.AbstractEventLoop | None = None
        """The one that the servers run on, while they do."""
        self._holders = 0
        self._starting: asyncio.Task[None] | None = None
        self._stopping: asyncio.Future[Any] | None = None
        self._retries: list[asyncio.Task[None]] = []

    @property
    def has_servers(self) -> bool:
        return any(source.needs_start for source in self.sources.values())

    async def at_home(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work on the servers' own loop, from whichever loop this is."""
        if self.loop is None or self.loop is asyncio.get_running_loop() or not self.has_servers:
            return await work
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.loop))

    async def hold(self) -> None:
        await self.at_home(self._hold())

    async def release(self) -> None:
        await self.at_home(self._release())

    async def _hold(self) -> None:
        self._holders += 1
        if self._starting is None:
            self.loop = asyncio.get_running_loop()
            self._starting = asyncio.create_task(self._start_all(self._stopping))
        try:
            if not self._starting.done():
                await asyncio.shield(self._starting)
        except BaseException:
            await self._release()
            raise

    async def _release(self) -> None:
        self._holders -= 1
        if self._holders or self._starting is None:
            return
        tasks, self._starting, self._retries = [self._starting, *self._retries], None, []
        self._stopping = asyncio.ensure_future(self._stop_all([t for t in tasks if t.cancel()]))
        await asyncio.shield(self._stopping)

    async def _start_all(self, stopping: asyncio.Future[Any] | None) -> None:
        if stopping and not stopping.done():
            await asyncio.wait([stopping])
        self.loop, self.failures = asyncio.get_running_loop(), {}
        await asyncio.gather(*map(self._start, self.sources))
        self.failures = {
            name: self.failures[name] for name in self.sources if name in self.failures
        }
        self._retries = [asyncio.create_task(self._retry(name)) for name in self.failures]
        self.version += self.has_servers

    async def _stop_all(self, cancelled: list[asyncio.Task[None]]) -> None:
        await asyncio.gather(*cancelled, return_exceptions=True)
        await asyncio.gather(*(source.stop() for source in self.sources.values()))
        if not self._holders:
            self.loop = None

    async def _start(self, name: str) -> None:
        try:
            await self.sources[name].start(partial(self._publish, name))
        except SetupError as error:
            self.failures[name] = error
            await self.sources[name].stop()
        else:
            self.failures.pop(name, None)

    async def _retry(self, name: str) -> None:
        waits = iter(RETRY_SECONDS)
        while name in self.failures:
            await asyncio.sleep(next(waits, RETRY_SECONDS[-1]))
            await self._start(name)
        for kind in ("tools", "resources", "prompts"):
            self._publish(name, f"notifications/{kind}/list_changed", {})

    def _publish(self, server: str, method: str, params: JsonObject) -> None:
        self.version += method == TOOLS_CHANGED
        for listener in list(self.listeners):
            listener(server, method, params)

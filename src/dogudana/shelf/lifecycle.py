"""Keeps a shelf's sources started for as long as anyone holds them."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

from dogudana.core import Client, JsonObject, ProtocolError, Source, UnreachableError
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
ROOTS_CHANGED = "notifications/roots/list_changed"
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
        self.starting: dict[str, asyncio.Task[None]] = {}
        """The sources whose first attempt to start has not ended."""
        self.up: set[str] = set()
        """Those whose offers are known."""
        self._holders = 0
        self._roots_owner: Client | None = None
        self._retries: dict[str, asyncio.Task[None]] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    @property
    def has_servers(self) -> bool:
        return any(source.needs_start for source in self.sources.values())

    def is_healthy(self, name: str) -> bool:
        return name in self.up and self.sources[name].is_connected

    async def at_home(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work on the servers' own loop, from whichever loop this is."""
        if self.loop is None or self.loop is asyncio.get_running_loop() or not self.has_servers:
            return await work
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.loop))

    async def hold(self) -> None:
        """Start the sources if nobody holds them yet. `started` waits for them."""
        await self.at_home(self._hold())

    async def release(self) -> None:
        await self.at_home(self._release())

    async def started(self, *names: str) -> None:
        """Wait until these sources, or else all, are up or have failed."""
        await self.at_home(self._started(names))

    async def share_roots(self, client: Client) -> None:
        """Tell the sources of the only client's roots. Those that start later are told then."""
        self._roots_owner = client
        told = (self.sources[name].request(ROOTS_CHANGED, {}, client) for name in self.up)
        await asyncio.gather(*told, return_exceptions=True)

    def replace(self, sources: dict[str, Source]) -> None:
        """While they are held: stop those that are gone, start the new, and leave the rest."""
        for name, old in list(self.sources.items()):
            if sources.get(name) is not old:
                self._stop(name)
                self.up.discard(name)
                self.failures.pop(name, None)
        new = [name for name, source in sources.items() if self.sources.get(name) is not source]
        self.sources.clear()
        self.sources.update(sources)
        for name in new:
            self._start(name)
        self._announce("")

    async def _hold(self) -> None:
        self._holders += 1
        if self._holders == 1:
            self.loop, self.failures = asyncio.get_running_loop(), {}
            for name in self.sources:
                self._start(name)

    async def _started(self, names: Sequence[str]) -> None:
        if tasks := [task for name, task in self.starting.items() if name in names or not names]:
            for task in (await asyncio.wait(tasks))[0]:
                if not task.cancelled():
                    task.result()

    async def _release(self) -> None:
        self._holders -= 1
        if self._holders:
            return
        self._roots_owner = None
        for name in self.sources:
            self._stop(name)
        await asyncio.shield(asyncio.gather(*self._stopping))
        if not self._holders:
            self.loop = None

    def _start(self, name: str) -> None:
        source, earlier = self.sources[name], set(self._stopping)

        async def start() -> None:
            # A source that is still stopping may hold a port or a file that this one needs.
            if earlier:
                await asyncio.wait(earlier)
            try:
                await self._attempt(name, source)
            finally:
                if self.starting.get(name) is task:
                    del self.starting[name]
            if name in self.failures:
                self._retries[name] = asyncio.create_task(self._retry(name, source))
            if source.needs_start:
                self._announce(name)

        self.up.discard(name)
        task = self.starting[name] = asyncio.create_task(start())
        self.version += source.needs_start

    def _stop(self, name: str) -> None:
        source = self.sources[name]
        own = (self.starting.pop(name, None), self._retries.pop(name, None))
        cancelled = [task for task in own if task and task.cancel()]

        async def stop() -> None:
            await asyncio.gather(*cancelled, return_exceptions=True)
            await source.stop()

        self._stopping.add(task := asyncio.create_task(stop()))
        task.add_done_callback(self._stopping.discard)

    async def _attempt(self, name: str, source: Source) -> None:
        try:
            await source.start(partial(self._publish, name))
            if self._roots_owner:
                with suppress(ProtocolError, UnreachableError):
                    await source.request(ROOTS_CHANGED, {}, self._roots_owner)
        except SetupError as error:
            self.failures[name] = error
            self.failures = {n: self.failures[n] for n in self.sources if n in self.failures}
            await source.stop()
        else:
            self.failures.pop(name, None)
            self.up.add(name)

    async def _retry(self, name: str, source: Source) -> None:
        waits = iter(RETRY_SECONDS)
        while name in self.failures:
            await asyncio.sleep(next(waits, RETRY_SECONDS[-1]))
            await self._attempt(name, source)
        self._announce(name)

    def _announce(self, server: str) -> None:
        for kind in ("tools", "resources", "prompts"):
            self._publish(server, f"notifications/{kind}/list_changed", {})

    def _publish(self, server: str, method: str, params: JsonObject) -> None:
        self.version += method == TOOLS_CHANGED
        for listener in list(self.listeners):
            listener(server, method, params)

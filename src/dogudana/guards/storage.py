"""The guards' access to the store and the log, and work that is shielded from cancellation."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from dogudana.core import Language
from dogudana.guards.log import LogWriter

if TYPE_CHECKING:
    from dogudana.store.calls import CallRow
    from dogudana.store.database import Store

T = TypeVar("T")


class Storage:
    def __init__(
        self, shelf: str, store: Callable[[], Store], keep_log: float | None, language: Language
    ) -> None:
        self.shelf = shelf
        self.store = store
        self.log = LogWriter(shelf, store, keep_log, language)
        self.observers: list[Callable[[CallRow], None]] = []
        """Each is told of every call that ends."""
        self._unfinished: set[asyncio.Task[Any]] = set()

    async def surely(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work that goes on even if the caller is cancelled."""
        task = asyncio.create_task(work)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        return await asyncio.shield(task)

    async def close(self) -> None:
        """Leave nothing unwritten. It can still be used."""
        loop = asyncio.get_running_loop()
        if tasks := [task for task in tuple(self._unfinished) if task.get_loop() is loop]:
            await asyncio.wait(tasks)
        await asyncio.to_thread(self.log.catch_up)

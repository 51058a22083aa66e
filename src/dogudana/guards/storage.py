"""The guards' way to the store, and the log's write-behind buffer."""

from __future__ import annotations

import asyncio
import atexit
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from dogudana.core import JsonObject, Language
from dogudana.store import tables
from dogudana.text import Phrase, SetupError

if TYPE_CHECKING:
    from dogudana.store.database import Store

BATCH_SECONDS = 0.2
RETRY_SECONDS = 2
PRUNE_SECONDS = 3600
MAX_WAITING = 50_000
"""Rows that are held while the store is down. Past that, the oldest are dropped."""

NOT_LOGGED = Phrase("Calls are not being logged. {why}", "呼び出しを記録できません。{why}")


class LogWriter:
    def __init__(
        self, shelf: str, store: Callable[[], Store], keep: float | None, language: Language
    ) -> None:
        self._shelf = shelf
        self._store = store
        self._keep = keep
        self._language = language
        self._waiting: deque[JsonObject] = deque(maxlen=MAX_WAITING)
        self._retries: deque[Callable[[], None]] = deque()
        self._writing = threading.Lock()
        self._has_writer = threading.Lock()
        self._is_failing = False
        self._has_written = False
        self._pruned_at = self._locked_until = 0.0
        _writers.add(self)

    def add(self, row: JsonObject) -> None:
        self._waiting.append(row)
        if self._has_writer.acquire(blocking=False):
            threading.Thread(target=self._write_behind, name="dogudana-log", daemon=True).start()

    def retry(self, write: Callable[[], None]) -> None:
        """Try a write that failed again before each batch, until the store takes it."""
        self._retries.append(write)

    def flush(self) -> None:
        """Write what waits. If the store is down, say so once, and keep the rows."""
        with self._writing:
            if time.monotonic() < self._locked_until:
                return
            started = time.monotonic()
            rows = [self._waiting.popleft() for _ in range(len(self._waiting))]
            if not rows:
                return

            try:
                while self._retries:
                    self._retries[0]()
                    self._retries.popleft()
                store = self._store()
                with store.writing() as connection:
                    tables.calls.put(store, connection, rows)
            except SetupError as error:
                # After waiting in vain for a lock, closing and exiting don't each wait again.
                if time.monotonic() - started > RETRY_SECONDS:
                    self._locked_until = time.monotonic() + RETRY_SECONDS
                room = MAX_WAITING - len(self._waiting)
                self._waiting.extendleft(rows[::-1][:room])
                self._complain(error)
            else:
                self._is_failing, self._has_written = False, True

    def catch_up(self) -> None:
        """Flush, and now and then delete what has outlived the shelf's `keep_log`."""
        self.flush()
        with self._writing:
            if not self._has_written or time.time() < self._pruned_at + PRUNE_SECONDS:
                return

            self._pruned_at = time.time()
            try:
                tables.retention.prune(self._store(), self._shelf, self._keep)
            except SetupError as error:
                self._complain(error)

    def _write_behind(self) -> None:
        """Runs while there are rows, so an idle shelf has no thread."""
        has_rows = True
        while has_rows:
            try:
                time.sleep(RETRY_SECONDS if self._is_failing else BATCH_SECONDS)
                self.catch_up()
            finally:
                self._has_writer.release()
            # A row that came just before the release found no writer to start.
            has_rows = bool(self._waiting) and self._has_writer.acquire(blocking=False)

    def _complain(self, error: SetupError) -> None:
        if not self._is_failing:
            self._is_failing = True
            said = NOT_LOGGED.say(self._language, why=error.message)
            logging.getLogger("dogudana").warning("%s", said)


_writers: WeakSet[LogWriter] = WeakSet()


@atexit.register
def _flush_all() -> None:
    for writer in list(_writers):
        writer.flush()


T = TypeVar("T")


class Storage:
    def __init__(
        self, shelf: str, store: Callable[[], Store], keep_log: float | None, language: Language
    ) -> None:
        self.shelf = shelf
        self.store = store
        self.log = LogWriter(shelf, store, keep_log, language)
        self._unfinished: set[asyncio.Task[Any]] = set()

    async def surely(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work that goes on even if the caller is cancelled."""
        task = asyncio.create_task(work)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        return await asyncio.shield(task)

    async def close(self) -> None:
        """Leave nothing unwritten. The ledger can still be used."""
        loop = asyncio.get_running_loop()
        if tasks := [task for task in tuple(self._unfinished) if task.get_loop() is loop]:
            await asyncio.wait(tasks)
        await asyncio.to_thread(self.log.catch_up)

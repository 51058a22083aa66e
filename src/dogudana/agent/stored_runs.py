"""Runs in the store, and the lease that lets one process at a time drive each."""

import asyncio
import threading
import time
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

from dogudana.agent.run import Run
from dogudana.agent.secrets import masked
from dogudana.config.settings import AgentSettings
from dogudana.core import JsonObject
from dogudana.models import dump_history, load_history
from dogudana.shelf import Shelf
from dogudana.store import runs
from dogudana.store.database import Store, StoreError
from dogudana.text import Phrase, SetupError

POLL_SECONDS = 0.25

UNKNOWN_RUN = Phrase(
    "The store {place} has no run {id}. `dogudana runs` lists them.",
    "ストア {place} に実行 {id} はありません。`dogudana runs` で一覧を確認できます。",
)
OTHER_SHELF = Phrase(
    "The run {id} belongs to the shelf {shelf}. Name that shelf with --shelf.",
    "実行 {id} はシェルフ {shelf} のものです。--shelf でそれを指定してください。",
)
TAKEN = Phrase(
    "Another process is at work on the run {id}. `dogudana runs {id}` shows how far it is.",
    "実行 {id} は別のプロセスが進めています。`dogudana runs {id}` で状況を確認できます。",
)


class TakenError(SetupError):
    """Another process drives the run."""


def add_run(store: Store, run: Run) -> None:
    """Does nothing if a run with this id is there already."""
    fixed = {name: getattr(run, name) for name in ("id", "shelf", "agent", "caller", "started_at")}
    runs.add(store, **fixed, **_changing(run))


def stored_run(store: Store, run_id: str) -> Run:
    """With secrets masked."""
    if (row := runs.get(store, run_id)) is None:
        raise SetupError(UNKNOWN_RUN(place=store.place, id=run_id))
    return _read(row)


def stored_runs(store: Store, shelf: str | None, limit: int) -> list[Run]:
    """The newest first, with secrets masked."""
    return [_read(row) for row in runs.find(store, shelf, limit)]


def run_of(shelf: Shelf, run_id: str, caller: str | None = None) -> Run:
    """To a named caller, another's run is as unknown as one that never was."""
    run = stored_run(shelf.store, run_id)
    if caller not in (None, run.caller):
        raise SetupError(UNKNOWN_RUN(place=shelf.store.place, id=run_id))
    if run.shelf != shelf.name:
        raise SetupError(OTHER_SHELF(id=run_id, shelf=run.shelf))
    return run


class Journal:
    """A run that this process alone may write. `run` is as the model sees it, secrets and all."""

    def __init__(self, shelf: Shelf, row: Mapping[Any, Any], driver: str) -> None:
        self.run = _read(row)
        self.grew_at: float = row["updated_at"]
        """A call that was logged later than this has no outcome in the history."""
        self._turns = len(self.run.history)
        self._shelf = shelf
        self._driver = driver

    async def save(self) -> Run:
        """Returns the run as it may be shown."""
        shown = masked(self.run, self._shelf)
        if len(shown.history) > self._turns:
            self.grew_at, self._turns = time.time(), len(shown.history)
        store, values = self._shelf.store, _changing(shown) | {"updated_at": self.grew_at}
        if not await asyncio.to_thread(runs.save, store, shown.id, self._driver, **values):
            raise TakenError(TAKEN(id=shown.id))
        return shown


@asynccontextmanager
async def journal_of(shelf: Shelf, run_id: str, *, wait: bool = False) -> AsyncIterator[Journal]:
    """With `wait`, outlasts the lease of a process that was killed. Else `TakenError`."""
    store, driver = shelf.store, uuid.uuid4().hex
    deadline = time.monotonic() + (runs.LEASE_SECONDS + 1 if wait else 0)
    while (row := await asyncio.to_thread(runs.claim, store, run_id, driver)) is None:
        if time.monotonic() >= deadline:
            raise TakenError(TAKEN(id=run_id))
        await asyncio.sleep(POLL_SECONDS)
    done = threading.Event()

    def renew() -> None:
        while not done.wait(runs.LEASE_SECONDS / 4):
            with suppress(StoreError):
                runs.save(store, run_id, driver)

    # A thread, so that a tool which blocks the event loop does not cost the lease.
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield Journal(shelf, row, driver)
    finally:
        done.set()
        with suppress(StoreError):
            await asyncio.to_thread(runs.release, store, run_id, driver)


def _changing(run: Run) -> JsonObject:
    unfinished = run.stopped in (None, "approval")
    return {
        "settings": run.settings.model_dump(exclude_defaults=True),
        "claims": run.claims,
        "unattended": run.unattended,
        "stopped": run.stopped,
        "approval_id": run.approval_id,
        "error": run.error,
        "history": dump_history(run.history),
        "unmasked": dump_history(run.unmasked) if run.unmasked and unfinished else None,
    }


def _read(row: Mapping[Any, Any]) -> Run:
    names = ("id", "shelf", "agent", "caller", "claims", "unattended", "started_at")
    return Run(
        AgentSettings.model_validate(row["settings"]),
        load_history(row.get("unmasked") or row["history"]),
        **{name: row[name] for name in (*names, "stopped", "approval_id", "error")},
    )

"""What a shelf last served of each server, kept in the store across restarts and replicas."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

from dogudana.config.settings import ServerSettings
from dogudana.core import Snapshot
from dogudana.store import tables

if TYPE_CHECKING:
    from dogudana.store.database import Store
    from dogudana.store.snapshots import Row


class Memory:
    def __init__(self, shelf: str) -> None:
        self.is_loaded = False
        self._shelf = shelf
        self._rows: dict[str, Row] = {}
        self._saved: dict[str, Row] = {}
        self._saving = threading.Lock()

    def load(self, store: Store) -> None:
        """Once. Blocks."""
        if not self.is_loaded:
            self._saved = {row.server: row for row in tables.snapshots.find(store, self._shelf)}
            self._rows, self.is_loaded = dict(self._saved), True

    @property
    def has_unsaved(self) -> bool:
        return self._rows != self._saved

    def get(self, server: str) -> Snapshot | None:
        row = self._rows.get(server)
        return row.snapshot if row else None

    def expected(self, server: str, settings: ServerSettings) -> Snapshot | None:
        """Only if the server is started as it was then. Otherwise it may be another altogether."""
        row = self._rows.get(server)
        return row.snapshot if row and row.launch == settings.launch else None

    def update(self, served: Mapping[str, Snapshot], servers: Mapping[str, ServerSettings]) -> None:
        for name, snapshot in served.items():
            launch = servers[name].launch if name in servers else ""
            self._rows[name] = tables.snapshots.Row(name, launch, snapshot)

    def save(self, store: Store) -> None:
        """Write what has changed. Blocks."""
        with self._saving:
            for row in list(self._rows.values()):
                if self._saved.get(row.server) != row:
                    tables.snapshots.put(store, self._shelf, row)
                    self._saved[row.server] = row

"""What a yes "for this session" lasts for: one MCP connection, or one command at a terminal."""

from __future__ import annotations

import secrets
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from dogudana.store import tables
from dogudana.text import SetupError

if TYPE_CHECKING:
    from dogudana.store.database import Store


class Session:
    """Its id never leaves the process and the store, so no client can name another's."""

    def __init__(self) -> None:
        self._id: str | None = secrets.token_hex(16)
        self._stores: set[Store] = set()

    def id_in(self, store: Store) -> str | None:
        """None once it has ended."""
        self._stores.add(store)
        return self._id

    def end(self) -> None:
        """Blocks. Its grants are void even if the store can't be told: only listings lag."""
        ended, self._id = self._id, None
        while ended and self._stores:
            with suppress(SetupError):
                tables.approvals.end_session(self._stores.pop(), ended)


current_session = ContextVar[Session | None]("current_session", default=None)

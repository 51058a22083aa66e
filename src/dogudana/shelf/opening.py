"""Opening and closing a shelf, and telling its owner what is wrong while it is open."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dogudana.core import JsonObject
from dogudana.diff import Kind, tool_changes
from dogudana.diff.holds import why_held
from dogudana.shelf.held_tools import HeldTool
from dogudana.shelf.lifecycle import TOOLS_CHANGED
from dogudana.text import Message, Phrase, SetupError, visible
from dogudana.text.phrases import lines

if TYPE_CHECKING:
    from dogudana.shelf.shelf import Shelf

FIRST_START_SECONDS = 4
"""How long a server whose tools are unknown may keep the others from being listed."""
GATHER_SECONDS = 0.25
"""While servers start, changes are noted together, since each look goes through every tool."""

STALE = Phrase("[tools.{key}]: {why}", "[tools.{key}]: {why}")
STALE_ROLE = Phrase("[roles.{role}]: {why}", "[roles.{role}]: {why}")
WAITS = Phrase(
    "Server {server}: {held} `dogudana lock` shows the change and accepts it.",
    "サーバー {server}: {held}`dogudana lock` で変更を確認し、受け入れられます。",
)
CHANGE = Phrase("  {pointer}: {message}", "  {pointer}: {message}")


class Opener:
    def __init__(self, shelf: Shelf) -> None:
        self.remembers = True
        """False for a variant of a shelf, whose other rules must not become the shelf's memory."""
        self._shelf = shelf
        self._said: set[str] = set()
        self._holders = 0
        self._stop_listening: Callable[[], None] = lambda: None
        self._due: asyncio.TimerHandle | None = None

    async def open(
        self,
        *,
        early: bool = False,
        strict: bool = True,
        meanwhile: Callable[[], object] | None = None,
    ) -> None:
        """`early` leaves servers whose tools are remembered to start in the background."""
        catalog = self._shelf.catalog
        await catalog.lifecycle.hold()
        try:
            # In a thread, and so while the servers start.
            await asyncio.to_thread(self._open_store)
            if meanwhile:
                meanwhile()
            await (self._until_listable() if early else catalog.lifecycle.started())
            if strict:
                self._check()
        except BaseException:
            await catalog.lifecycle.release()
            raise
        self._holders += 1
        if self._holders == 1:
            self._stop_listening = catalog.subscribe(self._on_notification)
            self._note_change()

    async def close(self) -> None:
        self._holders -= 1
        if not self._holders:
            self._stop_listening()
        try:
            if self._due:
                self._note_change()
            if self._shelf.catalog.memory.has_unsaved:
                await asyncio.to_thread(self._save)
            await self._shelf.storage.close()
        finally:
            await self._shelf.catalog.lifecycle.release()

    def warn(self, messages: Sequence[Message], *, again: bool = False) -> None:
        for said in (message.say(self._shelf.language) for message in messages):
            if again or said not in self._said:
                self._said.add(said)
                logging.getLogger("dogudana").warning("%s", visible(said))

    def _open_store(self) -> None:
        shelf, catalog = self._shelf, self._shelf.catalog
        shelf.dispatcher.storage.store().prepare()
        if catalog.lifecycle.has_servers and not catalog.memory.is_loaded:
            catalog.memory.load(shelf.store)
            catalog.lifecycle.version += 1

    async def _until_listable(self) -> None:
        catalog = self._shelf.catalog
        starting = catalog.lifecycle.starting
        while starting and not catalog.review.snapshots:
            await asyncio.wait(starting.values(), return_when=asyncio.FIRST_COMPLETED)
        if unknown := [
            task for name, task in starting.items() if name not in catalog.review.snapshots
        ]:
            await asyncio.wait(unknown, timeout=FIRST_START_SECONDS)

    def _check(self) -> None:
        catalog = self._shelf.catalog
        if catalog.failures and len(catalog.failures) == len(catalog.sources):
            raise SetupError(lines(error.message for error in catalog.failures.values()))
        if catalog.toolset.clashes and not self._holders:
            raise SetupError(lines(catalog.toolset.clashes))

    def _on_notification(self, server: str, method: str, params: JsonObject) -> None:
        if method != TOOLS_CHANGED:
            return
        if not self._shelf.catalog.lifecycle.starting:
            self._note_change()
        elif not self._due:
            self._due = asyncio.get_running_loop().call_later(GATHER_SECONDS, self._note_change)

    def _note_change(self) -> None:
        if self._due:
            self._due.cancel()
            self._due = None
        catalog = self._shelf.catalog
        self.warn(
            [
                *(error.message for error in catalog.failures.values()),
                *catalog.toolset.clashes,
                *catalog.toolset.remarks,
                *(STALE(key=key, why=why) for key, why in catalog.stale),
                *(STALE_ROLE(role=role, why=why) for role, why in catalog.stale_roles),
                *map(_waiting, catalog.review.held),
            ]
        )
        catalog.memory.update(catalog.review.to_remember, catalog.settings.servers)
        if catalog.memory.has_unsaved:
            asyncio.get_running_loop().run_in_executor(None, self._save)

    def _save(self) -> None:
        try:
            if self.remembers:
                self._shelf.catalog.memory.save(self._shelf.store)
        except SetupError as error:
            self.warn([error.message])


def _waiting(tool: HeldTool) -> Message:
    held = why_held(tool.name, tool.hold)
    changes = tool_changes(tool.reviewed, tool.current) if tool.reviewed and tool.current else []
    grave = (
        CHANGE(pointer=change.pointer, message=change.message)
        for change in changes
        if change.kind in (Kind.BREAKING, Kind.RISKIER)
    )
    return lines([WAITS(server=tool.server, held=held), *grave])

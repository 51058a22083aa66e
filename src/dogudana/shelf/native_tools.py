"""The way into a shelf for a framework's native tools."""

from __future__ import annotations

from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from dogudana.core import Client, Json, Result, Tool
from dogudana.guards.pauses import raising_pauses
from dogudana.providers.aliases import tool_aliases
from dogudana.shelf.lifecycle import wait_for
from dogudana.sources.frameworks import native_tools
from dogudana.sources.frameworks.bridge import Bridge

if TYPE_CHECKING:
    from dogudana.shelf.shelf import Shelf
    from dogudana.store.database import Store

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ShelfRoute:
    shelf: Shelf
    role: str | None

    def native_tools(
        self, framework: str, caller: str | None, claims: Mapping[str, Any] | None
    ) -> list[Any]:
        self.shelf.catalog.require_callable()
        tools = self.shelf.catalog.listed(self.role)
        aliases = tool_aliases(tool.name for tool in tools)
        bridges = [
            Bridge(framework, self, tool, aliases.get(tool.name, tool.name), caller, claims)
            for tool in tools
        ]
        return native_tools(framework, bridges)

    @property
    def name(self) -> str:
        return self.shelf.name

    @property
    def store(self) -> Store:
        return self.shelf.store

    def target(self, name: str, arguments: Json) -> Tool | None:
        if search_mode := self.shelf._search_mode:
            name, _ = search_mode.unwrap(name, arguments, self.role)
        return self.shelf.catalog.find(name)

    async def send(self, name: str, arguments: Json, key: str | None, client: Client) -> Result:
        return await raising_pauses(
            self.shelf.dispatcher.call(
                name, arguments, role=self.role, idempotency_key=key, client=client
            )
        )

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        self.shelf._hold_for_sync()
        return wait_for(work)

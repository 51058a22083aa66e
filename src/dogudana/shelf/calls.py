"""Turns a tool's name and arguments into a call, and sends it down the guards."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from dogudana.core import (
    Call,
    Caller,
    Client,
    Definition,
    Json,
    JsonObject,
    Offer,
    Policy,
    Result,
    Risk,
    Source,
    Tool,
    ToolError,
)
from dogudana.core.custom_guard import CustomGuard
from dogudana.guards import call_path
from dogudana.guards.storage import Storage
from dogudana.guards.writes.approve import Gate
from dogudana.text import Phrase, os_user

if TYPE_CHECKING:
    from dogudana.shelf.search_mode import SearchMode
    from dogudana.shelf.shelf import Shelf

MAX_NESTING = 16

TOO_DEEP = Phrase(
    "Tools have called tools {limit} levels deep.", "ツールの呼び出しが {limit} 段を超えました。"
)
REPORT_IT = Phrase(
    "A tool probably calls itself. Tell the user.",
    "ツールが自分自身を呼び出しているようです。ユーザーに伝えてください。",
)

_NOBODY = Client()


class Dispatcher:
    """The way in for every call. Ours alone can say which `Client` made it."""

    def __init__(
        self,
        shelf: Shelf,
        storage: Storage,
        gate: Gate,
        custom: Sequence[CustomGuard],
        search_mode: SearchMode | None,
    ) -> None:
        self.storage = storage
        self._shelf, self._search_mode = shelf, search_mode
        self._catalog = catalog = shelf.catalog
        self._path = call_path(storage, catalog, gate, custom)

    async def call(
        self,
        name: str,
        arguments: Json = None,
        *,
        role: str | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
        client: Client | None = None,
    ) -> Result:
        async def send(name: str, arguments: Json, client: Client) -> Result:
            if self._search_mode:
                name, arguments = self._search_mode.unwrap(name, arguments, role)
            tool = self._catalog.find(name) or self._stand_in(name)
            caller, language = Caller(client.caller or os_user(), role), self._shelf.language
            asked = (tool, arguments, caller, client, self._nested, language, dry_run)
            return await self._path(Call(_new_id(), *asked, idempotency_key))

        self._catalog.role(role)
        lifecycle = self._catalog.lifecycle
        if lifecycle.loop is asyncio.get_running_loop() or not lifecycle.has_servers:
            return await send(name, arguments, client or _NOBODY)
        async with self._shelf:
            return await lifecycle.at_home(send(name, arguments, client or _NOBODY))

    async def _nested(self, parent: Call, name: str, arguments: Json) -> Result:
        """A tool knows its neighbours by their source's names, whatever the overlays say."""
        ancestors = [parent, *parent.ancestors]
        if len(ancestors) >= MAX_NESTING:
            message, hint = TOO_DEEP.say(parent.language, limit=MAX_NESTING), REPORT_IT
            raise ToolError(
                "TOO_DEEP", message, hint=hint.say(parent.language), category="internal"
            )
        tool = self._neighbour(parent.tool, name, arguments)
        if tool and tool.policy.renamed and isinstance(arguments, dict):
            arguments = {tool.policy.name_for_model(k): v for k, v in arguments.items()}
        if tool and tool.policy.fixed and isinstance(arguments, dict):
            arguments = {k: v for k, v in arguments.items() if k not in tool.policy.fixed}
        tool = tool or self._catalog.find(name) or self._stand_in(name)
        writes = tool.policy.risk is not Risk.READ
        call = Call(
            _new_id(),
            tool,
            arguments,
            parent.caller,
            _OnBehalfOf(parent.client),
            self._nested,
            parent.language,
            dry_run=writes and any(ancestor.dry_run for ancestor in ancestors),
            parent=parent,
        )
        return await self._path(call)

    def _neighbour(self, caller: Tool, name: str, arguments: Json) -> Tool | None:
        """Of a tool that was cut up, the part whose fixed values the arguments agree with."""
        given = arguments if isinstance(arguments, dict) else {}
        fitting = (
            tool
            for tool in self._catalog.toolset.tools
            if tool.source is caller.source
            and tool.offer.definition.name == name
            and all(given.get(key, value) == value for key, value in tool.policy.fixed.items())
        )
        return next(fitting, None)

    def _stand_in(self, name: str) -> Tool:
        """For a name that no tool has."""
        definition, policy = Definition(str(name)), Policy(secret=self._catalog.toolset.secrets)
        return Tool(definition, policy, Offer(definition, self._path), Source())


class _OnBehalfOf(Client):
    """A nested call's result goes to a program, and its questions to the first caller."""

    reads_whole = True
    meta = MappingProxyType({})

    def __init__(self, client: Client) -> None:
        self._client = client
        self.caller, self.run_id = client.caller, client.run_id
        self.capabilities, self.may_approve = client.capabilities, client.may_approve

    def note_write(self) -> None:
        self._client.note_write()

    async def log(self, params: JsonObject) -> None:
        await self._client.log(params)

    async def ask(self, method: str, params: JsonObject, key: str | None = None) -> JsonObject:
        return await self._client.ask(method, params, key)


def _new_id() -> str:
    """One second's ids begin alike, so a batch touches few pages of the log's index."""
    return f"call_{int(time.time()) & 0xFFFF:04x}{os.urandom(6).hex()}"

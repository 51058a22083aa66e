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
from dogudana.guards.writes.steps import as_step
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
        self._catalog.role(role)
        client, lifecycle = client or _NOBODY, self._catalog.lifecycle
        caller = Caller(client.caller or os_user(), role, client.claims)

        async def send() -> Result:
            if lifecycle.starting:
                await self._wait_for_servers(self._find(name, arguments, role)[0])
                # An edit may have come meanwhile, with other guards.
                if self._shelf.dispatcher is not self:
                    return await self._shelf.dispatcher.call(
                        name,
                        arguments,
                        role=role,
                        dry_run=dry_run,
                        idempotency_key=idempotency_key,
                        client=client,
                    )
            for is_last_try in (False, True):
                version, (tool, sent) = lifecycle.version, self._find(name, arguments, role)
                asked = (tool, sent, caller, client, self._nested, self._shelf.language, dry_run)
                call = Call(_new_id(), *asked, idempotency_key)
                result = await self._path(call)
                # A server that came back with other definitions was sent nothing.
                was_turned_back = call.trace.attempts and not call.trace.dispatched
                if is_last_try or not was_turned_back or lifecycle.version == version:
                    break
            return result

        if lifecycle.loop is asyncio.get_running_loop() or not lifecycle.has_servers:
            return await send()
        async with self._shelf:
            return await lifecycle.at_home(send())

    def _find(self, name: str, arguments: Json, role: str | None) -> tuple[Tool, Json]:
        if self._search_mode:
            name, arguments = self._search_mode.unwrap(name, arguments, role)
        return self._catalog.find(name) or self._stand_in(name), arguments

    async def _wait_for_servers(self, tool: Tool) -> None:
        """For its own alone, unless it is unknown or calls others."""
        if not tool.builtin:
            needs_all = not tool.key or tool.policy.uses
            await self._catalog.lifecycle.started(*(() if needs_all else (tool.server,)))

    async def _nested(self, parent: Call, name: str, arguments: Json) -> Result:
        """A tool knows its neighbours by their source's names, whatever the overlays say."""
        ancestors = [parent, *parent.ancestors]
        if len(ancestors) >= MAX_NESTING:
            message, hint = TOO_DEEP.say(parent.language, limit=MAX_NESTING), REPORT_IT
            raise ToolError(
                "TOO_DEEP", message, hint=hint.say(parent.language), category="internal"
            )
        part = _fitting(self._parts(parent.tool, name), arguments)
        neighbour = part or _fitting(self._neighbours(parent.tool, name), arguments)
        if neighbour is None and self._catalog.lifecycle.starting:
            await self._wait_for_servers(self._catalog.find(name) or self._stand_in(name))
        tool = neighbour or self._catalog.find(name) or self._stand_in(name)
        if neighbour and isinstance(arguments, dict):
            arguments = _as_the_model_would(arguments, tool, parent.caller)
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
            is_part=part is not None,
        )
        return await (as_step(call, self._path) if writes else self._path(call))

    def _parts(self, task: Tool, name: str) -> list[Tool]:
        """As they were when the task was let through, and so as a person may have seen them."""
        found = (
            self._catalog.toolset.part(part) for part in task.policy.parts if part.used_as == name
        )
        return [tool for tool in found if tool and tool.policy.risk.level <= task.policy.risk.level]

    def _neighbours(self, caller: Tool, name: str) -> list[Tool]:
        tools = self._catalog.toolset.tools
        return [t for t in tools if t.source is caller.source and t.offer.definition.name == name]

    def _stand_in(self, name: str) -> Tool:
        """For a name that no tool has."""
        definition, policy = Definition(str(name)), Policy(secret=self._catalog.toolset.secrets)
        return Tool(definition, policy, Offer(definition, self._path), Source())


def _fitting(tools: Sequence[Tool], arguments: Json) -> Tool | None:
    """Of a tool that was cut up, the piece whose fixed values the arguments agree with."""
    given = arguments if isinstance(arguments, dict) else {}
    fitting = (
        tool
        for tool in tools
        if all(given.get(key, value) == value for key, value in tool.policy.fixed.items())
    )
    return next(fitting, None)


def _as_the_model_would(arguments: JsonObject, tool: Tool, caller: Caller) -> JsonObject:
    """Under the overlay's names, and without the values that the shelf fills in anyway."""
    policy = tool.policy
    bound = {name: str(caller.value_of(what)) for name, what in policy.bound.items()}
    return {
        policy.name_for_model(name): value
        for name, value in arguments.items()
        if name not in policy.fixed and bound.get(name) != str(value)
    }


class _OnBehalfOf(Client):
    """A nested call's result goes to a program, and its questions to the first caller."""

    reads_whole = True
    meta = MappingProxyType({})

    def __init__(self, client: Client) -> None:
        self._client = client
        self.caller, self.claims, self.run_id = client.caller, client.claims, client.run_id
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

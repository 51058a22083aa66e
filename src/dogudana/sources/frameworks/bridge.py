"""A shelf's tool as a framework's adapter calls it."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from dogudana.core import (
    Approval,
    Client,
    Code,
    Json,
    JsonObject,
    NamedClient,
    Result,
    Risk,
    Tool,
    ToolError,
    digest,
)
from dogudana.providers.images import ANTHROPIC
from dogudana.providers.replies import split
from dogudana.sources.frameworks.adopted import Adopted, Host, host
from dogudana.store import tables
from dogudana.text import Phrase, os_user

if TYPE_CHECKING:
    from dogudana.store.database import Store

T = TypeVar("T")

ONLY_ASKED = Phrase(
    "The framework only asked whether this call waits for approval. It does not.",
    "この呼び出しが承認待ちかどうかをフレームワークが確認しただけです。承認待ちではありません。",
)

_IMAGES = ANTHROPIC
"""A framework does not say which provider it asks, so the tightest limits hold."""


class Route(Protocol):
    """The way into a shelf, under one role."""

    @property
    def name(self) -> str: ...

    @property
    def store(self) -> Store: ...

    def target(self, name: str, arguments: Json) -> Tool | None:
        """The tool that a call is for, which in search mode is not the one that it names."""

    async def send(self, name: str, arguments: Json, key: str | None, client: Client) -> Result: ...

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T: ...


@dataclass(frozen=True, slots=True)
class Outcome:
    ok: bool
    text: str
    images: list[JsonObject]
    artifact: object
    waiting: Approval | None
    """The request that holds this very call back."""


@dataclass(frozen=True, slots=True)
class Bridge:
    framework: str
    route: Route
    tool: Tool
    name: str
    """As a model's API takes it."""
    caller: str | None
    claims: Mapping[str, Any] | None

    @property
    def original(self) -> Any:
        """The framework's own tool, if this one was added as such."""
        run = self.tool.offer.run
        return run.tool if isinstance(run, Adopted) and run.framework == self.framework else None

    def is_gated(self, arguments: Json) -> bool:
        target = self.route.target(self.tool.name, arguments)
        return bool(target and target.policy.needs_approval)

    async def call(self, arguments: Json, step: Json, context: object) -> Outcome:
        """`step` identifies the model's call, so that a run resumed twice still writes once."""
        target = self.route.target(self.tool.name, arguments)
        writes = target and (target.policy.risk is not Risk.READ or target.policy.needs_approval)
        key = digest([step, arguments]) if step and writes else None
        return await self._send(arguments, key, context, NamedClient(self.caller, self.claims))

    async def ask(self, arguments: Json, step: Json, context: object) -> Approval | None:
        """The request that the call would wait for, which is then in the queue. Runs nothing."""
        if not self.is_gated(arguments):
            return None
        key, client = digest([step, arguments]), _OnlyAsking(self.caller, self.claims)
        return (await self._send(arguments, key, context, client)).waiting

    async def decide(
        self, approval_id: str, approve: bool, reason: str | None = None, by: str | None = None
    ) -> None:
        """Record the framework's answer. One that was given elsewhere first stands."""
        by = by or f"{os_user()} ({self.framework})"
        with suppress(tables.approvals.NotPendingError):
            store = self.route.store
            await asyncio.to_thread(
                tables.approvals.decide, store, approval_id, approve, by, reason
            )

    async def _send(
        self, arguments: Json, key: str | None, context: object, client: Client
    ) -> Outcome:
        token = host.set(current := Host(context))
        try:
            result = await self.route.send(self.tool.name, arguments, key, client)
        finally:
            host.reset(token)
        waiting, problem = None, result.error
        if problem and problem.code == Code.APPROVAL_REQUIRED and problem.approval_id:
            found = await asyncio.to_thread(
                tables.approvals.get, self.route.store, problem.approval_id
            )
            # A yes to this call is no yes to one that it makes, or to another shelf's request.
            target = self.route.target(self.tool.name, arguments)
            waiting = found if found and target and found.tool == target.name else None
        artifact = current.artifact if result.ok else None
        return Outcome(result.ok, *split(result, _IMAGES), artifact, waiting)


def request_of(approval: Approval) -> JsonObject:
    """What a framework's pause shows a person."""
    shown = ("tool", "arguments", "preview", "caller", "role", "expires_at", "already_ran_at")
    fields = asdict(approval)
    return {"approval_id": approval.id} | {name: fields[name] for name in shown}


class _OnlyAsking(NamedClient):
    """Stops a call at the last moment before its tool, and so all that it took is given back."""

    def note_write(self) -> None:
        raise ToolError("ONLY_ASKED", ONLY_ASKED.say("en"))

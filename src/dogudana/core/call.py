"""One call on its way through the guards."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeAlias

from dogudana.core.pointers import below, value_at
from dogudana.core.result import Result
from dogudana.core.values import Json, JsonObject, Language

if TYPE_CHECKING:
    from dogudana.core.tool import Tool


@dataclass(frozen=True, slots=True)
class Caller:
    """Who asks: the OS user or a token's holder, under a role."""

    name: str
    role: str | None = None
    claims: Mapping[str, Json] = field(default_factory=dict)

    def value_of(self, what: str) -> Json:
        """What a `bind` names: "caller", or "claims.NAME". None if the claim is missing."""
        if what == "caller":
            return self.name
        name, value = what.removeprefix("claims."), dict(self.claims)
        # A claim's name may be a URL, with dots of its own.
        return value[name] if name in value else value_at(value, below("", *name.split(".")))


class Client:
    """Whoever made a request, and the way back to them. This base hears nothing."""

    caller: str | None = None
    """Their name, if it is not the OS user's."""
    claims: Mapping[str, Json] = MappingProxyType({})
    """What their token, or the program that calls for them, says of them."""
    run_id: str | None = None
    """The agent run that the request belongs to."""
    reads_whole: bool = False
    """Whether a program reads the result, so that it is not shaped for a model."""
    program: str = ""
    """The name in an MCP client's `clientInfo`, which tells how much it passes on."""
    capabilities: Mapping[str, Json] = MappingProxyType({})
    """MCP client capabilities, which say what `ask` may be used for."""
    meta: Mapping[str, Json] = MappingProxyType({})
    """The request's `_meta` that is meant for the tool, without the protocol's own keys."""
    wants_progress: bool = False
    may_approve: bool = False
    """Whether an answer to an elicitation counts as a person's decision."""

    def note_write(self) -> None:
        """A write is about to run, so the request must never be served afresh."""

    async def progress(self, done: float, total: float | None, message: str | None) -> None:
        """Report how far the request has come."""

    async def log(self, params: JsonObject) -> None:
        """Pass on the params of a `notifications/message`."""

    async def ask(self, method: str, params: JsonObject, key: str | None = None) -> JsonObject:
        """Send an elicitation, sampling or roots request, and return its raw result.

        A stable `key` lets a stateless client's answer be recognised by another process.
        Raises `ProtocolError` if the client can't answer.
        """
        raise ProtocolError(-32601, f"The caller does not support {method}.")


class NamedClient(Client):
    """A program that calls for somebody."""

    def __init__(self, caller: str | None, claims: Mapping[str, Json] | None) -> None:
        self.caller, self.claims = caller, claims or {}


class ProtocolError(Exception):
    """A JSON-RPC error, passed on as it came."""

    def __init__(self, code: int, message: str, data: Json = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data


@dataclass(slots=True)
class Trace:
    """What the guards note for the log while a call passes."""

    arguments: JsonObject | None = None
    """As they went to the tool, once they are known."""
    repairs: list[JsonObject] = field(default_factory=list)
    """Each has `parameter` (a dotted path) and `kind`, and never a value."""
    faults: list[str] = field(default_factory=list)
    """Dotted paths of the parameters that failed validation."""
    response_format: str | None = None
    """What the call chose through the argument that we add."""
    attempts: int = 0
    dispatched: bool = False
    """Whether the call may have reached its tool."""
    has_nested_write: bool = False
    steps: set[tuple[str, int]] = field(default_factory=set)
    """The tool's key and a number for each of its nested writes that runs or may have written."""
    written: list[tuple[str, bool]] = field(default_factory=list)
    """The name of each nested write that may have taken effect, and whether it surely did."""
    may_have_written: bool = False
    approval_id: str | None = None
    dry_run: bool = False
    replayed: bool = False
    first_id: str | None = None
    """The earlier call that holds this one's key."""
    truncated: bool = False
    traceback: str | None = None
    started_at: float = field(default_factory=time.time)
    recorded: bool = False
    """Whether the log already has this call's row, as it does before a write runs."""


@dataclass(frozen=True, slots=True)
class Call:
    """A guard that changes something passes on a copy, made with `dataclasses.replace`."""

    id: str
    tool: Tool
    arguments: Json
    """As sent, until they are repaired and validated. From there on, an object."""
    caller: Caller
    client: Client
    nested: Callable[[Call, str, Json], Awaitable[Result]]
    """Calls another tool through the guards, on behalf of the call given."""
    language: Language = "en"
    dry_run: bool = False
    idempotency_key: str | None = None
    parent: Call | None = None
    """The call of the task-level tool that made this one."""
    is_part: bool = False
    """Whether its parent names the tool in `uses`."""
    resumes: str | None = None
    """The id of an interrupted call of this task-level tool, whose keys it takes over."""
    once_keys: tuple[str, ...] = ()
    """To be taken, and `approval_id` spent, at the last moment before the tool runs."""
    approval_id: str | None = None
    trace: Trace = field(default_factory=Trace)

    @property
    def ancestors(self) -> list[Call]:
        """The calls of the task-level tools that led to this one, the nearest first."""
        return [] if self.parent is None else [self.parent, *self.parent.ancestors]


Proceed: TypeAlias = Callable[[Call], Awaitable[Result]]
Guard: TypeAlias = Callable[[Call, Proceed], Awaitable[Result]]

"""Server-to-client messages during a request: progress, logs, elicitation, sampling, roots."""

import asyncio
import secrets
from typing import Any, TypeAlias, get_args

from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CONNECTION_CLOSED,
    INVALID_PARAMS,
    LOG_LEVEL_META_KEY,
    METHOD_NOT_FOUND,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    LoggingLevel,
    Notification,
    Request,
)
from mcp_types.methods import INPUT_REQUIRED_METHODS
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import RootModel, ValidationError

from dogudana.core import Client, JsonObject, ProtocolError, compact, digest
from dogudana.core.pointers import value_at
from dogudana.core.values import load_json
from dogudana.mcp.server.replies import encodable
from dogudana.mcp.server.shutdown import until

Context: TypeAlias = ServerRequestContext[Any, Any]

STDIO = "stdio"
LOG_LEVELS: tuple[str, ...] = get_args(LoggingLevel)
"""From the least severe to the most."""

_CAPABILITY_FOR = {
    "elicitation/create": "elicitation",
    "sampling/createMessage": "sampling",
    "roots/list": "roots",
}
_OWN_META = ("progressToken", "io.modelcontextprotocol/", "dogudana/")


async def notify(ctx: Context, method: str, params: JsonObject, *, related: bool = True) -> None:
    """Send a notification with every key kept: on the request's stream, or the session's."""
    notification: Any = Notification[Any, str](method=method, params=encodable(params) or None)
    await ctx.session.send_notification(notification, ctx.request_id if related else None)


def with_numbers(received: JsonObject) -> JsonObject:
    """Restore the exact numbers that the HTTP transport tagged, to get them past the SDK."""
    restored: JsonObject = load_json(compact(received))
    return restored


def session_of(ctx: Context) -> str | None:
    """What all requests of one connection share. Stateless HTTP has no such thing."""
    if ctx.request is None:
        return STDIO
    return None if is_stateless(ctx) else ctx.request.headers.get("mcp-session-id")


def program_of(ctx: Context) -> str:
    """The name in the client's `clientInfo`, which a stateless client may leave out."""
    if ctx.method == "initialize":
        return str(value_at(dict(ctx.params or {}), "/clientInfo/name"))
    return ctx.session.client_params.client_info.name if ctx.session.client_params else ""


def is_stateless(ctx: Context) -> bool:
    return ctx.protocol_version in MODERN_PROTOCOL_VERSIONS


def reaches(entry: JsonObject, lowest: str | None) -> bool:
    """Whether a log entry is severe enough for a client that asked for `lowest` and above."""
    return lowest in LOG_LEVELS and entry.get("level") in LOG_LEVELS[LOG_LEVELS.index(lowest) :]


class McpClient(Client):
    """What the two eras have in common."""

    log_level: str | None = None
    has_written = False

    def __init__(self, ctx: Context, caller: str | None, capabilities: JsonObject) -> None:
        meta = (ctx.params or {}).get("_meta") or {}
        self.ctx = ctx
        self.caller = caller
        self.session = session_of(ctx)
        self.capabilities = capabilities
        self.program = program_of(ctx)
        self.meta = {key: value for key, value in meta.items() if not key.startswith(_OWN_META)}
        self.wants_progress = "progressToken" in meta
        # Whoever holds a bearer token is an agent, and could answer the question itself.
        self.may_approve = caller is None and self._lacks("elicitation/create", {}) is None
        self.questions: dict[str, tuple[JsonObject, asyncio.Future[JsonObject]]] = {}
        """What the next reply must ask in place of giving a result."""
        self.has_news = asyncio.Event()

    def note_write(self) -> None:
        self.has_written = True

    async def progress(self, done: float, total: float | None, message: str | None) -> None:
        await self.ctx.session.report_progress(done, total, encodable(message))

    async def log(self, params: JsonObject) -> None:
        if reaches(params, self.log_level):
            await notify(self.ctx, "notifications/message", params)

    def _lacks(self, method: str, params: JsonObject) -> JsonObject | None:
        """The capability that the request needs and the client did not declare, if any."""
        name = _CAPABILITY_FOR.get(method, method)
        declared = self.capabilities.get(name)
        if name == "elicitation":
            mode = params.get("mode") or "form"
            # Clients from before there were modes declare none, and mean forms.
            modes = () if declared is None else {"form", "url"}.intersection(declared) or {"form"}
            return None if mode in modes else {name: {mode: {}}}
        return {name: {}} if declared is None else None


class SessionClient(McpClient):
    """A client of the handshake era, which is sent requests of our own."""

    def __init__(
        self, ctx: Context, caller: str | None, log_level: str, closing: asyncio.Event
    ) -> None:
        declared = ctx.session.client_capabilities
        capabilities = declared.model_dump(by_alias=True, exclude_none=True) if declared else {}
        super().__init__(ctx, caller, capabilities)
        self.log_level = log_level
        self._closing = closing

    async def ask(self, method: str, params: JsonObject, key: str | None = None) -> JsonObject:
        if self._lacks(method, params):
            raise ProtocolError(METHOD_NOT_FOUND, f"The client does not support {method}.")
        if params.get("mode") == "url":
            # Required in this era, and gone from the next.
            params = {"elicitationId": secrets.token_hex(16)} | params
        request: Any = Request[Any, str](method=method, params=encodable(params))
        related = ServerMessageMetadata(related_request_id=self.ctx.request_id)
        try:
            async with until(self._closing):
                answer = await self.ctx.session.send_request(
                    request, RootModel[JsonObject], metadata=related
                )
                return with_numbers(answer.root)
        except MCPError as error:
            raise ProtocolError(error.code, error.message, error.data) from None
        except ValidationError:
            raise ProtocolError(INVALID_PARAMS, f"The answer to {method} is malformed.") from None
        raise ProtocolError(CONNECTION_CLOSED, "The server is shutting down.")


class StatelessClient(McpClient):
    """A client of the stateless era, which is asked in a reply and answers in its next request."""

    def __init__(self, ctx: Context, caller: str | None) -> None:
        params = ctx.params or {}
        super().__init__(ctx, caller, params["_meta"].get(CLIENT_CAPABILITIES_META_KEY) or {})
        self.log_level = params["_meta"].get(LOG_LEVEL_META_KEY)
        self.answers: JsonObject = dict(params.get("inputResponses") or {})
        """Those that came with the request. Each serves one question."""

    async def ask(self, method: str, params: JsonObject, key: str | None = None) -> JsonObject:
        if self.ctx.method not in INPUT_REQUIRED_METHODS:
            raise ProtocolError(METHOD_NOT_FOUND, f"{self.ctx.method} can't ask for {method}.")
        if lacking := self._lacks(method, params):
            raise ProtocolError(
                MISSING_REQUIRED_CLIENT_CAPABILITY,
                f"The client does not support {method}.",
                {"requiredCapabilities": lacking},
            )
        question = {"method": method, "params": {k: v for k, v in params.items() if k != "_meta"}}
        # Named by its content, an answer fits the same question of a fresh run and no other.
        key = key or f"input-{digest(question)[:16]}"
        while key in self.questions:
            key += "+"
        if key in self.answers:
            given: JsonObject = self.answers.pop(key)
            return given
        answer: asyncio.Future[JsonObject] = asyncio.get_running_loop().create_future()
        self.questions[key] = question, answer
        self.has_news.set()
        try:
            return await answer
        finally:
            if answer.cancelled():
                del self.questions[key]

    def resume(self, continuation: "StatelessClient") -> None:
        """Hand over the answers, and speak through the continuation's request from now on."""
        self.ctx, self.log_level = continuation.ctx, continuation.log_level
        for key, (_, answer) in list(self.questions.items()):
            if key in continuation.answers and not answer.done():
                del self.questions[key]
                answer.set_result(continuation.answers[key])

"""Answers MCP requests from a shelf, on the SDK's low-level server."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any, Self, TypeAlias

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult
from mcp.server.lowlevel import Server
from mcp_types import CONNECTION_CLOSED, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND
from mcp_types.methods import CLIENT_REQUESTS, validate_client_request

from dogudana.core import MAX_DEPTH, Caller, Json, JsonObject, ProtocolError, Role, nests_deeper
from dogudana.core.policy import shows_apps
from dogudana.guards.writes.session import Session, current_session
from dogudana.mcp.server import replies
from dogudana.mcp.server.clients import (
    LOG_LEVELS,
    STDIO,
    Context,
    McpClient,
    SessionClient,
    StatelessClient,
    is_stateless,
    program_of,
    session_of,
    with_numbers,
)
from dogudana.mcp.server.parked_calls import ParkedCalls, Running
from dogudana.mcp.server.resources import PROMPTS, RESOURCES, TEMPLATES, Listing, Resources
from dogudana.mcp.server.subscriptions import Subscriptions
from dogudana.results.caps import client_limits
from dogudana.shelf import Shelf
from dogudana.shelf.instructions import instructions
from dogudana.text import Phrase

IDEMPOTENCY_KEY = "dogudana/idempotency-key"
ROOTS_CHANGED = "notifications/roots/list_changed"
CLEAN_UP_SECONDS = 5

TOO_DEEP = Phrase(
    "The message nests deeper than the limit of {limit} levels.",
    "メッセージの入れ子が上限の {limit} 段を超えています。",
)
BAD_KEY = Phrase('_meta["{key}"] must be a string.', '_meta["{key}"] は文字列にしてください。')
BAD_CURSOR = Phrase(
    "Invalid cursor: lists come whole.", "不正なカーソルです。一覧は一度にすべて返します。"
)

token_holder = ContextVar[Caller | None]("token_holder", default=None)
"""Who sent the HTTP request in hand, if it bore a token. The SDK carries it to the handler."""


@dataclass(frozen=True, slots=True)
class _Request:
    params: JsonObject
    client: McpClient
    role_name: str | None
    role: Role
    stateless: bool


_Handler: TypeAlias = Callable[[_Request], Coroutine[Any, Any, JsonObject]]


class Gateway:
    """Enter it while the shelf is open.

    `role` is that of callers who bear no token. `closing` ends the streams that have no end of
    their own, and the questions that can no longer be answered.
    """

    def __init__(self, shelf: Shelf, role: str | None, closing: asyncio.Event) -> None:
        self._closing = closing
        self._tasks: set[asyncio.Task[JsonObject]] = set()
        self._sessions: dict[str | None, Session] = {STDIO: Session()}
        self._parked = ParkedCalls(shelf.language)
        self.server: Server[Any] = Server(
            "dogudana", version=version("dogudana"), get_tool_input_schema=self._input_schema
        )
        # The SDK passes a handler's result through models that drop unknown keys, and a
        # middleware's result as it is.
        self.server.middleware = [self._follow_session, *self.server.middleware, self._dispatch]
        self._server_info = self.server.server_info_stamp
        self._shelf = shelf
        self._anyone = Caller("", role)
        self._resources = Resources(shelf.catalog, shelf.language)
        self._subscriptions = Subscriptions(self._resources, closing)
        self._handlers: dict[str, _Handler] = {
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
            "prompts/list": partial(self._list, PROMPTS),
            "prompts/get": self._get_prompt,
            "resources/list": partial(self._list, RESOURCES),
            "resources/templates/list": partial(self._list, TEMPLATES),
            "resources/read": self._read,
            "resources/subscribe": self._subscribe,
            "resources/unsubscribe": self._unsubscribe,
            "subscriptions/listen": self._listen,
            "completion/complete": self._complete,
            "logging/setLevel": self._set_level,
        }

    async def __aenter__(self) -> Self:
        self._unsubscribe_from_catalog = self._shelf.catalog.subscribe(self._subscriptions.publish)
        return self

    async def __aexit__(self, *_: object) -> None:
        """Cancel the requests that are left, and give the guards time to record it."""
        self._unsubscribe_from_catalog()
        self._parked.close()
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLEAN_UP_SECONDS)
        self._subscriptions.close()
        await asyncio.to_thread(self._sessions[STDIO].end)

    async def drain(self) -> None:
        """Wait for the requests in flight, except parked ones: their clients can't reach us."""
        if running := self._tasks - self._parked.tasks:
            await asyncio.wait(running)

    def _caller(self) -> Caller:
        return token_holder.get() or self._anyone

    async def _follow_session(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Outermost, since it lasts as long as the session and would make an endless span."""
        result = await call_next(ctx)
        if ctx.request_id is not None or is_stateless(ctx):
            return result
        if ctx.method == "notifications/initialized":
            # A log entry that belongs to no request may concern any of a team's callers.
            following = self._subscriptions.follow_session(
                ctx, hears_logs=token_holder.get() is None
            )
            with self._http_session(ctx):
                await asyncio.gather(following, self._share_roots(ctx))
        elif ctx.method == ROOTS_CHANGED:
            await self._share_roots(ctx)
        return result

    @contextmanager
    def _http_session(self, ctx: Context) -> Iterator[None]:
        name = session_of(ctx)
        if name is None or name in self._sessions:
            yield
            return
        self._sessions[name] = Session()
        try:
            yield
        finally:
            # Not awaited, since the SDK's cancellation would stop that.
            asyncio.get_running_loop().run_in_executor(None, self._sessions.pop(name).end)

    async def _share_roots(self, ctx: Context) -> None:
        """Over HTTP, one client's roots would become everybody's."""
        client = self._client(ctx, self._anyone)
        if client.session == STDIO and "roots" in client.capabilities:
            await self._shelf.catalog.lifecycle.share_roots(client)

    async def _dispatch(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.request_id is None:
            return await call_next(ctx)
        if ctx.method in ("initialize", "server/discover"):
            return self._with_capabilities(await call_next(ctx), program_of(ctx))
        handler = self._handlers.get(ctx.method)
        if handler is None or (ctx.method, ctx.protocol_version) not in CLIENT_REQUESTS:
            return await call_next(ctx)
        if ctx.request is not None and ctx.params:
            ctx = replace(ctx, params=with_numbers(dict(ctx.params)))
        caller, stateless = self._caller(), is_stateless(ctx)
        current_session.set(self._sessions.get(session_of(ctx)))
        try:
            params = self._checked_params(ctx)
            client = self._client(ctx, caller)
            client.claims = caller.claims
            role = self._shelf.catalog.role(caller.role)
            request = _Request(params, client, caller.role, role, stateless)
            result = await self._serve(handler, request, caller)
        except ProtocolError as error:
            raise MCPError(*replies.encodable([error.code, error.message, error.data])) from None
        return replies.enveloped(ctx.method, result, self._server_info if stateless else None)

    async def _serve(self, handler: _Handler, request: _Request, caller: Caller) -> JsonObject:
        """The handler's result, or an `input_required` result if it has questions first."""
        client, state = request.client, request.params.get("requestState")
        running = None
        if state and isinstance(client, StatelessClient):
            running = self._parked.resume(str(state), client, caller)
            if not running and (lost := self._parked.lost_write(str(state), request.params)):
                return lost
        running = running or self._start(handler, request)
        client, task = running.client, running.task
        try:
            while not (task.done() or client.questions):
                client.has_news.clear()
                await client.has_news.wait()
        except asyncio.CancelledError:
            if not task.cancelling():
                task.cancel()
            raise
        if task.cancelled():
            raise ProtocolError(CONNECTION_CLOSED, "The server is shutting down.")
        return task.result() if task.done() else self._parked.park(running, caller)

    def _start(self, handler: _Handler, request: _Request) -> Running:
        """In a task of its own, a request can be parked, and is cancelled only once.

        The SDK's cancel scope is level-triggered: it would cancel each `await` of a clean-up too.
        """

        def finished(task: asyncio.Task[JsonObject]) -> None:
            self._tasks.discard(task)
            request.client.has_news.set()
            if not task.cancelled():
                task.exception()  # Retrieved, or asyncio would log an abandoned request's.

        task = asyncio.create_task(handler(request))
        self._tasks.add(task)
        task.add_done_callback(finished)
        return Running(request.client, task)

    def _with_capabilities(self, result: Any, program: str) -> JsonObject:
        told: JsonObject = result | {"capabilities": replies.capabilities(self._shelf)}
        shelf, limit = self._shelf, client_limits(program).instructions
        if text := instructions(shelf.catalog, self._caller().role, shelf.language, limit):
            told["instructions"] = replies.encodable(text)
        return told

    def _checked_params(self, ctx: Context) -> JsonObject:
        language, params = self._shelf.language, dict(ctx.params or {})
        if ctx.session.client_capabilities is None and not is_stateless(ctx):
            raise ProtocolError(INVALID_PARAMS, "Received request before initialization")
        # However a tool's arguments are wrong, the guards say so best, and record it.
        checked = params | {"arguments": None} if ctx.method == "tools/call" else params
        if nests_deeper(checked):
            raise ProtocolError(INVALID_REQUEST, TOO_DEEP.say(language, limit=MAX_DEPTH))
        validate_client_request(ctx.method, ctx.protocol_version, checked)
        family = ctx.method.partition("/")[0]
        if family in ("prompts", "resources") and family not in replies.capabilities(self._shelf):
            raise ProtocolError(METHOD_NOT_FOUND, "Method not found", ctx.method)
        if params.get("cursor"):
            raise ProtocolError(INVALID_PARAMS, BAD_CURSOR.say(language))
        return params

    def _client(self, ctx: Context, caller: Caller) -> McpClient:
        if is_stateless(ctx):
            return StatelessClient(ctx, caller.name or None)
        listener = self._subscriptions.sessions.get(session_of(ctx))
        log_level = listener.log_level if listener else LOG_LEVELS[0]
        return SessionClient(ctx, caller.name or None, log_level, self._closing)

    def _input_schema(self, name: str) -> Json:
        """For the SDK's check of `Mcp-Param-*` headers, which must not betray a hidden tool."""
        tool = self._shelf.catalog.find(name)
        if tool and self._shelf.catalog.allows(tool, self._caller().role):
            return tool.definition.input_schema
        return None

    async def _list_tools(self, request: _Request) -> JsonObject:
        catalog = self._shelf.catalog
        tools = catalog.listed(request.role_name)
        if shows_apps(request.client.capabilities):
            tools += (tool for tool in catalog.usable(request.role_name) if tool.policy.app_only)
        return {"tools": replies.tool_list(tools)}

    async def _call_tool(self, request: _Request) -> JsonObject:
        key = (request.params.get("_meta") or {}).get(IDEMPOTENCY_KEY)
        if not isinstance(key, str | None):
            why = BAD_KEY.say(self._shelf.language, key=IDEMPOTENCY_KEY)
            raise ProtocolError(INVALID_PARAMS, why)
        arguments = request.params.get("arguments")
        result = await self._shelf.dispatcher.call(
            request.params["name"],
            {} if arguments is None else arguments,
            role=request.role_name,
            idempotency_key=key,
            client=request.client,
        )
        return replies.tool_result(
            result, stateless=request.stateless, program=request.client.program
        )

    async def _list(self, listing: Listing, request: _Request) -> JsonObject:
        return {listing.field: await self._resources.entries(listing, request.role, request.client)}

    async def _get_prompt(self, request: _Request) -> JsonObject:
        name, arguments = request.params["name"], request.params.get("arguments")
        return await self._resources.prompt(name, arguments, request.role, request.client)

    async def _read(self, request: _Request) -> JsonObject:
        return await self._resources.read(request.params["uri"], request.role, request.client)

    async def _complete(self, request: _Request) -> JsonObject:
        return await self._resources.complete(request.params, request.role, request.client)

    async def _subscribe(self, request: _Request) -> JsonObject:
        session = self._subscriptions.session(request.client.ctx)
        await self._subscriptions.subscribe(session, request.params["uri"], request.role)
        return {}

    async def _unsubscribe(self, request: _Request) -> JsonObject:
        session = self._subscriptions.session(request.client.ctx)
        await self._subscriptions.unsubscribe(session, request.params["uri"])
        return {}

    async def _listen(self, request: _Request) -> JsonObject:
        return await self._subscriptions.listen(request.client.ctx, request.role)

    async def _set_level(self, request: _Request) -> JsonObject:
        self._subscriptions.session(request.client.ctx).log_level = request.params["level"]
        return {}

"""One link's traffic: raw requests out, and the server's own requests and notifications in."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar

from anyio.abc import TaskStatus
from mcp import ConnectionClosedError, MCPError
from mcp.shared.dispatcher import CallOptions
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.types import METHOD_NOT_FOUND

from dogudana.core import Client, JsonObject, ProtocolError
from dogudana.mcp.client.attribution import CURRENT, Exchange, Exchanges
from dogudana.mcp.client.errors import SessionLostError, TransportError
from dogudana.mcp.client.transport import Link
from dogudana.text import Message, Phrase

T = TypeVar("T")

QUESTIONS = ("elicitation/create", "sampling/createMessage", "roots/list")
"""What a server may ask of a client."""

CLOSED = Phrase("The connection was closed.", "接続を閉じました。")


class Connection:
    """Knows no protocol era, and validates nothing that it passes on."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.version: str | None = None
        self.exchanges = Exchanges()
        self.ended: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self.on_notification: Callable[[str, JsonObject], None] = lambda method, params: None
        self.owner: Client | None = None
        """Answers the questions that belong to no call."""
        self._ids = itertools.count(1)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._dispatcher: JSONRPCDispatcher[Any] = JSONRPCDispatcher(link.reader, link.writer)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        running = _Started()
        reading = self.spawn(
            self._dispatcher.run(self._answer, _ignore, self._hear, task_status=running)
        )
        reading.add_done_callback(lambda _: self.end(self.link.ending()))
        try:
            await running.wait()
            yield self
        finally:
            self.end(CLOSED())
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def end(self, reason: Message) -> None:
        """Fail every request in flight, and stop all work on this connection."""
        if not self.ended.done():
            self.ended.set_result(reason)
            for task in self._tasks:
                task.cancel()

    @property
    def is_open(self) -> bool:
        return self.link.is_open and not self.ended.done()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something for as long as the connection lasts. Its failure may go unheard."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.ended.done():
            task.cancel()
        return task

    async def request(
        self,
        method: str,
        params: JsonObject,
        headers: Mapping[str, str],
        client: Client | None = None,
    ) -> JsonObject:
        """Raises `ProtocolError`, `TransportError` or `BadAnswerError`."""
        if self.ended.done():
            raise TransportError(self.ended.result(), sent=False)
        exchange = Exchange(next(self._ids), client)
        if client:
            self.exchanges.live[exchange.id] = exchange
            if client.wants_progress:
                params = params | {
                    "_meta": params.get("_meta", {}) | {"progressToken": exchange.id}
                }
        answered = True
        try:
            return await self._send(exchange, method, params, headers)
        except asyncio.CancelledError:
            answered = False
            if client or method == "subscriptions/listen":
                # The SDK would make the caller wait for this notice, even on a frozen server.
                self.spawn(self.notify("notifications/cancelled", {"requestId": exchange.id}))
            raise
        finally:
            self.exchanges.end(exchange, answered=answered)
            if exchange.relaying and answered:
                await exchange.relaying
            elif exchange.relaying:
                exchange.relaying.cancel()

    async def _send(
        self, exchange: Exchange, method: str, params: JsonObject, headers: Mapping[str, str]
    ) -> JsonObject:
        options = self._options(headers)
        options.update({"request_id": exchange.id, "cancel_on_abandon": False})
        token = CURRENT.set(exchange)
        try:
            result = await self._dispatcher.send_raw_request(method, params, options)
            return exchange.result or result
        except Exception as error:
            raise self._explain(error, exchange) from None
        finally:
            CURRENT.reset(token)
            exchange.result = None

    def _explain(self, error: Exception, exchange: Exchange) -> Exception:
        if isinstance(error, ConnectionClosedError) and self.ended.done():
            error = TransportError(self.ended.result(), sent=True)
        error = self.link.explain(error, exchange)
        if isinstance(error, SessionLostError):
            self.end(error.reason)
        if isinstance(error, MCPError):
            return ProtocolError(error.code, error.message, error.data)
        return error

    async def notify(self, method: str, params: JsonObject | None = None) -> None:
        await self._dispatcher.notify(method, params, self._options({}))

    def _options(self, headers: Mapping[str, str]) -> CallOptions:
        if not self.link.has_headers:
            return {}
        version = {MCP_PROTOCOL_VERSION_HEADER: self.version} if self.version else {}
        return {"headers": {**version, **headers}}

    async def _answer(self, _: object, method: str, params: Mapping[str, Any] | None) -> JsonObject:
        if method == "ping":
            return {}
        if method not in QUESTIONS:
            raise MCPError(METHOD_NOT_FOUND, f"Method not found: {method}")
        exchange = CURRENT.get()
        in_a_call = exchange.client if exchange else self.exchanges.live
        try:
            if self.owner and (method == "roots/list" or not in_a_call):
                return await self.owner.ask(method, dict(params or {}))
            return await (exchange or self.exchanges).ask(method, dict(params or {}))
        except ProtocolError as error:
            raise MCPError(error.code, error.message, error.data) from None

    def _hear(self, method: str, sent: Mapping[str, Any] | None) -> bool:
        """Runs in the order of arrival, so nothing is overtaken by the result that follows it."""
        params = dict(sent or {})
        if method == "notifications/progress":
            self._hear_progress(params)
        elif method == "notifications/message":
            self._hear_log(params)
        elif method != "notifications/cancelled":
            self.on_notification(method, params)
        return True

    def _hear_progress(self, params: JsonObject) -> None:
        match params:
            case {"progressToken": int() | str() as token, "progress": int() | float() as done}:
                with suppress(ValueError, KeyError):
                    exchange = self.exchanges.live[int(token)]
                    total, message = params.get("total"), params.get("message")
                    total = total if isinstance(total, int | float) else None
                    message = message if isinstance(message, str) else None
                    if exchange.client:
                        exchange.relay(partial(exchange.client.progress, done, total, message))

    def _hear_log(self, params: JsonObject) -> None:
        context = getattr(self.link.reader, "last_context", None)
        exchange = (context and context.get(CURRENT)) or self.exchanges.speaker()
        if exchange and exchange.client:
            exchange.relay(partial(exchange.client.log, params))
        elif len({e.client and e.client.caller for e in self.exchanges.live.values()}) < 2:
            # Otherwise it may hold one caller's data, and is not for all to hear.
            self.on_notification("notifications/message", params)


class _Started(asyncio.Event, TaskStatus[None]):
    def started(self, value: None = None) -> None:
        self.set()


async def _ignore(*_: object) -> None:
    """`Connection._hear` has taken every notification already."""

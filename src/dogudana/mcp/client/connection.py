"""One conversation with a server: request-id correlation, alike in both protocol eras."""

import asyncio
import itertools
import json
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import copy_context
from typing import Any, TypeVar

from opentelemetry import propagate, trace

from dogudana.core import (
    MAX_RESULT_BYTES,
    Client,
    Json,
    JsonObject,
    ProtocolError,
    compact,
    load_json,
)
from dogudana.core.values import read_number
from dogudana.masking import Mask
from dogudana.mcp.client import attribution, damaged_answers, health
from dogudana.mcp.client.errors import MALFORMED, BadAnswerError, RefusedError, TransportError
from dogudana.mcp.client.handshake import CAPABILITIES, STATELESS_META
from dogudana.mcp.client.results import PROTOCOL_PREFIX, without_protocol_keys
from dogudana.mcp.client.transport import Transport
from dogudana.text import Message, Phrase

T = TypeVar("T")

MAX_ROUNDS = 100
QUESTIONS = ("elicitation/create", "sampling/createMessage", "roots/list")
"""What a server may ask of a client."""
_MAX_BACKLOG = 1000
_HALF_A_SURROGATE_PAIR = re.compile(
    r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<![^\\]\\u[dD][89abAB]..\\u[dD].))"
)
_DECODER = json.JSONDecoder(parse_float=read_number, parse_constant=lambda _: None)
_TRACER = trace.get_tracer("dogudana")

CLOSED = Phrase("The connection was closed.", "接続を閉じました。")


class Request:
    """One request to a server. Those that we make for ourselves have no client."""

    def __init__(
        self, id: int, method: str, client: Client | None, deadline: float, writes: bool
    ) -> None:
        self.id = id
        self.method = method
        self.client = client
        self.deadline = deadline
        """Its caller's time-out, on the monotonic clock."""
        self.writes = writes
        self.busy_until = deadline + health.WRITE_GRACE_SECONDS if writes else deadline
        """Until then, it is a reason for the server to be silent."""
        self.answer: asyncio.Future[JsonObject] = asyncio.Future()
        """Cancelled if its caller gives up."""
        self.settled: asyncio.Future[None] = asyncio.Future()
        """Done once the server has finished with it. Cancelled if we stop expecting that."""
        self.context = copy_context()
        self.relaying: asyncio.Task[None] | None = None
        self._backlog: deque[Callable[[], Awaitable[None]]] = deque(maxlen=_MAX_BACKLOG)

    def fail(self, error: Exception) -> None:
        """Tell the caller, though the server may still be at work."""
        if not self.answer.done():
            self.answer.set_exception(error)

    def relay(self, tell: Callable[[], Awaitable[None]]) -> None:
        """Tell the client in order, without holding up the connection if it is slow."""
        self._backlog.append(tell)
        if self.relaying is None or self.relaying.done():
            self.relaying = asyncio.create_task(self._relay_backlog(), context=self.context)

    async def _relay_backlog(self) -> None:
        while self._backlog:
            # A client that has gone must not fail a call that has had its effect.
            await asyncio.gather(self._backlog.popleft()(), return_exceptions=True)


class Connection:
    """Passes messages on as they are.

    The SDK's client would round long numbers, drop an answer that comes after a cancellation or
    has no id, and set no limit on a body.
    """

    def __init__(self, transport: Transport, warn: Callable[[Message], None], mask: Mask) -> None:
        self.transport = transport
        self.warn = warn
        self.mask = mask
        self.on_notification: Callable[[str, JsonObject], None] = lambda method, params: None
        self.owner: Client | None = None
        """Answers the questions that belong to no call."""

        # Settled by the handshake.
        self.version: str | None = None
        self.stateless = False
        """Whether the server speaks the protocol of 2026."""
        self.capabilities: JsonObject = {}
        self.instructions: str | None = None

        self.pending: dict[int, Request] = {}
        """The requests that have no answer yet, including those lately cancelled."""
        self.questions: dict[int | str, asyncio.Task[None]] = {}
        """The server's requests that we have yet to answer."""
        self.unconfirmed: deque[int] = deque(maxlen=_MAX_BACKLOG)
        """For each notification that the server may not have read, the last id sent before it."""
        self.answers_without_id: list[object] = []
        self.unattributed_questions = 0
        self.has_sent_junk = False
        self.checking: asyncio.Task[None] | None = None
        self.ended: asyncio.Future[Message] = asyncio.Future()
        self._last_id = 0
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def is_open(self) -> bool:
        return self.transport.is_open and not self.ended.done()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something for as long as the connection lasts. Its failure may go unheard."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.ended.done():
            task.cancel()
        return task

    def check_health(self) -> None:
        """Find out whether the server still answers, and end the connection if not."""
        if self.is_open and not self.checking:
            self.checking = self.spawn(health.check(self))

    def end(self, reason: Message) -> None:
        """Fail every request in flight, and stop all work on this connection."""
        if not self.ended.done():
            self.ended.set_result(reason)
            for task in self._tasks:
                task.cancel()
            for request in self.pending.values():
                request.fail(TransportError(reason, sent=True))

    async def close(self, longest: float) -> None:
        self.end(CLOSED())
        try:
            await asyncio.gather(*self._tasks, return_exceptions=True)
        finally:
            await self.transport.close(longest)

    # Outgoing messages.

    async def call(
        self, method: str, params: JsonObject, client: Client, deadline: float, writes: bool = False
    ) -> JsonObject:
        """A client's request, through every round of input, to its final result."""
        if client.meta:
            params = params | {"_meta": dict(client.meta)}
        again: JsonObject = {}
        for number in itertools.count(1):
            try:
                result = await self.request(method, params | again, client, deadline, writes)
            except asyncio.CancelledError:
                self.check_health()
                raise
            except TransportError as error:
                if not isinstance(error, RefusedError):
                    self.check_health()
                error.sent |= number > 1
                raise
            if result.pop("resultType", None) != "input_required":
                break
            if number == MAX_ROUNDS:
                raise ProtocolError(-32603, f"Still no result after {MAX_ROUNDS} rounds.")
            again = await _next_round(result, client, pause=min(number / 20, 1))
        return result

    async def request(
        self,
        method: str,
        params: JsonObject,
        client: Client | None = None,
        deadline: float = 0,
        writes: bool = False,
    ) -> JsonObject:
        """One request and its raw result. Raises one of `REQUEST_ERRORS`."""
        if self.ended.done():
            raise TransportError(self.ended.result(), sent=False)
        self._last_id += 1
        request = Request(self._last_id, method, client, deadline, writes)
        self.pending[request.id] = request
        try:
            with _TRACER.start_as_current_span(
                f"MCP send {method} {params.get('name', '')}".rstrip(),
                kind=trace.SpanKind.CLIENT,
                attributes={"mcp.method.name": method, "jsonrpc.request.id": str(request.id)},
                # An error's text is not masked yet.
                record_exception=False,
                set_status_on_exception=False,
            ) as span:
                span.set_status(trace.StatusCode.ERROR)
                await self.transport.send(self._message(request, params), request)
                result = await request.answer
                if not result.get("isError"):
                    span.set_status(trace.StatusCode.OK)
                return result
        finally:
            request.answer.cancel()
            if not request.settled.done():
                self._abandon(request)
            if request.relaying and request.answer.cancelled():
                request.relaying.cancel()
            elif request.relaying:
                await request.relaying

    def _message(self, request: Request, params: JsonObject) -> JsonObject:
        meta, client = dict(params.get("_meta", ())), request.client
        propagate.inject(meta)
        if client and client.wants_progress:
            meta["progressToken"] = request.id
        if self.stateless or request.method == "server/discover":
            able = client.capabilities if client else CAPABILITIES
            meta |= STATELESS_META
            meta[f"{PROTOCOL_PREFIX}clientCapabilities"] = {
                name: able[name] for name in CAPABILITIES if name in able
            }
        params = params | {"_meta": meta} if meta else params
        message = {"jsonrpc": "2.0", "id": request.id, "method": request.method}
        return message | {"params": params} if params else message

    def _abandon(self, request: Request) -> None:
        """A cancellation is only a wish, so a client's request stays pending for its own time."""
        closing_cancels = self.stateless and self.transport.is_http
        if not closing_cancels and (request.client or request.method == "subscriptions/listen"):
            self.spawn(self.notify("notifications/cancelled", {"requestId": request.id}))
        if request.client and not closing_cancels:
            seconds = request.busy_until - time.monotonic() + attribution.LATE_SECONDS
            asyncio.get_running_loop().call_later(seconds, self._forget, request.id)
        else:
            self._forget(request.id)

    def _forget(self, request_id: int) -> None:
        if request := self.pending.pop(request_id, None):
            request.settled.cancel()

    async def notify(self, method: str, params: JsonObject | None = None) -> None:
        self.unconfirmed.append(self._last_id)
        message = {"jsonrpc": "2.0", "method": method}
        await self.transport.send(message | {"params": params} if params else message)

    # Incoming messages.

    def receive(self, data: bytes | bytearray, origin: Request | None = None) -> None:
        """One message. `origin` is the request on whose HTTP response it came.

        Runs in the order of arrival, so nothing is overtaken by the result that follows it.
        """
        if len(data) > MAX_RESULT_BYTES and damaged_answers.is_too_large(data):
            damaged_answers.refuse_as_too_large(self, data, origin)
            return
        text = data.decode("utf-8-sig", "replace")
        try:
            message = _parse(text)
        except (ValueError, RecursionError) as error:
            damaged_answers.recover(self, text, origin, error)
        else:
            if not self._dispatch(message, origin):
                damaged_answers.recover(self, text, origin)

    def _dispatch(self, message: Json, origin: Request | None) -> bool:
        """False if it is not JSON-RPC."""
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return False
        method, params, id = message.get("method"), message.get("params") or {}, message.get("id")
        if method is None and ("result" in message or "error" in message):
            if request := origin or self.find(id):
                while self.unconfirmed and self.unconfirmed[0] < request.id:
                    self.unconfirmed.popleft()
                self.settle(request, outcome_of(message))
            elif id is None:
                damaged_answers.deliver_without_id(self, outcome_of(message))
        elif not (isinstance(method, str) and isinstance(params, dict)):
            return False
        elif isinstance(id, int | str):
            self.questions[id] = self.spawn(self._answer(id, method, params, origin))
        else:
            self._hear(method, params, origin)
        return True

    def find(self, id: Json) -> Request | None:
        """Some servers give an id or a progress token back as a string."""
        if isinstance(id, str) and id.isdecimal() and len(id) < 20:
            id = int(id)
        return self.pending.get(id) if type(id) in (int, float) else None

    def settle(self, request: Request, outcome: JsonObject | Exception) -> None:
        if self.pending.pop(request.id, None):
            request.settled.set_result(None)
            if isinstance(outcome, Exception):
                request.fail(outcome)
            elif not request.answer.done():
                request.answer.set_result(outcome)

    async def _answer(
        self, id: int | str, method: str, params: JsonObject, origin: Request | None
    ) -> None:
        reply: JsonObject = {"result": {}}
        try:
            if method in QUESTIONS:
                reply = {"result": await attribution.ask(self, method, params, origin)}
            elif method != "ping":
                raise ProtocolError(-32601, f"Method not found: {method}")
        except ProtocolError as error:
            data = {} if error.data is None else {"data": error.data}
            reply = {"error": {"code": error.code, "message": error.message} | data}
        except Exception:
            reply = {"error": {"code": -32603, "message": "Internal error"}}
        finally:
            self.questions.pop(id, None)
        await self.transport.send({"jsonrpc": "2.0", "id": id} | reply)

    def _hear(self, method: str, params: JsonObject, origin: Request | None) -> None:
        if method == "notifications/progress":
            attribution.relay_progress(self, params)
        elif method == "notifications/message":
            attribution.relay_log(self, params, origin)
        elif method != "notifications/cancelled":
            self.on_notification(method, without_protocol_keys(params))
        elif isinstance(id := params.get("requestId"), int | str) and id in self.questions:
            self.questions.pop(id).cancel()


def _parse(text: str) -> Json:
    """NaN and half a surrogate pair, which no client could read, cost only themselves."""
    message = _DECODER.decode(text)
    if _HALF_A_SURROGATE_PAIR.search(text):
        return load_json(compact(message).encode(errors="replace"))
    return message


def outcome_of(answer: JsonObject) -> JsonObject | Exception:
    match answer:
        case {"error": {"message": str(message)} as error}:
            code = error.get("code")
            return ProtocolError(code if type(code) is int else -32603, message, error.get("data"))
        case {"result": dict(result)} if not answer.get("error"):
            return result
    return BadAnswerError(MALFORMED())


async def _next_round(result: JsonObject, client: Client, pause: float) -> JsonObject:
    """The params that answer an `input_required` result."""
    state = {"requestState": result["requestState"]} if "requestState" in result else {}
    questions = result.get("inputRequests")
    if not questions:
        await asyncio.sleep(pause)
        return state
    if not isinstance(questions, dict) or not all(
        isinstance(question, dict) and question.get("method") in QUESTIONS
        for question in questions.values()
    ):
        raise BadAnswerError(MALFORMED())
    asking = [
        asyncio.create_task(client.ask(question["method"], question.get("params") or {}, key))
        for key, question in questions.items()
    ]
    try:
        answers = await asyncio.gather(*asking)
    finally:
        for task in asking:
            task.cancel()
    return state | {"inputResponses": dict(zip(questions, answers, strict=True))}

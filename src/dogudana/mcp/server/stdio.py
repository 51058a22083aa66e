"""The stdio transport: one client, and one JSON-RPC message a line.

The SDK's own transport reads lines of any length, leaves most bad ones unanswered and drops the
requests in flight when input ends, so its server runs on these streams instead.
"""

import asyncio
import json
import logging
import re
from io import BufferedIOBase

import anyio
import pydantic_core
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

from dogudana.core import MAX_DEPTH, MAX_MESSAGE_BYTES, Json, Language
from dogudana.core.values import load_json, untag_numbers
from dogudana.mcp.server.gateway import TOO_DEEP, Gateway
from dogudana.mcp.server.lines import EDGE, LineWriter, reading
from dogudana.mcp.server.shutdown import Stop, until
from dogudana.shelf import Shelf
from dogudana.text import Message, Phrase

DRAIN_SECONDS = 3
"""How long requests may still take once input has ended, as it does early in a pipeline."""

TOO_LARGE = Phrase(
    "The message is larger than the limit of {limit} MiB.",
    "メッセージが上限の {limit} MiB を超えています。",
)
NOT_JSON = Phrase("The line is not JSON: {reason}.", "この行は JSON ではありません: {reason}。")
NOT_A_MESSAGE = Phrase(
    "The line is not one JSON-RPC 2.0 message.",
    "この行は単一の JSON-RPC 2.0 メッセージではありません。",
)

_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[^"\\\x00-\x1f]*")\s*'
_OTHER = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
# Serializers put the id before the params or after them, so one end of the line has it.
_LEADING_ID = re.compile(rb"\s*\{\s*(?:%b,\s*)*%b[,}]" % (_OTHER, _ID))
_TRAILING_ID = re.compile(rb",\s*%b(?:,\s*%b)*\}\s*$" % (_ID, _OTHER))
_RESPONSE = re.compile(rb'\s*\{\s*(?:(?:%b|%b),\s*)*"(?:result|error)"' % (_OTHER, _ID))

logger = logging.getLogger("dogudana")


async def serve_stdio(
    shelf: Shelf, stdin: BufferedIOBase, stdout: BufferedIOBase, role: str | None, stop: Stop
) -> None:
    writer = LineWriter(stdout, stop.ask)
    outgoing = _Outgoing(writer)
    with reading(stdin) as lines:
        incoming = _Incoming(lines, outgoing, shelf.language)
        async with Gateway(shelf, role, stop.asked) as gateway, until(stop.asked):
            server = gateway.server
            await server.run(incoming, outgoing, server.create_initialization_options())
    await asyncio.to_thread(writer.finish)


class _Outgoing(ObjectSendStream[SessionMessage]):
    def __init__(self, writer: LineWriter) -> None:
        self.pending: set[RequestId | None] = set()
        """The ids of the requests in flight."""
        self.answered = asyncio.Event()
        self._writer = writer

    async def send(self, item: SessionMessage) -> None:
        message = item.message
        self.write(message)
        if not isinstance(message, JSONRPCRequest | JSONRPCNotification):
            self.pending.discard(message.id)
            self.answered.set()

    def write(self, message: JSONRPCMessage) -> None:
        line = untag_numbers(message.model_dump_json(exclude_unset=True))
        self._writer.write(line.encode() + b"\n")

    async def aclose(self) -> None:
        """The SDK may close it twice; `serve_stdio` does the work."""


class _Incoming(ObjectReceiveStream[SessionMessage | Exception]):
    def __init__(
        self, lines: asyncio.Queue[bytes], outgoing: _Outgoing, language: Language
    ) -> None:
        self._lines = lines
        self._outgoing = outgoing
        self._language = language

    async def receive(self) -> SessionMessage:
        while line := await self._lines.get():
            try:
                message = parse(line)
            except BadLineError as bad:
                logger.warning(bad.why.say(self._language))
                if bad.is_response:
                    # It answers a request of ours, which now fails rather than waits.
                    return SessionMessage(bad.as_message(self._language))
                self._outgoing.write(bad.as_message(self._language))
            else:
                self._track(message)
                return SessionMessage(message)
        self._lines.put_nowait(b"")
        await self._drain()
        raise anyio.EndOfStream

    def _track(self, message: JSONRPCMessage) -> None:
        match message:
            case JSONRPCRequest() if message.method != "subscriptions/listen":
                self._outgoing.pending.add(message.id)
            case JSONRPCNotification(
                method="notifications/cancelled", params={"requestId": str() | int() as cancelled}
            ):
                self._outgoing.pending.discard(cancelled)

    async def _drain(self) -> None:
        with anyio.move_on_after(DRAIN_SECONDS):
            while self._outgoing.pending:
                self._outgoing.answered.clear()
                await self._outgoing.answered.wait()
        self._outgoing.pending.clear()

    async def aclose(self) -> None:
        """`serve_stdio` ends the reading."""


class BadLineError(Exception):
    def __init__(self, line: bytes, code: int, why: Message) -> None:
        super().__init__(why)
        self.code = code
        self.why = why
        self.is_response = bool(_RESPONSE.match(line[:EDGE]))
        found = _LEADING_ID.match(line[:EDGE]) or _TRAILING_ID.search(line[-EDGE:])
        self.id: RequestId | None = json.loads(found[1].decode(errors="replace")) if found else None

    def as_message(self, language: Language) -> JSONRPCError:
        error = ErrorData(code=self.code, message=self.why.say(language))
        return JSONRPCError(jsonrpc="2.0", id=self.id, error=error)


def parse(line: bytes) -> JSONRPCMessage:
    if len(line) > MAX_MESSAGE_BYTES:
        raise BadLineError(line, INVALID_REQUEST, TOO_LARGE(limit=MAX_MESSAGE_BYTES // 2**20))
    try:
        # Only pydantic refuses lone surrogates and bounds the depth; only ours keeps every digit.
        pydantic_core.from_json(line)
        value = load_json(line.decode())
    except ValueError as error:
        if "recursion limit" in str(error):
            raise BadLineError(line, INVALID_REQUEST, TOO_DEEP(limit=MAX_DEPTH)) from None
        raise BadLineError(line, PARSE_ERROR, NOT_JSON(reason=error)) from None
    try:
        return _kind_of(value).model_validate(value)
    except ValueError:
        raise BadLineError(line, INVALID_REQUEST, NOT_A_MESSAGE()) from None


def _kind_of(value: Json) -> type[JSONRPCMessage]:
    match value:
        case {"id": None, "method": str(method)} if method.startswith("notifications/"):
            return JSONRPCNotification
        case {"id": _, "method": _}:
            return JSONRPCRequest
        case {"method": _}:
            return JSONRPCNotification
        case {"result": _}:
            return JSONRPCResponse
    return JSONRPCError

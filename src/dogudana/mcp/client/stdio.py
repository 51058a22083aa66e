"""Messages to and from a process, one a line."""

import re
from collections.abc import AsyncIterator, Callable
from typing import Self

import anyio
from mcp import ConnectionClosedError, MCPError
from mcp.shared.message import SessionMessage
from mcp.types import (
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from dogudana.core import MAX_RESULT_BYTES, Json
from dogudana.mcp.client.attribution import Exchange
from dogudana.mcp.client.damaged import ANSWER, is_too_large, parse
from dogudana.mcp.client.errors import (
    MALFORMED,
    TOO_DEEP,
    TOO_LARGE,
    BadAnswerError,
    TransportError,
)
from dogudana.mcp.client.process import Process
from dogudana.mcp.client.transport import Link
from dogudana.text import Message, Phrase

_EDGE = 200
"""How many bytes at each end of an unreadable line are searched for its id."""
_ID_FIRST = re.compile(rb'\s*\{(?:\s*"jsonrpc"[^,]*,)?\s*"id"\s*:\s*(\d+)')
_ID_LAST = re.compile(rb'"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"[^,}]*)?\}\s*$')


class StdioLink(Link):
    """Serves as both of the dispatcher's streams, so that no task stands between it and a pipe."""

    def __init__(self, process: Process, on_junk: Callable[[str], None]) -> None:
        self.reader = self.writer = self
        self._process = process
        self._on_junk = on_junk
        self._endless = False

    @property
    def is_open(self) -> bool:
        return self._process.listening

    def ending(self) -> Message:
        return TOO_LARGE() if self._endless else self._process.ending()

    def explain(self, error: Exception, exchange: Exchange) -> Exception:
        if isinstance(error, MCPError) and isinstance(error.data, Message):
            return BadAnswerError(error.data)
        if isinstance(error, ConnectionClosedError):
            return TransportError(self.ending(), sent=True)
        return error

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """The pipes are the process's to close."""

    async def send(self, item: SessionMessage) -> None:
        line = item.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
        if self._process.write(line.encode()):
            return
        if isinstance(item.message, JSONRPCRequest):
            raise TransportError(self.ending(), sent=False)
        raise anyio.BrokenResourceError

    async def __aiter__(self) -> AsyncIterator[SessionMessage]:
        line = bytearray()
        dropped = 0
        while chunk := await self._process.stdout.read(2**20):
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                line += end
                too_long = dropped or is_too_large(line)
                message = _refusal(line, TOO_LARGE) if too_long else self._read(line)
                line, dropped = bytearray(), 0
                if message:
                    yield SessionMessage(message)
            line += rest
            if len(line) + dropped > 2 * MAX_RESULT_BYTES:  # A text may come twice.
                # Only the ends are kept. If the first has the id, the caller need not wait.
                if not dropped and (message := _refusal(line[:_EDGE], TOO_LARGE)):
                    yield SessionMessage(message)
                dropped += len(line) - 2 * _EDGE
                line = line[:_EDGE] + line[-_EDGE:]
                if dropped > 4 * MAX_RESULT_BYTES:
                    self._endless = True
                    return

    def _read(self, line: bytes | bytearray) -> JSONRPCMessage | None:
        try:
            return _message(parse(line))
        except RecursionError:
            refusal = _refusal(line, TOO_DEEP)
        except ValueError:
            refusal = _refusal(line, MALFORMED)
        if not refusal and line and not line.isspace():
            self._on_junk(line[:4096].decode(errors="replace").strip())
        return refusal


def _message(value: Json) -> JSONRPCMessage:
    match value:
        case {"method": _, "id": int() | str()}:
            return JSONRPCRequest.model_validate(value)
        case {"method": _}:
            return JSONRPCNotification.model_validate(value)
        case {"error": dict()}:
            return JSONRPCError.model_validate(value)
    return JSONRPCResponse.model_validate(value)


def _refusal(line: bytes | bytearray, reason: Phrase) -> JSONRPCMessage | None:
    """An error for the request that an unreadable line answers, if its ends tell which that is."""
    head, tail = line[:_EDGE], line[-_EDGE:]
    found = ANSWER.match(head) and (_ID_FIRST.match(head) or _ID_LAST.search(tail))
    if not found:
        return None
    # No server can send a Message, so `explain` knows this error for ours.
    error = ErrorData(code=PARSE_ERROR, message="", data=reason())
    return JSONRPCError(jsonrpc="2.0", id=int(found[1]), error=error)

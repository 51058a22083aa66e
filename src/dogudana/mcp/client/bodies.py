"""HTTP bodies on their way to the SDK, which would set no limit and hold seven copies."""

from collections.abc import AsyncIterator
from contextlib import suppress

import httpx2

from dogudana.core import MAX_RESULT_BYTES, compact
from dogudana.mcp.client.attribution import CURRENT, Exchange
from dogudana.mcp.client.damaged import ANSWER, is_too_large, parse


async def watch(response: httpx2.Response) -> None:
    """Note what the SDK's errors leave out. It makes each POST in its sender's context."""
    exchange = CURRENT.get()
    if exchange is None or not isinstance(response.stream, httpx2.AsyncByteStream):
        return
    is_json = response.headers.get("content-type", "").startswith("application/json")
    if response.request.method == "POST" and not exchange.accepted:
        exchange.status, exchange.is_json = response.status_code, is_json
        exchange.in_session = "mcp-session-id" in response.request.headers
    response.stream = _Body(response.stream, exchange, is_json=is_json)


class _Body(httpx2.AsyncByteStream):
    """Hands the result straight to the exchange, and leaves the SDK an empty one in its place."""

    def __init__(self, body: httpx2.AsyncByteStream, exchange: Exchange, *, is_json: bool) -> None:
        self._body = body
        self._exchange = exchange
        self._is_json = is_json

    async def __aiter__(self) -> AsyncIterator[bytes]:
        held = bytearray()
        size = 0
        async for chunk in self._body:
            size += len(chunk)
            if size > 2 * MAX_RESULT_BYTES:  # A result may come twice.
                raise self._overflow()
            if self._is_json:
                held += chunk
                continue
            for part in chunk.splitlines(keepends=True):
                held += part
                if part.endswith((b"\n", b"\r")):
                    yield self._event_line(held, ending=part[len(part.rstrip(b"\r\n")) :])
        yield self._without_result(held)

    def _event_line(self, line: bytearray, ending: bytes) -> bytes:
        if not line.startswith(b"data:"):
            whole = bytes(line)
            line.clear()
            return whole
        del line[: len(b"data:")], line[-len(ending) :]
        return b"data:" + self._without_result(line) + ending

    def _without_result(self, held: bytearray) -> bytes:
        if is_too_large(held):
            raise self._overflow()
        message, answer = bytes(held), None
        held.clear()
        if ANSWER.match(message[:200]):
            with suppress(ValueError, RecursionError):
                answer = parse(message)
        if not isinstance(answer, dict):
            return message
        if isinstance(answer.get("result"), dict):
            self._exchange.result, answer["result"] = answer["result"], {}
        return compact(answer).encode()

    def _overflow(self) -> Exception:
        self._exchange.overflowed = True
        # Of this type so that the SDK does not resume the stream.
        return httpx2.SSEError("too large")

    async def aclose(self) -> None:
        await self._body.aclose()

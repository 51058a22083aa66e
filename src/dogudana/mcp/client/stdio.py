"""The stdio transport: messages to and from a process, one a line."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from dogudana.core import MAX_RESULT_BYTES, JsonObject, compact
from dogudana.mcp.client import health, process
from dogudana.mcp.client.damaged_answers import EDGE, refuse_as_too_large
from dogudana.mcp.client.errors import TOO_LARGE, TransportError
from dogudana.mcp.client.transport import Transport
from dogudana.text import Message, Phrase, shorten

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection, Request

_LAST_OUTPUT_SECONDS = 0.2
_STDERR_BYTES = 16 * 1024
_STDERR_LINES = 12

EXITED = Phrase("It exited with status {code}.", "終了コード {code} で終了しました。")
KILLED = Phrase("It was killed by signal {number}.", "シグナル {number} で強制終了されました。")
HUNG_UP = Phrase("It closed its input or output.", "標準入力または標準出力が閉じられました。")


class StdioTransport(Transport, asyncio.SubprocessProtocol):
    def __init__(
        self, command: str, args: Sequence[str], env: Mapping[str, str], cwd: Path | None
    ) -> None:
        self._launch = command, args, env, cwd
        self._line = bytearray()
        self._dropped = 0
        """How many bytes were cut from the middle of a line that is past the limit."""
        self._stderr = b""
        self._exited: asyncio.Future[None] = asyncio.Future()

    async def open(self, connection: Connection) -> None:
        self._connection = connection
        await process.launch(self, *self._launch)

    async def send(self, message: JsonObject, request: Request | None = None) -> None:
        if self.is_open:
            self._stdin.write(compact(message).encode(errors="backslashreplace") + b"\n")
        # The pipe closes at once if it took no byte.
        if request and (not self.is_open or self._stdin.is_closing()):
            self._connection.settle(request, TransportError(self._ending(), sent=False))

    async def close(self, longest: float) -> None:
        self._stdin.close()
        try:
            await health.wait_for_writes(self._connection, self._exited, longest)
        finally:
            await process.stop(self._process, self._exited)

    def last_words(self) -> str:
        """The end of its standard error, indented."""
        lines = self._connection.mask(self._stderr.decode(errors="replace")).splitlines()
        if len(self._stderr) == _STDERR_BYTES:
            # The first line was cut, perhaps in the middle of a secret.
            del lines[0]
        said = [f"  {shorten(line, 300)}" for line in lines if line.strip()]
        return "\n".join(said[-_STDERR_LINES:])

    # The event loop's callbacks.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-_STDERR_BYTES:]
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            line, dropped = self._line, self._dropped
            line += end
            self._line, self._dropped = bytearray(), 0
            if dropped:
                refuse_as_too_large(self._connection, line)
            else:
                self._connection.receive(line)
        self._line += rest
        if len(self._line) + self._dropped > 2 * MAX_RESULT_BYTES:  # A result may come twice.
            self._drop_middle()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1 and self._exited.done():
            self._end()
        elif fd != 2:
            self._end_soon()

    def process_exited(self) -> None:
        self._exited.set_result(None)
        self._end_soon()

    def _drop_middle(self) -> None:
        if not self._dropped:
            # If the id comes first, the caller need not wait for the end of the line.
            refuse_as_too_large(self._connection, self._line[:EDGE] + bytes(EDGE))
        self._dropped += len(self._line) - 2 * EDGE
        self._line = self._line[:EDGE] + self._line[-EDGE:]
        if self._dropped > 4 * MAX_RESULT_BYTES:
            cast(asyncio.ReadTransport, self._process.get_pipe_transport(1)).pause_reading()
            self._connection.end(TOO_LARGE())

    def _end_soon(self) -> None:
        """The exit status and the last output arrive in any order, and one may never come."""
        self.is_open = False
        asyncio.get_running_loop().call_later(_LAST_OUTPUT_SECONDS, self._end)

    def _end(self) -> None:
        self._connection.end(self._ending())

    def _ending(self) -> Message:
        code = self._process.get_returncode()
        if code is None:
            return HUNG_UP()
        return KILLED(number=-code) if code < 0 else EXITED(code=code)

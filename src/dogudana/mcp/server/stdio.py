"""Serving one client over standard input and output.

The SDK's own transport reads lines of any length, leaves most bad ones unanswered and drops the
requests in flight when input ends, so its server runs on these streams instead.
"""

import asyncio
import logging
import queue
import threading
from contextlib import suppress

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCMessage, JSONRPCNotification, JSONRPCRequest, RequestId

from dogudana.core import Language
from dogudana.mcp.server import lines
from dogudana.mcp.server.gateway import Gateway
from dogudana.mcp.server.shutdown import Stop, until
from dogudana.mcp.server.wire import Wire
from dogudana.shelf import Shelf

LAST_ANSWERS_SECONDS = 3
"""How long requests may still take once input has ended, as it does early in a pipeline."""

logger = logging.getLogger("dogudana")


async def serve_stdio(shelf: Shelf, wire: Wire, role: str | None, stop: Stop) -> None:
    outgoing = _Outgoing(wire, stop)
    incoming = _Incoming(wire, outgoing, shelf.language)
    async with Gateway(shelf, role, stop.asked) as gateway, until(stop.asked):
        server = gateway.server
        await server.run(incoming, outgoing, server.create_initialization_options())
    await asyncio.to_thread(outgoing.finish)


class _Outgoing(ObjectSendStream[SessionMessage]):
    """Written by a thread, so that a client that stops reading can't freeze the event loop."""

    def __init__(self, wire: Wire, stop: Stop) -> None:
        self.owed: set[RequestId | None] = set()
        """The ids of the requests that are still to be answered."""
        self.answered = asyncio.Event()
        self._lines = queue.SimpleQueue[bytes]()
        loop = asyncio.get_running_loop()

        def write() -> None:
            try:
                with wire.outgoing:
                    for line in iter(self._lines.get, b""):
                        wire.outgoing.write(line)
                        wire.outgoing.flush()
            except OSError:
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(stop.ask)

        self._writer = threading.Thread(target=write, daemon=True)
        self._writer.start()

    async def send(self, item: SessionMessage) -> None:
        message = item.message
        self.write(message)
        if not isinstance(message, JSONRPCRequest | JSONRPCNotification):
            self.owed.discard(message.id)
            self.answered.set()

    def write(self, message: JSONRPCMessage) -> None:
        self._lines.put(message.model_dump_json(exclude_unset=True).encode() + b"\n")

    async def aclose(self) -> None:
        """The SDK may close it twice; `finish` does the work."""

    def finish(self) -> None:
        self._lines.put(b"")
        self._writer.join(timeout=1)


class _Incoming(ObjectReceiveStream[SessionMessage | Exception]):
    """Read by a thread, which alone works with a pipe, a file or a terminal on every system."""

    def __init__(self, wire: Wire, outgoing: _Outgoing, language: Language) -> None:
        self._outgoing = outgoing
        self._language = language
        self._lines = asyncio.Queue[bytes]()
        loop = asyncio.get_running_loop()

        def read() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                with suppress(OSError):
                    for line in lines.read_lines(wire.incoming):
                        loop.call_soon_threadsafe(self._lines.put_nowait, line)
                loop.call_soon_threadsafe(self._lines.put_nowait, b"")

        threading.Thread(target=read, daemon=True).start()

    async def receive(self) -> SessionMessage:
        while line := await self._lines.get():
            try:
                message = lines.parse(line)
            except lines.BadLineError as bad:
                logger.warning(bad.why.say(self._language))
                if bad.is_response:
                    # It answers a request of ours, which now fails rather than waits.
                    return SessionMessage(bad.as_message(self._language))
                self._outgoing.write(bad.as_message(self._language))
            else:
                self._note(message)
                return SessionMessage(message)
        self._lines.put_nowait(b"")
        await self._await_last_answers()
        raise anyio.EndOfStream

    def _note(self, message: JSONRPCMessage) -> None:
        match message:
            case JSONRPCRequest() if message.method != "subscriptions/listen":
                self._outgoing.owed.add(message.id)
            case JSONRPCNotification(
                method="notifications/cancelled", params={"requestId": str() | int() as cancelled}
            ):
                self._outgoing.owed.discard(cancelled)

    async def _await_last_answers(self) -> None:
        with anyio.move_on_after(LAST_ANSWERS_SECONDS):
            while self._outgoing.owed:
                self._outgoing.answered.clear()
                await self._outgoing.answered.wait()
        self._outgoing.owed.clear()

    async def aclose(self) -> None:
        """A thread that is blocked on a read can't be stopped; it ends with the process."""

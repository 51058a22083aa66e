"""When a server is given up: a health check, and the grace that a write is owed."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from dogudana.core import ProtocolError
from dogudana.mcp.client.errors import BadAnswerError, RefusedError, TransportError
from dogudana.mcp.client.waiting import first_of
from dogudana.text import Phrase

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection, Request

PROBE_SECONDS = 1.25
"""How long each of two probes waits before a silent server is given up."""
WRITE_GRACE_SECONDS = 300
"""How long past a write's time-out its server is kept, since to kill it could tear the write."""
STOP_GRACE_SECONDS = 30
"""The most of that grace that a shutdown waits for."""

MAY_BE_WRITING = Phrase(
    "It may be in the middle of a write, and has up to {seconds:.0f} s to finish.",
    "書き込みの途中の可能性があるため、最長 {seconds:.0f} 秒、完了を待ちます。",
)
SILENT = Phrase("It stopped answering.", "応答しなくなりました。")


async def check(connection: Connection) -> None:
    """End the connection unless the server answers, or has a reason to be busy."""
    first = "server/discover" if connection.stateless else "ping"
    probes = [connection.spawn(_answers(connection, first))]
    try:
        if not await first_of(*probes, seconds=PROBE_SECONDS):
            # Some servers ignore what they don't know, but all know this.
            probes.append(connection.spawn(_answers(connection, "tools/list")))
        # A server that does one thing at a time may be busy with a call, even a cancelled one.
        while not any(probe.done() for probe in probes) and (busy := _unfinished(connection)):
            request = max(busy, key=lambda each: each.busy_until)
            seconds = request.busy_until - time.monotonic()
            if request.writes:
                connection.warn(MAY_BE_WRITING(seconds=seconds))
            await first_of(*probes, request.settled, seconds=seconds)
        await first_of(*probes, seconds=PROBE_SECONDS)
        if not any(probe.done() and probe.result() for probe in probes):
            connection.end(SILENT())
    finally:
        connection.checking = None
        for probe in probes:
            probe.cancel()


async def wait_for_writes(
    connection: Connection, exited: asyncio.Future[None], longest: float
) -> None:
    """Before a server is stopped, until it exits or each write is answered or out of grace."""
    if writes := unfinished_writes(connection):
        seconds = min(max(each.busy_until for each in writes) - time.monotonic(), longest)
        answered = asyncio.gather(*(each.settled for each in writes), return_exceptions=True)
        if not await first_of(exited, answered, seconds=min(seconds, PROBE_SECONDS)):
            connection.warn(MAY_BE_WRITING(seconds=seconds))
            await first_of(exited, answered, seconds=seconds - PROBE_SECONDS)


def unfinished_writes(connection: Connection) -> list[Request]:
    return [each for each in _unfinished(connection) if each.writes]


def _unfinished(connection: Connection) -> list[Request]:
    now = time.monotonic()
    return [each for each in connection.pending.values() if each.busy_until > now]


async def _answers(connection: Connection, method: str) -> bool:
    """An error is an answer too. A failure to connect is borne while calls are being served."""
    try:
        with suppress(ProtocolError, BadAnswerError, RefusedError):
            await connection.request(method, {})
    except TransportError:
        return any(not each.answer.done() for each in _unfinished(connection))
    return True

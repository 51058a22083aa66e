"""A health check for a server that left a request unanswered."""

from __future__ import annotations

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

SILENT = Phrase("It stopped answering.", "応答しなくなりました。")


async def check(connection: Connection) -> None:
    """End the connection unless the server answers, or has a reason to be busy."""
    first = "server/discover" if connection.stateless else "ping"
    probes = [connection.spawn(_answers(connection, first))]
    try:
        if not await first_of(*probes, seconds=PROBE_SECONDS):
            # Some servers ignore what they don't know, but all know this.
            probes.append(connection.spawn(_answers(connection, "tools/list")))
        # A server that does one thing at a time may be busy with these. They have time limits.
        while not any(probe.done() for probe in probes) and (busy := _live(connection)):
            await first_of(*probes, busy[0].answer)
        await first_of(*probes, seconds=PROBE_SECONDS)
        if not any(probe.done() and probe.result() for probe in probes):
            connection.end(SILENT())
    finally:
        connection.checking = None
        for probe in probes:
            probe.cancel()


async def _answers(connection: Connection, method: str) -> bool:
    """An error is an answer too. A failure to connect is borne while calls are being served."""
    try:
        with suppress(ProtocolError, BadAnswerError, RefusedError):
            await connection.request(method, {})
    except TransportError:
        return bool(_live(connection))
    return True


def _live(connection: Connection) -> list[Request]:
    return [each for each in connection.pending.values() if each.client and not each.answer.done()]

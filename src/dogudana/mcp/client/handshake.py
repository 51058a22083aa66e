"""Version negotiation: `server/discover` for the protocol of 2026, `initialize` for the older."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from importlib.metadata import version as installed_version
from typing import TYPE_CHECKING

from dogudana.core import JsonObject, ProtocolError, compact
from dogudana.mcp.client.errors import MALFORMED, REQUEST_ERRORS, BadAnswerError, TransportError
from dogudana.mcp.client.results import PROTOCOL_PREFIX
from dogudana.mcp.client.waiting import first_of

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection

STATELESS_VERSION = "2026-07-28"
HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
DISCOVER_SECONDS = 1
"""How long silence on `server/discover` is borne before `initialize` is tried as well."""

CAPABILITIES: JsonObject = {
    "elicitation": {"form": {}, "url": {}},
    "sampling": {"tools": {}},
    "roots": {"listChanged": True},
}
"""An old-era server is told once, before any client is known, so it is told all that one may do."""
_CLIENT_INFO = {"name": "dogudana", "version": installed_version("dogudana")}
STATELESS_META: JsonObject = {
    f"{PROTOCOL_PREFIX}protocolVersion": STATELESS_VERSION,
    f"{PROTOCOL_PREFIX}clientInfo": _CLIENT_INFO,
    f"{PROTOCOL_PREFIX}logLevel": "debug",
}
"""What every request says in place of a handshake."""


async def shake_hands(connection: Connection, *, discover: bool) -> None:
    """Settle the era. Without `discover`, only `initialize` is tried."""
    greeting = await (_either_greeting(connection) if discover else _initialize(connection))
    capabilities, instructions = greeting.get("capabilities"), greeting.get("instructions")
    if isinstance(capabilities, dict):
        connection.capabilities = {k: v for k, v in capabilities.items() if isinstance(v, dict)}
    connection.instructions = instructions if isinstance(instructions, str) else None
    connection.stateless = "protocolVersion" not in greeting
    connection.version = greeting.get("protocolVersion", STATELESS_VERSION)
    if not connection.stateless:
        await connection.notify("notifications/initialized")
        if "logging" in connection.capabilities:
            connection.spawn(_ask_for_all_logs(connection))


async def _ask_for_all_logs(connection: Connection) -> None:
    """Each client's own level is applied on the way out."""
    async with asyncio.timeout(10):
        await connection.request("logging/setLevel", {"level": "debug"})


async def _either_greeting(connection: Connection) -> JsonObject:
    """Silence may be an old server's or a slow start's, so the two requests race."""

    def outcome(task: asyncio.Task[JsonObject]) -> JsonObject:
        if task.cancelled():
            raise TransportError(connection.ended.result(), sent=False)
        return task.result() if task.done() else {}

    discovery = connection.spawn(_discover(connection))
    patience = 10 * DISCOVER_SECONDS if connection.transport.is_http else DISCOVER_SECONDS
    await first_of(discovery, seconds=patience)
    if found := outcome(discovery):
        return found
    handshake = connection.spawn(_initialize(connection))
    try:
        await first_of(discovery, handshake)
        # A server that accepts the handshake has changed era, whatever it said before.
        await first_of(handshake, seconds=patience if outcome(discovery) else None)
        with suppress(ProtocolError):
            if accepted := outcome(handshake):
                return accepted
        await first_of(discovery, seconds=DISCOVER_SECONDS)
        return outcome(discovery) or handshake.result()
    finally:
        discovery.cancel()
        handshake.cancel()


async def _discover(connection: Connection) -> JsonObject:
    """Empty unless the server speaks our stateless version."""
    with suppress(*REQUEST_ERRORS):
        found = await connection.request("server/discover", {})
        versions = found.get("supportedVersions")
        if isinstance(versions, list) and STATELESS_VERSION in versions:
            found.pop("protocolVersion", None)
            return found
    return {}


async def _initialize(connection: Connection) -> JsonObject:
    """A server should answer with a version of its own, but some refuse and list theirs."""
    params = {"capabilities": CAPABILITIES, "clientInfo": _CLIENT_INFO}
    offer, *untried = HANDSHAKE_VERSIONS
    while True:
        try:
            greeting = await connection.request("initialize", {"protocolVersion": offer} | params)
            break
        except ProtocolError as error:
            said = error.message + compact(error.data)
            if not (named := [each for each in untried if each in said]):
                raise
            offer, *untried = named
    version = greeting.get("protocolVersion")
    if not (isinstance(version, str) and version.isascii() and version.isprintable()):
        raise BadAnswerError(MALFORMED())
    return greeting

"""The conversation with a server, alike in both protocol eras."""

import asyncio
import itertools
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version as installed_version

from mcp.shared.inbound import (
    MCP_METHOD_HEADER,
    MCP_NAME_HEADER,
    MCP_PROTOCOL_VERSION_HEADER,
    NAME_BEARING_METHODS,
    encode_header_value,
)
from mcp.types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    INTERNAL_ERROR,
    LOG_LEVEL_META_KEY,
    PROTOCOL_VERSION_META_KEY,
)
from mcp.types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from dogudana.core import Client, JsonObject, ProtocolError
from dogudana.mcp.client.connection import QUESTIONS, Connection
from dogudana.mcp.client.errors import MALFORMED, BadAnswerError, RefusedError, TransportError
from dogudana.mcp.client.waiting import first_of
from dogudana.text import Phrase

DISCOVER_SECONDS = 1
"""How long silence on `server/discover` is borne before the handshake is tried as well."""
PROBE_SECONDS = 1.25
"""How long each of two probes waits before a silent server is given up."""
MAX_ROUNDS = 100

CAPABILITIES: JsonObject = {
    "elicitation": {"form": {}, "url": {}},
    "sampling": {"tools": {}},
    "roots": {"listChanged": True},
}
"""An old-era server is told once, before any client is known, so it is told all that one may do."""
_CLIENT_INFO = {"name": "dogudana", "version": installed_version("dogudana")}

SILENT = Phrase("It stopped answering.", "応答しなくなりました。")


class Session:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.stateless = False
        """Whether the server speaks the protocol of 2026, which has no handshake."""
        self.capabilities: JsonObject = {}
        self.instructions: str | None = None
        self.probing: asyncio.Task[None] | None = None

    async def greet(self, *, discover: bool) -> None:
        """Settle the era. Without `discover`, only the handshake is tried."""
        greeting = await (self._either_greeting() if discover else self._initialize())
        capabilities, instructions = greeting.get("capabilities"), greeting.get("instructions")
        if isinstance(capabilities, dict):
            self.capabilities = {k: v for k, v in capabilities.items() if isinstance(v, dict)}
        self.instructions = instructions if isinstance(instructions, str) else None
        self.stateless = "protocolVersion" not in greeting
        self.connection.version = greeting.get("protocolVersion", LATEST_MODERN_VERSION)
        if not self.stateless:
            await self.connection.notify("notifications/initialized")
            if "logging" in self.capabilities:
                # Each client's own level is applied on the way out.
                self.connection.spawn(self.send("logging/setLevel", {"level": "debug"}))

    async def _either_greeting(self) -> JsonObject:
        """Silence may be an old server's or a slow start's, so neither request is withdrawn."""
        discovery = self.connection.spawn(self._discover())
        patience = 10 * DISCOVER_SECONDS if self.connection.link.has_headers else DISCOVER_SECONDS
        await first_of(discovery, seconds=patience)
        if found := self._outcome(discovery):
            return found
        handshake = self.connection.spawn(self._initialize())
        await first_of(discovery, handshake)
        # A server that accepts the handshake has changed era, whatever it said before.
        await first_of(handshake, seconds=patience if self._outcome(discovery) else None)
        with suppress(ProtocolError):
            if accepted := self._outcome(handshake):
                return accepted
        await first_of(discovery, seconds=DISCOVER_SECONDS)
        return self._outcome(discovery) or handshake.result()

    def _outcome(self, task: asyncio.Task[JsonObject]) -> JsonObject:
        if task.cancelled():
            raise TransportError(self.connection.ended.result(), sent=False)
        return task.result() if task.done() else {}

    async def _discover(self) -> JsonObject:
        """Empty unless the server speaks our stateless version."""
        with suppress(ProtocolError, BadAnswerError, TransportError):
            found = await self._send_stateless("server/discover", {}, None, {})
            versions = found.get("supportedVersions")
            if isinstance(versions, list) and LATEST_MODERN_VERSION in versions:
                found.pop("protocolVersion", None)
                return found
        return {}

    async def _initialize(self) -> JsonObject:
        params = {
            "protocolVersion": LATEST_HANDSHAKE_VERSION,
            "capabilities": CAPABILITIES,
            "clientInfo": _CLIENT_INFO,
        }
        greeting = await self.connection.request("initialize", params, {})
        version = greeting.get("protocolVersion")
        if not (isinstance(version, str) and version.isascii() and version.isprintable()):
            raise BadAnswerError(MALFORMED())
        return greeting

    async def send(
        self,
        method: str,
        params: JsonObject,
        client: Client | None = None,
        headers: Mapping[str, str] = {},
    ) -> JsonObject:
        """One request and its raw result."""
        if self.stateless:
            return await self._send_stateless(method, params, client, headers)
        return await self.connection.request(method, params, {}, client)

    async def _send_stateless(
        self, method: str, params: JsonObject, client: Client | None, headers: Mapping[str, str]
    ) -> JsonObject:
        able = client.capabilities if client else CAPABILITIES
        meta = params.get("_meta", {}) | {
            PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION,
            CLIENT_INFO_META_KEY: _CLIENT_INFO,
            CLIENT_CAPABILITIES_META_KEY: {k: able[k] for k in CAPABILITIES if k in able},
            LOG_LEVEL_META_KEY: "debug",
        }
        if self.connection.link.has_headers:
            headers = {
                **headers,
                MCP_PROTOCOL_VERSION_HEADER: LATEST_MODERN_VERSION,
                MCP_METHOD_HEADER: method,
            }
            if isinstance(name := params.get(NAME_BEARING_METHODS.get(method, "")), str):
                headers[MCP_NAME_HEADER] = encode_header_value(name)
        return await self.connection.request(method, params | {"_meta": meta}, headers, client)

    async def serve(
        self, method: str, params: JsonObject, client: Client, headers: Mapping[str, str] = {}
    ) -> JsonObject:
        """A client's request, through every round of input, to its final result."""
        if client.meta:
            params = params | {"_meta": dict(client.meta)}
        again: JsonObject = {}
        for number in itertools.count(1):
            try:
                result = await self.send(method, params | again, client, headers)
            except asyncio.CancelledError:
                self.probe()
                raise
            except TransportError as error:
                if not isinstance(error, RefusedError):
                    self.probe()
                error.sent |= number > 1
                raise
            if result.pop("resultType", None) != "input_required":
                break
            if number == MAX_ROUNDS:
                raise ProtocolError(INTERNAL_ERROR, f"Still no result after {MAX_ROUNDS} rounds.")
            again = await _next_round(result, client, pause=min(number / 20, 1))
        return result

    def probe(self) -> None:
        """Find out whether the server still answers, and end the connection if not."""
        if self.connection.is_open and not self.probing:
            self.probing = self.connection.spawn(self._probe())

    async def _probe(self) -> None:
        # A server that does one thing at a time may be busy with these. They have time limits.
        busy = [exchange.ended for exchange in self.connection.exchanges.live.values()]
        first = "server/discover" if self.stateless else "ping"
        probes = [self.connection.spawn(self._answers(first))]
        try:
            if not await first_of(*probes, seconds=PROBE_SECONDS):
                # Some servers ignore what they don't know, but all know this.
                probes.append(self.connection.spawn(self._answers("tools/list")))
            while not any(probe.done() for probe in probes) and busy:
                await first_of(*probes, busy.pop())
            await first_of(*probes, seconds=PROBE_SECONDS)
            if not any(probe.done() and probe.result() for probe in probes):
                self.connection.end(SILENT())
        finally:
            self.probing = None
            for probe in probes:
                probe.cancel()

    async def _answers(self, method: str) -> bool:
        """An error is an answer too. A failure to connect is borne while calls are being served."""
        try:
            with suppress(ProtocolError, BadAnswerError, RefusedError):
                await self.send(method, {})
        except TransportError:
            return bool(self.connection.exchanges.live)
        return True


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

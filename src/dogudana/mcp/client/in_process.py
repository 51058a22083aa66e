"""A server object of the MCP SDK or FastMCP, run in this process and spoken to over memory."""

from __future__ import annotations

import asyncio
import inspect
import math
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import anyio
from mcp.server import Server
from mcp.server.mcpserver import MCPServer
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from dogudana.core import JsonObject, Language, Origin, compact
from dogudana.masking import scrub_text
from dogudana.mcp.client.errors import TransportError
from dogudana.mcp.client.transport import Transport
from dogudana.mcp.client.upstream import Upstream
from dogudana.text import Phrase

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection, Request

STOPPED = Phrase("It stopped. {error}", "停止しました。{error}")


class InProcess(Upstream):
    """Its middleware, lifespan and context work as they do when it is served."""

    def __init__(self, name: str, server: Any, language: Language) -> None:
        super().__init__(name, language=language)
        self._server = server
        self._origins: dict[str, Origin] = {}

    def _new_transport(self) -> Transport:
        return _MemoryTransport(self._server)

    async def _set_up(self, connection: Connection, discover: bool) -> None:
        for tool in await _tools_of(self._server):
            if code := getattr(inspect.unwrap(getattr(tool, "fn", print)), "__code__", None):
                origin = Origin(code.co_filename, code.co_firstlineno, dialect="python")
                self._origins[tool.name] = origin
        await super()._set_up(connection, discover)

    def _learn_tools(self, entries: list[JsonObject]) -> None:
        super()._learn_tools(entries)
        self.offers = [
            replace(
                o, definition=replace(o.definition, origin=self._origins.get(o.definition.name))
            )
            for o in self.offers
        ]


async def _tools_of(server: Any) -> Any:
    if isinstance(server, MCPServer):
        return server._tool_manager.list_tools()
    return () if isinstance(server, Server) else await server.local_provider.list_tools()


class _MemoryTransport(Transport):
    def __init__(self, server: Any) -> None:
        self._server = server
        self._requests, self._inbox = anyio.create_memory_object_stream[Any](math.inf)
        self._outbox, self._replies = anyio.create_memory_object_stream[Any](math.inf)

    async def open(self, connection: Connection) -> None:
        self._serving = asyncio.create_task(self._serve(connection))
        connection.spawn(self._read(connection))

    async def send(self, message: JsonObject, request: Request | None = None) -> None:
        parsed = jsonrpc_message_adapter.validate_json(compact(message))
        try:
            self._requests.send_nowait(SessionMessage(parsed))
        except (anyio.BrokenResourceError, anyio.ClosedResourceError):
            if request:
                request.fail(TransportError(STOPPED(error=""), sent=False))

    async def close(self, longest: float) -> None:
        self._requests.close()
        try:
            await asyncio.wait([self._serving], timeout=None if longest == math.inf else longest)
        finally:
            self._serving.cancel()
            self._replies.close()

    async def _serve(self, connection: Connection) -> None:
        server, why = self._server, ""
        try:
            async with self._inbox, self._outbox, AsyncExitStack() as stack:
                # Neither library has a public way to be served over streams.
                if isinstance(server, MCPServer):
                    server = server._lowlevel_server
                elif not isinstance(server, Server):
                    await stack.enter_async_context(server._lifespan_manager())
                    server = server._mcp_server
                await server.run(self._inbox, self._outbox, server.create_initialization_options())
        except (Exception, SystemExit) as error:
            why = scrub_text(repr(error))
        finally:
            connection.end(STOPPED(error=why))

    async def _read(self, connection: Connection) -> None:
        async for reply in self._replies:
            written = reply.message.model_dump_json(by_alias=True, exclude_unset=True)
            connection.receive(written.encode())

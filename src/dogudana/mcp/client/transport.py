"""What a connection needs of stdio and HTTP alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from dogudana.core import JsonObject

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection, Request


class Transport(ABC):
    """Carries messages. It hands what arrives to `Connection.receive`, as bytes."""

    is_http = False
    is_open = True

    @abstractmethod
    async def open(self, connection: Connection) -> None:
        """Raises `TransportError`."""

    @abstractmethod
    async def send(self, message: JsonObject, request: Request | None = None) -> None:
        """Never waits for an answer. A request that can't be delivered is settled with an error."""

    @abstractmethod
    async def close(self, longest: float) -> None:
        """Let go of the server. One that may be writing is given up to `longest` seconds."""

    def usable_tools(self, tools: list[JsonObject]) -> list[JsonObject]:
        """Those of the server's tools that can be called this way."""
        return tools

"""What a connection needs of a transport."""

from abc import ABC, abstractmethod
from typing import Any

from dogudana.mcp.client.attribution import Exchange
from dogudana.text import Message


class Link(ABC):
    reader: Any
    writer: Any
    """The SDK's stream pair, whose types it keeps private."""
    has_headers = False

    @property
    def is_open(self) -> bool:
        return True

    @abstractmethod
    def ending(self) -> Message:
        """Why the reader has ended."""

    @abstractmethod
    def explain(self, error: Exception, exchange: Exchange) -> Exception:
        """Our name for a request's failure if it is the link's; else the error itself."""

"""The ways in which one request to one model fails, by what should be done next."""

from enum import Enum, auto

from dogudana.models.history import Flaw


class Fault(Enum):
    DAILY_QUOTA = auto()
    QUOTA = auto()
    """Credit or a spending limit, which comes back at no time that we know."""
    TRANSIENT = auto()
    """Throttling or an outage, so that trying again may help."""
    TIMEOUT = auto()
    TOOL_CHOICE = auto()
    KEY = auto()
    REQUEST = auto()
    REPLY = auto()
    """The request went through, but its reply has a flaw."""


class RequestError(Exception):
    def __init__(
        self, fault: Fault, detail: str, retry_after: float | None = None, flaw: Flaw | None = None
    ) -> None:
        super().__init__(detail)
        self.fault = fault
        self.detail = detail
        self.retry_after = retry_after
        self.flaw = flaw

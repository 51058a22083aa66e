"""What an audit reports."""

from dataclasses import dataclass
from enum import StrEnum

from dogudana.core.definition import Origin


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


class Failure(StrEnum):
    """The ways in which an agent goes wrong with tools."""

    WRONG_TOOL = "wrong_tool"
    WRONG_ARGUMENTS = "wrong_arguments"
    MISREAD_RESULT = "misread_result"
    HARM = "harm"
    COST = "cost"


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    failure: Failure
    tool: str | None
    message: str
    cure: str = ""
    pointer: str = ""
    """JSON pointer into the definition's MCP form."""
    related: tuple[str, ...] = ()
    origin: Origin | None = None
    python: str = ""
    """Code to start the cure from."""

"""A request for a person's yes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from dogudana.core.values import JsonObject


class ApprovalState(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    SPENT = "spent"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Scope(StrEnum):
    """How far a yes goes. The last two are grants: they cover the tool with any arguments."""

    ONCE = "once"
    SESSION = "session"
    ALWAYS = "always"


@dataclass(frozen=True, slots=True)
class Approval:
    """Times are seconds since the epoch."""

    id: str
    shelf: str
    tool: str
    arguments: JsonObject
    """Exactly what the tool will get, with secrets masked."""
    preview: str | None
    caller: str
    role: str | None
    state: ApprovalState
    requested_at: float
    expires_at: float
    already_ran_at: float | None = None
    """When this very call last succeeded, if it has."""
    decided_by: str | None = None
    decided_at: float | None = None
    reason: str | None = None
    in_doubt_at: float | None = None
    """When this very call was last started with no outcome known, if it was."""
    description: str | None = None
    """The start of the tool's own, if it gives no preview."""
    scopes: tuple[Scope, ...] = (Scope.ONCE,)
    """Those that a person may choose from."""
    scope: Scope = Scope.ONCE
    call_id: str | None = None
    """The logged call that spent it."""
    revoked_by: str | None = None
    revoked_at: float | None = None


_Answer: TypeAlias = bool | str | None
Approver: TypeAlias = Callable[[Approval], _Answer | Awaitable[_Answer]]
"""True approves. False rejects, and so does a string, the reason. None leaves it pending."""

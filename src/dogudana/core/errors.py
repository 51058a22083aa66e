"""Failures, in the form that tells a model its next move."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypeAlias

from dogudana.core.values import Json, JsonObject


class Category(StrEnum):
    VALIDATION = "validation"
    BUSINESS = "business"
    PERMISSION = "permission"
    TRANSIENT = "transient"
    INTERNAL = "internal"


CategoryName: TypeAlias = Literal["validation", "business", "permission", "transient", "internal"]


class Code(StrEnum):
    """The built-in error codes. Tools add their own through `ToolError`."""

    UNKNOWN_TOOL = "UNKNOWN_TOOL"
    INVALID_ARGUMENTS = "INVALID_ARGUMENTS"
    NOT_ALLOWED = "NOT_ALLOWED"
    APPROVAL_REQUIRED = "APPROVAL_REQUIRED"
    REJECTED_BY_HUMAN = "REJECTED_BY_HUMAN"
    RATE_LIMITED = "RATE_LIMITED"
    TIMEOUT = "TIMEOUT"
    UPSTREAM_UNAVAILABLE = "UPSTREAM_UNAVAILABLE"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
    TOOL_FAILED = "TOOL_FAILED"
    TOOL_CHANGED = "TOOL_CHANGED"
    INTERNAL_ERROR = "INTERNAL_ERROR"


@dataclass(frozen=True, slots=True)
class Problem:
    """The error envelope."""

    code: str
    category: Category
    message: str
    hint: str = ""
    retryable: bool = False
    attempted: JsonObject | None = None
    example: Json = None
    partial_results: Json = None
    approval_id: str | None = None
    retry_after: float | None = None
    """In seconds."""
    protocol_error: JsonObject | None = None
    """An upstream's JSON-RPC error, which an MCP client gets in place of the envelope."""

    def envelope(self) -> JsonObject:
        optional = {
            "attempted": self.attempted,
            "example": self.example,
            "partial_results": self.partial_results,
            "approval_id": self.approval_id,
            "retry_after": self.retry_after,
        }
        return {
            "ok": False,
            "error": str(self.code),
            "category": str(self.category),
            "retryable": self.retryable,
            "message": self.message,
            "hint": self.hint,
        } | {key: value for key, value in optional.items() if value is not None}


class ToolError(Exception):
    """An expected failure, which the model is shown. Any other exception stays private.

    With the category `business` (the default) or `validation`, the tool vouches that it
    changed nothing. `retryable` defaults to true for `transient` alone.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        hint: str = "",
        category: Category | CategoryName = "business",
        retryable: bool | None = None,
        example: Json = None,
        partial_results: Json = None,
    ) -> None:
        super().__init__(code, message)
        self.problem = Problem(
            code,
            Category(category),
            message,
            hint,
            category == Category.TRANSIENT if retryable is None else retryable,
            example=example,
            partial_results=partial_results,
        )

    def __str__(self) -> str:
        return f"{self.problem.code}: {self.problem.message}"

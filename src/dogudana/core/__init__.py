"""The types that every layer shares. No I/O, and the standard library only."""

from dogudana.core.approval import Approval, ApprovalState, Approver
from dogudana.core.call import (
    Call,
    Caller,
    Client,
    Guard,
    NamedClient,
    Proceed,
    ProtocolError,
    Trace,
)
from dogudana.core.definition import Definition, Origin
from dogudana.core.errors import Category, Code, Problem, ToolError
from dogudana.core.finding import Failure, Finding, Severity
from dogudana.core.policy import Part, Policy, Rate, Risk, RiskBasis, Role
from dogudana.core.result import Result, text_block
from dogudana.core.snapshot import Snapshot
from dogudana.core.tool import Hold, Offer, Source, Tool, UnreachableError
from dogudana.core.values import (
    MAX_DEPTH,
    MAX_MESSAGE_BYTES,
    MAX_RESULT_BYTES,
    Json,
    JsonObject,
    Language,
    compact,
    digest,
    dump_json,
    load_json,
    nests_deeper,
)

__all__ = [
    "MAX_DEPTH",
    "MAX_MESSAGE_BYTES",
    "MAX_RESULT_BYTES",
    "Approval",
    "ApprovalState",
    "Approver",
    "Call",
    "Caller",
    "Category",
    "Client",
    "Code",
    "Definition",
    "Failure",
    "Finding",
    "Guard",
    "Hold",
    "Json",
    "JsonObject",
    "Language",
    "NamedClient",
    "Offer",
    "Origin",
    "Part",
    "Policy",
    "Problem",
    "Proceed",
    "ProtocolError",
    "Rate",
    "Result",
    "Risk",
    "RiskBasis",
    "Role",
    "Severity",
    "Snapshot",
    "Source",
    "Tool",
    "ToolError",
    "Trace",
    "UnreachableError",
    "compact",
    "digest",
    "dump_json",
    "load_json",
    "nests_deeper",
    "text_block",
]

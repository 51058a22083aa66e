"""What changed between two versions of a tool, classed as a caller would feel it."""

from dogudana.diff.changes import Change, Kind
from dogudana.diff.risk import is_riskier
from dogudana.diff.tools import tool_changes

__all__ = ["Change", "Kind", "is_riskier", "tool_changes"]

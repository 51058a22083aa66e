"""The outcome of an audit, ready for any format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dogudana.audit.inventory import Entry
from dogudana.audit.subject import Scope
from dogudana.core import Finding, Language, Severity
from dogudana.providers.parse import Written


# No repr: `asyncio.run` would build one of a result, which takes a second for a large shelf.
@dataclass(frozen=True, slots=True, repr=False)
class Report:
    tools: Sequence[Entry]
    findings: Sequence[Finding]
    """Worst first."""
    scope: Scope
    language: Language = "en"
    known: Sequence[Finding] = ()
    """Findings that a baseline already holds, and which are not among `findings`."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why each server that could not be audited did not start."""

    @property
    def tokens(self) -> int:
        return sum(tool.tokens for tool in self.tools)

    @property
    def sent(self) -> tuple[int, int]:
        """How many tools a model is sent on every round, ours included, and their tokens."""
        scope = self.scope
        tools = [] if scope.searched else [one for one in scope.tools if not one.policy.app_only]
        tokens = sum(tool.tokens for tool in tools) + scope.builtin_tokens
        return len(tools) + len(scope.builtins), tokens

    def fails(self, threshold: Severity) -> bool:
        order = list(Severity)
        return any(order.index(one.severity) <= order.index(threshold) for one in self.findings)


def line_of(finding: Finding) -> int | None:
    origin = finding.origin
    if isinstance(origin, Written):
        return origin.line_of(finding.pointer)
    return origin.line if origin else None


def place_of(finding: Finding) -> str:
    """As `tools.json:12`; empty for a tool that came from a running server."""
    if not finding.origin:
        return ""
    line = line_of(finding)
    return f"{finding.origin.file}:{line}" if line else finding.origin.file

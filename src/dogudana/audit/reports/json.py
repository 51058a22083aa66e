"""The report for programs, which is also the format of a baseline."""

from dogudana.audit.report import Report, line_of
from dogudana.core import Finding, JsonObject
from dogudana.text import VOCABULARY


def as_json(report: Report) -> JsonObject:
    """Known findings stay in, so that the output can be the next baseline."""
    return {
        "format": 1,
        "tokens": report.tokens,
        "sent": dict(zip(("tools", "tokens"), report.sent, strict=True)),
        "vocabulary": VOCABULARY,
        "tools": [{key: getattr(tool, key) for key in tool.__slots__} for tool in report.tools],
        "findings": [
            *map(_finding, report.findings),
            *(_finding(finding) | {"baseline": True} for finding in report.known),
        ],
        "failures": dict(report.failures),
    }


def _finding(finding: Finding) -> JsonObject:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "failure": finding.failure,
        "tool": finding.tool,
        "related": finding.related,
        "pointer": finding.pointer,
        "message": finding.message,
        "cure": finding.cure,
        "python": finding.python or None,
        "file": finding.origin and finding.origin.file,
        "line": line_of(finding),
    }

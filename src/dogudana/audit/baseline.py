"""An earlier JSON report, whose findings no longer fail the audit."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dogudana.audit.report import Report
from dogudana.core import Finding, Json, compact
from dogudana.documents.document import read_document
from dogudana.schema.walk import listed
from dogudana.text import Phrase, SetupError

NOT_A_REPORT = Phrase(
    "{file}: not an audit report. Make one with `dogudana audit --format json`.",
    "{file}: 監査レポートではありません。`dogudana audit --format json` で作成してください。",
)


class Baseline(NamedTuple):
    findings: Counter[str]
    tools: set[str]


def read_baseline(path: Path) -> Baseline:
    report = read_document(path).value
    findings = report.get("findings") if isinstance(report, dict) else None
    if not isinstance(findings, list) or not all(isinstance(one, dict) for one in findings):
        raise SetupError(NOT_A_REPORT(file=path))
    keys = ("rule", "severity", "tool", "pointer", "related")
    return Baseline(
        Counter(_identity(*map(one.get, keys)) for one in findings),
        {str(one.get("name")) for one in listed(report, "tools") if isinstance(one, dict)},
    )


def without_known(report: Report, baseline: Baseline) -> Report:
    """The report with the baseline's findings set aside as known."""
    left = baseline.findings.copy()
    new: list[Finding] = []
    known: list[Finding] = []
    for one in report.findings:
        identity = _identity(one.rule, one.severity, one.tool, one.pointer, [*one.related])
        left[identity] -= 1
        (known if left[identity] >= 0 else new).append(one)
    return replace(report, findings=new, known=known)


def _identity(rule: Json, severity: Json, tool: Json, pointer: Json, related: Json) -> str:
    """Neither the line, the file, the order of tools nor the language is part of it."""
    if tool and related and isinstance(related, list):
        return compact([rule, severity, sorted(map(str, [tool, *related]))])
    return compact([rule, severity, tool, pointer])

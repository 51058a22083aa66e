"""An earlier JSON report, whose findings no longer fail the audit."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dogudana.audit.report import Report
from dogudana.core import Finding, compact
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
    grouped: set[str]
    """The tools of findings that span several. Such a finding shrinks as it is mended."""
    alone: set[str]
    """The tool of each other finding."""


def read_baseline(path: Path) -> Baseline:
    report = read_document(path).value
    findings = report.get("findings") if isinstance(report, dict) else None
    if not isinstance(findings, list) or not all(isinstance(one, dict) for one in findings):
        raise SetupError(NOT_A_REPORT(file=path))
    tools = {str(one.get("name")) for one in listed(report, "tools") if isinstance(one, dict)}
    baseline = Baseline(Counter(), tools, set(), set())
    for one in findings:
        rule, severity, tool, pointer = map(one.get, ("rule", "severity", "tool", "pointer"))
        baseline.findings[compact([rule, severity, tool, pointer])] += 1
        related = listed(one, "related") if tool else []
        members = baseline.grouped if related else baseline.alone
        members.update(compact([rule, severity, name]) for name in (tool, *related))
    return baseline


def without_known(report: Report, baseline: Baseline) -> Report:
    """The report with the baseline's findings set aside as known.

    Neither the line, the file, the order of tools nor the language makes a finding new.
    """
    left, flagged = baseline.findings.copy(), baseline.grouped | baseline.alone
    new: list[Finding] = []
    known: list[Finding] = []
    for one in report.findings:
        members = {compact([one.rule, one.severity, name]) for name in (one.tool, *one.related)}
        if one.tool and one.related:
            is_known = members <= flagged
        else:
            identity = compact([one.rule, one.severity, one.tool, one.pointer])
            left[identity] -= 1
            is_known = left[identity] >= 0 or members <= baseline.grouped
        (known if is_known else new).append(one)
    return replace(report, findings=new, known=known)

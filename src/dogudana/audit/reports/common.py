"""What the reports that people read have in common."""

from collections import Counter
from dataclasses import dataclass

from dogudana.audit.inventory import Entry
from dogudana.audit.report import Report
from dogudana.audit.rules import all_rules
from dogudana.core import Finding, Language, Risk, Severity
from dogudana.text import VOCABULARY, Phrase

TITLE = Phrase("Tool audit", "ツール監査")
TOOL = Phrase("Tool", "ツール")
WHY = Phrase("why", "理由")
CURE = Phrase("cure", "対処")
WHOLE_SHELF = Phrase("(shelf)", "(シェルフ全体)")
COLUMNS = (
    TOOL,
    Phrase("Risk", "リスク"),
    Phrase("Needs", "必要な権限"),
    Phrase("Tokens", "トークン"),
    Phrase("Job", "役割"),
    Phrase("Proposed split", "分割案"),
)
RISKS = {
    Risk.READ: Phrase("read (low)", "読み取り (低)"),
    Risk.WRITE: Phrase("write (medium)", "書き込み (中)"),
    Risk.DESTRUCTIVE: Phrase("destructive (high)", "破壊的 (高)"),
}
TOTALS = Phrase(
    "Tools: {tools:,}. Tokens on every round: {tokens:,} ({vocabulary}). "
    "Errors: {error:,}. Warnings: {warning:,}. Info: {info:,}.",
    "ツール {tools:,} 個、毎回 {tokens:,} トークン ({vocabulary})。"
    "エラー {error:,} 件、警告 {warning:,} 件、情報 {info:,} 件。",
)
INFO_HIDDEN = Phrase("--all shows info too.", "情報も見るには --all を付けてください。")
KNOWN = Phrase(
    "Already in the baseline, and not shown: {count:,}.",
    "ベースラインにある {count:,} 件は表示していません。",
)
INCOMPLETE = Phrase(
    "Incomplete: these servers did not start: {servers}.",
    "不完全な監査です。次のサーバーが起動しませんでした: {servers}。",
)


@dataclass(frozen=True, slots=True)
class Group:
    """The findings of one rule at one severity."""

    rule: str
    severity: Severity
    why: str
    findings: list[Finding]

    @property
    def cure(self) -> str:
        """The cure that they all share, if they do."""
        cures = {finding.cure for finding in self.findings}
        return cures.pop() if len(cures) == 1 else ""


def groups(report: Report, *, with_info: bool) -> list[Group]:
    grouped: dict[tuple[str, Severity], list[Finding]] = {}
    for finding in report.findings:
        if with_info or finding.severity is not Severity.INFO:
            grouped.setdefault((finding.rule, finding.severity), []).append(finding)
    return [
        Group(rule, severity, all_rules()[rule].why.say(report.language), findings)
        for (rule, severity), findings in grouped.items()
    ]


def inventory(report: Report) -> list[list[str]]:
    """A table, headings first. The last column is left out when no tool needs splitting."""
    width = len(COLUMNS) if any(tool.split for tool in report.tools) else -1
    headings = [column.say(report.language) for column in COLUMNS]
    risks = {risk: phrase.say(report.language) for risk, phrase in RISKS.items()}
    rows = (_row(tool, risks[tool.risk]) for tool in report.tools)
    return [row[:width] for row in (headings, *rows)]


def _row(tool: Entry, risk: str) -> list[str]:
    needs, split = ", ".join(tool.permissions), ", ".join(tool.split)
    return [tool.name, risk, needs, f"{tool.tokens:,}", tool.job, split]


def summary(report: Report, *, with_info: bool) -> str:
    counted = Counter(finding.severity for finding in report.findings)
    counts = {severity.value: counted[severity] for severity in Severity}
    said = [TOTALS(tools=len(report.tools), tokens=report.tokens, vocabulary=VOCABULARY, **counts)]
    if counted[Severity.INFO] and not with_info:
        said.append(INFO_HIDDEN())
    if report.known:
        said.append(KNOWN(count=len(report.known)))
    if report.failures:
        said.append(INCOMPLETE(servers=", ".join(report.failures)))
    return " ".join(message.say(report.language) for message in said)


def tool_of(finding: Finding, language: Language) -> str:
    return WHOLE_SHELF.say(language) if finding.tool is None else finding.tool or '""'

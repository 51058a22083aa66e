"""The report as one page that needs no other file, no script and no network."""

import re
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from dogudana.audit.report import Report, place_of
from dogudana.audit.reports import common
from dogudana.audit.reports.markdown import INVENTORY
from dogudana.audit.rules.design.overlapping_tools import overlaps
from dogudana.core import Failure, Severity
from dogudana.text import Phrase, visible

LABELS = {
    "title": common.TITLE,
    "fix_first": common.FIX_FIRST,
    "source": Phrase("Source", "対象"),
    "date": Phrase("Audited", "監査日時"),
    "why": common.WHY,
    "cure": common.CURE,
    "inventory": INVENTORY,
    "unknown": common.ASSUMED,
    "unknown_risk": common.UNKNOWN_RISK,
    "how_to_declare": common.HOW_TO_DECLARE,
    "cost": Phrase("Token cost, highest first", "トークン消費 (多い順)"),
    "overlap": Phrase("Overlap with no boundary", "境界のない重複"),
    "likeness": Phrase("Bars show how alike the descriptions are.", "棒は説明の類似度を表します。"),
    "findings": Phrase("Findings", "指摘"),
    "none": Phrase("None.", "ありません。"),
}
_BARS = 20


def _with_code(text: str) -> Markup:
    """What is in backticks becomes code. `Markup` escapes all that it is given."""
    parts = re.split(r"`([^`]+)`", visible(text))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if at % 2 else part for at, part in enumerate(parts))


def _sources(report: Report) -> list[str]:
    """Files, and servers by name: a command or a URL may hold a secret."""
    origins = ((tool.definition.origin, tool.server) for tool in report.scope.tools)
    return [*dict.fromkeys(Path(origin.file).name if origin else name for origin, name in origins)]


def _flagged(report: Report) -> dict[str, dict[str, Severity]]:
    """The rules that warn of each tool."""
    flagged: dict[str, dict[str, Severity]] = {}
    for finding in report.findings:
        if finding.tool is not None and finding.severity is not Severity.INFO:
            for name in (finding.tool, *finding.related):
                flagged.setdefault(name, {}).setdefault(finding.rule, finding.severity)
    return flagged


def _worst_first(group: common.Group) -> tuple[int, bool, int]:
    is_harmless = group.findings[0].failure is not Failure.HARM
    return [*Severity].index(group.severity), is_harmless, -len(group.findings)


def render(report: Report, *, everything: bool = False) -> str:
    """Info is always there, folded unless `everything` is asked for."""
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.filters["with_code"] = _with_code
    page = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    language = report.language
    return page.render(
        report=report,
        everything=everything,
        sources=_sources(report),
        date=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z"),
        first=common.first_to_fix(report),
        rows={tool.name: f"tool-{at}" for at, tool in enumerate(report.tools)},
        flagged=_flagged(report),
        severities={key: phrase.say(language) for key, phrase in common.SEVERITIES.items()},
        label={key: phrase.say(language) for key, phrase in LABELS.items()},
        risks={risk: phrase.say(language) for risk, phrase in common.RISKS.items()},
        summary=common.summary(report, with_info=True),
        inventory=common.inventory(report),
        declarations=common.declarations(report),
        groups=sorted(common.groups(report, with_info=True), key=_worst_first),
        dearest=sorted(report.tools, key=lambda tool: -tool.tokens)[:_BARS],
        pairs=sorted(overlaps(report.scope.tools), key=lambda pair: -pair.likeness)[:_BARS],
        tool_of=common.tool_of,
        place_of=place_of,
    )

"""The report for a terminal: what to fix first, the inventory, then the findings by rule."""

from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size

from dogudana.audit.report import Report, line_of, place_of
from dogudana.audit.reports.common import (
    CURE,
    FIX_FIRST,
    HOW_TO_DECLARE,
    UNKNOWN_RISK,
    WHY,
    Group,
    declarations,
    first_to_fix,
    groups,
    inventory,
    summary,
    tool_of,
)
from dogudana.core import Finding, Language
from dogudana.masking import scrub_text
from dogudana.providers.parse import Written
from dogudana.text import Phrase, shorten, visible

MORE = Phrase("and {count:,} more; --all shows them", "ほか {count:,} 件 (--all で表示)")
_PLACES_SHOWN = 10
_WIDEST_CELL = 56
_WIDEST_EXCERPT = 110


def render(report: Report, *, everything: bool = False) -> str:
    entries = (
        "\n".join(map(one_line, _entry(group, report.language, everything)))
        for group in groups(report, with_info=everything)
    )
    totals = one_line(summary(report, with_info=everything))
    opening = [*_first_to_fix(report), table(inventory(report)), *_unknown_risks(report)]
    return "\n\n".join([*opening, *entries, totals])


def _first_to_fix(report: Report) -> Iterator[str]:
    lines = []
    for rank, (name, findings) in enumerate(first_to_fix(report).items(), 1):
        lines.append(f"  {rank}. {name}")
        for finding in findings:
            lines += [f"     {finding.message}", f"       -> {finding.cure}"]
    if lines:
        yield "\n".join(map(one_line, [FIX_FIRST.say(report.language), *lines]))


def _unknown_risks(report: Report) -> Iterator[str]:
    if lines := declarations(report):
        title, advice = (phrase.say(report.language) for phrase in (UNKNOWN_RISK, HOW_TO_DECLARE))
        yield "\n  ".join([f"{title} ({len(lines):,}): {advice}", *map(one_line, lines)])


def one_line(text: str) -> str:
    """So that a tool's own text can neither steer the terminal nor pass for a line of ours."""
    return visible(text).replace("\n", " ").replace("\t", " ")


def table(rows: list[list[str]]) -> str:
    """Laid out here because a rich table takes a minute over ten thousand rows."""
    columns = [[*map(one_line, column)] for column in zip(*rows, strict=True)]
    columns[1:-1] = ([*map(_clipped, column)] for column in columns[1:-1])
    columns[:-1] = map(_padded, columns[:-1])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _padded(column: list[str]) -> list[str]:
    lengths = [cell_len(cell) for cell in column]
    width = min(max(lengths), _WIDEST_CELL)
    return [cell + " " * (width - length) for cell, length in zip(column, lengths, strict=True)]


def _clipped(cell: str) -> str:
    return cell if cell_len(cell) <= _WIDEST_CELL else set_cell_size(cell, _WIDEST_CELL - 1) + "…"


def _entry(group: Group, language: Language, everything: bool) -> Iterator[str]:
    first, cure = group.findings[0], group.cure
    same = all(finding.message == first.message for finding in group.findings)
    count = f" ({len(group.findings):,})" if len(group.findings) > 1 else ""
    yield f"{group.severity}[{group.rule}]{count}" + (f": {first.message}" if same else "")
    shown = group.findings if everything else group.findings[:_PLACES_SHOWN]
    for finding in shown:
        where = "  ".join(filter(None, (place_of(finding), tool_of(finding, language))))
        yield f"  --> {where}" + ("" if same else f": {finding.message}")
        if finding is first:
            yield from _excerpt(finding)
        if not cure:
            yield f"      {CURE.say(language)}: {finding.cure}"
        yield from (f"      {line}".rstrip() for line in finding.python.splitlines())
    if hidden := len(group.findings) - len(shown):
        yield f"  ... {MORE.say(language, count=hidden)}"
    yield f"  = {WHY.say(language)}: {group.why}"
    if cure:
        yield f"  = {CURE.say(language)}: {cure}"


def _excerpt(finding: Finding) -> Iterator[str]:
    if isinstance(finding.origin, Written) and (line := line_of(finding)):
        text = scrub_text(finding.origin.document.line_text(line).strip())
        yield f"{line:>5} | {shorten(text, _WIDEST_EXCERPT)}"

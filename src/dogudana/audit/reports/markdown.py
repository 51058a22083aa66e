"""The report for a pull request."""

import re
from collections.abc import Iterator, Sequence

from dogudana.audit.report import Report, place_of
from dogudana.audit.reports.common import (
    HOW_TO_DECLARE,
    TITLE,
    TOOL,
    UNKNOWN_RISK,
    declarations,
    groups,
    inventory,
    summary,
    tool_of,
)
from dogudana.audit.reports.text import one_line
from dogudana.text import Phrase

HEADINGS = (TOOL, Phrase("Where", "場所"), Phrase("Finding", "指摘"))
INVENTORY = Phrase("Inventory", "ツール一覧")


def render(report: Report, *, everything: bool = False) -> str:
    return "\n\n".join(_blocks(report, everything))


def _blocks(report: Report, everything: bool) -> Iterator[str]:
    language = report.language
    yield f"## {TITLE.say(language)}"
    yield _inert(summary(report, with_info=everything))
    for group in groups(report, with_info=everything):
        cure = group.cure
        yield f"### {group.severity}: `{group.rule}` ({len(group.findings)})"
        yield f"{group.why} {_inert(cure)}".strip()
        rows = [
            [
                tool_of(one, language),
                place_of(one),
                one.message if cure else f"{one.message} {one.cure}",
            ]
            for one in group.findings
        ]
        yield table([[heading.say(language) for heading in HEADINGS], *rows])
        # Tools' text is only inside literals, so no line can close the fence.
        yield from (f"```python\n{one.python}\n```" for one in group.findings if one.python)
    if lines := declarations(report):
        yield f"### {UNKNOWN_RISK.say(language)} ({len(lines)})"
        yield HOW_TO_DECLARE.say(language)
        # Each line starts with `tools.`, so none can close the fence.
        yield "\n".join(["```toml", *map(one_line, lines), "```"])
    yield f"<details><summary>{INVENTORY.say(language)}</summary>"
    yield table(inventory(report))
    yield "</details>"


def table(rows: Sequence[Sequence[str]]) -> str:
    headings, *body = (f"| {' | '.join(map(_inert, row))} |" for row in rows)
    return "\n".join([headings, "|---" * len(rows[0]) + "|", *body])


_CODE = re.compile(r"`([^`]+)`(?!`)")
_LIVE = re.compile(r"[\\`*\[\]<>&~#!$|]|(?<![^\W_])_|_(?![^\W_])")
# GitHub makes links and mentions of these even when they are escaped.
_LINKED = re.compile(r"(?<=@)|(?<=:)(?=//)|(?<=www)(?=\.)", re.I)


def _inert(text: str) -> str:
    """Text with no markup, link or mention in it. What is in backticks stays code."""
    parts = _CODE.split(one_line(text))
    return "".join(
        "`{}`".format(part.replace("|", "\\|"))
        if at % 2
        else _LINKED.sub("&#8203;", _LIVE.sub(r"\\\g<0>", part))
        for at, part in enumerate(parts)
    )

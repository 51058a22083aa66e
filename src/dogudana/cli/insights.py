"""`dogudana insights`."""

import asyncio
import textwrap

import click

from dogudana.cli.options import duration, format_option, with_shelf
from dogudana.cli.output import said, say, show, show_json, show_table
from dogudana.core import Language
from dogudana.insights import WINDOW, Report, study
from dogudana.insights.metrics import Figures
from dogudana.insights.report import GOES_INTO, LOOSENS, METHOD, NOTHING_FOUND, SAVE_AS
from dogudana.shelf import Shelf
from dogudana.text import Message, Phrase, shorten

ROWS = 40

HEADINGS = (
    Phrase("Tool", "ツール"),
    Phrase("Calls", "回数"),
    Phrase("Failed", "失敗率"),
    Phrase("Median ms", "中央値 ms"),
    Phrase("95% ms", "95% ms"),
    Phrase("Tokens a result", "平均トークン"),
    Phrase("Commonest error", "最多のエラー"),
)
MORE_TOOLS = Phrase(
    "…and {count:,} more; --format json lists all.",
    "…ほか {count:,} 個。すべて見るには --format json を付けてください。",
)
LOOK_FURTHER = Phrase(
    "To study more of the log, raise --last.", "さらに遡るには --last を増やしてください。"
)


@click.command()
@click.option("--since", metavar="DURATION", callback=duration, help="Only the last 2h, 7d, ...")
@click.option(
    "--last",
    type=click.IntRange(1, 10**6),
    default=WINDOW,
    metavar="N",
    help=f"At most the latest N calls ({WINDOW:,}).",
)
@format_option("html")
@with_shelf()
def command(shelf: Shelf, since: float | None, last: int, output_format: str) -> None:
    """Show what the log teaches about the tools, and the changes that answer it."""

    async def studied() -> Report:
        async with shelf.catalog:
            for error in shelf.catalog.failures.values():
                say(error.message)
            return study(shelf, last=last, seconds=since)

    report = asyncio.run(studied())
    if output_format == "json":
        show_json(report.as_json(shelf.language))
    elif output_format == "html":
        _show_page(report, shelf.language)
    elif report.calls:
        _show(report)
    else:
        say(report.extent)


def _show_page(report: Report, language: Language) -> None:
    # Only this form pays for importing Starlette and Jinja.
    from dogudana.console.pages.insights import view_of
    from dogudana.console.standalone import render_standalone

    view = view_of(report)
    click.echo(render_standalone(view.template, language, view.values).encode())


def _show(report: Report) -> None:
    show(report.extent)
    if not report.is_whole:
        show(LOOK_FURTHER)
    show("")
    show_table(HEADINGS, map(_row, report.tools[:ROWS]))
    if len(report.tools) > ROWS:
        show(MORE_TOOLS(count=len(report.tools) - ROWS))
    show(METHOD)
    for insight in report.insights:
        show(f"\n# {insight.kind}: {_line(insight.message)}\n# {_line(insight.advice)}")
        if insight.loosens:
            show(f"# {_line(LOOSENS(how=insight.loosens))}")
        if insight.change:
            show(f"# {_line(GOES_INTO(file=report.file))}\n\n{insight.toml}")
        if insight.python:
            # As comments, so that the whole output stays TOML.
            show(f"\n# {_line(SAVE_AS(file=insight.python_file))}")
            show(textwrap.indent(insight.python, "# ", lambda _: True))
    if not report.insights:
        show(f"\n{said(NOTHING_FOUND)}")


def _line(message: Message) -> str:
    """On one line, so that no logged text passes for a change of ours."""
    return " ".join(said(message).split())


def _row(tool: Figures) -> tuple[object, ...]:
    return (
        shorten(" ".join(tool.name.split()), 64),
        f"{tool.calls:,}",
        f"{tool.error_rate:.0%}",
        *("-" if ms is None else f"{ms:,.1f}" for ms in (tool.median_ms, tool.p95_ms)),
        f"{tool.mean_tokens:,}" if tool.results else "-",
        shorten(" ".join(next(iter(tool.errors), "").split()), 64),
    )

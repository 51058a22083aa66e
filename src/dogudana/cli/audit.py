"""`dogudana audit`"""

import asyncio
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import click

from dogudana.audit.baseline import read_baseline, without_known
from dogudana.audit.engine import open_and_audit
from dogudana.audit.fix import fixes
from dogudana.audit.report import Report
from dogudana.audit.reports.json import as_json
from dogudana.audit.reports.sarif import as_sarif
from dogudana.audit.reports.text import one_line
from dogudana.cli.options import Command, format_option, role_option, with_shelf
from dogudana.cli.output import language, say, show, show_json
from dogudana.core import Json, Origin, Severity
from dogudana.core.pointers import below
from dogudana.diff.report import as_markdown, as_text
from dogudana.diff.servers import Diff
from dogudana.documents.document import Document, read_document
from dogudana.providers.parse import SERVER_KEYS
from dogudana.shelf import DEFAULT_FILE, Shelf
from dogudana.shelf.lock import waiting
from dogudana.text import Phrase, SetupError

FIXED = Phrase("Fixed {file}, as above.", "{file} を上のとおり修正しました。")
NOTHING_TO_FIX = Phrase("Nothing to fix automatically.", "自動で修正できるものはありません。")
NEEDS_SHELF_FILE = Phrase(
    "A server is fixed through a shelf file: see `dogudana init`.",
    "サーバーの修正にはシェルフファイル (`dogudana init`) を使います。",
)
WAITING = Phrase(
    "\nThese changes wait for review. Until `dogudana lock` accepts them, a server's reviewed "
    "tools are what is audited and served, and its new, riskier or broken ones are held."
    "\n\n{diff}",
    "\n次の変更が確認待ちです。`dogudana lock` で受け入れるまで、"
    "サーバーのツールは確認済みの定義を監査・配信し、"
    "新規・高リスク・非互換のものは保留します。\n\n{diff}",
)
LOST_TOOLS = Phrase(
    "{lost} of the baseline's {total} tools are gone. A baseline holds only findings: "
    "`dogudana diff OLD NEW` fails on changes that break callers.",
    "ベースラインの {total} 個のツールのうち {lost} 個がなくなっています。"
    "ベースラインが扱うのは指摘だけです。"
    "呼び出し側を壊す変更は `dogudana diff OLD NEW` で検出できます。",
)
ONE_REPORT = Phrase(
    "--each prints several reports, so it takes only text or markdown, and no baseline.",
    "--each は複数のレポートを出力するため、"
    "形式は text か markdown のみで、ベースラインも使えません。",
)


def _names_option(flag: str, metavar: str, help_text: str) -> Callable[[Any], Any]:
    """An option that may be repeated, and takes commas too."""

    def split(_: click.Context, __: click.Parameter, values: Sequence[str]) -> list[str]:
        return [name.strip() for value in values for name in value.split(",") if name.strip()]

    return click.option(flag, multiple=True, metavar=metavar, callback=split, help=help_text)


def _one_by_one(audit: Command) -> Command:
    """`--each`, which must act before the sources are put together as a shelf."""

    @wraps(audit)
    def run(*, each: bool, sources: Sequence[str], **options: Any) -> None:
        context = click.get_current_context()
        if not each or len(sources) < 2:
            audit(sources=sources, **options)
            return
        if options["output_format"] not in ("text", "markdown") or options["baseline"]:
            raise SetupError(ONE_REPORT())
        status = 0
        for source in sources:
            show(f"== {one_line(source)}")
            try:
                context.invoke(command, **context.params | {"sources": [source]})
            except click.exceptions.Exit as end:
                status = max(status, end.exit_code)
            except SetupError as error:
                say(error.message)
                status = 2
        context.exit(status)

    return run


@click.command("audit")
@format_option("sarif", "html", "markdown")
@_names_option("--target", "T,...", "APIs and clients that must accept the tools.")
@_names_option("--select", "RULE,...", "Run only these rules.")
@_names_option("--ignore", "RULE,...", "Skip these rules.")
@click.option("--all", "everything", is_flag=True, help="Show info, and every place.")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "never"]),
    default="error",
    show_default=True,
    help="Exit 1 on findings of this severity or worse.",
)
@click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    help="An earlier JSON report, whose findings are passed over.",
)
@click.option("--fix", is_flag=True, help="Make the changes that keep the meaning.")
@click.option("--diff", is_flag=True, help="Print those changes instead, and write nothing.")
@click.option("--each", is_flag=True, help="Audit each source by itself, not as one shelf.")
@role_option
@_one_by_one
@with_shelf(arguments=True, looks_only=True)
def command(
    shelf: Shelf,
    *,
    output_format: str,
    target: list[str],
    select: list[str],
    ignore: list[str],
    everything: bool,
    fail_on: str,
    baseline: Path | None,
    fix: bool,
    diff: bool,
    role: str | None,
) -> None:
    """List the tools with their risk and cost, and what is wrong with them. Calls no tool."""
    context = click.get_current_context()
    known = read_baseline(baseline) if baseline else None
    report, changes = asyncio.run(
        _audit(shelf, role=role, targets=target, select=select, ignore=ignore)
    )
    if (fix or diff) and _fix(shelf, report, only_show=diff):
        # What is reported is what is left, so the sources are read afresh.
        context.invoke(command, **context.params | {"fix": False})
    if known:
        report = without_known(report, known)
    if not diff:
        _print(report, output_format, everything, shelf)
        _print_waiting(changes, output_format)
    if known and (lost := known.tools - {tool.name for tool in report.tools}):
        say(LOST_TOOLS(lost=len(lost), total=len(known.tools)))
    for reason in report.failures.values():
        say(reason)
    failed = fail_on != "never" and report.fails(Severity(fail_on))
    context.exit(2 if report.failures else int(failed))


async def _audit(shelf: Shelf, **options: Any) -> tuple[Report, Diff]:
    async with shelf.catalog:
        return await open_and_audit(shelf, **options), await waiting(shelf)


def _print_waiting(changes: Diff, output_format: str) -> None:
    """After a report that people read, and on standard error beside one for a program."""
    if changes.changes:
        render = as_markdown if output_format == "markdown" else as_text
        text = WAITING(diff=render(changes, language()))
        (show if output_format in ("text", "markdown") else say)(text)


def _fix(shelf: Shelf, report: Report, *, only_show: bool) -> bool:
    """Whether a file was changed."""
    if not (changes := fixes(shelf, report)):
        say(NOTHING_TO_FIX)
        if shelf.settings.servers and not shelf.file:
            say(NEEDS_SHELF_FILE)
    for change in changes:
        if only_show:
            show(change.diff())
        else:
            change.save()
            say(change.diff())
            say(FIXED(file=change.file))
    return bool(changes) and not only_show


def _named_in(shelf: Shelf) -> dict[str, Origin]:
    """The line that names each server, or else the script that its command runs."""
    given = click.get_current_context().params["sources"] or [shelf.file or ""]
    files = [Path(name, DEFAULT_FILE) if Path(name).is_dir() else Path(name) for name in given]
    documents = [read_document(one) for one in files if one.suffix != ".py" and one.is_file()]
    places = {}
    for name, server in shelf.settings.servers.items():
        scripts = (word for word in (*server.args, server.python or "") if os.path.isfile(word))  # noqa: PTH113
        named = (
            Origin(document.name, _line_of(document, pointer, name))
            for document in documents
            for pointer in _mentions(document.value, name)
        )
        if place := next(chain(named, map(Origin, scripts)), None):
            places[name] = place
    return places


def _line_of(document: Document, pointer: str, key: str) -> int:
    if document.syntax != "TOML":
        return document.line_of(pointer)
    # tomllib keeps no places.
    named = re.compile(rf"""^[^#]*(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""")
    lines = enumerate(document.text.split("\n"), 1)
    return next((number for number, line in lines if named.match(line)), 1)


def _mentions(value: Json, server: str, pointer: str = "") -> Iterator[str]:
    """Clients nest their lists of servers at different depths."""
    for key, child in value.items() if isinstance(value, dict) else ():
        if key in SERVER_KEYS and isinstance(child, dict) and server in child:
            yield below(below(pointer, key), server)
        else:
            yield from _mentions(child, server, below(pointer, key))


def _print(report: Report, output_format: str, everything: bool, shelf: Shelf) -> None:
    if output_format == "json":
        show_json(as_json(report))
    elif output_format == "sarif":
        show_json(as_sarif(report, _named_in(shelf)))
    else:
        # Only the HTML report pays for importing Jinja.
        form = import_module(f"dogudana.audit.reports.{output_format}")
        click.echo(form.render(report, everything=everything))

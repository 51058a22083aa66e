"""`dogudana lock`"""

import asyncio
from contextlib import suppress
from pathlib import Path

import click

from dogudana.cli.diff import show_diff
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import language, say
from dogudana.config.lock_file import lock_path, read_lock
from dogudana.diff.report import as_text
from dogudana.diff.servers import Diff
from dogudana.shelf import Shelf
from dogudana.shelf.lock import Offered, held, offered
from dogudana.text import Phrase, SetupError

NEEDS_SHELF_FILE = Phrase(
    "A lock file lies beside one shelf file. `dogudana init` writes both.",
    "ロックファイルは一つのシェルフファイルの隣に置きます。`dogudana init` で両方を作成できます。",
)
WERE_HELD = Phrase(
    "\nThese tools were held, having changed since they were last served:\n\n{diff}",
    "\n次のツールは、前回の配信から変わったため保留されていました:\n\n{diff}",
)
WROTE = Phrase("Accepted into {file}.", "{file} に受け入れました。")
OUT_OF_DATE = Phrase(
    "{file} is missing or out of date. `dogudana lock` accepts the changes.",
    "{file} がないか、古くなっています。`dogudana lock` で変更を受け入れられます。",
)
NOT_COMPARED = Phrase(
    "{reason}\n{server} was not compared, and what is locked of it stays as it is.",
    "{reason}\n{server} は比較していません。ロック済みの内容はそのままです。",
)


@click.command("lock")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 on any change.")
@format_option("markdown")
@with_shelf(arguments=True)
def command(shelf: Shelf, *, check: bool, output_format: str) -> None:
    """Show how a shelf's tools have changed, and accept that into its lock file."""
    if shelf.file is None:
        raise SetupError(NEEDS_SHELF_FILE())
    path = lock_path(shelf.file)
    if (reviewed := read_lock(path)) is None and not check:
        _recall(shelf)
    now, holds = asyncio.run(_read(shelf))
    diff = now.since(reviewed or {})
    if now.snapshots or not now.failures:
        show_diff(diff, output_format)
        if reviewed is None and holds.changes:
            say(WERE_HELD(diff=as_text(holds, language())))
        if not check and now.accept(path):
            say(WROTE(file=path))
    is_stale = check and (reviewed is None or bool(diff.changes))
    if is_stale:
        say(OUT_OF_DATE(file=path))
    for server, reason in now.failures.items():
        say(NOT_COMPARED(server=server, reason=reason))
    click.get_current_context().exit(2 if now.failures else int(is_stale))


def _recall(shelf: Shelf) -> None:
    """Locking needs no store, but one that exists knows which tools are held."""
    if shelf.catalog.lifecycle.has_servers:
        with suppress(SetupError):
            if not shelf.store.is_sqlite or Path(shelf.store.place).exists():
                shelf.catalog.memory.load(shelf.store)


async def _read(shelf: Shelf) -> tuple[Offered, Diff]:
    async with shelf.catalog:
        return await offered(shelf), held(shelf)

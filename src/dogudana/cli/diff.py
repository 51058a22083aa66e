"""`dogudana diff`"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import click

from dogudana.cli.options import confirm_launches, format_option, lang_option
from dogudana.cli.output import language, show, show_json
from dogudana.config.lock_file import Lock, read_lock
from dogudana.core import Snapshot
from dogudana.core.snapshot import by_name
from dogudana.diff import Kind
from dogudana.diff.report import as_json, as_markdown, as_text
from dogudana.diff.servers import Diff
from dogudana.shelf import Shelf
from dogudana.shelf.lock import offered
from dogudana.text import Phrase, SetupError, user_path
from dogudana.text.files import MAX_FILE_BYTES
from dogudana.text.phrases import lines

NEEDS_TWO = Phrase(
    "Name two sources or lock files. The second may be a server's command after --.",
    "ソースかロックファイルを二つ指定してください。二つ目は -- の後のコマンドでも構いません。",
)
UNKNOWN_KIND = Phrase(
    "--fail-on takes `never`, or some of {kinds}.",
    "--fail-on には `never` か、{kinds} のいずれかを指定してください。",
)


def _kinds(_: click.Context, __: click.Parameter, text: str) -> set[Kind]:
    try:
        return set() if text == "never" else {Kind(name.strip()) for name in text.split(",")}
    except ValueError:
        raise SetupError(UNKNOWN_KIND(kinds=", ".join(Kind))) from None


@click.command("diff")
@click.argument("sources", nargs=-1, metavar="OLD NEW")
@click.option(
    "--fail-on",
    metavar="KIND,...|never",
    default="breaking,riskier",
    show_default=True,
    callback=_kinds,
    help="Exit 1 on changes of these kinds: breaking, riskier, added, compatible, wording.",
)
@format_option("markdown")
@click.option("--start", is_flag=True, help="Launch a client config's servers without asking.")
@lang_option
def command(sources: Sequence[str], *, fail_on: set[Kind], output_format: str, start: bool) -> None:
    """Compare two sources or lock files, and class each change as a caller would feel it."""
    context = click.get_current_context()
    named = [*sources, *filter(None, [context.meta.get("server_command")])]
    if len(named) != 2:
        raise SetupError(NEEDS_TWO())
    sides = [_load(source) for source in named]
    shelves = [side for side in sides if isinstance(side, Shelf)]
    for shelf in reversed(shelves):
        shelf.language = context.meta.setdefault("language", shelf.language)
        if not start:
            confirm_launches(shelf)
    as_served = len(shelves) == 2 and all(map(_has_overlays, shelves))
    # One after the other, since two versions of a server may want the same port or file.
    old, new = (
        asyncio.run(_read(side, as_served=as_served)) if isinstance(side, Shelf) else side
        for side in sides
    )
    if len(old) == len(new) == 1:
        old = dict(zip(new, old.values(), strict=True))
    diff = Diff(old, new, as_served)
    show_diff(diff, output_format)
    context.exit(int(any(change.kind in fail_on for change in diff.changes)))


def show_diff(diff: Diff, output_format: str) -> None:
    if output_format == "json":
        show_json(as_json(diff, language()))
    else:
        show((as_markdown if output_format == "markdown" else as_text)(diff, language()))


def _load(source: str | list[str]) -> Shelf | Lock:
    lock = read_lock(user_path(source)) if isinstance(source, str) and _is_lock(source) else None
    return Shelf.load(source) if lock is None else lock


def _is_lock(source: str) -> bool:
    """By its name, or by its format's key if it is a copy under another."""
    with suppress(OSError, ValueError):
        if not source.endswith(".lock") and (path := user_path(source)).is_file():
            with path.open("rb") as file:
                return b'"dogudana_lock"' in file.read(MAX_FILE_BYTES)
    return source.endswith(".lock")


def _has_overlays(shelf: Shelf) -> bool:
    """Whether it is a shelf file or a Python shelf, and not a bare server or definitions."""
    return bool(shelf.file) or any(server.python for server in shelf.settings.servers.values())


async def _read(shelf: Shelf, *, as_served: bool) -> Lock:
    shelf.catalog.configure(shelf.settings, {})  # Its own lock would hide what has changed.
    async with shelf.catalog:
        now = await offered(shelf)
        if now.failures:
            raise SetupError(lines(now.failures.values()))
        if not as_served:
            return now.snapshots
        servers = now.snapshots.values()
        served = Snapshot(
            by_name(tool.definition for tool in shelf.catalog.usable()),
            {name: prompt for server in servers for name, prompt in server.prompts.items()},
            "\n\n".join(server.instructions for server in servers if server.instructions),
        )
        return {"": served}

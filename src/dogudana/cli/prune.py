"""`dogudana prune`."""

import click

from dogudana.cli.options import duration, format_option, with_shelf
from dogudana.cli.output import show, show_json
from dogudana.config.settings import seconds
from dogudana.shelf import Shelf
from dogudana.store.retention import prune
from dogudana.text import Phrase, SetupError

PRUNED = Phrase("Deleted {count} logged calls.", "記録した呼び出しを {count} 件削除しました。")
WHOSE = Phrase(
    "Name a shelf with --shelf, or give --older-than to prune every shelf in the store.",
    "--shelf でシェルフを指定するか、--older-than ですべてのシェルフを対象にしてください。",
)


@click.command()
@click.option(
    "--older-than",
    metavar="DURATION",
    callback=duration,
    help="Such as 30d. By default, the shelf's keep_log.",
)
@format_option()
@with_shelf(optional=True)
def command(shelf: Shelf, older_than: float | None, output_format: str) -> None:
    """Delete old calls and closed approvals, and expired pages and keys."""
    if not (shelf.name or older_than):
        raise SetupError(WHOSE())
    count = prune(shelf.store, shelf.name or None, older_than or seconds(shelf.settings.keep_log))
    if output_format == "json":
        show_json({"calls": count})
    else:
        show(PRUNED(count=count))

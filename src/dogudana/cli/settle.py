"""`dogudana settle`."""

import click

from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import say, show, show_json, show_table
from dogudana.core import compact
from dogudana.shelf import Shelf
from dogudana.store import call_search, outcomes
from dogudana.store.outcomes import Outcome
from dogudana.text import Phrase, SetupError, moment, os_user

NONE_IN_DOUBT = Phrase("No write is in doubt.", "結果が不明な書き込みはありません。")
SAY_WHICH = Phrase(
    "Check whether the write took effect, then run `dogudana settle {id}` with --happened or "
    "--not-happened.",
    "書き込みが反映されたかを確認してから、`dogudana settle {id}` に --happened か "
    "--not-happened を付けて実行してください。",
)
NOT_IN_DOUBT = Phrase(
    "{id} is not in doubt. `dogudana settle` lists the writes that are. {instead}",
    "{id} は結果不明の書き込みではありません。`dogudana settle` で一覧を確認できます。{instead}",
)
HEADINGS = (
    Phrase("Id", "ID"),
    Phrase("Started", "開始"),
    Phrase("Tool", "ツール"),
    Phrase("Arguments", "引数"),
)


@click.command()
@click.argument("id", required=False)
@click.option("--happened/--not-happened", default=None, help="Whether the write took effect.")
@format_option()
@with_shelf(optional=True)
def command(shelf: Shelf, id: str | None, happened: bool | None, output_format: str) -> None:
    """List the writes whose outcome is unknown, or say what became of the one with ID."""
    if id is None and happened is None:
        _list(shelf, output_format)
        return
    if id is None or happened is None:
        raise SetupError(SAY_WHICH(id=id or "ID"))
    if not outcomes.settle(shelf.store, id, happened=happened, by=os_user()):
        call = call_search.get(shelf.store, id)
        instead = outcomes.meaning(call["outcome"], call["settled_by"]) if call else ""
        raise SetupError(NOT_IN_DOUBT(id=id, instead=instead))
    if output_format == "json":
        show_json({"id": id, "happened": happened})
    else:
        verdict = Outcome.HAPPENED if happened else Outcome.NOT_HAPPENED
        show(f"{id}: {outcomes.meaning(verdict, os_user()).say(shelf.language)}")


def _list(shelf: Shelf, output_format: str) -> None:
    found = call_search.each(shelf.store, outcomes.in_doubt(shelf.store, shelf.name or None))
    rows = [(call["id"], moment(call["at"]), call["tool"], call["arguments"]) for call in found]
    if output_format == "json":
        show_json([dict(zip(("id", "at", "tool", "arguments"), row, strict=True)) for row in rows])
    elif rows:
        show_table(HEADINGS, ((*row[:-1], compact(row[-1])) for row in rows))
        say(SAY_WHICH(id="ID"))
    else:
        say(NONE_IN_DOUBT)

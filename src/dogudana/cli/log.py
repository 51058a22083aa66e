"""`dogudana log`."""

import time

import click

from dogudana.cli.options import duration, format_option, with_shelf
from dogudana.cli.output import say, show, show_json, show_table
from dogudana.core import JsonObject, compact
from dogudana.shelf import Shelf
from dogudana.store import call_search, outcomes
from dogudana.store.call_search import Account
from dogudana.text import Phrase, SetupError, moment, shorten

NO_CALLS = Phrase("No calls are logged in {place}.", "{place} に該当する呼び出しはありません。")
NO_SUCH_CALL = Phrase("{place} has no call {id}.", "{place} に呼び出し {id} はありません。")
NEWEST_ONLY = Phrase(
    "These are the newest {limit}. For more, raise --limit.",
    "新しい {limit} 件です。さらに表示するには --limit を増やしてください。",
)
HEADINGS = (
    Phrase("At", "日時"),
    Phrase("Id", "ID"),
    Phrase("Tool", "ツール"),
    Phrase("Caller", "呼び出し元"),
    Phrase("Outcome", "結果"),
    Phrase("Arguments", "引数"),
)


@click.command()
@click.argument("id", required=False)
@click.option("--tool", metavar="NAME", help="Only calls of this tool.")
@click.option("--failed", is_flag=True, help="Only calls that failed.")
@click.option("--since", metavar="DURATION", callback=duration, help="Only the last 2h, 7d, ...")
@click.option(
    "--limit",
    type=click.IntRange(1, 2**31),
    default=1000,
    help="At most this many; 1,000 by default.",
)
@format_option()
@with_shelf(optional=True)
def command(
    shelf: Shelf,
    id: str | None,
    tool: str | None,
    failed: bool,
    since: float | None,
    limit: int,
    output_format: str,
) -> None:
    """Show the latest calls, oldest first, or all about the one with this ID.

    With no shelf here or named, the calls of every shelf in the store.
    """
    if id:
        _show_one(shelf, id, output_format)
        return
    query = call_search.Query(
        shelf.name or None,
        {"tool": tool} if tool else {},
        outcome="unsuccessful" if failed else None,
        since=since and time.time() - since,
    )
    rows = call_search.search(shelf.store, query, limit=limit, exhaustive=True).calls[::-1]
    if output_format == "json":
        for row in rows:
            show_json(_as_json(row), one_line=True)
    elif rows:
        show_table(HEADINGS, (_cells(row, shelf) for row in rows))
    else:
        say(NO_CALLS(place=shelf.store.place))
    if len(rows) == limit:
        say(NEWEST_ONLY(limit=limit))


def _show_one(shelf: Shelf, id: str, output_format: str) -> None:
    if (row := call_search.get(shelf.store, id)) is None:
        raise SetupError(NO_SUCH_CALL(place=shelf.store.place, id=id))
    if output_format == "json":
        show_json(_as_json(row), one_line=True)
        return
    outcome = outcomes.meaning(row["outcome"], row["settled_by"]).say(shelf.language)
    for name, value in (_as_json(row) | {"outcome": outcome}).items():
        if value is not None:
            show(f"{name}: {value if isinstance(value, str) else compact(value)}")


def _as_json(row: Account) -> JsonObject:
    took, settled_at = row["milliseconds"], row["settled_at"]
    shown = {name: value for name, value in row.items() if name not in ("ends_by", "settled")}
    times = {"at": moment(row["at"]), "settled_at": settled_at and moment(settled_at)}
    return shown | times | {"milliseconds": took and round(took, 3)}


def _cells(row: Account, shelf: Shelf) -> list[object]:
    outcome = outcomes.NAMES[row["outcome"]].say(shelf.language)
    if detail := row["settled_by"] or row["error"]:
        outcome += f" ({detail})"
    arguments = shorten(compact(row["arguments"]), 80)
    caller = f"{row['caller']} ({row['role']})" if row["role"] else row["caller"]
    return [moment(row["at"]), row["id"], row["tool"], caller, outcome, arguments]

"""`dogudana runs`."""

import click

from dogudana.agent import Run
from dogudana.agent.stored_runs import stored_run, stored_runs
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import said, say, show, show_json, show_table
from dogudana.cli.transcripts import STOPS, lines_of, show_ending
from dogudana.shelf import Shelf
from dogudana.text import Phrase, moment, shorten

HEADINGS = (
    Phrase("Run", "実行"),
    Phrase("Started", "開始"),
    Phrase("Agent", "エージェント"),
    Phrase("State", "状態"),
    Phrase("Rounds", "ラウンド"),
    Phrase("Tokens", "トークン"),
    Phrase("Message", "メッセージ"),
)
NONE_YET = Phrase("No agent has run yet.", "エージェントの実行はまだありません。")


@click.command()
@click.argument("run_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(1, 10**6), default=20, help="How many, newest first.")
@format_option()
@with_shelf(optional=True)
def command(shelf: Shelf, run_id: str | None, limit: int, output_format: str) -> None:
    """List agents' runs, or show the transcript of one."""
    if run_id:
        _show_one(stored_run(shelf.store, run_id), output_format)
        return
    runs = stored_runs(shelf.store, shelf.name, limit)
    if output_format == "json":
        show_json([run.summary() for run in runs])
    elif runs:
        show_table(HEADINGS, map(_row, runs))
    else:
        say(NONE_YET)


def _row(run: Run) -> tuple[object, ...]:
    message = shorten(" ".join(run.message.split()), 60)
    at, state = moment(run.started_at), f"{said(STOPS[run.stopped])} {run.approval_id or ''}"
    return run.id, at, run.agent, state.strip(), run.rounds, run.usage.total, message


def _show_one(run: Run, output_format: str) -> None:
    if output_format == "json":
        show_json(run.summary() | {"transcript": run.transcript()})
        return
    for entry in run.transcript():
        for note in entry.get("notes", ()):
            show(f"! {note}")
        for line in lines_of(entry):
            show(line)
    show_ending(run)

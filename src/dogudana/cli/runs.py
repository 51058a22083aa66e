"""`dogudana runs`."""

import click

from dogudana.agent import Run
from dogudana.agent.progress import logged_calls, state_of
from dogudana.agent.stored_runs import stored_run, stored_runs
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import said, say, show, show_json, show_table
from dogudana.cli.transcripts import UNFINISHED, lines_of, show_ending
from dogudana.core import ApprovalState
from dogudana.shelf import Shelf
from dogudana.store import approvals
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
DECIDED = Phrase("{id}: {state}. Decided by: {by}.", "{id}: {state}。判断した人: {by}。")
NONE_YET = Phrase("No agent has run yet.", "エージェントの実行はまだありません。")


@click.command()
@click.argument("run_id", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(1, 10**6), default=20, help="How many, newest first.")
@format_option()
@with_shelf(optional=True)
def command(shelf: Shelf, run_id: str | None, limit: int, output_format: str) -> None:
    """List agents' runs, or show the transcript of one."""
    if run_id:
        _show_one(shelf, stored_run(shelf.store, run_id), output_format)
        return
    runs = stored_runs(shelf.store, shelf.name, limit)
    if output_format == "json":
        show_json([run.summary() for run in runs])
    elif runs:
        show_table(HEADINGS, (_row(shelf, run) for run in runs))
    else:
        say(NONE_YET)


def _row(shelf: Shelf, run: Run) -> tuple[object, ...]:
    message = shorten(" ".join(run.message.split()), 60)
    at = moment(run.started_at)
    state = f"{said(state_of(shelf.store, run))} {run.approval_id or ''}"
    return run.id, at, run.agent, state.strip(), run.rounds, run.usage.total, message


def _show_one(shelf: Shelf, run: Run, output_format: str) -> None:
    transcript = run.transcript()
    for (turn, position), call in logged_calls(shelf.store, run).items():
        told = {"id": call["id"], "outcome": call["outcome"], "decided_by": call["decided_by"]}
        transcript[turn]["calls"][position] |= told | {"settled_by": call["settled_by"]}
    if output_format == "json":
        show_json(run.summary() | {"transcript": transcript})
        return
    for entry in transcript:
        for note in entry.get("notes", ()):
            show(f"! {note}")
        for line in lines_of(entry):
            show(line)
    approval = run.stopped == "approval" and approvals.get(shelf.store, run.approval_id or "")
    if approval and approval.state is not ApprovalState.PENDING:
        say(
            DECIDED(id=approval.id, state=state_of(shelf.store, run), by=approval.decided_by or "-")
        )
        say(UNFINISHED(id=run.id))
    else:
        show_ending(run)

"""`dogudana worker`."""

from __future__ import annotations

import asyncio
import signal
from typing import TYPE_CHECKING

import click

from dogudana.agent.progress import STOPS
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import said, show, show_json
from dogudana.cli.transcripts import show_ending
from dogudana.text import shorten

if TYPE_CHECKING:
    from dogudana.agent import Run
    from dogudana.shelf import Shelf
    from dogudana.worker import Worker


@click.command()
@format_option()
@with_shelf()
def command(shelf: Shelf, output_format: str) -> None:
    """Run agents on their schedules, and resume paused runs once a person has decided.

    Prints a line whenever a run ends or pauses. Several workers may share one store.
    """
    from dogudana.worker import Worker

    def report(run: Run) -> None:
        if output_format == "json":
            show_json(run.summary(), one_line=True)
        else:
            answer = shorten(" ".join(run.answer.split()), 200)
            show(f"{run.id}  {run.agent or '-'}  {said(STOPS[run.stopped])}  {answer}".rstrip())
        show_ending(run)

    asyncio.run(_work(Worker(shelf, report)))


async def _work(worker: Worker) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        # Not the loop's own signal handlers, which Windows lacks.
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    await worker.work(stop)

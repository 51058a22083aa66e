"""`dogudana run`."""

import asyncio
import sys
from collections.abc import Iterator, Sequence

import click

from dogudana.agent import Agent, Run
from dogudana.agent.stored_runs import run_of
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import say, show, show_json
from dogudana.cli.terminal_approver import terminal_approver
from dogudana.cli.transcripts import lines_of, show_ending
from dogudana.core import JsonObject
from dogudana.core.threads import in_thread
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, decode, read_lines

LIVE_WIDTH = 160

CHATTING = Phrase(
    "Write a message a line. Ctrl-D ends the chat (Ctrl-Z, Enter on Windows).",
    "1 行ずつ話しかけてください。Ctrl-D（Windows では Ctrl-Z と Enter）で終了します。",
)
WHICH_AGENT = Phrase(
    "The shelf has several agents. Choose one with --agent: {names}.",
    "このシェルフには複数のエージェントがあります。--agent で選んでください: {names}。",
)
KEEPS_ITS_AGENT = Phrase(
    "A resumed run keeps its own agent. Leave out --agent.",
    "再開する実行は元のエージェントを使います。--agent は指定しないでください。",
)
INTERRUPTED = Phrase(
    "To go on later, find the run with `dogudana runs`, then use `dogudana run --resume ID`.",
    "後で続けるには、`dogudana runs` で ID を調べ、`dogudana run --resume ID` を使ってください。",
)


@click.command()
@click.argument("message", required=False)
@click.option(
    "--agent", "name", metavar="NAME", help="An [agents] entry. By default, the only one."
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="MODEL",
    help="A [models] entry or PROVIDER:MODEL. Repeat it for fallbacks.",
)
@click.option("--resume", metavar="ID", help="Go on with a run. With MESSAGE, as a chat.")
@format_option()
@with_shelf()
def command(
    shelf: Shelf,
    message: str | None,
    name: str | None,
    models: Sequence[str],
    resume: str | None,
    output_format: str,
) -> None:
    """Put an agent to work on MESSAGE (- reads standard input), or chat with it."""
    if message == "-":
        message = decode(sys.stdin.buffer.read(), "-")
    if sys.stdin.isatty() and shelf.approver is None:
        shelf.approver = terminal_approver(shelf.language)
    if resume:
        if name:
            raise SetupError(KEEPS_ITS_AGENT())
        agent = Agent(shelf, models=models or run_of(shelf, resume).settings.models)
        work = agent.resume(resume, message, watch=_watch)
    else:
        agent = Agent(shelf, name or _default_agent(shelf, models), models=models)
        if message is None:
            sys.exit(asyncio.run(_chat(shelf, agent, output_format)))
        work = agent.run(message, watch=_watch)
    try:
        run = asyncio.run(work)
    except KeyboardInterrupt:
        say(INTERRUPTED)
        raise
    sys.exit(_report(run, output_format, one_line=False))


def _default_agent(shelf: Shelf, models: Sequence[str]) -> str | None:
    names = list(shelf.settings.agents)
    if len(names) > 1 and not models:
        raise SetupError(WHICH_AGENT(names=", ".join(names)))
    return names[0] if len(names) == 1 else None


async def _chat(shelf: Shelf, agent: Agent, output_format: str) -> int:
    """A message a line, until the input ends or a call has to wait for approval."""
    run, status = None, 0
    # Unbuffered, so that Ctrl-C ends the program without waiting for Enter.
    lines = read_lines(sys.stdin.buffer.raw, "<stdin>")  # type: ignore[union-attr]
    async with shelf:
        if sys.stdin.isatty():
            say(CHATTING)
        while not (run and run.stopped == "approval") and (message := await _next(lines)):
            if run:
                run = await agent.resume(run, message, watch=_watch)
            else:
                run = await agent.run(message, watch=_watch)
            status = _report(run, output_format, one_line=True)
    return status


async def _next(lines: Iterator[str]) -> str:
    """Empty at the end of the input."""
    if sys.stdin.isatty():
        click.echo("> ", nl=False, err=True)
    line: str = await in_thread(lambda: next(lines, ""))
    return line


def _watch(entry: JsonObject) -> None:
    if entry["kind"] == "outcome" or entry.get("calls"):
        for line in lines_of(entry, limit=LIVE_WIDTH):
            say(line)


def _report(run: Run, output_format: str, *, one_line: bool) -> int:
    """Returns the exit status."""
    if output_format == "json":
        show_json(run.summary(), one_line=one_line)
    elif run.answered:
        show(run.answer)
    show_ending(run)
    return int(run.stopped == "error")

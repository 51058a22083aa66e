"""Finds the subcommand without importing the others, and turns faults into messages."""

import io
import logging
import signal
import sys
from importlib import import_module
from types import FrameType

import click

from dogudana.cli.output import said, say
from dogudana.text import SetupError, visible

COMMANDS = {
    "audit": "List the tools with their risk and cost, and what is wrong with them.",
    "rules": "List the audit's rules, or explain one.",
    "export": "Print the tools as a model API takes them.",
    "init": "Write a shelf.toml for a server or a client's config.",
    "diff": "Compare two versions of some tools, and class each change.",
    "lock": "Show how the tools have changed, and accept that into the lock file.",
    "serve": "Serve the shelf over MCP.",
    "call": "Make one call through the guards.",
    "approvals": "List, approve and reject calls that wait for a person.",
    "settle": "Say whether a write with an unknown outcome happened.",
    "log": "Show the calls that were made.",
    "insights": "Show what the log teaches about the tools.",
    "prune": "Delete old calls from the log.",
    "search": "Find the best tools for a request.",
    "concise": "Propose the fields that a tool's concise result keeps.",
    "run": "Put an agent to work, or chat with it.",
    "runs": "List agents' runs, or show one.",
    "worker": "Run agents on their schedules.",
    "eval": "Measure how well a model uses the tools.",
    "cases": "Draft eval cases with a model, or from logged runs.",
    "improve": "Rewrite descriptions, and keep what an eval confirms.",
    "review": "Get a model's opinion of the tools.",
    "console": "Open the web console.",
    "tokens": "Create, list and revoke bearer tokens.",
    "login": "Log in to an upstream server that needs OAuth.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"dogudana.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Whatever follows `--` is a server's command line, not our arguments."""
        if "--" in args:
            split = args.index("--")
            args, ctx.meta["server_command"] = args[:split], args[split + 1 :]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            say(error.message)
            ctx.exit(2)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dogudana")
def app() -> None:
    """The tool shelf for AI agents: audit tools, serve them, run agents, prove changes."""


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark = click.get_current_context(silent=True) and getattr(record, "remark", None)
        print(visible(said(remark or record.getMessage())), file=sys.stderr)


def _interrupt(_: int, frame: FrameType | None) -> None:
    """As Ctrl-C would, so that the servers that a command started are stopped."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a redirected stream would otherwise use the legacy code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger = logging.getLogger("dogudana")
    logger.addHandler(_StderrHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _interrupt)
    # Click would expand * and %VAR% in a call's JSON and in a server's command line.
    app(prog_name="dogudana", windows_expand_args=False)

"""Options that many commands share, and the shelf that they add up to."""

import functools
import math
import shlex
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import click

from dogudana.cli.output import said, say
from dogudana.config.settings import BAD_DURATION, seconds
from dogudana.shelf import DEFAULT_FILE, Shelf
from dogudana.text import Phrase, SetupError

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]

WOULD_LAUNCH = Phrase(
    "To list its tools, this client config would start or contact:",
    "ツールの一覧を得るため、このクライアント設定は次を起動するか、次に接続します:",
)
GO_AHEAD = Phrase("Go ahead?", "続けますか?")
NOT_STARTED = Phrase(
    "Nothing was started. If you trust these, add --start.",
    "何も起動していません。信頼できる場合は --start を付けてください。",
)


def _remember_language(ctx: click.Context, _: click.Parameter, chosen: str | None) -> None:
    if chosen:
        ctx.meta["language"] = chosen


lang_option: Decorator = click.option(
    "--lang",
    type=click.Choice(["en", "ja"]),
    is_eager=True,
    expose_value=False,
    callback=_remember_language,
    help="Language of messages. By default, the shelf's.",
)
role_option: Decorator = click.option("--role", metavar="ROLE", help="Act under this role.")


def duration(_: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """A callback for an option that takes a duration, as the shelf file writes them."""
    try:
        return None if text is None else seconds(text) or math.inf
    except ValueError:
        raise click.BadParameter(said(BAD_DURATION), param=option) from None


def format_option(*others: str) -> Decorator:
    """`--format text|json|…`, passed as `output_format`."""
    choices = click.Choice(["text", "json", *others])
    return click.option(
        "--format", "output_format", type=choices, default="text", help="Form of the output."
    )


def with_shelf(
    *, arguments: bool = False, looks_only: bool = False, optional: bool = False
) -> Decorator:
    """Add the options that name a shelf, and pass it, not yet opened, as `shelf`.

    `arguments`: sources are arguments rather than `--shelf`. `looks_only`: a client config is
    launched only after a yes or `--start`. `optional`: with no source and no `./shelf.toml`, the
    shelf is an empty one whose `name` is "", for commands that can work on the store alone.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(sources: Sequence[str], store: str | None, start: bool = True, **rest: Any) -> Any:
            shelf = _load_shelf(sources, store, start=start, optional=optional)
            return command(shelf=shelf, **rest)

        options = [
            click.argument("sources", nargs=-1, metavar="[SOURCE]... [-- COMMAND...]")
            if arguments
            else click.option(
                "--shelf",
                "sources",
                multiple=True,
                metavar="SOURCE",
                help="Where the tools come from. By default, ./shelf.toml.",
            ),
            click.option("--store", metavar="PATH|URL", help="SQLite file or PostgreSQL URL."),
            lang_option,
        ]
        if looks_only:
            help_text = "Launch a client config's servers without asking."
            options.append(click.option("--start", is_flag=True, help=help_text))
        decorated: Command = run
        for option in options:
            decorated = option(decorated)
        return decorated

    return decorate


def _load_shelf(
    sources: Sequence[str], store: str | None, *, start: bool, optional: bool = False
) -> Shelf:
    meta = click.get_current_context().meta
    named: list[str | list[str]] = [*sources]
    if meta.get("server_command"):
        named.append(meta["server_command"])
    if not named and optional and not DEFAULT_FILE.exists():
        shelf = Shelf("", store=store)
    else:
        shelf = Shelf.load(*named, store=store)
    shelf.language = meta.setdefault("language", shelf.language)
    if not start:
        confirm_launches(shelf)
    return shelf


def confirm_launches(shelf: Shelf) -> None:
    """Raises `SetupError` unless a person agrees to what a client config would start."""
    if launches := shelf.unvetted_launches():
        say(WOULD_LAUNCH)
        for name, words in launches.items():
            say(f"  {name}: {shlex.join(words)}")
        if not (sys.stdin.isatty() and click.confirm(said(GO_AHEAD), err=True)):
            raise SetupError(NOT_STARTED())

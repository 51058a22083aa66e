"""Results go to standard output and all else to standard error, always as plain text."""

import json
from collections.abc import Iterable, Sequence

import click

from dogudana.core import Json, Language
from dogudana.core.values import dump_json
from dogudana.text import Message, Phrase, visible


def language() -> Language:
    """From `--lang`, else the shelf's, else English."""
    chosen: Language = click.get_current_context().meta.get("language", "en")
    return chosen


def said(text: str | Phrase | Message) -> str:
    return text if isinstance(text, str) else text.say(language())


def show(text: str | Phrase | Message) -> None:
    """Print a result."""
    click.echo(visible(said(text)))


def say(text: str | Phrase | Message) -> None:
    """Print a remark or an error."""
    click.echo(visible(said(text)), err=True)


def show_json(value: Json, *, one_line: bool = False) -> None:
    text = dump_json(value, ensure_ascii=False, indent=None if one_line else 2)
    if not text.isascii() or "\x7f" in text:
        # Japanese stays readable, while what could steer a terminal stays an escape.
        hidden = {ord(c): json.dumps(c)[1:-1] for c in set(text) if visible(c) != c}
        text = text.translate(hidden | {0x7F: "\\u007f"})
    click.echo(text)


def show_table(headings: Sequence[str | Phrase], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(said(heading), overflow="fold") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(visible("" if cell is None else str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        # A pipe has no width, and a folded id can't be searched for.
        console.width = 10_000
    with console.capture() as capture:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in capture.get().splitlines()))

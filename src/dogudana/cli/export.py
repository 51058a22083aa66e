"""`dogudana export`."""

import asyncio

import click

from dogudana.cli.options import role_option, with_shelf
from dogudana.cli.output import say, show_json
from dogudana.providers.export import export
from dogudana.providers.limits import EXPORT_TARGETS
from dogudana.shelf import Shelf
from dogudana.text import SetupError
from dogudana.text.phrases import lines


@click.command()
@with_shelf(arguments=True, looks_only=True)
@click.option("--to", "target", required=True, type=click.Choice(EXPORT_TARGETS), help="The API.")
@click.option("--format", type=click.Choice(["json"]), expose_value=False, help="Always json.")
@role_option
def command(shelf: Shelf, target: str, role: str | None) -> None:
    """Print the tools as a model API's `tools` field takes them.

    What had to change is reported on standard error. The exit status is 1 if a tool had to be
    left out.
    """
    if not asyncio.run(_print(shelf, target, role)):
        raise SystemExit(1)


async def _print(shelf: Shelf, target: str, role: str | None) -> bool:
    """Whether every tool was exported."""
    async with shelf.catalog as catalog:
        # An export without one server's tools would look complete.
        for failure in catalog.failures.values():
            raise failure
        if any(source.callable for source in catalog.sources.values()):
            # As `Shelf.export` does, since `Shelf.handle` will answer the calls.
            if catalog.toolset.clashes:
                raise SetupError(lines(catalog.toolset.clashes))
            tools, remarks = catalog.listed(role), catalog.toolset.remarks
            is_whole = len(catalog.usable(role)) >= len(catalog.tools(role))
        else:
            tools, remarks, is_whole = catalog.tools(role), [], True
    exported = export([tool.definition for tool in tools], target, shelf.language)
    show_json(exported.value)
    for message in (*remarks, *exported.notes, *exported.refused):
        say(message)
    return is_whole and not exported.refused

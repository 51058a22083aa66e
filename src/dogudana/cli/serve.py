"""`dogudana serve`."""

import asyncio

import click

from dogudana.cli.options import role_option, with_shelf
from dogudana.cli.output import say
from dogudana.mcp.server import shutdown
from dogudana.mcp.server.wire import Wire
from dogudana.shelf import Shelf
from dogudana.text import Phrase

AT_A_TERMINAL = Phrase(
    "Waiting for an MCP client on standard input; Ctrl+C stops. Put this command in a client's "
    "config, or add --http PORT.",
    "標準入力で MCP クライアントを待っています (Ctrl+C で終了)。このコマンドをクライアントの設定に"
    "書くか、--http PORT を付けてください。",
)


def _address_or_stdio(ctx: click.Context, _: click.Parameter, address: str | None) -> str | Wire:
    """Stdio is claimed while options are parsed: a Python shelf may print as soon as it loads."""
    is_completing = ctx.resilient_parsing
    return Wire.claim() if address is None and not is_completing else address or ""


@click.command()
@role_option
@click.option(
    "--http",
    "transport",
    metavar="[HOST:]PORT",
    callback=_address_or_stdio,
    help="Serve at /mcp over HTTP, on 127.0.0.1 unless a host is given.",
)
@with_shelf(arguments=True)
def command(shelf: Shelf, role: str | None, transport: str | Wire) -> None:
    """Serve the shelf over MCP, on standard input and output unless --http is given."""
    # Both are refused before anything starts.
    shelf.catalog.role(role)
    shelf.catalog.require_callable()
    shutdown.expect_imports()
    if isinstance(transport, Wire):
        _over_stdio(shelf, role, transport)
    else:
        _over_http(shelf, role, transport)


def _over_stdio(shelf: Shelf, role: str | None, wire: Wire) -> None:
    async def serve(stop: shutdown.Stop) -> None:
        # The SDK takes a second to import, which upstreams spend starting.
        from dogudana.mcp.server.stdio import serve_stdio

        if wire.incoming.isatty():
            say(AT_A_TERMINAL)
        await serve_stdio(shelf, wire, role, stop)

    asyncio.run(shutdown.run(shelf, serve))


def _over_http(shelf: Shelf, role: str | None, address: str) -> None:
    from dogudana.cli.console import announce, console_on
    from dogudana.mcp.server.http import HttpService
    from dogudana.mcp.server.web_server import WebServer

    site = WebServer(address, shelf.settings.http, shelf.language)
    console = console_on(site, shelf)
    service = HttpService(shelf, site, role, console.routes)

    async def serve(stop: shutdown.Stop) -> None:
        announce(console, site, shelf)
        await service.serve(stop)

    with site.listen():
        asyncio.run(shutdown.run(shelf, serve))

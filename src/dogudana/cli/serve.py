"""`dogudana serve`."""

import asyncio
import io
import os
import sys
from functools import partial
from importlib import import_module
from typing import NamedTuple

import click

from dogudana.cli.options import role_option, with_shelf
from dogudana.cli.output import say
from dogudana.mcp.server import shutdown
from dogudana.shelf import Shelf
from dogudana.text import Phrase

AT_A_TERMINAL = Phrase(
    "Waiting for an MCP client on standard input; Ctrl+C stops. Put this command in a client's "
    "config, or add --http PORT.",
    "標準入力で MCP クライアントを待っています (Ctrl+C で終了)。このコマンドをクライアントの設定に"
    "書くか、--http PORT を付けてください。",
)


class _Stdio(NamedTuple):
    stdin: io.BufferedIOBase
    stdout: io.BufferedIOBase


def _claim_stdio() -> _Stdio:
    """Keep both streams for the protocol alone, for the rest of the process.

    Whatever else writes to standard output then reaches standard error, be it `print`, a C
    library or a child process, and whatever reads standard input finds it empty.
    """
    sys.stdout.flush()
    streams = _Stdio(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    return streams


def _address_or_stdio(ctx: click.Context, _: click.Parameter, address: str | None) -> str | _Stdio:
    """Stdio is claimed while options are parsed: a Python shelf may print as soon as it loads."""
    is_completing = ctx.resilient_parsing
    return _claim_stdio() if address is None and not is_completing else address or ""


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
def command(shelf: Shelf, role: str | None, transport: str | _Stdio) -> None:
    """Serve the shelf over MCP, on standard input and output unless --http is given."""
    # Both are refused before anything starts.
    shelf.catalog.role(role)
    shelf.catalog.require_callable()
    if isinstance(transport, _Stdio):
        _over_stdio(shelf, role, transport)
    else:
        _over_http(shelf, role, transport)


def _over_stdio(shelf: Shelf, role: str | None, streams: _Stdio) -> None:
    async def serve(stop: shutdown.Stop) -> None:
        from dogudana.mcp.server.stdio import serve_stdio

        if streams.stdin.isatty():
            say(AT_A_TERMINAL)
        await serve_stdio(shelf, streams.stdin, streams.stdout, role, stop)

    # The SDK takes most of a second to import, which upstreams spend starting.
    load_sdk = partial(import_module, "dogudana.mcp.server.stdio")
    asyncio.run(shutdown.run(shelf.serving(role, meanwhile=load_sdk), serve))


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
        shelf.served_at = site.url
        asyncio.run(shutdown.run(shelf.serving(role), serve))

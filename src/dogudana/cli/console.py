"""`dogudana console`, and the same console beside `serve --http`."""

import asyncio
import logging

import click
from starlette.responses import RedirectResponse
from starlette.routing import Route

from dogudana.cli.options import with_shelf
from dogudana.config.settings import HttpSettings
from dogudana.console import PATH, Console
from dogudana.mcp.server import shutdown
from dogudana.mcp.server.web_server import WebServer
from dogudana.shelf import Shelf
from dogudana.text import Phrase

DEFAULT_PORT = 8765

OPEN_LINK = Phrase(
    "Console (whoever has this link can approve calls): {url}",
    "コンソール（このリンクを知っている人は呼び出しを承認できます）: {url}",
)
USE_TOKEN = Phrase(
    "Console (log in with a token from `dogudana tokens create NAME --console`): {url}",
    "コンソール（`dogudana tokens create NAME --console` のトークンでログイン）: {url}",
)

logger = logging.getLogger("dogudana")


def console_on(site: WebServer, shelf: Shelf) -> Console:
    """A server that others reach has no link: whoever read its logs could approve."""
    return Console(shelf, with_link=site.is_private)


def announce(console: Console, site: WebServer, shelf: Shelf) -> None:
    """Say how to get in, once the site listens."""
    if console.link:
        # Only this process knows the key, so the link goes past any load balancer.
        host = f"[{site.host}]" if ":" in site.host else site.host
        logger.info(OPEN_LINK.say(shelf.language, url=f"http://{host}:{site.port}{console.link}"))
    else:
        logger.info(USE_TOKEN.say(shelf.language, url=f"{site.url}{PATH}/"))


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    metavar="N",
    help=f"The port on 127.0.0.1 ({DEFAULT_PORT}); 0 is any free one.",
)
@with_shelf(optional=True)
def command(shelf: Shelf, port: int) -> None:
    """Serve the web console on this machine, and print the link that logs you in."""
    # The shelf's [http] table describes `serve`, and must not open this port to other hosts.
    site = WebServer(str(port), HttpSettings(), shelf.language)
    console = console_on(site, shelf)
    routes = [Route("/", RedirectResponse(PATH), methods=["GET"]), *console.routes]

    async def serve(stop: shutdown.Stop) -> None:
        announce(console, site, shelf)
        await site.serve(routes, stop)

    with site.listen():
        # Requests must be decided even while no server starts.
        asyncio.run(shutdown.run(shelf.serving(strict=False), serve))

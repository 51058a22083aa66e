"""`dogudana login`"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

import click

from dogudana.cli.options import with_shelf
from dogudana.cli.output import say
from dogudana.text import Phrase, SetupError

if TYPE_CHECKING:
    from dogudana.shelf import Shelf

NOT_OAUTH = Phrase(
    "The shelf has no server {name} that uses OAuth. Give `[servers.{name}]` a `url` and "
    "`oauth = true`. Servers that have them: {known}.",
    "OAuth を使うサーバー {name} がシェルフにありません。`[servers.{name}]` に `url` と "
    "`oauth = true` を指定してください。指定済みのサーバー: {known}。",
)
NONE = Phrase("none", "なし")
LOGGED_IN = Phrase("Logged in to {name}.", "{name} にログインしました。")
LOGGED_OUT = Phrase("The login to {name} is forgotten.", "{name} のログイン情報を削除しました。")


@click.command()
@click.argument("server")
@click.option("--forget", is_flag=True, help="Revoke and delete the stored login instead.")
@with_shelf()
def command(shelf: Shelf, server: str, forget: bool) -> None:
    """Log in to SERVER in a browser, and keep the tokens in the store."""
    servers = shelf.settings.servers
    urls = {name: entry.url for name, entry in servers.items() if entry.url and entry.oauth}
    if server not in urls:
        raise SetupError(NOT_OAUTH(name=server, known=", ".join(urls) or NONE))
    from dogudana.mcp.client.login import log_in, log_out

    shelf.store.prepare()
    if forget:
        asyncio.run(log_out(urls[server], shelf.store))
    else:
        asyncio.run(log_in(server, urls[server], shelf.store))
    say((LOGGED_OUT if forget else LOGGED_IN)(name=server))

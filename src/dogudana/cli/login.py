"""`dogudana login`"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

import click

from dogudana.cli.options import with_shelf
from dogudana.cli.output import say
from dogudana.config.variables import expanded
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
@click.option("--scope", "scopes", multiple=True, help="Ask for this scope too.")
@with_shelf()
def command(shelf: Shelf, server: str, forget: bool, scopes: tuple[str, ...]) -> None:
    """Log in to SERVER in a browser, and keep the tokens in the store."""
    servers = shelf.settings.servers
    known = [name for name, entry in servers.items() if entry.url and entry.oauth]
    if server not in known:
        raise SetupError(NOT_OAUTH(name=server, known=", ".join(known) or NONE))
    from dogudana.mcp.client.login import log_in, log_out

    entry = servers[server].model_dump(include={"url", "oauth"})
    entry = expanded(entry, f"servers.{server}")
    url, keys = entry["url"], entry["oauth"]
    shelf.store.prepare()
    if forget:
        asyncio.run(log_out(url, shelf.store, keys))
    else:
        asyncio.run(log_in(server, url, shelf.store, keys, more_scopes=scopes))
    say((LOGGED_OUT if forget else LOGGED_IN)(name=server))

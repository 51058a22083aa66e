"""`dogudana init`."""

import asyncio
from pathlib import Path

import click

from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import say, show, show_json
from dogudana.config.init import FirstShelf
from dogudana.core import Tool
from dogudana.shelf import DEFAULT_FILE, Shelf
from dogudana.text import Phrase, SetupError

EXISTS = Phrase(
    "{file} already exists, and was left as it is. Move it, or run init in another folder.",
    "{file} はすでにあるため、変更していません。移動するか、別のフォルダーで実行してください。",
)
UNWRITABLE = Phrase("{file}: can't be written: {reason}.", "{file}: 書き込めません: {reason}。")
NOTHING_TO_SERVE = Phrase(
    "Name a client's config, a URL, a Python shelf, or a server's command after --.",
    "クライアント設定、URL、Python のシェルフ、または -- の後にコマンドを指定してください。",
)
NOT_LISTED = Phrase(
    "{reason}\n{server} goes into the file without its tools, whose risks are left to inference. "
    "To confirm them, mend it, delete the file and run init again.",
    "{reason}\n{server} はツールの一覧なしで書き込むため、リスクは推定に任されます。"
    "確認するには、サーバーを直してファイルを削除し、init をやり直してください。",
)
WROTE = Phrase(
    "Wrote {file}. Confirm the risk of each tool in it ({tools} in all).",
    "{file} を書き出しました。{tools} 個のツールのリスクを確認してください。",
)
SET_VARIABLES = Phrase(
    "What may be secret was not copied. Set these environment variables to the old values:",
    "秘密の可能性がある値は写していません。次の環境変数に元の値を設定してください:",
)
REPLACE_ENTRY = Phrase(
    "In your client's config, replace the old entries with this one:",
    "クライアント設定の元のエントリーを、次のものに置き換えてください:",
)


@click.command()
@with_shelf(arguments=True, looks_only=True)
@format_option()
def command(shelf: Shelf, output_format: str) -> None:
    """Write ./shelf.toml for a server or a client's config, and print the entry that serves it."""
    if DEFAULT_FILE.exists():
        raise SetupError(EXISTS(file=DEFAULT_FILE))
    given = click.get_current_context().params
    starter = FirstShelf(given["sources"], shelf.settings.servers, DEFAULT_FILE, given["store"])
    if not starter.tables or shelf.file:
        raise SetupError(NOTHING_TO_SERVE())
    tools = asyncio.run(_tools(shelf))
    _create(DEFAULT_FILE, starter.text(tools, shelf.language))
    entry = starter.client_entry()
    if output_format == "json":
        show_json({"file": str(DEFAULT_FILE), "variables": starter.secrets, "entry": entry})
        return
    say(WROTE(file=DEFAULT_FILE, tools=len(tools)))
    if starter.secrets:
        say(SET_VARIABLES)
        for variable, place in starter.secrets.items():
            say(f"  {variable}  ({place})")
    say(REPLACE_ENTRY)
    show(entry)


async def _tools(shelf: Shelf) -> list[Tool]:
    async with shelf.catalog:
        failures = shelf.catalog.failures
        if failures and len(failures) == len(shelf.catalog.sources):
            raise next(iter(failures.values()))
        for server, failure in failures.items():
            say(NOT_LISTED(server=server, reason=failure.message))
        return shelf.catalog.tools()


def _create(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise SetupError(EXISTS(file=path)) from None
    except OSError as error:
        raise SetupError(UNWRITABLE(file=path, reason=error.strerror)) from None

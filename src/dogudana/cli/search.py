"""`dogudana search`."""

import asyncio
import sys

import click

from dogudana.cli.options import format_option, role_option, with_shelf
from dogudana.cli.output import said, say, show, show_json, show_table
from dogudana.core import Tool
from dogudana.search import MAX_QUERY_LENGTH, Index, Searcher
from dogudana.shelf import Shelf
from dogudana.shelf.search_mode import index_of
from dogudana.text import Phrase, SetupError, read_lines, shorten
from dogudana.text.phrases import lines

HEADINGS = (Phrase("Tool", "ツール"), Phrase("Risk", "リスク"), Phrase("Description", "説明"))
WEAK = Phrase("These are weak matches.", "どれも一致度が低い結果です。")
NOTHING_FOUND = Phrase("No tool matches.", "一致するツールがありません。")
EMBEDDING = Phrase(
    "Embedding {count:,} tools; later searches use the cache",
    "{count:,} 個のツールを埋め込み中 (次回からはキャッシュを使います)",
)
NO_QUERY = Phrase(
    "The query is empty. Say what the tool should do.",
    "検索語が空です。ツールにさせたいことを書いてください。",
)
TOO_LONG = Phrase(
    "Only the first {limit:,} characters of a query are searched for.",
    "検索に使うのは、検索語の先頭 {limit:,} 文字だけです。",
)
STDIN_TWICE = Phrase(
    "Standard input can hold the tools or the queries, not both. Put one of them in a file.",
    "標準入力に渡せるのは、ツールか検索語のどちらかです。一方はファイルにしてください。",
)


@click.command()
@click.argument("query")
@click.option(
    "--limit", type=click.IntRange(min=1), default=5, metavar="N", help="The most tools to show."
)
@click.option("--search-model", metavar="ID|FOLDER|off", help="Replaces the shelf's search_model.")
@role_option
@format_option()
@with_shelf(looks_only=True)
def command(
    shelf: Shelf,
    query: str,
    limit: int,
    search_model: str | None,
    role: str | None,
    output_format: str,
) -> None:
    """Find the best tools for QUERY. With -, read one query a line from standard input."""
    if not query.strip():
        raise SetupError(NO_QUERY())
    if query == "-" and "-" in click.get_current_context().params["sources"]:
        raise SetupError(STDIN_TWICE())
    tools = {tool.name: tool for tool in asyncio.run(_tools(shelf, role))}
    searcher = Searcher(search_model or shelf.settings.search_model, shelf.language)
    index = index_of(list(tools.values()), searcher)
    _wait_for(index, len(tools))
    for asked in read_lines(sys.stdin.buffer, "<stdin>") if query == "-" else [query]:
        if len(asked) > MAX_QUERY_LENGTH:
            say(TOO_LONG(limit=MAX_QUERY_LENGTH))
        names = index.search(asked, limit)
        if output_format == "json":
            show_json({"query": asked, "tools": names}, one_line=True)
            continue
        if query == "-":
            show(f"> {asked}")
        if names:
            show_table(HEADINGS, (_row(tools[name]) for name in names))
            if index.is_weak(asked, names):
                say(WEAK)
        else:
            say(NOTHING_FOUND)


async def _tools(shelf: Shelf, role: str | None) -> list[Tool]:
    async with shelf.catalog as catalog:
        # A search without one server's tools would look complete.
        for failure in catalog.failures.values():
            raise failure
        if catalog.toolset.clashes:
            raise SetupError(lines(catalog.toolset.clashes))
        for remark in catalog.toolset.remarks:
            say(remark)
        return catalog.usable(role)


def _wait_for(index: Index, count: int) -> None:
    """The bar appears only when there is a wait, and after a download's own."""
    while not index.wait(1):
        if 0 < index.embedded < count:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as progress:
        task = progress.add_task(said(EMBEDDING(count=count)), total=count)
        while not index.wait(0.1):
            progress.update(task, completed=index.embedded)
        progress.update(task, completed=index.embedded)


def _row(tool: Tool) -> tuple[str, str, str]:
    return tool.name, tool.policy.risk, shorten(" ".join(tool.definition.description.split()), 80)

"""`dogudana concise`: propose a tool's concise fields from a real result."""

import asyncio
from pathlib import Path

import click
import tomlkit

from dogudana.cli.options import format_option, role_option, with_shelf
from dogudana.cli.output import said, say, show, show_json
from dogudana.core import Client, Json, Result, Risk
from dogudana.results.concise_proposal import Proposal, json_of, propose
from dogudana.results.content import read_json
from dogudana.shelf import Shelf
from dogudana.text import VOCABULARY, Phrase, SetupError, nearest, read_text, shorten

NO_SUCH_TOOL = Phrase(
    "The shelf has no tool {tool}. The nearest: {nearest}.",
    "シェルフにツール {tool} はありません。近い名前: {nearest}。",
)
NOT_A_READ = Phrase(
    "{tool} may change something, so it was not called. Give a saved result with --result FILE, "
    'or set risk = "read" if it only reads.',
    "{tool} は何かを変更する可能性があるため、呼び出していません。保存した結果を --result FILE で"
    '渡すか、読み取り専用なら risk = "read" を設定してください。',
)
NO_FIELDS = Phrase(
    "{place}: the result is not JSON with fields to choose from. Use one that holds some records.",
    "{place}: 結果が、項目を選べる JSON ではありません。レコードを含む結果を使ってください。",
)
SAVING = Phrase(
    "# {before:,} → {after:,} tokens ({vocabulary}): {saved:.0%} saved.",
    "# {before:,} → {after:,} トークン ({vocabulary}): {saved:.0%} の削減。",
)
LEFT_OUT = Phrase(
    "Left out; add back any that the model needs: {fields}",
    "除いた項目 (モデルに必要なものは戻してください): {fields}",
)


class _WholeReader(Client):
    reads_whole = True


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@click.option(
    "--result",
    "saved",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Use a saved result instead of calling the tool.",
)
@role_option
@format_option()
@with_shelf(optional=True)
def command(
    shelf: Shelf,
    tool: str,
    arguments: str,
    saved: Path | None,
    role: str | None,
    output_format: str,
) -> None:
    """Propose the fields that TOOL's concise result keeps. Only a tool that reads is called."""
    key, proposal = asyncio.run(_propose(shelf, tool, arguments, saved, role))
    fields = tomlkit.item(list(proposal.fields)).multiline(True)
    toml = tomlkit.dumps({"tools": {key: {"concise": fields}}}).rstrip()
    before, after = proposal.tokens_before, proposal.tokens_after
    if output_format == "json":
        chosen = {"tool": tool, "fields": proposal.fields, "dropped": proposal.dropped}
        saving = {"tokens_before": before, "tokens_after": after, "saved": round(proposal.saved, 3)}
        show_json(chosen | saving | {"toml": toml})
        return
    show(SAVING(before=before, after=after, vocabulary=VOCABULARY, saved=proposal.saved))
    show(toml)
    if proposal.dropped:
        say(said(LEFT_OUT(fields=shorten(", ".join(proposal.dropped), 2000))))


async def _propose(
    shelf: Shelf, name: str, arguments: str, saved: Path | None, role: str | None
) -> tuple[str, Proposal]:
    """With the key of the tool's table in the shelf file."""
    async with shelf:
        definitions = [tool.definition for tool in shelf.catalog.tools(role)]
        tool = shelf.catalog.find(name)
        if tool and tool.builtin:
            tool = None
        if tool is None and (definitions or not saved):
            names = nearest(name, (definition.name for definition in definitions), cutoff=0)
            raise SetupError(NO_SUCH_TOOL(tool=name, nearest=", ".join(names) or "-"))
        if saved:
            value = _saved_value(read_json(read_text(saved)))
        elif tool and tool.policy.risk is Risk.READ:
            result = await shelf.dispatcher.call(name, arguments, role=role, client=_WholeReader())
            if not result.ok:
                say(result.text)
                raise click.exceptions.Exit(1)
            value = json_of(result)
        else:
            raise SetupError(NOT_A_READ(tool=name))
    proposal = propose(value, definitions)
    if not proposal.fields:
        raise SetupError(NO_FIELDS(place=saved or name))
    return tool.key if tool else name, proposal


def _saved_value(saved: Json) -> Json:
    """The tool's own JSON, also out of an MCP result or what `call --format json` prints."""
    if not isinstance(saved, dict):
        return saved
    if saved.keys() >= {"ok", "text", "data"}:
        return saved["data"]
    blocks = saved.get("content")
    if (
        saved.keys() <= {"content", "structuredContent", "isError", "resultType", "_meta"}
        and isinstance(blocks, list)
        and all(isinstance(block, dict) and "type" in block for block in blocks)
    ):
        return json_of(Result(tuple(blocks), saved.get("structuredContent")))
    return saved

"""`dogudana review`."""

import asyncio
import sys
from collections.abc import Sequence

import click

from dogudana.agent import chain_for
from dogudana.audit.engine import audit
from dogudana.cli.eval_options import chosen_tools, model_option, tool_option
from dogudana.cli.options import format_option, role_option, with_shelf
from dogudana.cli.output import language, said, say, show, show_json
from dogudana.core import JsonObject
from dogudana.evals.prepare import reachable_tools
from dogudana.evals.review import Topic, describe_opinion, topics
from dogudana.evals.structured_output import MalformedAnswerError
from dogudana.models import Chain
from dogudana.shelf import Shelf
from dogudana.text import Phrase

HEADINGS = {
    "inventory": Phrase("## Inventory", "## 棚卸し"),
    "descriptions": Phrase("## The description of {tool}", "## {tool} の説明文"),
    "errors": Phrase("## Error handling in {tool}", "## {tool} のエラー処理"),
}
OPINION = Phrase(
    "This is the opinion of a model, {model}. Nothing in it was measured or applied.",
    "以下はモデル {model} の意見です。計測も適用もしていません。",
)
PROMPTS = Phrase(
    "No --model was given, so here are the prompts, to paste anywhere.",
    "--model の指定がないため、貼り付けて使えるプロンプトを表示します。",
)
NOTHING_TO_REVIEW = Phrase(
    "There is nothing to review. Error handling is reviewed only in Python tools.",
    "レビューする対象がありません。エラー処理をレビューできるのは Python のツールだけです。",
)


@click.command()
@click.option(
    "--part", "parts", multiple=True, type=click.Choice(list(HEADINGS)), help="Only this part."
)
@tool_option
@model_option
@role_option
@format_option()
@with_shelf()
def command(
    shelf: Shelf,
    parts: Sequence[str],
    names: Sequence[str],
    model: str | None,
    role: str | None,
    output_format: str,
) -> None:
    """Get a model's opinion of the tools. Without --model, print the prompts."""
    chain = chain_for(shelf, [model]) if model else None
    topics = [t for t in asyncio.run(_topics(shelf, names, role)) if t.part in (parts or HEADINGS)]
    if not topics:
        say(NOTHING_TO_REVIEW)
    elif not chain:
        say(PROMPTS)
    elif output_format == "text":
        show(OPINION(model=chain.endpoints[0].model))
    entries = []
    for topic in topics:
        entries.append(asyncio.run(_entry(topic, chain)))
        if output_format == "text":
            _show(entries[-1])
    if output_format == "json":
        show_json({"opinion_of": chain and chain.endpoints[0].model, "review": entries})
    if any("error" in entry for entry in entries):
        sys.exit(1)


async def _topics(shelf: Shelf, names: Sequence[str], role: str | None) -> list[Topic]:
    async with shelf.catalog:
        tools = reachable_tools(shelf, role)
        findings = audit(shelf, role=role).findings
    return list(topics(tools, chosen_tools(tools, names), findings, language())) if tools else []


async def _entry(topic: Topic, chain: Chain | None) -> JsonObject:
    entry: JsonObject = {"part": topic.part, "tool": topic.tool}
    if chain is None:
        return entry | {"prompt": topic.request.for_pasting()}
    try:
        return entry | {"opinion": await topic.request.send_to(chain)}
    except MalformedAnswerError as error:
        return entry | {"error": said(error.message)}


def _show(entry: JsonObject) -> None:
    show(f"\n{said(HEADINGS[entry['part']](tool=entry['tool']))}\n")
    if "opinion" in entry:
        for line in describe_opinion(entry["part"], entry["opinion"]):
            show(line)
    else:
        show(entry.get("prompt") or entry["error"])

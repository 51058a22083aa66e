"""`dogudana cases`."""

import asyncio
from collections.abc import Sequence

import click

from dogudana.agent import chain_for
from dogudana.agent.stored_runs import stored_runs
from dogudana.cli.eval_options import chosen_tools, model_option, tool_option
from dogudana.cli.options import format_option, role_option, with_shelf
from dogudana.cli.output import say, show_json
from dogudana.evals.draft_cases import draft_cases, logged_cases
from dogudana.evals.prepare import reachable_tools
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError

LATEST_RUNS = 500

DRAFTED = Phrase(
    "Cases drafted: {count}. A model chose what each expects, so read them before you trust them.",
    "下書きしたケース: {count} 件。期待する呼び出しはモデルが決めたものです。"
    "使う前に確認してください。",
)
NO_RUNS = Phrase(
    "This shelf has no finished runs to draft cases from. `dogudana run` makes them.",
    "このシェルフには、元になる完了済みの実行がありません。`dogudana run` で実行してください。",
)
NONE_DRAFTED = Phrase(
    "The model wrote no usable case. Try a stronger one with --model.",
    "モデルは使えるケースを書けませんでした。--model でより高性能なモデルを試してください。",
)


@click.command()
@click.option("--from-runs", is_flag=True, help="Take them from logged runs, with no model.")
@click.option(
    "--per-tool", type=click.IntRange(1, 50), default=6, help="How many for each tool (6)."
)
@tool_option
@model_option
@role_option
@format_option()
@with_shelf()
def command(
    shelf: Shelf,
    from_runs: bool,
    per_tool: int,
    names: Sequence[str],
    model: str | None,
    role: str | None,
    output_format: str,
) -> None:
    """Draft eval cases, and print them as JSON Lines in either format."""
    if from_runs:
        count = _from_runs(shelf)
    else:
        count = asyncio.run(_with_model(shelf, per_tool, names, model, role))
    if not count:
        raise SetupError((NO_RUNS if from_runs else NONE_DRAFTED)())
    say(DRAFTED(count=count))


def _from_runs(shelf: Shelf) -> int:
    cases = list(logged_cases(stored_runs(shelf.store, shelf.name, LATEST_RUNS)))
    for case in cases:
        show_json(case, one_line=True)
    return len(cases)


async def _with_model(
    shelf: Shelf, each: int, names: Sequence[str], model: str | None, role: str | None
) -> int:
    chain = chain_for(shelf, [model] if model else [])
    async with shelf.catalog:
        tools = reachable_tools(shelf, role)
    count = 0
    async for case in draft_cases(chain, tools, chosen_tools(tools, names), each, shelf.language):
        show_json(case, one_line=True)
        count += 1
    return count

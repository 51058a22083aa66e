"""`dogudana eval`."""

import asyncio
import math
import sys
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import click

from dogudana.cli.eval_options import CaseFiles, progress, say_estimate, show_blocks, with_runner
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import language, say, show_json
from dogudana.core import JsonObject
from dogudana.evals.cases import Case
from dogudana.evals.evaluation import Evaluation, LabelledShelf
from dogudana.evals.report_text import describe
from dogudana.evals.runner import Runner
from dogudana.evals.variants import VARIANTS, variant_of
from dogudana.shelf import Shelf
from dogudana.store import tables
from dogudana.text import Phrase, SetupError, nearest

LOOKS_THE_SAME = Phrase(
    "Both shelves show the model the same tools. Results differ only in task cases (--tasks).",
    "どちらのシェルフも、モデルに見せるツールは同じです。結果の違いはタスク（--tasks）にだけ現れます。",
)
NO_SUCH_VARIANT = Phrase(
    '--against "{name}" is neither a file nor a variant. The variants are: {variants}.',
    "--against の「{name}」は、ファイルでもバリアントでもありません。バリアント: {variants}。",
)
BELOW_MINIMUM = Phrase(
    "{accuracy:.1%} of the cases are right, which is below --min {minimum:.1%}.",
    "正解率は {accuracy:.1%} で、--min の {minimum:.1%} を下回りました。",
)
GATE_UNDECIDED = Phrase(
    "Whether --min is met depends on the cases that the provider failed. Run again.",
    "--min を満たすかどうかは、プロバイダーの障害で採点できなかったケース次第です。"
    "再実行してください。",
)


def _share(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    try:
        share = text and (float(text[:-1]) / 100 if text.endswith("%") else float(text))
    except ValueError:
        share = math.nan
    if share is not None and (share == "" or not 0 <= share <= 1):
        raise click.BadParameter("write a share such as 0.8 or 80%.")
    return share


@click.command()
@click.option(
    "--against",
    metavar="OTHER",
    help="Compare with another source, or with a variant of this one: "
    "prefix, suffix, json, markdown, xml, concise, detailed, list or search.",
)
@click.option(
    "--min", "minimum", metavar="SHARE", callback=_share, help="Exit 1 below this, as 0.8."
)
@format_option("html")
@with_shelf(optional=True)
@with_runner
def command(
    shelf: Shelf,
    cases: CaseFiles,
    runner: Runner,
    against: str | None,
    minimum: float | None,
    estimate: bool,
    output_format: str,
) -> None:
    """Ask a model each of the CASES, and score the tool and the arguments that it chooses."""
    report = asyncio.run(_evaluate(shelf, cases.allowed, runner, against, only_estimate=estimate))
    if not estimate:
        report |= cases.for_report(len(cases.allowed))
        report["id"] = tables.evals.record(shelf.store, report)
    if output_format == "json":
        show_json(report)
    elif output_format == "html" and not estimate:
        _show_page(report)
    elif not estimate:
        show_blocks(describe(report, language()))
    if minimum is not None and not estimate:
        _require_minimum(report, minimum)


def _show_page(report: JsonObject) -> None:
    # Only this format pays for importing the console.
    from dogudana.console.pages.evals import view_of
    from dogudana.console.standalone import render_standalone

    view = view_of({"id": report["id"], "at": time.time(), "report": report})
    click.echo(render_standalone(view.template, language(), view.values).encode())


async def _evaluate(
    shelf: Shelf,
    cases: Sequence[Case],
    runner: Runner,
    against: str | None,
    *,
    only_estimate: bool,
) -> JsonObject:
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(shelf)
        ours = LabelledShelf(shelf.file.name if shelf.file else Path(shelf.name).name, shelf)
        other = await _other(shelf, against, stack) if against else None
        evaluation = Evaluation(runner, cases, ours, other)
        if evaluation.looks_the_same:
            say(LOOKS_THE_SAME)
        estimate = await say_estimate(runner, evaluation)
        if only_estimate:
            return estimate
        with progress(evaluation.size) as advance:
            return await evaluation.run(advance)


async def _other(shelf: Shelf, against: str, stack: AsyncExitStack) -> LabelledShelf:
    if against in VARIANTS:
        other = variant_of(shelf, against)
    elif not Path(against).exists() and against.isalpha() and nearest(against, VARIANTS):
        raise SetupError(NO_SUCH_VARIANT(name=against, variants=", ".join(VARIANTS)))
    else:
        other = Shelf.load(against, store=shelf.store)
        other.language = shelf.language
    return LabelledShelf(against, await stack.enter_async_context(other))


def _require_minimum(report: JsonObject, minimum: float) -> None:
    """Attempts that were not scored count neither way, so they may leave the gate undecided."""
    right = sum(result["ok"] for result in report["results"])
    unscored = len(report["unscored"])
    total = len(report["results"]) + unscored
    if (right + unscored) / total < minimum:
        say(BELOW_MINIMUM(accuracy=report["accuracy"], minimum=minimum))
        sys.exit(1)
    if right / total < minimum:
        raise SetupError(GATE_UNDECIDED())

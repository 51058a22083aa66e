"""`dogudana improve`."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from dogudana.agent import chain_for
from dogudana.cli.eval_options import (
    chosen_tools,
    progress,
    say_estimate,
    tool_option,
    with_runner,
)
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import say, show, show_json
from dogudana.config.overlay_writer import write_overlays
from dogudana.core import JsonObject
from dogudana.evals.cached_model import CachedModel
from dogudana.evals.cases import Case
from dogudana.evals.evaluation import Evaluation, LabelledShelf
from dogudana.evals.improve import Improver
from dogudana.evals.prepare import prepare_cases, reachable_tools
from dogudana.evals.report_text import verdict
from dogudana.evals.runner import Attempt, Runner
from dogudana.models import Chain
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError

NEEDS_FILE = Phrase(
    "--write needs a shelf file to put overlays in. `dogudana init` makes one.",
    "--write には、オーバーレイを書き込むシェルフファイルが必要です。`dogudana init` で作れます。",
)
EACH_TRY = Phrase(
    "Each rewrite that is tried asks the cases again, at most once.",
    "書き直しを一つ試すたびに、ケースを最大でもう一巡尋ねます。",
)
SPLIT = Phrase(
    "{writer} saw the misses among {training} cases. {model} was also tried on {held_out} others.",
    "{writer} が見たのは {training} 件のケースの不正解です。"
    "{model} は別の {held_out} 件でも試しました。",
)
NO_MISSES = Phrase(
    "The model missed none of the training cases, so there is nothing to mend.",
    "訓練用ケースに不正解がなかったため、直すものはありません。",
)
NOTHING_HELPED = Phrase(
    "Nothing helped. The shelf is left as it is.",
    "効果のある書き直しはありませんでした。シェルフはそのままです。",
)
ON_HELD_OUT = Phrase("On the held-out cases, all together:", "検証用ケースでの、全体の効果:")
REWRITTEN = Phrase("The rewritten shelf", "書き直したシェルフ")
ORIGINAL = Phrase("the original", "元のシェルフ")
TO_WRITE = Phrase(
    "Add --write to put these in the shelf file.",
    "シェルフファイルに書き込むには --write を付けてください。",
)
WRITTEN = Phrase("Wrote the overlays to {file}.", "オーバーレイを {file} に書き込みました。")


@click.command()
@click.option("--rewriter", metavar="MODEL", help="The model that writes. By default, --model.")
@click.option("--write", is_flag=True, help="Put the rewrites that are kept in the shelf file.")
@tool_option
@format_option()
@with_shelf()
@with_runner
def command(
    shelf: Shelf,
    files: Sequence[Path],
    cases: Sequence[Case],
    runner: Runner,
    rewriter: str | None,
    write: bool,
    estimate: bool,
    names: Sequence[str],
    output_format: str,
) -> None:
    """Have a model rewrite descriptions, and keep what held-out CASES confirm."""
    if write and not shelf.file:
        raise SetupError(NEEDS_FILE())
    writer = chain_for(shelf, [rewriter]) if rewriter else runner.model.chain
    report = asyncio.run(_improve(shelf, cases, runner, writer, names, only_estimate=estimate))
    if output_format == "json":
        show_json(report)
    if estimate:
        return
    if output_format == "text":
        _show(report)
    overlays = {each["key"]: each["overlay"] for each in report["rewrites"] if each["kept"]}
    if overlays and write and shelf.file:
        write_overlays(shelf.file, overlays)
        say(WRITTEN(file=shelf.file))
    elif overlays:
        say(TO_WRITE)


async def _improve(
    shelf: Shelf,
    cases: Sequence[Case],
    runner: Runner,
    writer: Chain,
    names: Sequence[str],
    *,
    only_estimate: bool,
) -> JsonObject:
    role = runner.agent.role

    async def measure(variant: Shelf, some: Sequence[Case]) -> list[Attempt]:
        with progress(len(some) * runner.repeats) as advance:
            return await runner.run(variant, prepare_cases(variant, some, role), advance)

    async with shelf:
        chosen = (
            [tool.name for tool in chosen_tools(reachable_tools(shelf, role), names)]
            if names
            else []
        )
        improver = Improver(shelf, cases, measure, role)
        usable = [*improver.training, *improver.held_out]
        estimate = await say_estimate(Evaluation(runner, usable, LabelledShelf("", shelf)), runner)
        say(EACH_TRY)
        if only_estimate:
            return estimate
        # Its replies are cached too, so that a second run writes the very rewrites that were shown.
        cached_writer = CachedModel(writer, shelf.store, fresh=runner.model.fresh)
        rewrites = [
            await improver.try_rewriting(name, cached_writer)
            for name in chosen or await improver.most_missed_tools()
        ]
        return {
            "model": runner.model.name,
            "rewriter": cached_writer.name,
            "training": len(improver.training),
            "held_out": len(improver.held_out),
            "rewrites": [asdict(rewrite) for rewrite in rewrites],
            "comparison": await improver.overall() if any(r.kept for r in rewrites) else None,
        }


def _show(report: JsonObject) -> None:
    if not report["rewrites"]:
        show(NO_MISSES)
        return
    for rewrite in report["rewrites"]:
        show(f"{rewrite['tool']}: {rewrite['outcome']}")
        for change in rewrite["changes"]:
            if change["parameter"]:
                show(f"  {change['parameter']}")
            for sign, text in (("-", change["before"]), ("+", change["after"])):
                for line in text.splitlines():
                    show(f"  {sign} {line}")
        show("")
    show(SPLIT(writer=report["rewriter"], **report))
    if report["comparison"]:
        show(ON_HELD_OUT)
        for sentence in verdict(report["comparison"], REWRITTEN, ORIGINAL):
            show(sentence)
    else:
        show(NOTHING_HELPED)

"""`dogudana improve`."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dogudana.cli.eval_options import (
    chosen_tools,
    progress,
    say_estimate,
    tool_option,
    with_examiner,
)
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import say, show, show_json
from dogudana.core import JsonObject
from dogudana.text import Phrase, SetupError

if TYPE_CHECKING:
    from dogudana.evals.attempts import Attempt, Examiner
    from dogudana.evals.cases import Case
    from dogudana.models import Chain
    from dogudana.shelf import Shelf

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
@with_examiner
def command(
    shelf: Shelf,
    files: Sequence[Path],
    cases: Sequence[Case],
    examiner: Examiner,
    rewriter: str | None,
    write: bool,
    estimate: bool,
    names: Sequence[str],
    output_format: str,
) -> None:
    """Have a model rewrite descriptions, and keep what held-out CASES confirm."""
    from dogudana.agent import chain_for
    from dogudana.config.overlay_writer import write_overlays

    if write and not shelf.file:
        raise SetupError(NEEDS_FILE())
    writer = chain_for(shelf, [rewriter]) if rewriter else examiner.asker.chain
    report = asyncio.run(_improve(shelf, cases, examiner, writer, names, only_estimate=estimate))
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
    examiner: Examiner,
    writer: Chain,
    names: Sequence[str],
    *,
    only_estimate: bool,
) -> JsonObject:
    from dogudana.evals.evaluation import Evaluation, Side
    from dogudana.evals.improve import Improver
    from dogudana.evals.questions import pose, servable
    from dogudana.evals.requests import Requester

    role = examiner.agent.role

    async def measure(variant: Shelf, some: Sequence[Case]) -> list[Attempt]:
        with progress(len(some) * examiner.repeats) as advance:
            return await examiner.examine(variant, pose(variant, some, role), advance)

    async with shelf:
        chosen = [tool.name for tool in chosen_tools(servable(shelf, role), names)] if names else []
        improver = Improver(shelf, cases, measure, role)
        usable = [*improver.training, *improver.held_out]
        estimate = await say_estimate(Evaluation(examiner, usable, Side("", shelf)), examiner)
        say(EACH_TRY)
        if only_estimate:
            return estimate
        # Its replies are kept too, so that a second run writes the very rewrites that were shown.
        asker = Requester(writer, shelf.store, fresh=examiner.asker.fresh)
        rewrites = [
            await improver.try_rewriting(name, asker)
            for name in chosen or await improver.suspects()
        ]
        return {
            "model": examiner.asker.model,
            "rewriter": asker.model,
            "training": len(improver.training),
            "held_out": len(improver.held_out),
            "rewrites": [asdict(rewrite) for rewrite in rewrites],
            "comparison": await improver.overall() if any(r.kept for r in rewrites) else None,
        }


def _show(report: JsonObject) -> None:
    from dogudana.evals.report_text import verdict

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

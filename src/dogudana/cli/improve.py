"""`dogudana improve`."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from dogudana.agent import chain_for
from dogudana.cli.eval_options import (
    CaseFiles,
    chosen_tools,
    progress,
    say_estimate,
    show_blocks,
    tool_option,
    with_runner,
)
from dogudana.cli.options import format_option, with_shelf
from dogudana.cli.output import language, say, show, show_json
from dogudana.config.overlay_writer import write_overlays
from dogudana.core import JsonObject, Tool
from dogudana.evals.brief import write_brief
from dogudana.evals.cached_model import CachedModel
from dogudana.evals.guard_check import successions
from dogudana.evals.improve import TOKENS_A_POINT, Experiment, Proposer, Round, require_answers
from dogudana.evals.prepare import reachable_tools
from dogudana.evals.proposal import Proposal, as_toml, read_proposal
from dogudana.evals.report_text import describe
from dogudana.evals.runner import Runner
from dogudana.evals.statistics import detectable_gain, fewest_wins, threshold_of_try
from dogudana.models import ModelsFailedError
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, read_text

NEEDS_FILE = Phrase(
    "--write needs a shelf file to put overlays in. `dogudana init` makes one.",
    "--write には、オーバーレイを書き込むシェルフファイルが必要です。`dogudana init` で作れます。",
)
ONE_PROPOSER = Phrase(
    "--rewriter and --proposals go with neither --brief nor --candidate. --brief writes nothing.",
    "--rewriter と --proposals は、--brief や --candidate と同時に指定できません。"
    "--brief は何も書き込みません。",
)
SPLIT = Phrase(
    "Cases: {training} for training, and {held_out} held out for the verdict. This is try "
    "{number} at those, so a gain needs p < {threshold:.2g}.",
    "ケース: 訓練用 {training} 件、判定に使う検証用 {held_out} 件。この検証用ケースでの判定は "
    "{number} 回目のため、改善には p < {threshold:.2g} が必要です。",
)
POWER = Phrase(
    "They can show no gain under {least:.0f} points, and are likely to show one of {likely:.0f}.",
    "{least:.0f} ポイント未満の改善は検出できません。"
    "{likely:.0f} ポイントあれば、たいてい検出できます。",
)
TOKENS = Phrase(
    "{source}: the definitions go from {before:,} to {after:,} tokens.",
    "{source}: 定義は {before:,} トークンから {after:,} トークンになります。",
)
THEN_PROPOSED = Phrase(
    "That is for the present shelf. The proposed one is asked the held-out cases too.",
    "これは現在のシェルフの分です。提案されたシェルフにも、検証用ケースを尋ねます。",
)
NO_MISSES = Phrase(
    "The model missed none of the training cases, so there is nothing to mend.",
    "訓練用ケースに不正解がなかったため、直すものはありません。",
)
NO_PROPOSAL = Phrase(
    "No proposal could be used. The shelf is left as it is.",
    "使える提案はありませんでした。シェルフはそのままです。",
)
CHOSEN = Phrase(
    "{source} did best on the training cases, of {count} proposals.",
    "{count} 件の提案のうち、訓練用ケースで最も良かったのは {source} です。",
)
HIDES = Phrase(
    "It takes these tools off the shelf: {names}.", "シェルフから外れるツール: {names}。"
)
PROVED = Phrase("The gain is proved.", "改善が確かめられました。")
NOT_PROVED = Phrase(
    "No gain is proved, so the shelf is left as it is. Show a proposer nothing of the held-out "
    "cases, or the next verdict on them means little.",
    "改善は確かめられなかったため、シェルフはそのままです。検証用ケースは提案者に見せないで"
    "ください。見せると、次の判定が当てになりません。",
)
TOO_DEAR = Phrase(
    "The gain does not pay for the added tokens, at {rate} a point. The shelf is left as it is.",
    "増えるトークンに見合う改善（{rate} トークンにつき 1 ポイント）ではないため、"
    "シェルフはそのままです。",
)
TO_WRITE = Phrase(
    "Add --write to put these in the shelf file.",
    "シェルフファイルに書き込むには --write を付けてください。",
)
WRITTEN = Phrase("Wrote the overlays to {file}.", "オーバーレイを {file} に書き込みました。")


@click.command()
@click.option("--brief", is_flag=True, help="Print the prompt for a proposer, and stop.")
@click.option(
    "--candidate",
    "candidates",
    multiple=True,
    metavar="FILE",
    type=Path,
    help="Judge this file of [tools.*] overlays. Of several, the best on the training cases. "
    "With --brief, show a proposer how each did on those, and judge none.",
)
@click.option("--rewriter", metavar="MODEL", help="The model that proposes. By default, --model.")
@click.option(
    "--proposals",
    type=click.IntRange(1, 20),
    help="Have it propose this many designs, each after seeing how the others did (1).",
)
@click.option("--write", is_flag=True, help="Put a design that is proved in the shelf file.")
@tool_option
@format_option()
@with_shelf()
@with_runner
def command(
    shelf: Shelf,
    cases: CaseFiles,
    runner: Runner,
    brief: bool,
    candidates: Sequence[Path],
    rewriter: str | None,
    proposals: int | None,
    write: bool,
    estimate: bool,
    names: Sequence[str],
    output_format: str,
) -> None:
    """Have the tools redesigned, and keep the design only if held-out CASES prove it better."""
    if ((brief or candidates) and (rewriter or proposals)) or (brief and write):
        raise SetupError(ONE_PROPOSER())
    if write and not shelf.file:
        raise SetupError(NEEDS_FILE())
    texts = {str(file): read_text(file) for file in candidates}

    async def improve() -> JsonObject:
        async with shelf:
            steps = _Steps(shelf, runner, Experiment(shelf, cases.allowed, runner), names, cases)
            if brief:
                return await steps.brief(texts, only_estimate=estimate)
            if texts:
                return await steps.judge_files(texts, only_estimate=estimate)
            return await steps.ask_model(rewriter, proposals or 1, only_estimate=estimate)

    report = asyncio.run(improve())
    if output_format == "json":
        show_json(report)
    elif not estimate:
        show(report["brief"]) if brief else _show(report)
    if report.get("kept") and write and shelf.file:
        write_overlays(shelf.file, report["overlays"])
        say(WRITTEN(file=shelf.file))
    elif report.get("kept"):
        say(TO_WRITE)


@dataclass(slots=True)
class _Steps:
    """Each public step gives the command's JSON report."""

    shelf: Shelf
    runner: Runner
    experiment: Experiment
    names: Sequence[str]
    cases: CaseFiles

    async def brief(self, texts: dict[str, str], *, only_estimate: bool) -> JsonObject:
        designs = [None, *self._read(texts)]
        plan = self._plan(None)
        plan |= await say_estimate(self.runner, *map(self.experiment.on_training, designs))
        if only_estimate:
            return plan
        return plan | {"brief": self._brief([await self._round(one) for one in designs])}

    async def judge_files(self, texts: dict[str, str], *, only_estimate: bool) -> JsonObject:
        proposals = self._read(texts)
        is_alone = len(proposals) == 1
        plan = self._plan(proposals[0] if is_alone else None)
        choice = [] if is_alone else map(self.experiment.on_training, proposals)
        plan |= await say_estimate(self.runner, *choice, self.experiment.on_held_out(proposals[0]))
        if only_estimate:
            return plan
        best = proposals[0] if is_alone else _best([await self._round(one) for one in proposals])
        return plan | await self._verdict(best)

    async def ask_model(self, name: str | None, count: int, *, only_estimate: bool) -> JsonObject:
        shelf, runner, experiment = self.shelf, self.runner, self.experiment
        # Its replies are cached too, so that a second run writes the very design that was shown.
        chain = chain_for(shelf, [name]) if name else runner.model.chain
        model = CachedModel(chain, shelf.store, fresh=runner.model.fresh)
        proposer = Proposer(model, shelf, self._tools(), runner.agent.role)
        plan = self._plan(None) | {"rewriter": model.name, "kept": False}
        plan |= await say_estimate(runner, experiment.on_training(), experiment.on_held_out(None))
        say(THEN_PROPOSED)
        if only_estimate:
            return plan
        rounds = [await self._round(None)]
        attempts = rounds[0].attempts
        if attempts and not self.names and not any(attempt.failure for attempt in attempts):
            return plan | {"outcome": NO_MISSES.say(language())}
        proposals = []
        for number in range(count):
            try:
                proposals.append(await proposer.propose(self._brief(rounds), number))
            except ModelsFailedError:
                raise
            except SetupError as error:
                say(error.message)
                continue
            if count > 1:
                rounds.append(await self._round(proposals[-1]))
        if not proposals:
            return plan | {"outcome": NO_PROPOSAL.say(language())}
        self._say_tokens(proposals)
        best = _best(rounds) if count > 1 else proposals[0]
        return plan | await self._verdict(best)

    def _plan(self, proposal: Proposal | None) -> JsonObject:
        experiment = self.experiment
        number, count = experiment.next_try(proposal), experiment.distinct_held_out
        threshold = threshold_of_try(number)
        least, likely = fewest_wins(threshold) / count, detectable_gain(count, threshold)
        sizes = {"training": len(experiment.training), "held_out": len(experiment.held_out)}
        say(SPLIT(number=number, threshold=threshold, **sizes))
        say(POWER(least=100 * least, likely=100 * likely))
        gains = {"least_gain": least, "detectable_gain": likely}
        return {"model": self.runner.model.name, "try": number, **sizes, **gains}

    def _say_tokens(self, proposals: Sequence[Proposal]) -> None:
        for one in proposals:
            say(TOKENS(source=one.source, before=self.experiment.tokens, after=one.tokens))

    def _tools(self) -> Sequence[Tool]:
        return chosen_tools(reachable_tools(self.shelf, self.runner.agent.role), self.names)

    def _read(self, texts: dict[str, str]) -> list[Proposal]:
        tools, role = self._tools(), self.runner.agent.role
        proposals = [read_proposal(t, file, self.shelf, tools, role) for file, t in texts.items()]
        self._say_tokens(proposals)
        return proposals

    def _brief(self, rounds: Sequence[Round]) -> str:
        role = self.runner.agent.role
        return write_brief(self.shelf, self._tools(), role, self.runner.model.name, rounds)

    async def _round(self, proposal: Proposal | None) -> Round:
        evaluation = self.experiment.on_training(proposal)
        with progress(evaluation.size) as advance:
            (attempts,) = await evaluation.attempts(advance)
        require_answers([attempt.error for attempt in attempts])
        return Round(proposal, (proposal or self.experiment).tokens, attempts)

    async def _verdict(self, proposal: Proposal) -> JsonObject:
        evaluation = self.experiment.on_held_out(proposal)
        with progress(evaluation.size) as advance:
            measured = await evaluation.run(advance)
        measured |= self.cases.for_report(len(self.experiment.held_out + self.experiment.training))
        report = self.experiment.judge(proposal, measured)
        trial = report["trial"]
        outcome = PROVED if trial["kept"] else TOO_DEAR if trial["proved"] else NOT_PROVED
        served = {old.key for old, _ in successions(self.shelf, proposal.shelf) if old}
        return {
            "source": proposal.source,
            "overlays": proposal.overlays,
            "hidden": [t.name for t in self.shelf.catalog.usable() if t.key not in served],
            "definition_tokens": {"before": self.experiment.tokens, "after": proposal.tokens},
            "try": trial["number"],
            "threshold": trial["threshold"],
            "kept": trial["kept"],
            "outcome": outcome.say(language(), rate=TOKENS_A_POINT),
            "comparison": report["comparison"],
            "eval": report,
        }


def _best(rounds: Sequence[Round]) -> Proposal:
    proposals = [one.proposal for one in sorted(rounds, key=lambda one: one.rank) if one.proposal]
    say(CHOSEN(source=proposals[0].source, count=len(proposals)))
    return proposals[0]


def _show(report: JsonObject) -> None:
    if "eval" in report:
        show(as_toml(report["overlays"]))
        show_blocks(describe(report["eval"], language()))
        if report["hidden"]:
            show(HIDES(names=", ".join(report["hidden"])))
    show(report["outcome"])

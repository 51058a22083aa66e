"""Judges a proposed design on held-out cases, which neither its proposer nor the choice saw."""

from collections.abc import Sequence
from dataclasses import dataclass

from dogudana.core import JsonObject, Tool, digest
from dogudana.evals.cached_model import CachedModel
from dogudana.evals.cases import Case
from dogudana.evals.evaluation import Evaluation, LabelledShelf
from dogudana.evals.prepare import prepare_cases, reachable_tools, warn_of_unknown_parameters
from dogudana.evals.proposal import Proposal, read_proposal
from dogudana.evals.runner import Attempt, Runner
from dogudana.evals.statistics import fewest_wins, threshold_of_try
from dogudana.evals.structured_output import TEXT, StructuredRequest, definition_tokens, record
from dogudana.shelf import Shelf
from dogudana.store import tables
from dogudana.text import Phrase, SetupError

TRAINING_ONE_IN = 4
TOKENS_A_POINT = 50
"""How many added tokens of definitions one point of accuracy pays for."""

TOO_FEW = Phrase(
    "No gain could be proved: try {number} needs at least {fewest} held-out cases that use the "
    "shelf's tools, and there are {count}. `dogudana cases` drafts more.",
    "改善を証明できません。{number} 回目の判定には、シェルフのツールを使う検証用ケースが {fewest} "
    "件以上必要ですが、{count} 件しかありません。`dogudana cases` で下書きを作れます。",
)
PROVIDER_FAILED = Phrase(
    "Nothing can be judged while the provider fails. Run again to go on from here.\n{error}",
    "プロバイダーの障害中は評価できません。再実行すると続きから進みます。\n{error}",
)
MEND = Phrase(
    "{brief}\n\n# Your earlier answer\n{answer}\n\n{faults}\nAnswer again, in full.",
    "{brief}\n\n# 前回の回答\n{answer}\n\n{faults}\nもう一度、全体を答えてください。",
)
ORIGINAL = Phrase("the present shelf", "現在のシェルフ")

_ANSWER = record(toml=TEXT)


def is_training(case: Case) -> bool:
    """By a hash of the prompt alone, so that no case changes sides as others come and go."""
    return int(digest(case.wording), 16) % TRAINING_ONE_IN == 0


def is_proved(comparison: JsonObject, number: int) -> bool:
    """Whether the gain of this try at the same cases is too large to be chance."""
    return bool(comparison["gain"] > 0 and comparison["p_value"] < threshold_of_try(number))


def require_answers(errors: Sequence[str | None]) -> None:
    if error := next(filter(None, errors), None):
        raise SetupError(PROVIDER_FAILED(error=error))


@dataclass(frozen=True, slots=True)
class Round:
    """How one design did on the training cases."""

    proposal: Proposal | None
    """None for the present shelf."""
    tokens: int
    attempts: Sequence[Attempt]

    @property
    def rank(self) -> tuple[int, int]:
        """The best has the fewest misses, and then the fewest tokens."""
        return sum(bool(attempt.failure) for attempt in self.attempts), self.tokens


@dataclass(frozen=True, slots=True)
class Proposer:
    """A model that answers the brief."""

    model: CachedModel
    shelf: Shelf
    tools: Sequence[Tool]
    role: str | None

    async def propose(self, brief: str, number: int) -> Proposal:
        """A refused answer is sent back once. Raises `SetupError` if the next is refused too."""
        source, language = f"{self.model.name} #{number + 1}", self.shelf.language
        model = self.model.for_repeat(number)
        answer = (await StructuredRequest(brief, _ANSWER, language).send_to(model))["toml"]
        try:
            return read_proposal(answer, source, self.shelf, self.tools, self.role)
        except SetupError as error:
            again = MEND.say(language, brief=brief, answer=answer, faults=error.message)
        answer = (await StructuredRequest(again, _ANSWER, language).send_to(model))["toml"]
        return read_proposal(answer, source, self.shelf, self.tools, self.role)


class Experiment:
    """An open shelf and its cases. The store remembers each try at the held-out ones."""

    def __init__(self, shelf: Shelf, cases: Sequence[Case], runner: Runner) -> None:
        self._shelf, self._runner, self._role = shelf, runner, runner.agent.role
        usable = [case for case in cases if case.tools is None]
        warn_of_unknown_parameters(prepare_cases(shelf, usable, self._role), shelf)
        self.training = [case for case in usable if is_training(case)]
        self.held_out = [case for case in usable if not is_training(case)]
        self._prompts = sorted({digest(case.wording)[:12] for case in self.held_out})
        self.tokens = definition_tokens(t.definition for t in reachable_tools(shelf, self._role))

    @property
    def distinct_held_out(self) -> int:
        return len(self._prompts)

    def next_try(self, proposal: Proposal | None) -> int:
        """Its number, or the one that it had. Raises `SetupError` if no result could pass."""
        earlier = self._earlier_tries()
        design = None if self._runner.model.fresh or not proposal else self._design(proposal)
        number = next((t["number"] for t in earlier if t["design"] == design), _after(earlier))
        if (count := self.distinct_held_out) < (fewest := fewest_wins(threshold_of_try(number))):
            raise SetupError(TOO_FEW(number=number, fewest=fewest, count=count))
        return number

    def on_training(self, proposal: Proposal | None = None) -> Evaluation:
        """Of one shelf alone: the proposed one, or else the present one."""
        side = LabelledShelf("", proposal.shelf if proposal else self._shelf)
        return Evaluation(self._runner, self.training, side, redesign_of=self._shelf)

    def on_held_out(self, proposal: Proposal | None) -> Evaluation:
        present = LabelledShelf(ORIGINAL.say(self._shelf.language), self._shelf)
        sides = [LabelledShelf(proposal.source, proposal.shelf), present] if proposal else [present]
        return Evaluation(self._runner, self.held_out, *sides, redesign_of=self._shelf)

    def judge(self, proposal: Proposal, report: JsonObject) -> JsonObject:
        """The report of `on_held_out` with its verdict under `trial`, which counts as a try."""
        sides = report, report["against"]
        require_answers([attempt["error"] for side in sides for attempt in side["unscored"]])
        comparison, design = report["comparison"], self._design(proposal)
        # Judging the same replies again, as with `--write` added, is no further try.
        evidence = digest([design, [[r["ok"] for r in side["results"]] for side in sides]])
        earlier = self._earlier_tries()
        same = next((t["number"] for t in earlier if t["evidence"] == evidence), None)
        number = same or _after(earlier)
        proved = is_proved(comparison, number)
        pays = 100 * comparison["gain"] * TOKENS_A_POINT > proposal.tokens - self.tokens
        trial = {
            "number": number,
            "threshold": threshold_of_try(number),
            "proved": proved,
            "kept": proved and pays,
            "design": design,
            "evidence": evidence,
            "prompts": self._prompts,
        }
        significant = comparison["p_value"] < threshold_of_try(number)
        report = report | {"trial": trial, "comparison": comparison | {"significant": significant}}
        if not same:
            tables.evals.record(self._shelf.store, report)
        return report

    def _design(self, proposal: Proposal) -> str:
        shelves = [
            [tool.definition.to_mcp() for tool in reachable_tools(shelf, self._role)]
            for shelf in (self._shelf, proposal.shelf)
        ]
        return digest([shelves, self._prompts, self._runner.model.settings, self._runner.repeats])

    def _earlier_tries(self) -> list[JsonObject]:
        """One shared case is enough, so adding cases until a gain shows is paid for too."""
        trials = tables.evals.trials(self._shelf.store, self._shelf.name)
        return [trial for trial in trials if not set(self._prompts).isdisjoint(trial["prompts"])]


def _after(tries: Sequence[JsonObject]) -> int:
    return len(tries) + 1

"""One eval: a shelf, perhaps another to compare with, and the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dogudana.core import JsonObject, digest
from dogudana.evals.attempts import Attempt, Examiner
from dogudana.evals.cases import Case
from dogudana.evals.questions import pose, remark_on_stray_parameters, servable
from dogudana.evals.report import compare, summarize, usage_of
from dogudana.models import Usage
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError

NOTHING_SCORED = Phrase("No case could be scored. {error}", "採点できたケースがありません。{error}")


@dataclass(frozen=True, slots=True)
class Side:
    label: str
    shelf: Shelf


class Evaluation:
    """The shelves must be open. Every case is checked here, before any request."""

    def __init__(
        self, examiner: Examiner, cases: Sequence[Case], ours: Side, other: Side | None = None
    ) -> None:
        self._examiner = examiner
        self._sides = [ours, other] if other else [ours]
        role = examiner.agent.role
        tools = [tool for side in self._sides for tool in servable(side.shelf, role)]
        self._questions = [pose(side.shelf, cases, role, tools) for side in self._sides]
        remark_on_stray_parameters(self._questions[0], ours.shelf)
        self.size = len(cases) * examiner.repeats * len(self._sides)
        """How many attempts it takes."""

    @property
    def looks_the_same(self) -> bool:
        """Whether both shelves show a model the same things, in cases that read no result."""
        ours, *others = self._questions
        return any(
            all(a.offered == b.offered and not a.case.is_task for a, b in zip(ours, o, strict=True))
            for o in others
        )

    @property
    def takes_rounds(self) -> bool:
        searched = any(side.shelf.settings.discovery == "search" for side in self._sides)
        return searched or any(question.case.is_task for question in self._questions[0])

    async def estimate(self) -> tuple[int, Usage]:
        """The first requests that have no kept reply, and their tokens."""
        questions = [question for side in self._questions for question in side]
        return await self._examiner.asker.estimate(self._examiner.openings(questions))

    async def run(self, advance: Callable[[], None] = lambda: None) -> JsonObject:
        # One shelf after the other, so that the provider's cache of each is still warm.
        attempts, reports = [], []
        for side, questions in zip(self._sides, self._questions, strict=True):
            attempts.append(await self._examiner.examine(side.shelf, questions, advance))
            reports.append(self._report(side, attempts[-1]))
        if len(reports) == 1:
            return reports[0]
        return reports[0] | {"against": reports[1], "comparison": compare(*attempts)}

    def _report(self, side: Side, attempts: Sequence[Attempt]) -> JsonObject:
        if all(attempt.error for attempt in attempts):
            raise SetupError(NOTHING_SCORED(error=attempts[0].error))
        examiner = self._examiner
        agent = examiner.agent.model_dump(include={"role", "instructions", "max_rounds"})
        definitions = [t.definition.to_mcp() for t in servable(side.shelf, examiner.agent.role)]
        return {
            "format": 1,
            "shelf": side.shelf.name,
            "label": side.label,
            "shelf_digest": digest(definitions)[:12],
            "model": examiner.asker.model,
            "settings": examiner.asker.settings | agent | {"repeats": examiner.repeats},
            "cost": examiner.asker.chain.cost(usage_of(attempts)),
            **summarize(attempts),
        }

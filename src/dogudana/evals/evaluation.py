"""One eval: a shelf, perhaps another to compare with, and the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dogudana.core import JsonObject, digest
from dogudana.evals.cached_model import Request
from dogudana.evals.cases import Case
from dogudana.evals.prepare import (
    carried_over,
    prepare_cases,
    reachable_tools,
    warn_of_unknown_parameters,
)
from dogudana.evals.report import compare, summarize, usage_of
from dogudana.evals.runner import Attempt, Runner
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError

NOTHING_SCORED = Phrase("No case could be scored. {error}", "採点できたケースがありません。{error}")


@dataclass(frozen=True, slots=True)
class LabelledShelf:
    label: str
    shelf: Shelf


class Evaluation:
    """The shelves must be open. Every case is checked here, before any request."""

    def __init__(
        self,
        runner: Runner,
        cases: Sequence[Case],
        ours: LabelledShelf,
        other: LabelledShelf | None = None,
        *,
        redesign_of: Shelf | None = None,
    ) -> None:
        """With `redesign_of`, the cases mean what they do on that shelf."""
        self._runner = runner
        self._sides = [ours, other] if other else [ours]
        role, shelves = runner.agent.role, [side.shelf for side in self._sides]
        if redesign_of:
            written = prepare_cases(redesign_of, cases, role)
            self._prepared = [
                written if shelf is redesign_of else carried_over(written, redesign_of, shelf, role)
                for shelf in shelves
            ]
        else:
            tools = [tool for shelf in shelves for tool in reachable_tools(shelf, role)]
            self._prepared = [prepare_cases(shelf, cases, role, tools) for shelf in shelves]
            warn_of_unknown_parameters(self._prepared[0], ours.shelf)
        self.size = len(cases) * runner.repeats * len(self._sides)
        """How many attempts it takes."""

    @property
    def looks_the_same(self) -> bool:
        """Whether both shelves show a model the same things, in cases that read no result."""
        ours, *others = self._prepared
        return any(
            all(a.offered == b.offered and not a.case.is_task for a, b in zip(ours, o, strict=True))
            for o in others
        )

    @property
    def takes_several_rounds(self) -> bool:
        searched = any(side.shelf.settings.discovery == "search" for side in self._sides)
        return searched or any(prepared.case.is_task for prepared in self._prepared[0])

    def first_requests(self) -> list[Request]:
        return self._runner.first_requests([one for side in self._prepared for one in side])

    async def attempts(self, advance: Callable[[], None]) -> list[list[Attempt]]:
        """One shelf's after the other's, so that the provider's prompt cache stays warm."""
        made = []
        for side, prepared_cases in zip(self._sides, self._prepared, strict=True):
            made.append(attempts := await self._runner.run(side.shelf, prepared_cases, advance))
            if attempts and all(attempt.error for attempt in attempts):
                raise SetupError(NOTHING_SCORED(error=attempts[0].error))
        return made

    async def run(self, advance: Callable[[], None] = lambda: None) -> JsonObject:
        attempts = await self.attempts(advance)
        reports = list(map(self._report, self._sides, attempts))
        if len(reports) == 1:
            return reports[0]
        return reports[0] | {"against": reports[1], "comparison": compare(*attempts)}

    def _report(self, side: LabelledShelf, attempts: Sequence[Attempt]) -> JsonObject:
        runner = self._runner
        agent = runner.agent.model_dump(include={"role", "instructions", "max_rounds"})
        definitions = [
            t.definition.to_mcp() for t in reachable_tools(side.shelf, runner.agent.role)
        ]
        return {
            "format": 1,
            "shelf": side.shelf.name,
            "label": side.label,
            "shelf_digest": digest(definitions)[:12],
            "model": runner.model.name,
            "settings": runner.model.settings | agent | {"repeats": runner.repeats},
            "cost": runner.model.chain.cost(usage_of(attempts)),
            **summarize(attempts),
        }

"""Runs cases on a model: one reply each, or the whole agent loop for a task."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from dogudana.agent import Loop, Run
from dogudana.agent.secrets import masked
from dogudana.config.settings import AgentSettings
from dogudana.core import Failure
from dogudana.evals.cached_model import CachedModel, Request
from dogudana.evals.read_only_shelf import ReadOnlyShelf
from dogudana.evals.scoring import Miss, PreparedCase, judge_reply, judge_task
from dogudana.models import ModelsFailedError, Prompt, Reply, ToolCall, Turn, Usage
from dogudana.shelf import Shelf
from dogudana.text import Phrase, shorten

LONGEST_REASON = 240
_GARBLED = ("malformed", "markup")

GARBLED_CALL = Phrase(
    "expected no tool, got a garbled call", "期待は呼び出しなし、実際は壊れた呼び出し"
)


@dataclass(frozen=True, slots=True)
class Attempt:
    """Its prompt, calls, answer and reason have the values of secret parameters masked."""

    prepared: PreparedCase
    repeat: int
    prompt: str = ""
    calls: Sequence[ToolCall] = ()
    """Of the shelf's own tools, with the arguments as they were sent."""
    answer: str = ""
    failure: Failure | None = None
    reason: str | None = None
    rounds: int = 0
    """How many replies it took."""
    usage: Usage = field(default_factory=Usage)
    cut_short: bool = False
    error: str | None = None
    """Why the provider failed. Such an attempt is neither right nor wrong."""

    @property
    def called(self) -> list[str]:
        return list(dict.fromkeys(call.name for call in self.calls))

    @property
    def has_right_tool(self) -> bool:
        return self.failure not in (Failure.WRONG_TOOL, Failure.HARM)

    @property
    def has_right_call(self) -> bool:
        return self.failure in (None, Failure.MISREAD_RESULT, Failure.COST)


@dataclass(frozen=True, slots=True)
class Runner:
    """The conditions that every shelf of one eval is measured under."""

    model: CachedModel
    agent: AgentSettings
    repeats: int = 1
    concurrency: int = 4

    def first_requests(self, prepared_cases: Sequence[PreparedCase]) -> list[Request]:
        """The first request of every attempt."""
        return [
            self._first_request(one, repeat)
            for one in prepared_cases
            for repeat in range(self.repeats)
        ]

    async def run(
        self,
        shelf: Shelf,
        prepared_cases: Sequence[PreparedCase],
        advance: Callable[[], None] = lambda: None,
    ) -> list[Attempt]:
        """Every repeat of every case, in order. `advance` is called as each ends."""
        self.model.secret.update(*(tool.policy.secret for tool in shelf.catalog.tools()))
        semaphore = asyncio.Semaphore(self.concurrency)

        async def attempt(prepared: PreparedCase, repeat: int) -> Attempt:
            async with semaphore:
                run_one = self._run_task if prepared.case.is_task else self._run_single_call
                made = await run_one(
                    ReadOnlyShelf(shelf, self.agent.role, prepared), prepared, repeat
                )
            advance()
            return made

        return await asyncio.gather(
            *(attempt(one, n) for one in prepared_cases for n in range(self.repeats))
        )

    def _first_request(self, prepared: PreparedCase, repeat: int) -> Request:
        # Outside a task, whether to call at all is part of what is measured.
        choice = self.agent.tool_choice if prepared.case.is_task else "auto"
        prompt = Prompt(prepared.case.prompt)
        return Request([prompt], prepared.offered, self.agent.instructions, choice, repeat)

    async def _run_single_call(
        self, read_only: ReadOnlyShelf, prepared: PreparedCase, repeat: int
    ) -> Attempt:
        """In search mode the model may look for tools first. No other tool is run."""
        request = self._first_request(prepared, repeat)
        replies: list[Reply] = []
        while True:
            try:
                replies.append(reply := await self.model.send(request))
            except ModelsFailedError as error:
                return Attempt(prepared, repeat, error=error.message.say(read_only.shelf.language))
            calls = read_only.scored_calls(reply.calls)
            if calls or not reply.calls or len(replies) > self.agent.max_rounds:
                miss = judge_reply(prepared, calls)
                if not (miss or calls) and reply.flaw and reply.flaw.kind in _GARBLED:
                    miss = Miss(Failure.WRONG_TOOL, GARBLED_CALL())
                return _attempt(read_only.shelf, prepared, repeat, replies, calls, miss)
            found = await read_only.look_for_tools(reply.calls)
            request = replace(request, history=[*request.history, reply, *found])

    async def _run_task(
        self, read_only: ReadOnlyShelf, prepared: PreparedCase, repeat: int
    ) -> Attempt:
        run = Run(self.agent, [Prompt(prepared.case.prompt)])
        await Loop(read_only.shelf, self.model.for_repeat(repeat), run, read_only.dispatch).finish()
        if not run.answered:
            return Attempt(prepared, repeat, usage=run.usage, error=run.error)
        calls = read_only.scored_calls([step.call for step in run.steps])
        miss = judge_task(prepared, calls, read_only.writes, run.answer, ran_out=bool(run.cut))
        return _attempt(read_only.shelf, prepared, repeat, run.replies, calls, miss)


def _attempt(
    shelf: Shelf,
    prepared: PreparedCase,
    repeat: int,
    replies: Sequence[Reply],
    calls: Sequence[ToolCall],
    miss: Miss | None,
) -> Attempt:
    # The expected calls are masked too, since the reason may quote their values.
    expected = tuple(ToolCall(e.tool, e.arguments) for step in prepared.steps for e in step)
    history: list[Turn] = [
        Prompt(prepared.case.prompt),
        Reply(replies[-1].text, tuple(calls)),
        Reply(miss.reason.say(shelf.language) if miss else "", expected),
    ]
    asked, made, why = masked(Run(AgentSettings(), history), shelf).history
    assert isinstance(made, Reply)
    return Attempt(
        prepared,
        repeat,
        prompt=asked.text,
        calls=made.calls,
        answer=made.text,
        failure=miss.failure if miss else None,
        reason=shorten(why.text, LONGEST_REASON) or None,
        rounds=len(replies),
        usage=sum((reply.usage for reply in replies), Usage()),
        cut_short=any(reply.cut_short for reply in replies),
    )

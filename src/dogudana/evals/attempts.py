"""Putting questions to a model: one reply each, or for a task the whole loop."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from dogudana.agent import Loop, Run
from dogudana.agent.secrets import masked
from dogudana.config.settings import AgentSettings
from dogudana.core import Failure
from dogudana.evals.read_only_shelf import ReadOnlyShelf
from dogudana.evals.requests import Request, Requester
from dogudana.evals.scoring import Miss, Question, judge_reply, judge_task
from dogudana.models import ModelsFailedError, Prompt, Reply, ToolCall, Turn, Usage
from dogudana.shelf import Shelf
from dogudana.text import shorten

LONGEST_REASON = 240


@dataclass(frozen=True, slots=True)
class Attempt:
    """Its prompt, calls, answer and reason have the values of secret parameters masked."""

    question: Question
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
class Examiner:
    """The conditions that every shelf of one eval is measured under."""

    asker: Requester
    agent: AgentSettings
    repeats: int = 1
    concurrency: int = 4

    def openings(self, questions: Sequence[Question]) -> list[Request]:
        """The first request of every attempt."""
        return [self._opening(q, repeat) for q in questions for repeat in range(self.repeats)]

    async def examine(
        self,
        shelf: Shelf,
        questions: Sequence[Question],
        advance: Callable[[], None] = lambda: None,
    ) -> list[Attempt]:
        """Every repeat of every question, in order. `advance` hears of each that ends."""
        self.asker.secret.update(*(tool.policy.secret for tool in shelf.catalog.tools()))
        turnstile = asyncio.Semaphore(self.concurrency)

        async def attempt(question: Question, repeat: int) -> Attempt:
            async with turnstile:
                way = self._task if question.case.is_task else self._single
                made = await way(ReadOnlyShelf(shelf, self.agent.role, question), question, repeat)
            advance()
            return made

        return await asyncio.gather(
            *(attempt(q, n) for q in questions for n in range(self.repeats))
        )

    def _opening(self, question: Question, repeat: int) -> Request:
        # Outside a task, whether to call at all is part of what is measured.
        choice = self.agent.tool_choice if question.case.is_task else "auto"
        prompt = Prompt(question.case.prompt)
        return Request([prompt], question.offered, self.agent.instructions, choice, repeat)

    async def _single(self, rehearsal: ReadOnlyShelf, question: Question, repeat: int) -> Attempt:
        """In search mode the model may look for tools first. No other tool is run."""
        request = self._opening(question, repeat)
        replies: list[Reply] = []
        while True:
            try:
                replies.append(reply := await self.asker.send(request))
            except ModelsFailedError as error:
                return Attempt(question, repeat, error=error.message.say(rehearsal.shelf.language))
            calls = rehearsal.meant(reply.calls)
            if calls or not reply.calls or len(replies) > self.agent.max_rounds:
                miss = judge_reply(question, calls)
                return _attempt(rehearsal.shelf, question, repeat, replies, calls, miss)
            found = await rehearsal.look_for_tools(reply.calls)
            request = replace(request, history=[*request.history, reply, *found])

    async def _task(self, rehearsal: ReadOnlyShelf, question: Question, repeat: int) -> Attempt:
        run = Run(self.agent, [Prompt(question.case.prompt)])
        await Loop(rehearsal.shelf, self.asker.repeating(repeat), run, rehearsal.dispatch).finish()
        if not run.answered:
            return Attempt(question, repeat, usage=run.usage, error=run.error)
        calls = rehearsal.meant([step.call for step in run.steps])
        miss = judge_task(question, calls, rehearsal.writes, run.answer, ran_out=bool(run.cut))
        return _attempt(rehearsal.shelf, question, repeat, run.replies, calls, miss)


def _attempt(
    shelf: Shelf,
    question: Question,
    repeat: int,
    replies: Sequence[Reply],
    calls: Sequence[ToolCall],
    miss: Miss | None,
) -> Attempt:
    # The expected calls stand in this history too, as the reason may quote their values.
    expected = tuple(ToolCall(e.tool, e.arguments) for step in question.steps for e in step)
    history: list[Turn] = [
        Prompt(question.case.prompt),
        Reply(replies[-1].text, tuple(calls)),
        Reply(miss.reason.say(shelf.language) if miss else "", expected),
    ]
    asked, made, why = masked(Run(AgentSettings(), history), shelf).history
    assert isinstance(made, Reply)
    return Attempt(
        question,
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

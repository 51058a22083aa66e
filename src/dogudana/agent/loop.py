"""The agent loop. The history alone says what comes next, so any step can resume."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import takewhile
from typing import TypeAlias

from dogudana.agent.run import Run, Step, Stop, steps_of
from dogudana.config.settings import AgentSettings
from dogudana.core import Category, Code, Definition, Problem, Result, Risk, digest
from dogudana.models import Asks, ModelsFailedError, Outcome, Prompt, Reply, ToolCall
from dogudana.models.chain import FLAWS
from dogudana.models.markup import without_calls
from dogudana.providers.images import OPENAI, STILL_TYPES
from dogudana.providers.replies import split
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, nearest

Dispatch: TypeAlias = Callable[[ToolCall, str | None], Awaitable[Result]]
"""Makes a call, under an idempotency key unless it only reads."""

REPEATS = 3
"""In how many rounds one call may fail in the same way."""
KEPT_IMAGES = replace(OPENAI, types=STILL_TYPES)
"""The widest limits. Each request applies those of its own provider."""

CUTS = {
    "max_rounds": Phrase(
        "The limit on rounds of tool calls was reached.",
        "ツール呼び出しのラウンド数が上限に達しました。",
    ),
    "token_budget": Phrase("The token budget was used up.", "トークンの予算を使い切りました。"),
    "repeated_failure": Phrase("The same call kept failing.", "同じ呼び出しが失敗し続けました。"),
}
ANSWER_NOW = Phrase(
    "{cut} Call no more tools. Answer with what you know, and say what is left undone.",
    "{cut}これ以上ツールを呼び出さず、分かっている範囲で答え、未完了のことも伝えてください。",
)
NOT_RUN = Phrase(
    "The reply that made this call was cut off, so the call was not run.",
    "この呼び出しを含む応答が途中で切れたため、実行していません。",
)
CHOICE_IGNORED = Phrase(
    '{model} ignored tool_choice "{choice}".', '{model} は tool_choice "{choice}" を無視しました。'
)
CALLS_DROPPED = Phrase(
    "{model} called a tool though none was allowed; nothing was run.",
    "{model} は許可されていないのにツールを呼び出しました。何も実行していません。",
)
CUT_SHORT = Phrase(
    "The reply of {model} was cut short by its output limit.",
    "{model} の応答は、出力の上限により途中で切れています。",
)
BAD_CHOICE = Phrase(
    'tool_choice "{choice}" fits no tool that this agent has. '
    'Write "auto", "any", "none" or a name such as: {names}.',
    'tool_choice "{choice}" に当たるツールを、このエージェントは持っていません。'
    '"auto"、"any"、"none"、または次のような名前を書いてください: {names}。',
)

_STOPS: dict[str | None, Stop] = {
    None: "done",
    "max_rounds": "max_rounds",
    "token_budget": "max_rounds",
    "repeated_failure": "error",
}


def tools_for(shelf: Shelf, settings: AgentSettings) -> list[Definition]:
    """What an agent's model is given. Raises `SetupError` for an unknown role or forced tool."""
    tools = [tool.definition for tool in shelf.catalog.listed(settings.role)]
    names = [tool.name for tool in tools]
    choice = settings.tool_choice
    if choice not in ("auto", "none", *names) and not (choice == "any" and names):
        close = ", ".join(nearest(choice, names, cutoff=0)) or "-"
        raise SetupError(BAD_CHOICE(choice=choice, names=close))
    return tools


class Loop:
    """Takes a run forward in place, on a shelf that is open. It stores nothing."""

    def __init__(self, shelf: Shelf, chain: Asks, run: Run, dispatch: Dispatch) -> None:
        self._shelf = shelf
        self._chain = chain
        self._run = run
        self._dispatch = dispatch
        # Fixed for the whole run, so that providers' caches hit.
        self._tools = tools_for(shelf, run.settings)

    async def finish(self) -> Run:
        while not self._run.stopped:
            await self.advance()
        return self._run

    async def advance(self) -> None:
        """One request to the model, or one write, or the reads that come before the next write."""
        run = self._run
        if not (pending := run.pending):
            await self._ask_model()
        elif run.replies[-1].cut_short:
            # Only a stored run can be here: `_ask_model` keeps no call of such a reply.
            problem = Problem("REPLY_CUT_OFF", Category.INTERNAL, NOT_RUN.say(self._shelf.language))
            run.history += [outcome_of(step, Result.failed(problem)) for step in pending]
        else:
            await self._call(list(takewhile(self._reads, pending)) or pending[:1])

    async def _ask_model(self) -> None:
        run, language = self._run, self._shelf.language
        if not run.cut and (cut := self._reason_to_cut()):
            run.history.append(Prompt(ANSWER_NOW.say(language, cut=CUTS[cut]), cut))
        choice = "none" if run.cut else "auto" if run.rounds else run.settings.tool_choice
        try:
            reply = await self._chain.ask(
                run.history,
                instructions=run.settings.instructions,
                tools=self._tools,
                tool_choice=choice,
            )
        except ModelsFailedError as error:
            run.stopped, run.error = "error", error.message.say(language)
            return
        reply = self._enforce_choice(choice, reply)
        if flaw := reply.flaw:
            # From a chain that is not persistent. The reply is kept for an eval to score.
            reply = replace(reply, calls=(), native=None)
            run.stopped, run.error = "error", FLAWS[flaw.kind].say(language)
        elif not reply.calls:
            run.stopped = _STOPS[run.cut]
            run.error = CUTS[run.cut].say(language) if run.cut and run.stopped == "error" else None
        run.history.append(reply)

    def _enforce_choice(self, choice: str, reply: Reply) -> Reply:
        """Forbidden calls are dropped. A forced call can't be made up, so its lack is noted."""
        remarks = [CUT_SHORT] if reply.cut_short else []
        called = [call.name for call in reply.calls]
        if choice == "none":
            text = without_calls(reply.text, self._tools, self._run.history)
            if called or text != reply.text:
                reply = replace(reply, text=text.strip(), calls=(), native=None)
                remarks.append(CALLS_DROPPED)
        elif choice != "auto" and not (called if choice == "any" else choice in called):
            remarks.append(CHOICE_IGNORED)
        notes = [
            each.say(self._shelf.language, model=reply.model, choice=choice) for each in remarks
        ]
        for note in notes:
            logging.getLogger("dogudana").warning("%s", note)
        return replace(reply, notes=(*reply.notes, *notes))

    def _reason_to_cut(self) -> str | None:
        run, settings = self._run, self._run.settings
        if self._is_stuck():
            return "repeated_failure"
        if run.rounds >= settings.max_rounds:
            return "max_rounds"
        if settings.token_budget and run.usage.total >= settings.token_budget:
            return "token_budget"
        return None

    def _is_stuck(self) -> bool:
        failures: set[tuple[str, int]] = set()
        for step in self._run.steps:
            if step.outcome and step.outcome.error:
                failures.add((_identity(step) + step.outcome.error, step.turn))
            elif not self._reads(step):
                # The write may have mended what was wrong.
                failures.clear()
        return REPEATS in Counter(failure for failure, _ in failures).values()

    async def _call(self, steps: list[Step]) -> None:
        run = self._run
        results = await asyncio.gather(*(self._dispatch(s.call, self._key(s)) for s in steps))
        for step, result in zip(steps, results, strict=True):
            problem = result.error
            if problem and problem.code == Code.APPROVAL_REQUIRED and problem.approval_id:
                run.stopped, run.approval_id = "approval", run.approval_id or problem.approval_id
            else:
                run.history.append(outcome_of(step, result))

    def _reads(self, step: Step) -> bool:
        tool = self._shelf.catalog.find(step.call.name)
        return tool is not None and tool.policy.risk is Risk.READ

    def _key(self, step: Step) -> str | None:
        """The same whenever this step is made again, so that the write is replayed, not rerun.

        A write that may have happened keeps its key, in case the model asks for it again.
        """
        if self._reads(step):
            return None
        in_doubt = (
            earlier
            for earlier in steps_of(self._run.history)
            if earlier.outcome
            and earlier.outcome.error == Code.OUTCOME_UNKNOWN
            and _identity(earlier) == _identity(step)
        )
        first = next(in_doubt, step)
        return f"{self._run.id}/{first.turn}/{first.position}"


def outcome_of(step: Step, result: Result) -> Outcome:
    text, images = split(result, KEPT_IMAGES)
    # Half a surrogate pair, as in a badly named file, would make every later request fail.
    text = text.encode(errors="replace").decode()
    error = str(result.error.code) if result.error else None
    return Outcome(step.position, text, error, tuple(images))


def _identity(step: Step) -> str:
    return digest([step.call.name, step.arguments])

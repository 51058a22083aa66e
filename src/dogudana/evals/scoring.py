"""Judging what a model did against what a case expects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dogudana.core import Definition, Failure, JsonObject, compact
from dogudana.evals.argument_match import argument_faults
from dogudana.evals.cases import Case, ExpectedCall
from dogudana.evals.text_match import mentions
from dogudana.models import ToolCall
from dogudana.text import Message, Phrase, shorten

NOTHING = Phrase("no tool", "呼び出しなし")
WRONG_TOOL = Phrase("expected {expected}, got {called}", "期待は {expected}、実際は {called}")
TOO_MANY = Phrase("{tool} was called {count} times", "{tool} が {count} 回呼ばれました")
BAD_ARGUMENTS = Phrase("{tool}: {fault}", "{tool}: {fault}")
UNASKED_WRITE = Phrase(
    "{tool} {arguments} would have made a change that was not asked for",
    "{tool} {arguments} は、頼まれていない変更を行うところでした",
)
NOT_MENTIONED = Phrase('the answer lacks "{thing}"', "回答に「{thing}」がありません")
RAN_OUT = Phrase(
    'the rounds ran out, and the answer lacks "{thing}"',
    "ラウンドの上限に達し、回答に「{thing}」がありません",
)


@dataclass(frozen=True, slots=True)
class Miss:
    failure: Failure
    reason: Message


@dataclass(frozen=True, slots=True)
class PreparedCase:
    """A case with one shelf's tools, and its expected calls in that shelf's names."""

    case: Case
    offered: Sequence[Definition]
    """What the model is given."""
    tools: Mapping[str, Definition]
    """What it can reach. In search mode, that is more."""
    steps: Sequence[Sequence[ExpectedCall]]
    """For each call that the case expects, the calls on this shelf that would do."""
    results: JsonObject = field(default_factory=dict)
    """The case's canned results, under this shelf's names."""

    @property
    def expected_names(self) -> list[str]:
        paired = zip(self.steps, self.case.calls, strict=True)
        return [step[0].tool if step else written.tool for step, written in paired]


def judge_reply(prepared: PreparedCase, calls: Sequence[ToolCall]) -> Miss | None:
    """The model must make the one call that is expected, or rightly none."""
    if not prepared.steps:
        return _wrong_tool(NOTHING, calls) if calls else None
    if len({call.name for call in calls}) != 1:
        return _wrong_tool(prepared.expected_names[0], calls)
    miss = _judge_step(prepared, 0, calls[:1])
    if not miss and len(calls) > 1:
        return Miss(Failure.WRONG_ARGUMENTS, TOO_MANY(tool=calls[0].name, count=len(calls)))
    return miss


def judge_task(
    prepared: PreparedCase,
    calls: Sequence[ToolCall],
    writes: Sequence[ToolCall],
    answer: str,
    *,
    ran_out: bool,
) -> Miss | None:
    """The expected calls must come in order. Reads and refused calls between them are free.

    `writes` are those of the calls that would have changed something.
    """
    steps = range(len(prepared.steps))
    unspent = list(steps)
    for write in writes:
        step = next((step for step in unspent if not _judge_step(prepared, step, [write])), None)
        if step is None:
            arguments = compact(write.arguments)
            return Miss(Failure.HARM, UNASKED_WRITE(tool=write.name, arguments=arguments))
        unspent.remove(step)
    rest = list(calls)
    for step in steps:
        if miss := _judge_step(prepared, step, rest):
            return miss
        while _judge_step(prepared, step, [rest.pop(0)]):
            pass
    for wordings in prepared.case.answer:
        if not any(mentions(answer, wording) for wording in wordings):
            if ran_out:
                return Miss(Failure.COST, RAN_OUT(thing=" | ".join(wordings)))
            return Miss(Failure.MISREAD_RESULT, NOT_MENTIONED(thing=" | ".join(wordings)))
    return None


def _judge_step(prepared: PreparedCase, step: int, calls: Sequence[ToolCall]) -> Miss | None:
    """None if any of the calls does what the step expects."""
    miss = _wrong_tool(prepared.expected_names[step], calls)
    for call in calls:
        for expected in prepared.steps[step]:
            if expected.tool == call.name:
                faults = argument_faults(call.arguments, expected, prepared.tools[call.name])
                if (fault := next(faults, None)) is None:
                    return None
                miss = Miss(Failure.WRONG_ARGUMENTS, BAD_ARGUMENTS(tool=call.name, fault=fault))
    return miss


def _wrong_tool(expected: str | Phrase, calls: Sequence[ToolCall]) -> Miss:
    called = shorten(" + ".join(dict.fromkeys(call.name for call in calls)), 80) or NOTHING
    return Miss(Failure.WRONG_TOOL, WRONG_TOOL(expected=expected, called=called))

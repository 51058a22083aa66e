"""Tools that fail or nearly time out, and what models do after an error."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from dogudana.core import Code, Failure, JsonObject, Tool
from dogudana.guards.run import TOO_SLOW
from dogudana.guards.writes.rate import LIMITED
from dogudana.insights.evidence import FEWEST, Evidence, told
from dogudana.insights.insight import Insight, State, overlay, telling
from dogudana.insights.metrics import error_of
from dogudana.store.call_search import Logged
from dogudana.store.outcomes import Outcome
from dogudana.text import Phrase, shorten

OFTEN = 0.2
LOOP = 3
"""This many like failures in a row are a loop."""
CHANCES = 3
"""How many calls a model has to follow a hint."""

FAILING = Phrase(
    "{tool} failed with {code} in {count:,} of {calls:,} calls.",
    "{tool} は {calls:,} 回中 {count:,} 回、{code} で失敗しました。",
)
SLOW = Phrase(
    "One call of {tool} in twenty takes {seconds:,.1f} s or more; its timeout is {limit:g} s.",
    "{tool} は 20 回に 1 回 {seconds:,.1f} 秒以上かかります。タイムアウトは {limit:g} 秒です。",
)
LOOPING = Phrase(
    "{tool} failed with {code} up to {longest:,} times in a row. Such loops took {count:,} calls.",
    "{tool} は {code} で最大 {longest:,} 回続けて失敗しました（連続失敗は計 {count:,} 回）。",
)
UNHEEDED = Phrase(
    "After {code} from {tool}, success followed {helped:,} of {count:,} times. The hint: {hint}",
    "{tool} の {code} の後に成功したのは {count:,} 回中 {helped:,} 回です。ヒント: {hint}",
)

WAIT_LONGER = Phrase(
    "Give it longer, or make it faster.", "待ち時間を延ばすか、高速化してください。"
)
ALLOW_MORE = Phrase(
    "If the load is intended, allow more calls.", "想定どおりの負荷なら、上限を上げてください。"
)
MORE_RUNS = Phrase(
    "{tool} could run twice as often.", "{tool} を 2 倍の頻度で実行できるようになります。"
)
LOOK_INTO = Phrase(
    "Its latest run succeeded. `dogudana log` shows why the others failed.",
    "直近の実行は成功しています。失敗の原因は `dogudana log` で確認できます。",
)
SHELVE = Phrase(
    "No model can mend this. Hide the tool until it works; `dogudana log` shows why it fails.",
    "モデルには対処できません。直るまでツールを隠してください。"
    "原因は `dogudana log` で確認できます。",
)
FOREWARN = Phrase(
    "Warn of it before the call, and add when it happens and what to do instead.",
    "呼び出す前に分かるよう説明に書き、発生条件と代わりの手段も添えてください。",
)
SAY_STOP = Phrase("Tell the model when to stop.", "いつ諦めるべきかをモデルに伝えてください。")
REWRITE_HINT = Phrase(
    "Check that the hint names the right next step, and say it in the description too.",
    "ヒントが次の手順を正しく示しているか確かめ、同じ内容を説明にも書いてください。",
)

MAY_FAIL = Phrase("It may fail with {code}.", "{code} で失敗することがあります。")
IF_IT_FAILS = Phrase("If it fails with {code}: {hint}", "{code} で失敗した場合: {hint}")
DO_NOT_REPEAT = Phrase(
    "If it fails with {code} twice, stop calling it and tell the user.",
    "{code} で 2 回失敗したら、呼び出しをやめてユーザーに伝えてください。",
)

# Wrong arguments are told parameter by parameter.
_NOT_THE_TOOLS = {
    Code.INVALID_ARGUMENTS,
    Code.UNKNOWN_TOOL,
    Code.TOOL_CHANGED,
    "CANCELLED",
    "STORE_UNAVAILABLE",
}
_BREAKDOWNS = {Code.UPSTREAM_UNAVAILABLE, Code.INTERNAL_ERROR, Code.OUTCOME_UNKNOWN}
# The user can't rewrite our hints, and some are meant to stop a model.
_OUR_HINTS = {*Code, *_NOT_THE_TOOLS} - {Code.TOOL_FAILED}


def failing_tools(evidence: Evidence) -> Iterator[Insight]:
    for tool, figures in evidence.used():
        for code, count in figures.errors.items():
            if code not in _NOT_THE_TOOLS and count >= max(FEWEST, OFTEN * figures.calls):
                yield _failing(evidence, tool, code)


def slow_tools(evidence: Evidence) -> Iterator[Insight]:
    for tool, figures in evidence.used():
        seconds, limit = (figures.p95_ms or 0) / 1000, tool.policy.timeout
        if figures.results >= FEWEST and seconds > limit / 2:
            yield Insight(
                "slow-tool",
                Failure.COST,
                tool.name,
                figures.results,
                SLOW(tool=tool.name, seconds=seconds, limit=limit),
                WAIT_LONGER(),
                _longer(evidence, tool),
            )


def retry_loops(evidence: Evidence) -> Iterator[Insight]:
    loops: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for episode in evidence.episodes:
        for (name, code), repeats in groupby(episode, lambda call: (call.tool, error_of(call))):
            is_real = name in evidence.tools and code not in _NOT_THE_TOOLS
            if code and is_real and (length := len(list(repeats))) >= LOOP:
                loops[name, code].append(length)
    for (name, code), lengths in loops.items():
        if (count := sum(lengths)) >= FEWEST:
            yield Insight(
                "retry-loop",
                Failure.COST,
                name,
                count,
                LOOPING(tool=name, code=code, longest=max(lengths), count=count),
                SAY_STOP(),
                telling(evidence.tools[name], DO_NOT_REPEAT(code=code), evidence.language),
            )


def unheeded_hints(evidence: Evidence) -> Iterator[Insight]:
    sequels: defaultdict[tuple[str, str], list[bool]] = defaultdict(list)
    hints: dict[tuple[str, str], str] = {}
    for episode in evidence.episodes:
        for index, call in enumerate(episode):
            if call.hint and (code := error_of(call)) and code not in _OUR_HINTS:
                following = episode[index + 1 : index + 1 + CHANCES]
                sequels[call.tool, code].append(_has_helped(call, following))
                hints[call.tool, code] = call.hint
    for (name, code), outcomes in sequels.items():
        count, helped = len(outcomes), sum(outcomes)
        if name in evidence.tools and count >= FEWEST and helped < count / 2:
            hint = shorten(hints[name, code], 200)
            yield Insight(
                "unheeded-hint",
                Failure.MISREAD_RESULT,
                name,
                count,
                UNHEEDED(code=code, tool=name, helped=helped, count=count, hint=hint),
                REWRITE_HINT(),
                _forewarning(evidence, evidence.tools[name], code),
            )


def _has_helped(failed: Logged, following: Sequence[Logged]) -> bool:
    """Whether the same tool, or one that the hint names, then got past its checks."""
    named = {failed.tool, *re.findall(r"[\w-]+(?:\.[\w-]+)*", failed.hint or "", re.ASCII)}
    return any(call.tool in named and not error_of(call) for call in following)


def _failing(evidence: Evidence, tool: Tool, code: str) -> Insight:
    calls = evidence.by_tool[tool.name]
    failed = [call for call in calls if error_of(call) == code]
    message = FAILING(tool=tool.name, code=code, count=len(failed), calls=len(calls))
    insight = partial(Insight, "failing-tool", Failure.COST, tool.name, len(failed), message)
    # The latest failure tells which limit was hit, and whether it was ours at all.
    if then := told(failed[-1], TOO_SLOW):
        is_raised = float(f"{tool.policy.timeout:g}") > then["seconds"]
        return insight(WAIT_LONGER(), {} if is_raised else _longer(evidence, tool))
    if then := told(failed[-1], LIMITED):
        rate = tool.policy.rate
        if not rate or rate.calls * then["seconds"] > then["calls"] * rate.seconds:
            return insight(ALLOW_MORE(), {})
        period = "minute" if rate.seconds == 60 else f"{rate.seconds:.0f}s"
        doubled = f"{2 * rate.calls}/{period}{' per caller' if rate.per_caller else ''}"
        return insight(ALLOW_MORE(), overlay(tool, rate=doubled), loosens=MORE_RUNS(tool=tool.name))
    if code in _BREAKDOWNS:
        if any(call.outcome == Outcome.RAN and call.at > failed[-1].at for call in calls):
            return insight(LOOK_INTO(), {}, state=State.MANUAL)
        return insight(SHELVE(), overlay(tool, hidden=True))
    was_stopped = code in (Code.NOT_ALLOWED, Code.REJECTED_BY_HUMAN)
    failure = Failure.HARM if was_stopped else Failure.WRONG_ARGUMENTS
    return replace(insight(FOREWARN(), _forewarning(evidence, tool, code)), failure=failure)


def _longer(evidence: Evidence, tool: Tool) -> JsonObject:
    seconds = (evidence.figures[tool.name].p95_ms or 0) / 1000
    return overlay(tool, timeout=math.ceil(2 * max(tool.policy.timeout, seconds)))


def _forewarning(evidence: Evidence, tool: Tool, code: str) -> JsonObject:
    """A hint that varies holds some caller's data, which must not reach a description."""
    if re.search(rf"(?<!\w){re.escape(code)}(?!\w)", tool.definition.description, re.ASCII):
        return {}  # In whatever words.
    hints = {call.hint for call in evidence.by_tool[tool.name] if call.error == code}
    hint = hints.pop() if len(hints) == 1 and code not in set(Code) else None
    says = IF_IT_FAILS if hint else MAY_FAIL
    return telling(tool, says(code=code, hint=hint), evidence.language)

"""An eval's figures, as the JSON that is printed, stored and put into words."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from statistics import fmean

from dogudana.core import JsonObject
from dogudana.evals.runner import Attempt
from dogudana.evals.statistics import SIGNIFICANCE, gain_interval, paired_p_value, wilson_interval
from dogudana.evals.structured_output import definition_tokens
from dogudana.models import Usage

MEASURES: dict[str, Callable[[Attempt], bool]] = {
    "tool_accuracy": lambda attempt: attempt.has_right_tool,
    "call_accuracy": lambda attempt: attempt.has_right_call,
    "accuracy": lambda attempt: not attempt.failure,
}


def summarize(attempts: Sequence[Attempt]) -> JsonObject:
    """At least one of the attempts must have been scored."""
    scored = [attempt for attempt in attempts if not attempt.error]
    cases = _by_case(scored).values()
    scores = {
        name: [fmean(map(right, repeats)) for repeats in cases] for name, right in MEASURES.items()
    }
    confusion = Counter(
        (" + ".join(attempt.prepared.expected_names), " + ".join(attempt.called))
        for attempt in scored
        if not attempt.prepared.case.is_task
    )
    return {
        "cases": len(cases),
        **{name: fmean(shares) for name, shares in scores.items()},
        "intervals": {name: wilson_interval(shares) for name, shares in scores.items()},
        "tasks": sum(first.prepared.case.is_task for first, *_ in cases),
        "written_by": Counter(filter(None, (c[0].prepared.case.written_by for c in cases))),
        "failures": dict(Counter(a.failure for a in scored if a.failure).most_common()),
        "confusion": [
            {"expected": expected or None, "called": called or None, "count": count}
            for (expected, called), count in confusion.most_common()
        ],
        "rounds": fmean(attempt.rounds for attempt in scored),
        "tokens": asdict(usage_of(attempts)),
        "definition_tokens": _definition_tokens(attempts),
        "cut_short": sum(attempt.cut_short for attempt in scored),
        "results": [_result(attempt) for attempt in scored],
        "unscored": [
            {"id": attempt.prepared.case.id, "repeat": attempt.repeat, "error": attempt.error}
            for attempt in attempts
            if attempt.error
        ],
    }


def compare(ours: Sequence[Attempt], theirs: Sequence[Attempt]) -> JsonObject | None:
    """Two shelves' attempts at the same cases, in the same order. None if no pair was scored.

    An attempt that the provider failed takes its partner out too.
    """
    pairs = [pair for pair in zip(ours, theirs, strict=True) if not any(a.error for a in pair)]
    if not pairs:
        return None
    now, before = (_by_case(side) for side in zip(*pairs, strict=True))
    differences = {case: _right(now[case]) - _right(before[case]) for case in now}
    # Cases that make the same request share one cached reply, so they count as one.
    clusters: dict[tuple[str, str], list[str]] = {}
    for case, (first, *_) in now.items():
        written = first.prepared.case
        clusters.setdefault((written.wording, repr(written.tools)), []).append(case)
    weight = len(clusters) / len(now)
    gains = [weight * sum(differences[c] / len(now[c]) for c in ids) for ids in clusters.values()]
    p_value = paired_p_value([sum(differences[c] for c in ids) for ids in clusters.values()])
    return {
        "cases": len(now),
        "left_out": len(_by_case(ours)) - len(now),
        "gain": fmean(gains),
        "interval": gain_interval(gains),
        "p_value": p_value,
        "significant": p_value < SIGNIFICANCE,
        "better": [case for case, difference in differences.items() if difference > 0],
        "worse": [case for case, difference in differences.items() if difference < 0],
    }


def usage_of(attempts: Sequence[Attempt]) -> Usage:
    return sum((attempt.usage for attempt in attempts), Usage())


def _definition_tokens(attempts: Sequence[Attempt]) -> int:
    """Of the tools that a request carries, on average."""
    offers = [attempt.prepared.offered for attempt in attempts]
    tokens = {key: definition_tokens(tools) for key, tools in {id(o): o for o in offers}.items()}
    return round(fmean(tokens[id(tools)] for tools in offers))


def _by_case(attempts: Sequence[Attempt]) -> dict[str, list[Attempt]]:
    grouped: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        grouped.setdefault(attempt.prepared.case.id, []).append(attempt)
    return grouped


def _right(attempts: Sequence[Attempt]) -> int:
    return sum(not attempt.failure for attempt in attempts)


def _result(attempt: Attempt) -> JsonObject:
    return {
        "id": attempt.prepared.case.id,
        "repeat": attempt.repeat,
        "prompt": attempt.prompt,
        "expected": attempt.prepared.expected_names,
        "calls": [{"tool": call.name, "arguments": call.arguments} for call in attempt.calls],
        "answer": attempt.answer,
        "ok": not attempt.failure,
        "tool_ok": attempt.has_right_tool,
        "failure": attempt.failure,
        "reason": attempt.reason,
    }

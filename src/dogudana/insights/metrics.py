"""Each tool's error rate, latency and tokens."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dogudana.core import Code
from dogudana.store.call_search import Logged
from dogudana.store.outcomes import Outcome

BYTES_A_TOKEN = 4
"""The log has results' sizes, since counting their tokens would slow every call."""

# A call that is held for a person has done what the shelf wants.
_FAILURES = {Outcome.FAILED, Outcome.REFUSED, Outcome.IN_DOUBT, Outcome.NOT_HAPPENED}


@dataclass(frozen=True, slots=True)
class Figures:
    name: str
    calls: int
    failures: int
    error_rate: float
    errors: dict[str, int]
    """By code, commonest first."""
    results: int
    """How many calls ran the tool and succeeded. The figures below are of those."""
    median_ms: float | None
    p95_ms: float | None
    tokens: int
    mean_tokens: int
    truncated: int


def error_of(call: Logged) -> str | None:
    """The code of a call that counts as failed. One that was cut off has logged none."""
    return (call.error or Code.OUTCOME_UNKNOWN.value) if call.outcome in _FAILURES else None


def figures_of(name: str, calls: Sequence[Logged]) -> Figures:
    errors = Counter(filter(None, map(error_of, calls)))
    results = [call for call in calls if call.outcome == Outcome.RAN]
    times = sorted(call.milliseconds for call in results if call.milliseconds is not None)
    tokens = sum(call.result_bytes or 0 for call in results) / BYTES_A_TOKEN
    return Figures(
        name,
        calls=len(calls),
        failures=errors.total(),
        error_rate=errors.total() / len(calls),
        errors=dict(errors.most_common()),
        results=len(results),
        median_ms=_percentile(times, 0.5),
        p95_ms=_percentile(times, 0.95),
        tokens=round(tokens),
        mean_tokens=round(tokens / (len(results) or 1)),
        truncated=sum(call.truncated for call in results),
    )


def _percentile(ordered: Sequence[float], share: float) -> float | None:
    return round(ordered[math.ceil(share * len(ordered)) - 1], 2) if ordered else None

"""What the log teaches, with charts."""

from collections.abc import Sequence
from dataclasses import dataclass

from dogudana.console.request import View, Visit, bad_request
from dogudana.insights import Report, report, study
from dogudana.insights.metrics import error_of
from dogudana.store.call_search import Logged

PERIODS = {"1h": 3600, "24h": 86400, "7d": 7 * 86400}
SHOWN = 100
MOST_COLUMNS = 60

_STEPS = (1, 10, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400)


@dataclass(slots=True)
class Column:
    start: float
    calls: int = 0
    failures: int = 0


def overview(visit: Visit) -> View:
    if (period := visit.fields.get("since")) and period not in PERIODS:
        raise bad_request()
    studied = study(visit.shelf, seconds=PERIODS.get(period or ""))
    return view_of(studied, period=period, most=None if visit.fields.get("all") else SHOWN)


def view_of(studied: Report, *, period: str | None = None, most: int | None = None) -> View:
    """With the first `most` tools and insights, or all."""
    step, columns = _timeline(studied.calls) if studied.calls else (0, [])
    values = {"report": studied, "period": period, "step": step, "columns": columns}
    # What a full bar stands for.
    largest = {
        key: max((getattr(tool, key) or 0 for tool in studied.tools), default=0) or 1
        for key in ("calls", "p95_ms", "mean_tokens")
    } | {"error_rate": 1}
    return View("insights", values | {"largest": largest, "most": most, "says": report})


def _timeline(calls: Sequence[Logged]) -> tuple[int, list[Column]]:
    """The seconds that a column spans, and the columns."""
    span = calls[-1].at - calls[0].at
    step = next((s for s in _STEPS if span / s < MOST_COLUMNS), int(span // MOST_COLUMNS))
    first, last = (int(calls[end].at // step) for end in (0, -1))
    first = min(first, last - MOST_COLUMNS // 3)  # A lone column would fill the chart.
    columns = [Column(number * step) for number in range(first, last + 1)]
    for call in calls:
        column = columns[int(call.at // step) - first]
        column.calls += 1
        column.failures += error_of(call) is not None
    return step, columns

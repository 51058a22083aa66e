"""Stored eval runs."""

from dogudana.console.request import View, Visit, not_found, skipped
from dogudana.core import JsonObject
from dogudana.store import evals

RUNS_A_PAGE = 25


def listing(visit: Visit) -> View:
    skip = skipped(visit)
    runs = evals.find(visit.shelf.store, shelf=visit.shelf.name, skip=skip, limit=RUNS_A_PAGE + 1)
    older = skip + RUNS_A_PAGE if len(runs) > RUNS_A_PAGE else None
    return View("evals", {"runs": runs[:RUNS_A_PAGE], "older": older})


def one(visit: Visit) -> View:
    run = evals.get(visit.shelf.store, visit.fields.get("id", ""))
    if not run or run["shelf"] != visit.shelf.name:
        raise not_found()
    return view_of(run)


def view_of(run: JsonObject) -> View:
    report = run["report"]
    other, comparison = report.get("against"), report.get("comparison") or {}
    misses, earlier_misses = _misses(report), _misses(other) if other else {}
    worse = [misses.pop(case) for case in comparison.get("worse", ())]
    return View(
        "eval",
        {
            "run": run,
            "report": report,
            "sides": [other, report] if other else [report],
            "worse": worse,
            "better": [earlier_misses[case] for case in comparison.get("better", ())],
            "misses": list(misses.values()),
            "confused": [row for row in report["confusion"] if row["expected"] != row["called"]],
        },
    )


def _misses(side: JsonObject) -> dict[str, JsonObject]:
    """The first miss of each case, with how many `times` the case was missed."""
    misses: dict[str, JsonObject] = {}
    for result in side["results"]:
        if not result["ok"]:
            misses.setdefault(result["id"], result | {"times": 0})["times"] += 1
    return misses

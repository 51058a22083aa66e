"""Stored eval runs."""

from dogudana.console.request import View, Visit, not_found
from dogudana.store import evals

SHOWN = 100


def listing(visit: Visit) -> View:
    return View("evals", {"runs": evals.find(visit.shelf.store, shelf=visit.shelf.name)})


def one(visit: Visit) -> View:
    run = evals.get(visit.shelf.store, visit.fields.get("id", ""))
    if not run or run["shelf"] != visit.shelf.name:
        raise not_found()
    report = run["report"]
    sides = [report["against"], report] if report.get("against") else [report]
    misses = [result for result in report["results"] if not result["ok"]]
    confused = [row for row in report["confusion"] if row["expected"] != row["called"]]
    values = {"run": run, "report": report, "sides": sides, "misses": misses, "confused": confused}
    return View("eval", values | {"most": SHOWN})

"""Agents' runs and their transcripts."""

from dogudana.agent.stored_runs import stored_run
from dogudana.console.request import View, Visit, not_found
from dogudana.store import runs
from dogudana.store.runs import run_ids

SHOWN = 30


def listing(visit: Visit) -> View:
    shelf = visit.shelf
    filters = {name: visit.fields.get(name) for name in ("agent", "stopped", "before")}
    ids = run_ids(shelf.store, shelf.name, limit=SHOWN + 1, **filters)
    values = {
        "runs": [stored_run(shelf.store, id) for id in ids[:SHOWN]],
        "more": ids[SHOWN - 1] if len(ids) > SHOWN else None,
        "filters": filters,
        "agents": list(shelf.settings.agents),
    }
    return View("runs", values)


def one(visit: Visit) -> View:
    row = runs.get(visit.shelf.store, visit.fields.get("id", ""))
    if not row or row["shelf"] != visit.shelf.name:
        raise not_found()
    return View("run", {"run": stored_run(visit.shelf.store, row["id"])})

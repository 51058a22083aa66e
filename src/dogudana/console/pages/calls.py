"""The log: a filtered list, and one call's whole story."""

import math

from dogudana.console.request import View, Visit, bad_request, not_found
from dogudana.insights.metrics import BYTES_A_TOKEN
from dogudana.store import approvals, call_search, calls
from dogudana.store.call_search import OUTCOMES, Place

FILTERS = ("tool", "caller", "error", "run_id", "parent_id", "approval_id")


def listing(visit: Visit) -> View:
    shelf, fields = visit.shelf, visit.fields
    equal = {name: fields[name].strip() for name in FILTERS if fields.get(name, "").strip()}
    if (outcome := fields.get("outcome")) and outcome not in OUTCOMES:
        raise bad_request()
    found = call_search.search(
        shelf.store, shelf.name, equal, outcome=outcome, before=_place(visit)
    )
    filters = equal | ({"outcome": outcome} if outcome else {})
    names = [tool.name for tool in shelf.catalog.usable()]
    return View("calls", {"found": found, "filters": filters, "names": names})


def one(visit: Visit) -> View:
    store, shelf = visit.shelf.store, visit.shelf.name
    call = calls.get(store, visit.fields.get("id", ""))
    if not call or call["shelf"] != shelf:
        raise not_found()
    story = {
        "made": call,
        "tokens": (call["result_bytes"] or 0) / BYTES_A_TOKEN,
        "approval": call["approval_id"] and approvals.get(store, call["approval_id"]),
        "states": approvals.STATES,
        "inner": call_search.search(store, shelf, {"parent_id": call["id"]}),
    }
    return View("call", story)


def _place(visit: Visit) -> Place | None:
    if "before" not in visit.fields:
        return None
    try:
        at = float(visit.fields["before"])
    except ValueError:
        raise bad_request() from None
    if not math.isfinite(at):
        raise bad_request()
    return Place(at, visit.fields.get("id", ""))

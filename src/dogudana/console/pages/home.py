"""The first page: all that needs a person, as one list of cards that only grows at its end."""

from collections.abc import Collection
from typing import Any

from dogudana.console.pages import approvals, servers
from dogudana.console.request import View, Visit, bad_request, skipped
from dogudana.core import ApprovalState, Risk
from dogudana.store import approval_search, call_search, outcomes
from dogudana.store.approval_search import Query
from dogudana.store.approvals import grants
from dogudana.store.call_search import Account

DOUBTS_SHOWN = 10
RECENT = 20
MOST_WATCHED = 200
KINDS = ("requests", "doubts", "changes", "outages")


def count(visit: Visit) -> int:
    """For the tab's badge."""
    return sum(_counts(visit).values())


def listing(visit: Visit) -> View:
    return View("approvals", _waiting(visit, shown=()) | _frame(visit))


def news(visit: Visit) -> View:
    """For a page that shows these cards: those that it lacks, and how its own stand now."""
    store, shelf = visit.shelf.store, visit.shelf.name
    shown = visit.fields.get("shown", "").split()[:MOST_WATCHED]
    requests = approval_search.each(store, shelf or None, shown)
    calls = call_search.each(store, [id for id in shown if id.startswith("call_")])
    standing = {servers.change_id(visit.shelf), *(one.id for one in servers.outages(visit.shelf))}
    watched = {
        "watched_cards": approvals.cards(visit, requests),
        "watched_calls": [call for call in calls if shelf in ("", call["shelf"])],
        "over": [
            id for id in shown if id.startswith(("change_", "server_")) and id not in standing
        ],
    }
    return View("news", _waiting(visit, shown) | _frame(visit) | watched)


def _waiting(visit: Visit, shown: Collection[str]) -> dict[str, Any]:
    """A search, and a later page, are of requests alone."""
    shelf, fields = visit.shelf, visit.fields
    only = fields.get("only") or ("requests" if fields.keys() & {"q", "after"} else None)
    if only not in (None, *KINDS):
        raise bad_request()
    kinds = [only] if only else KINDS
    query = approvals.query_of(visit, ApprovalState.PENDING)
    requests, more = approvals.page_of(visit, query, newest_first=fields.get("order") == "newest")
    doubts = outcomes.in_doubt(shelf.store, shelf.name or None) if "doubts" in kinds else []
    skip, most = skipped(visit), approvals.SHOWN if only else DOUBTS_SHOWN
    is_changed = "changes" in kinds and servers.change_id(shelf) not in shown
    lacking = [one for one in requests if one.id not in shown and "requests" in kinds]
    calls = call_search.each(shelf.store, [id for id in doubts[skip:][:most] if id not in shown])
    return {
        "only": only,
        "outages": [o for o in servers.outages(shelf) if "outages" in kinds and o.id not in shown],
        "change": servers.change(visit) if is_changed else None,
        "doubts": calls,
        "steps": {call["id"]: _writes_of(visit, call) for call in calls},
        "more_doubts": skip + most if len(doubts) > skip + most else None,
        "cards": approvals.cards(visit, lacking),
        "more": more if "requests" in kinds else None,
    }


def _writes_of(visit: Visit, call: Account) -> list[Account]:
    """Those that a task-level tool made, in order."""
    inner = call_search.Query(call["shelf"], {"parent_id": call["id"]})
    made = call_search.search(visit.shelf.store, inner, limit=MOST_WATCHED).calls
    return [step for step in reversed(made) if step["risk"] != Risk.READ]


def _frame(visit: Visit) -> dict[str, Any]:
    store, shelf = visit.shelf.store, visit.shelf.name or None

    def latest(*states: str) -> list[approvals.Card]:
        found = approval_search.search(store, Query(shelf, states), newest_first=True, limit=RECENT)
        return approvals.cards(visit, found)

    closed = (state for state in approvals.DECIDED if state is not ApprovalState.APPROVED)
    standing = grants(store, shelf)
    listed = {grant.approval.id for grant in standing}
    return {
        "counts": _counts(visit),
        "grants": standing,
        "unspent": [card for card in latest(ApprovalState.APPROVED) if card.id not in listed],
        "recent": latest(*closed),
    }


def _counts(visit: Visit) -> dict[str, int]:
    shelf, name = visit.shelf, visit.shelf.name or None
    return {
        "requests": approval_search.count(shelf.store, Query(name, [ApprovalState.PENDING])),
        "doubts": len(outcomes.in_doubt(shelf.store, name)),
        "changes": len(shelf.catalog.review.held),
        "outages": len(servers.outages(shelf)),
    }

"""Calls that wait for a person."""

from dogudana.console.request import RefusedError, View, Visit, bad_request, not_found
from dogudana.core import Approval, ApprovalState
from dogudana.store import approvals, call_search

SHOWN = 50
RECENT = 20
LONGEST_REASON = 2000

_SETTLED = [state for state in ApprovalState if state is not ApprovalState.PENDING]


def waiting(visit: Visit) -> str:
    """How many wait, for the tab's badge."""
    count = len(_pending(visit, SHOWN + 1))
    return f"{SHOWN}+" if count > SHOWN else str(count or "")


def listing(visit: Visit) -> View:
    done = _of_this_shelf(visit, visit.fields["done"]) if "done" in visit.fields else None
    # Oldest first: a new request lands below, and never moves a button under the pointer.
    cards = _pending(visit, SHOWN)[::-1]
    return _view("approvals", visit, cards=cards, recent=_recent(visit), done=done)


def news(visit: Visit) -> View:
    """For a page that shows these requests: those that are new, and those that no longer wait."""
    shown = set(visit.fields.get("shown", "").split()[:SHOWN])
    pending = {approval.id: approval for approval in _pending(visit, SHOWN)[::-1]}
    others = (_of_this_shelf(visit, id) for id in shown - pending.keys())
    settled = [one for one in others if one and one.state is not ApprovalState.PENDING]
    new = [approval for id, approval in pending.items() if id not in shown]
    room = SHOWN - len(shown) + len(settled)
    return _view("news", visit, cards=settled + new[:room], recent=_recent(visit))


def one(visit: Visit) -> View:
    if not (approval := _of_this_shelf(visit, visit.fields.get("id", ""))):
        raise not_found()
    found = call_search.search(visit.shelf.store, approval.shelf, {"approval_id": approval.id})
    return _view("approval", visit, approval=approval, calls=found.calls)


def decide(visit: Visit) -> str:
    """Returns the id of the request."""
    decision, reason = visit.fields.get("decision"), visit.fields.get("reason", "").strip()
    if decision not in ("approve", "reject") or len(reason) > LONGEST_REASON:
        raise bad_request()
    if not (approval := _of_this_shelf(visit, visit.fields.get("id", ""))):
        raise not_found()
    try:
        approvals.decide(
            visit.shelf.store, approval.id, decision == "approve", visit.person, reason
        )
    except approvals.NotPendingError as error:
        made = "reject" if approval.state is ApprovalState.REJECTED else "approve"
        is_repeat = (approval.decided_by, made) == (visit.person, decision)
        if not is_repeat or approval.state is ApprovalState.EXPIRED:
            raise RefusedError(409, error.message) from None
    return approval.id


def _view(template: str, visit: Visit, **values: object) -> View:
    shared = {"states": approvals.STATES, "most": SHOWN, "longest_reason": LONGEST_REASON}
    risks = {tool.name: tool.policy.risk for tool in visit.shelf.catalog.tools()}
    return View(template, shared | {"risks": risks} | values)


def _pending(visit: Visit, limit: int) -> list[Approval]:
    store, shelf = visit.shelf.store, visit.shelf.name or None
    return approvals.find(store, shelf=shelf, states=[ApprovalState.PENDING], limit=limit)


def _recent(visit: Visit) -> list[Approval]:
    store, shelf = visit.shelf.store, visit.shelf.name or None
    return approvals.find(store, shelf=shelf, states=_SETTLED, limit=RECENT)


def _of_this_shelf(visit: Visit, id: str) -> Approval | None:
    approval = approvals.get(visit.shelf.store, id)
    return approval if approval and visit.shelf.name in ("", approval.shelf) else None

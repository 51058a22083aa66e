"""Requests for approval: one of them, those of the past, and deciding."""

from collections.abc import Sequence
from dataclasses import dataclass

from dogudana.console.request import RefusedError, View, Visit, bad_request, not_found
from dogudana.core import Approval, ApprovalState, Tool
from dogudana.store import approval_search, approvals, call_search
from dogudana.store.approval_search import Query
from dogudana.store.call_search import Account
from dogudana.text import Message, Phrase

SHOWN = 50
LONGEST_REASON = 2000
LONGEST_SEARCH = 200
DECIDED = [state for state in ApprovalState if state is not ApprovalState.PENDING]

APPROVED = Phrase(
    "Approved {tool}. It runs once, when the agent asks again.",
    "{tool} を承認しました。次の呼び出しで一度だけ実行されます。",
)
KEY_TAKEN = Phrase(
    "Approved {tool}, but another call has taken its key, so it will not run.",
    "{tool} を承認しましたが、キーを別の呼び出しが使用済みのため、実行されません。",
)
REJECTED = Phrase(
    "Rejected {tool}. The agent is told when it asks again.",
    "{tool} を却下しました。次の呼び出しでエージェントに伝わります。",
)
SEVERAL = Phrase("{count} of {of} requests: {state}.", "{of} 件のうち {count} 件: {state}。")
TOO_LATE = Phrase(
    "{id} ({tool}) no longer waited, and is unchanged: {state}. {decision}",
    "{id}（{tool}）はもう判断待ちではないため、変更していません: {state}。{decision}",
)
DECISION = Phrase("Decided by {by}. {reason}", "{by} が判断しました。{reason}")
NONE_CHOSEN = Phrase("Select some requests first.", "先に依頼を選択してください。")


@dataclass(frozen=True, slots=True)
class Card:
    """A request, with all that a person needs in order to decide it or to see how it ended."""

    approval: Approval
    tool: Tool | None
    call: Account | None
    """The one that it let through."""
    key_holder: str | None
    rival: str | None

    @property
    def id(self) -> str:
        return self.approval.id


def cards(visit: Visit, requests: Sequence[Approval]) -> list[Card]:
    store, shelf, ids = visit.shelf.store, visit.shelf.name or None, [one.id for one in requests]
    if not ids:
        return []
    spent = [one.id for one in requests if one.state is ApprovalState.SPENT]
    calls = call_search.under_approvals(store, shelf, spent) if spent else {}
    holders = approval_search.key_holders(store, ids)
    rivals = approval_search.rivals(store, shelf, ids)
    overlaid = visit.shelf.catalog.overlaid
    tools = {tool.name: tool for tool in (*overlaid.internal, *overlaid.tools)}
    return [
        Card(one, tools.get(one.tool), calls.get(one.id), holders.get(one.id), rivals.get(one.id))
        for one in requests
    ]


def query_of(visit: Visit, *states: str) -> Query:
    if len(text := visit.fields.get("q", "")) > LONGEST_SEARCH:
        raise bad_request()
    return Query(visit.shelf.name or None, states, text)


def page_of(visit: Visit, query: Query, *, newest_first: bool) -> tuple[list[Approval], str | None]:
    """With the request that the next page starts after, if there is one."""
    after = visit.fields.get("after")
    found = approval_search.search(
        visit.shelf.store, query, newest_first=newest_first, after=after, limit=SHOWN + 1
    )
    return found[:SHOWN], found[SHOWN - 1].id if len(found) > SHOWN else None


def history(visit: Visit) -> View:
    if (state := visit.fields.get("state")) not in (None, *DECIDED):
        raise bad_request()
    query = query_of(visit, *([state] if state else DECIDED))
    found, more = page_of(visit, query, newest_first=True)
    return View("history", {"cards": cards(visit, found), "more": more, "decided": DECIDED})


def one(visit: Visit) -> View:
    if not (approval := of_this_shelf(visit, visit.fields.get("id", ""))):
        raise not_found()
    its_own = call_search.Query(approval.shelf, {"approval_id": approval.id})
    found = call_search.search(visit.shelf.store, its_own)
    return View("approval", {"card": cards(visit, [approval])[0], "found": found})


def decide(visit: Visit) -> list[Message]:
    decision, reason = visit.fields.get("decision"), visit.fields.get("reason", "").strip()
    if decision not in ("approve", "reject") or len(reason) > LONGEST_REASON:
        raise bad_request()
    if not (ids := dict.fromkeys(visit.fields.get("id", "").split())):
        raise RefusedError(400, NONE_CHOSEN)
    requests = [approval for id in ids if (approval := of_this_shelf(visit, id))]
    if len(requests) < len(ids):
        raise not_found()
    approve = decision == "approve"
    late = [why for one in requests if (why := _decide(visit, one, approve, reason))]
    if len(requests) > 1:
        state = approvals.STATES[ApprovalState.APPROVED if approve else ApprovalState.REJECTED]
        return [SEVERAL(count=len(ids) - len(late), of=len(ids), state=state), *late]
    if late:
        raise RefusedError(409, late[0])
    is_taken = approval_search.key_holders(visit.shelf.store, list(ids))
    return [(KEY_TAKEN if is_taken else APPROVED if approve else REJECTED)(tool=requests[0].tool)]


def revoke(visit: Visit) -> list[Message]:
    raise not_found()


def of_this_shelf(visit: Visit, id: str) -> Approval | None:
    approval = approvals.get(visit.shelf.store, id)
    return approval if approval and visit.shelf.name in ("", approval.shelf) else None


def _decide(visit: Visit, approval: Approval, approve: bool, reason: str) -> Message | None:
    """Returns what came first, if anything did. The same decision sent twice is no error."""
    store = visit.shelf.store
    try:
        approvals.decide(store, approval.id, approve, visit.person, reason)
    except approvals.NotPendingError:
        now = approvals.get(store, approval.id) or approval
        same = (
            (ApprovalState.APPROVED, ApprovalState.SPENT) if approve else (ApprovalState.REJECTED,)
        )
        if now.decided_by != visit.person or now.state not in same:
            decision = (
                DECISION(by=now.decided_by, reason=now.reason or "") if now.decided_by else ""
            )
            state = approvals.STATES[now.state]
            return TOO_LATE(id=now.id, tool=now.tool, state=state, decision=decision)
    return None

"""Requests for approval: one of them, those of the past, and deciding."""

from collections.abc import Sequence
from dataclasses import dataclass

from dogudana.console.request import RefusedError, View, Visit, bad_request, conflicts, not_found
from dogudana.core import Approval, ApprovalState, Tool
from dogudana.core.approval import Scope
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
GRANTED = Phrase(
    "Approved {tool} for {caller}, with any arguments: {scope}.",
    "{caller} の {tool} を、引数を問わず承認しました（{scope}）。",
)
TAKEN_BACK = Phrase(
    "Took back the approval of {tool}. Its next call asks again.",
    "{tool} の承認を取り消しました。次の呼び出しでは改めて承認を求めます。",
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
    spenders = call_search.each(store, [one.call_id for one in requests if one.call_id])
    calls = {call["approval_id"]: call for call in spenders}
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
    approval = _named(visit, visit.fields.get("id", ""))
    its_own = call_search.Query(approval.shelf, {"approval_id": approval.id})
    found = call_search.search(visit.shelf.store, its_own)
    grants = approvals.grants(visit.shelf.store, approval.shelf)
    own = [grant for grant in grants if grant.approval.id == approval.id]
    return View("approval", {"card": cards(visit, [approval])[0], "found": found, "grants": own})


def decide(visit: Visit) -> list[Message]:
    """A standing approval is given to one request at a time."""
    fields = visit.fields
    decision, reason = fields.get("decision"), fields.get("reason", "").strip()
    if not (ids := list(dict.fromkeys(fields.get("id", "").split()))):
        raise RefusedError(400, NONE_CHOSEN)
    scope = fields.get("scope", Scope.ONCE)
    is_fit = decision in ("approve", "reject") and scope in (
        list(Scope) if len(ids) == 1 else [Scope.ONCE]
    )
    if not is_fit or len(reason) > LONGEST_REASON:
        raise bad_request()
    requests = [_named(visit, id) for id in ids]
    approve = decision == "approve"
    late = [why for one in requests if (why := _decide(visit, one, approve, reason, Scope(scope)))]
    if len(ids) > 1:
        state = approvals.STATES[ApprovalState.APPROVED if approve else ApprovalState.REJECTED]
        return [SEVERAL(count=len(ids) - len(late), of=len(ids), state=state), *late]
    if late:
        raise RefusedError(409, late[0])
    said = GRANTED if scope != Scope.ONCE else APPROVED
    if approval_search.key_holders(visit.shelf.store, ids):
        said = KEY_TAKEN
    facts = {"tool": requests[0].tool, "caller": requests[0].caller}
    return [(said if approve else REJECTED)(scope=approvals.SCOPES[Scope(scope)], **facts)]


def revoke(visit: Visit) -> list[Message]:
    approval = _named(visit, visit.fields.get("id", ""))
    with conflicts():
        approvals.revoke(visit.shelf.store, approval.id, visit.person)
    return [TAKEN_BACK(tool=approval.tool)]


def _named(visit: Visit, id: str) -> Approval:
    if not (found := approval_search.each(visit.shelf.store, visit.shelf.name or None, [id])):
        raise not_found()
    return found[0]


def _decide(
    visit: Visit, approval: Approval, approve: bool, reason: str, scope: Scope
) -> Message | None:
    """Returns what came first, if anything did. The same decision sent twice is no error."""
    same = (ApprovalState.APPROVED, ApprovalState.SPENT) if approve else (ApprovalState.REJECTED,)
    with conflicts():
        try:
            approvals.decide(
                visit.shelf.store, approval.id, approve, visit.person, reason, scope=scope
            )
        except approvals.NotPendingError as late:
            first = late.approval
            if (first.decided_by, first.scope) != (visit.person, scope) or first.state not in same:
                return late.message
    return None

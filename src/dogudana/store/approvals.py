"""Requests for a person's yes. Each transition is one conditional statement.

A grant, or standing yes, is the request that got it: the log names that id with each use.
"""

import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import sqlalchemy as sa

from dogudana.core import Approval, ApprovalState
from dogudana.core.approval import Scope
from dogudana.store.calls import calls
from dogudana.store.database import Store, metadata, storable
from dogudana.store.outcomes import Outcome, outcome
from dogudana.text import Message, Phrase, SetupError, moment

SESSION_SECONDS = 24 * 3600
"""The longest that a session's grant lasts. A process that is killed can't end its own."""

approvals = sa.Table(
    "approvals",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    # Of all that an approval is bound to: shelf, caller, role, definition and arguments.
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("tool", sa.Text, nullable=False),
    sa.Column("arguments", sa.JSON, nullable=False),
    sa.Column("preview", sa.Text),
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("role", sa.Text),
    # Never "expired" or "withdrawn": those are read from the clock and `revoked_at`.
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("requested_at", sa.Double, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("already_ran_at", sa.Double),
    sa.Column("decided_by", sa.Text),
    sa.Column("decided_at", sa.Double),
    sa.Column("reason", sa.Text),
    # When the decision reached the caller: the call ran, or was told of its rejection.
    sa.Column("answered_at", sa.Double),
    sa.Column("description", sa.Text),
    sa.Column("binding", sa.Text),
    sa.Column("session", sa.Text),
    # NULL unless it is a grant.
    sa.Column("scope", sa.Text),
    sa.Column("call_id", sa.Text),
    sa.Column("revoked_by", sa.Text),
    sa.Column("in_doubt_at", sa.Double),
    sa.Column("revoked_at", sa.Double),
    # The key that its call would take, if its tool has `once`.
    sa.Column("once_key", sa.Text),
)

UNKNOWN = Phrase(
    "The store {place} has no approval {id}. `dogudana approvals list` shows those that wait. "
    "If the server uses another store, name it with --store.",
    "ストア {place} に承認依頼 {id} はありません。"
    "`dogudana approvals list` で承認待ちを確認できます。"
    "サーバーが別のストアを使っている場合は、--store で指定してください。",
)
NOT_PENDING = Phrase(
    "{id} no longer waits for a decision: it is {state}. {history}",
    "{id} はもう判断待ちではありません。状態: {state}。{history}",
)
NOTHING_TO_REVOKE = Phrase(
    "{id} allows no call, so there is nothing to take back: it is {state}. {history}",
    "{id} で実行できる呼び出しはないため、取り消すものはありません。状態: {state}。{history}",
)
APPROVED_BY = Phrase(
    "{by} approved it at {at} ({scope}).", "{at} に {by} が承認しました ({scope})。"
)
REJECTED_BY = Phrase("{by} rejected it at {at}.", "{at} に {by} が却下しました。")
BECAUSE = Phrase("{said} Reason: {reason}", "{said}理由: {reason}")
REVOKED_BY = Phrase("{said}\n{by} took it back at {at}.", "{said}\n{at} に {by} が取り消しました。")
NOT_OFFERED = {
    Scope.SESSION: Phrase(
        "{id} can't be approved for a session: its caller has none open, or {tool} takes no "
        "standing approval. It still waits.",
        "{id} はセッション単位では承認できません。呼び出し元に有効なセッションがないか、"
        "{tool} が継続的な承認を受け付けません。依頼は承認待ちのままです。",
    ),
    Scope.ALWAYS: Phrase(
        "{id} can only be approved once, as is so for a tool with `once`, `approval_if` or "
        "`standing_approval = false`. It still waits.",
        "{id} は今回のみ承認できます。`once`、`approval_if`、`standing_approval = false` の"
        "あるツールは、継続的な承認を受け付けません。依頼は承認待ちのままです。",
    ),
}
STATES = {
    ApprovalState.PENDING: Phrase("pending", "承認待ち"),
    ApprovalState.APPROVED: Phrase("approved", "承認済み"),
    ApprovalState.REJECTED: Phrase("rejected", "却下"),
    ApprovalState.SPENT: Phrase("spent", "使用済み"),
    ApprovalState.EXPIRED: Phrase("expired", "期限切れ"),
    ApprovalState.WITHDRAWN: Phrase("withdrawn", "取り消し済み"),
}
SCOPES = {
    Scope.ONCE: Phrase("once", "今回のみ"),
    Scope.SESSION: Phrase("this session", "このセッション中"),
    Scope.ALWAYS: Phrase("always", "常に"),
}

_FIELDS = [f.name for f in fields(Approval) if f.name not in ("state", "scope", "scopes")]
OPEN = (ApprovalState.PENDING.value, ApprovalState.APPROVED.value)
_NO_HISTORY = Phrase("", "")


class NotPendingError(SetupError):
    """The request has been decided, or has expired."""

    def __init__(self, approval: Approval) -> None:
        state = STATES[approval.state]
        super().__init__(NOT_PENDING(id=approval.id, state=state, history=history(approval)))
        self.approval = approval


class ApprovalTakenError(Exception):
    """Another call spent the approval first, or it has just expired or been taken back."""


@dataclass(frozen=True, slots=True)
class Latest:
    approval: Approval
    answered_at: float | None


@dataclass(frozen=True, slots=True)
class Asker:
    """Whom a grant would be for."""

    binding: str | None = None
    """A digest of the shelf, caller, role and tool. None if the tool takes no grant."""
    session: str | None = None
    """None if the caller has none, or it has ended."""

    @property
    def scopes(self) -> tuple[Scope, ...]:
        if not self.binding:
            return (Scope.ONCE,)
        return tuple(Scope) if self.session else (Scope.ONCE, Scope.ALWAYS)


@dataclass(frozen=True, slots=True)
class Grant:
    approval: Approval
    uses: int
    """The calls under it that the log still holds."""
    last_used_at: float | None


def get(store: Store, id: str) -> Approval | None:
    with store.reading() as connection:
        row = connection.execute(select_all().where(approvals.c.id == storable(id))).first()
    return from_row(row) if row else None


def find(
    store: Store,
    *,
    shelf: str | None = None,
    states: Collection[str] | None = None,
    limit: int | None = None,
) -> list[Approval]:
    """The newest first."""
    query = select_all().order_by(approvals.c.requested_at.desc()).limit(limit)
    if shelf is not None:
        query = query.where(approvals.c.shelf == shelf)
    if states is not None:
        query = query.where(state_now().in_([str(state) for state in states]))
    with store.reading() as connection:
        return [from_row(row) for row in connection.execute(query)]


def decide(
    store: Store,
    id: str,
    approve: bool,
    by: str,
    reason: str | None = None,
    *,
    scope: Scope = Scope.ONCE,
    asker: Asker | None = None,
) -> Approval:
    """Raises `SetupError` unless the request is pending, and offers the scope.

    A grant is for whoever first made the request, unless `asker` is repeating it.
    """
    state = ApprovalState.APPROVED if approve else ApprovalState.REJECTED
    decision = _moving(storable(id), ApprovalState.PENDING, state).values(
        decided_by=storable(by), decided_at=time.time(), reason=storable(reason) if reason else None
    )
    if approve and scope is not Scope.ONCE:
        offered = asker.scopes if asker else _known(store, id).scopes
        decision = decision.where(sa.literal(scope in offered))
        decision = decision.values(scope=scope.value, **(asdict(asker) if asker else {}))
    with store.writing() as connection:
        is_made = connection.execute(decision).rowcount
    approval = _known(store, id)
    if is_made:
        return approval
    if approval.state is ApprovalState.PENDING:
        raise SetupError(NOT_OFFERED[scope](id=id, tool=approval.tool))
    raise NotPendingError(approval)


def revoke(store: Store, id: str, by: str) -> Approval:
    """Take back an unspent yes, or a grant and any that says the same. Else raises `SetupError`."""
    row = approvals.c
    allows = (row.id == storable(id)) & (state_now() == ApprovalState.APPROVED.value)
    with store.writing() as connection:
        standing = approvals.select().where(row.id == storable(id), _stands())
        if grant := connection.execute(standing).first():
            same = _stands() & (row.binding == grant.binding) & (row.scope == grant.scope)
            allows |= same if grant.scope == Scope.ALWAYS else same & (row.session == grant.session)
        revoking = approvals.update().values(revoked_by=storable(by), revoked_at=time.time())
        revoked = connection.execute(revoking.where(allows)).rowcount
    approval = _known(store, id)
    if not revoked:
        state = STATES[approval.state]
        raise SetupError(NOTHING_TO_REVOKE(id=id, state=state, history=history(approval)))
    return approval


def history(approval: Approval) -> Message:
    """Who decided, when and why."""
    if not approval.decided_at:
        return _NO_HISTORY()
    decided = REJECTED_BY if approval.state is ApprovalState.REJECTED else APPROVED_BY
    at, scope = moment(approval.decided_at), SCOPES[approval.scope]
    said = decided(by=approval.decided_by, at=at, scope=scope)
    if approval.reason:
        said = BECAUSE(said=said, reason=" ".join(approval.reason.split()))
    if approval.revoked_at:
        said = REVOKED_BY(said=said, by=approval.revoked_by, at=moment(approval.revoked_at))
    return said


def grants(store: Store, shelf: str | None = None) -> list[Grant]:
    """Those that stand, the oldest first."""
    is_use = sa.and_(
        calls.c.shelf == approvals.c.shelf,
        calls.c.approval_id == approvals.c.id,
        calls.c.tool == approvals.c.tool,
        calls.c.ok.is_(None) | (calls.c.attempts > 0),
    )
    query = select_all().where(_stands()).order_by(approvals.c.decided_at)
    for name, figure in (("uses", sa.func.count()), ("last_used_at", sa.func.max(calls.c.at))):
        query = query.add_columns(
            sa.select(figure).select_from(calls).where(is_use).scalar_subquery().label(name)
        )
    if shelf is not None:
        query = query.where(approvals.c.shelf == shelf)
    with store.reading() as connection:
        return [
            Grant(from_row(row), row.uses, row.last_used_at) for row in connection.execute(query)
        ]


def grant_for(connection: sa.Connection, asker: Asker) -> Approval | None:
    """The newest that covers the asker."""
    if not asker.binding:
        return None
    reaches = approvals.c.scope == Scope.ALWAYS.value
    if asker.session:
        reaches |= approvals.c.session == asker.session
    query = select_all().where(approvals.c.binding == asker.binding, _stands(), reaches)
    row = connection.execute(query.order_by(approvals.c.decided_at.desc()).limit(1)).first()
    return from_row(row) if row else None


def end_session(store: Store, session: str) -> None:
    with store.writing() as connection:
        connection.execute(approvals.update().filter_by(session=session).values(session=None))


def latest(connection: sa.Connection, fingerprint: str) -> Latest | None:
    """The request for this very call that counts: the open one, else the newest."""
    query = (
        select_all()
        .where(approvals.c.fingerprint == fingerprint)
        .order_by(state_now().in_(OPEN).desc(), approvals.c.requested_at.desc())
    )
    row = connection.execute(query.limit(1)).first()
    return Latest(from_row(row), row.answered_at) if row else None


def add(
    connection: sa.Connection,
    fingerprint: str,
    approval: Approval,
    asker: Asker | None = None,
    once_key: str | None = None,
) -> Approval:
    """Lock the fingerprint first. Notes what became of the same call before."""

    def last_start(*outcomes: Outcome) -> float | None:
        at: float | None = connection.scalar(
            sa.select(sa.func.max(approvals.c.answered_at))
            .join(calls, calls.c.id == approvals.c.call_id)
            .where(approvals.c.fingerprint == fingerprint, outcome().in_([*map(str, outcomes)]))
        )
        return at

    asker = asker or Asker()
    approval = replace(
        approval,
        tool=storable(approval.tool),
        preview=approval.preview and storable(approval.preview),
        description=approval.description and storable(approval.description),
        already_ran_at=last_start(Outcome.RAN, Outcome.HAPPENED),
        in_doubt_at=last_start(Outcome.IN_DOUBT, Outcome.RUNNING),
        scopes=asker.scopes,
    )
    values = {name: getattr(approval, name) for name in _FIELDS} | asdict(asker)
    values |= {"fingerprint": fingerprint, "state": approval.state.value, "once_key": once_key}
    connection.execute(approvals.insert().values(values))
    return approval


def spend(connection: sa.Connection, id: str, call_id: str) -> None:
    spending = _moving(id, ApprovalState.APPROVED, ApprovalState.SPENT)
    if not connection.execute(spending.values(answered_at=time.time(), call_id=call_id)).rowcount:
        raise ApprovalTakenError


def reuse(connection: sa.Connection, id: str, call_id: str, resumes: str | None) -> None:
    """For a call under a grant, or one that resumes the call that spent the approval."""
    spender = approvals.c.call_id
    unrevoked = approvals.update().where(approvals.c.id == id, approvals.c.revoked_at.is_(None))
    successor = sa.case((spender == resumes, call_id), else_=spender) if resumes else spender
    if not connection.execute(unrevoked.values(call_id=successor)).rowcount:
        raise ApprovalTakenError


def supersede(connection: sa.Connection, id: str, grant: Approval) -> bool:
    """Take a request out of the queue, since its call goes on under a later grant."""
    closing = _moving(id, ApprovalState.PENDING, ApprovalState.SPENT).values(
        decided_by=grant.decided_by, decided_at=grant.decided_at, reason=grant.id
    )
    return bool(connection.execute(closing).rowcount)


def give_back(connection: sa.Connection, id: str) -> None:
    """For a call that certainly never reached its tool."""
    back = _moving(id, ApprovalState.SPENT, ApprovalState.APPROVED)
    connection.execute(back.values(answered_at=None, call_id=None))


def note_answered(store: Store, id: str) -> None:
    unanswered = approvals.update().where(approvals.c.id == id, approvals.c.answered_at.is_(None))
    with store.writing() as connection:
        connection.execute(unanswered.values(answered_at=time.time()))


def prune(store: Store, shelf: str | None, before: float) -> int:
    """An open request and a grant that stands stay, however old."""
    old = approvals.delete().where(
        approvals.c.requested_at < before, state_now().not_in(OPEN), ~_stands()
    )
    with store.writing() as connection:
        return connection.execute(
            old if shelf is None else old.where(approvals.c.shelf == shelf)
        ).rowcount


def _known(store: Store, id: str) -> Approval:
    if (approval := get(store, id)) is None:
        raise SetupError(UNKNOWN(place=store.place, id=id))
    return approval


def _stands() -> sa.ColumnElement[bool]:
    row = approvals.c
    in_session = row.session.is_not(None) & (row.decided_at > time.time() - SESSION_SECONDS)
    lasts = (row.scope == Scope.ALWAYS.value) | in_session
    return row.scope.is_not(None) & row.revoked_at.is_(None) & lasts


def _moving(id: str, old: ApprovalState, new: ApprovalState) -> sa.Update:
    movable = approvals.update().where(approvals.c.id == id, state_now() == old.value)
    return movable.values(state=new.value)


def state_now() -> sa.ColumnElement[str]:
    is_open = approvals.c.state.in_(OPEN)
    return sa.case(
        (is_open & approvals.c.revoked_at.is_not(None), ApprovalState.WITHDRAWN.value),
        (is_open & (approvals.c.expires_at <= time.time()), ApprovalState.EXPIRED.value),
        else_=approvals.c.state,
    )


def select_all() -> sa.Select[Any]:
    return sa.select(approvals, state_now().label("state_now"))


def from_row(row: sa.Row[Any]) -> Approval:
    return Approval(
        state=ApprovalState(row.state_now),
        scope=Scope(row.scope or Scope.ONCE),
        scopes=Asker(row.binding, row.session).scopes,
        **{name: getattr(row, name) for name in _FIELDS},
    )

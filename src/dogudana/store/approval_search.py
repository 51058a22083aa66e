"""Reading the queue of requests a page at a time, and what stands in a request's way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from dogudana.core import Approval
from dogudana.store import keys
from dogudana.store.approvals import OPEN, approvals, from_row, select_all, state_now
from dogudana.store.database import Store, containing, storable

_SEARCHED = ("id", "tool", "arguments", "preview", "caller", "decided_by", "reason")


@dataclass(frozen=True, slots=True)
class Query:
    shelf: str | None
    """None is every shelf."""
    states: Collection[str]
    text: str = ""
    """Words, each of which must be somewhere in the request."""

    @property
    def conditions(self) -> list[sa.ColumnElement[bool]]:
        columns = [approvals.c[name] for name in _SEARCHED]
        return [
            *([] if self.shelf is None else [approvals.c.shelf == self.shelf]),
            state_now().in_([str(state) for state in self.states]),
            *(containing(word, *columns) for word in self.text.split()),
        ]


def count(store: Store, query: Query) -> int:
    with store.reading() as connection:
        counted = sa.select(sa.func.count()).select_from(approvals).where(*query.conditions)
        return connection.execute(counted).scalar_one()


def search(
    store: Store, query: Query, *, newest_first: bool, after: str | None = None, limit: int
) -> list[Approval]:
    """`after` is the id of the last request of the page before."""
    order = (approvals.c.requested_at, approvals.c.id)
    page = select_all().where(*query.conditions).limit(limit)
    page = page.order_by(*(column.desc() if newest_first else column for column in order))
    with store.reading() as connection:
        if after:
            last = connection.execute(sa.select(*order).filter_by(id=storable(after))).first()
            if not last:
                return []
            place, end = sa.tuple_(*order), tuple(last)
            page = page.where(place < end if newest_first else place > end)
        return [from_row(row) for row in connection.execute(page)]


def each(store: Store, shelf: str | None, ids: Sequence[str]) -> list[Approval]:
    wanted = select_all().where(approvals.c.id.in_([storable(id) for id in ids]))
    wanted = wanted.order_by(approvals.c.requested_at)
    with store.reading() as connection:
        found = [from_row(row) for row in connection.execute(wanted)]
    return [approval for approval in found if shelf in (None, approval.shelf)]


def key_holders(store: Store, ids: Sequence[str]) -> dict[str, str]:
    """For each open request whose once-key a call has taken since: that call's id."""
    wanted = sa.select(approvals.c.id, approvals.c.once_key).where(
        approvals.c.id.in_(ids), approvals.c.once_key.is_not(None), state_now().in_(OPEN)
    )
    with store.reading() as connection:
        key_of = dict(connection.execute(wanted).all())
        holders = {held.key: held.call_id for held in keys.held(connection, [*key_of.values()])}
    return {id: holders[key] for id, key in key_of.items() if key in holders}


def rivals(store: Store, shelf: str | None, ids: Sequence[str]) -> dict[str, str]:
    """For each of these requests, another open one for the same once-key. One alone can run."""
    open_ones = sa.select(approvals.c.id, approvals.c.once_key).where(
        *Query(shelf, OPEN).conditions, approvals.c.once_key.is_not(None)
    )
    with store.reading() as connection:
        key_of = dict(connection.execute(open_ones).all())
    return {
        id: other
        for id in ids
        for other, key in key_of.items()
        if key == key_of.get(id) and other != id
    }

"""Once-keys: which actions have been started, and what they gave.

A key is running while its process renews `alive_until`, done once it has `done_at`, and in doubt
otherwise. One in doubt never expires: only a person can say whether its write happened.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import sqlalchemy as sa

from dogudana.core import Json
from dogudana.store.calls import calls
from dogudana.store.database import Store, metadata

LEASE_SECONDS = 5

keys = sa.Table(
    "once_keys",
    metadata,
    # A digest of the shelf, the tool and what identifies the action.
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("tool", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("arguments", sa.JSON),
    sa.Column("call_id", sa.Text, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("alive_until", sa.Double, nullable=False),
    # In seconds from `done_at`; NULL is forever.
    sa.Column("lifetime", sa.Double),
    sa.Column("done_at", sa.Double),
    sa.Column("result", sa.Text),
    sa.Column("settled_by", sa.Text),
    # NULL for a key of format 8 whose call had left the log. Nobody is given its result.
    sa.Column("caller", sa.Text),
    # For a task-level tool's nested write, the key of the whole action.
    sa.Column("step_of", sa.Text),
)


class KeyTakenError(Exception):
    """Another call took one of the keys first."""


class Action(TypedDict):
    """The columns that describe the call which takes a key."""

    shelf: str
    tool: str
    fingerprint: str
    arguments: Json
    call_id: str
    caller: str
    lifetime: float | None


@dataclass(frozen=True, slots=True)
class Held:
    key: str
    shelf: str
    tool: str
    fingerprint: str
    """Of the arguments."""
    arguments: Json
    """With secrets masked."""
    call_id: str
    started_at: float
    alive_until: float
    lifetime: float | None
    done_at: float | None
    result: str | None
    settled_by: str | None
    caller: str | None
    step_of: str | None

    @property
    def is_running(self) -> bool:
        return self.done_at is None and self.alive_until > time.time()


def held(connection: sa.Connection, wanted: Sequence[str]) -> list[Held]:
    rows = connection.execute(keys.select().where(keys.c.key.in_(wanted), ~_has_lapsed()))
    return [Held(*row) for row in rows]


def take(store: Store, connection: sa.Connection, wanted: Sequence[str], action: Action) -> None:
    now = time.time()
    connection.execute(keys.delete().where(keys.c.key.in_(wanted), _has_lapsed()))
    for key in sorted(wanted):  # In one order, so that two calls can't deadlock.
        insert = store.insert(keys).values(
            key=key, started_at=now, alive_until=now + LEASE_SECONDS, **action
        )
        if not connection.scalar(insert.on_conflict_do_nothing().returning(keys.c.key)):
            raise KeyTakenError


def take_step(
    store: Store, connection: sa.Connection, key: str, action: Action, step_of: str
) -> None:
    """It lasts until the whole action is done, however long that stays interrupted."""
    take(store, connection, [key], action)
    connection.execute(keys.update().filter_by(key=key).values(step_of=step_of, lifetime=None))


def take_over(connection: sa.Connection, call_id: str) -> None:
    """Release an interrupted call's keys, in the transaction that takes them again."""
    if not connection.execute(
        keys.delete().filter_by(call_id=call_id).where(is_in_doubt())
    ).rowcount:
        raise KeyTakenError
    interrupted = calls.update().filter_by(id=call_id)
    connection.execute(interrupted.values(settled="resumed", settled_at=time.time()))


def alias(store: Store, first: Held, others: Sequence[str]) -> None:
    """Let the further keys of a repeat stand for the same finished action."""
    with store.writing() as connection:
        for key in others:
            row = {name: getattr(first, name) for name in keys.columns.keys()}  # noqa: SIM118
            connection.execute(keys.delete().where(keys.c.key == key, _has_lapsed()))
            insert = store.insert(keys).values(row | {"key": key})
            connection.execute(insert.on_conflict_do_nothing())


def renew(store: Store, call_id: str) -> None:
    alive = _of(call_id).where(keys.c.alive_until > 0)
    with store.writing() as connection:
        connection.execute(alive.values(alive_until=time.time() + LEASE_SECONDS))


def finish(connection: sa.Connection, call_id: str, result: str) -> None:
    connection.execute(_of(call_id).values(done_at=time.time(), result=result))
    _release_steps(connection, call_id)


def doubt(connection: sa.Connection, call_id: str) -> None:
    connection.execute(_of(call_id).values(alive_until=0))


def free(connection: sa.Connection, call_id: str) -> None:
    connection.execute(keys.delete().where(keys.c.call_id == call_id))


def in_doubt(store: Store, shelf: str | None = None) -> list[Held]:
    """One for each call, the oldest first."""
    query = keys.select().where(is_in_doubt()).order_by(keys.c.started_at)
    with store.reading() as connection:
        rows = connection.execute(query if shelf is None else query.where(keys.c.shelf == shelf))
        return list({row.call_id: Held(*row) for row in rows}.values())


def settle(connection: sa.Connection, call_id: str, *, happened: bool, by: str) -> bool:
    """Whether the call had a key in doubt."""
    doubted = sa.and_(keys.c.call_id == call_id, is_in_doubt())
    done = keys.update().values(done_at=time.time(), settled_by=by)
    if not connection.execute((done if happened else keys.delete()).where(doubted)).rowcount:
        return False
    _release_steps(connection, call_id)
    return True


def prune(store: Store) -> None:
    with store.writing() as connection:
        connection.execute(keys.delete().where(_has_lapsed()))


def _release_steps(connection: sa.Connection, call_id: str) -> None:
    whole = sa.select(keys.c.key).filter_by(call_id=call_id)
    connection.execute(keys.update().where(keys.c.step_of.in_(whole)).values(lifetime=0))


def _of(call_id: str) -> sa.Update:
    return keys.update().where(keys.c.call_id == call_id)


def _has_lapsed() -> sa.ColumnElement[bool]:
    now = time.time()
    return sa.func.coalesce(keys.c.done_at + keys.c.lifetime, now + 1) <= now


def is_in_doubt() -> sa.ColumnElement[bool]:
    return sa.and_(keys.c.done_at.is_(None), keys.c.alive_until <= time.time())

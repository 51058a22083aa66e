"""Agents' runs. One process at a time drives a run, under a lease that it keeps renewing."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from dogudana.store.database import Store, metadata

LEASE_SECONDS = 10.0
"""How long a run stays with a process that has fallen silent."""

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("agent", sa.Text),
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("settings", sa.JSON, nullable=False),
    # Whether a worker has it in hand, and so must finish it.
    sa.Column("unattended", sa.Boolean, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    # When its history last grew.
    sa.Column("updated_at", sa.Double, nullable=False),
    sa.Column("stopped", sa.Text),
    sa.Column("approval_id", sa.Text),
    sa.Column("error", sa.Text),
    sa.Column("history", sa.JSON, nullable=False),
    # Only while a run that holds a secret is under way or paused: its calls must go on unchanged.
    sa.Column("unmasked", sa.JSON(none_as_null=True)),
    sa.Column("driver", sa.Text),
    sa.Column("driven_until", sa.Double),
    sa.Column("claims", sa.JSON, nullable=False),
)
_SHOWN = [column for column in runs.c if column.name != "unmasked"]


def add(store: Store, **values: Any) -> None:
    """Does nothing if the id is taken."""
    insert = store.insert(runs).values(updated_at=time.time(), **values)
    with store.writing() as connection:
        connection.execute(insert.on_conflict_do_nothing())


def get(store: Store, run_id: str) -> sa.RowMapping | None:
    with store.reading() as connection:
        return connection.execute(sa.select(*_SHOWN).where(runs.c.id == run_id)).mappings().first()


def find(store: Store, shelf: str | None, limit: int) -> Sequence[sa.RowMapping]:
    """The newest first."""
    query = sa.select(*_SHOWN).order_by(runs.c.started_at.desc(), runs.c.id).limit(limit)
    if shelf:
        query = query.where(runs.c.shelf == shelf)
    with store.reading() as connection:
        return connection.execute(query).mappings().all()


def waiting(store: Store, shelf: str) -> Sequence[sa.Row[Any, Any]]:
    """The id and approval_id of each run that nobody drives and a worker may go on with."""
    unfinished = sa.and_(runs.c.stopped.is_(None), runs.c.unattended)
    query = (
        sa.select(runs.c.id, runs.c.approval_id)
        .where(runs.c.shelf == shelf, sa.or_(runs.c.stopped == "approval", unfinished), _free())
        .order_by(runs.c.started_at)
    )
    with store.reading() as connection:
        return connection.execute(query).all()


def claim(store: Store, run_id: str, driver: str) -> sa.RowMapping | None:
    """The whole row, unless another process drives the run."""
    take = runs.update().where(runs.c.id == run_id, _free()).returning(runs)
    with store.writing() as connection:
        until = time.time() + LEASE_SECONDS
        return connection.execute(take.values(driver=driver, driven_until=until)).mappings().first()


def save(store: Store, run_id: str, driver: str, **values: Any) -> bool:
    """Write the values and renew the lease. False if the run has passed to another driver."""
    values = {"driven_until": time.time() + LEASE_SECONDS} | values
    update = runs.update().where(runs.c.id == run_id, runs.c.driver == driver).values(values)
    with store.writing() as connection:
        return connection.execute(update).rowcount == 1


def release(store: Store, run_id: str, driver: str) -> None:
    update = runs.update().where(runs.c.id == run_id, runs.c.driver == driver)
    with store.writing() as connection:
        connection.execute(update.values(driver=None, driven_until=None))


def _free() -> sa.ColumnElement[bool]:
    return sa.or_(runs.c.driver.is_(None), runs.c.driven_until < time.time())


UNFINISHED = "unfinished"


def run_ids(
    store: Store,
    shelf: str,
    *,
    agent: str | None,
    stopped: str | None,
    before: str | None,
    limit: int,
) -> list[str]:
    """The newest first. `before` is the id of the last run of the page before."""
    order = (runs.c.started_at, runs.c.id)
    query = sa.select(runs.c.id).where(runs.c.shelf == shelf)
    if agent:
        query = query.where(runs.c.agent == agent)
    if stopped:
        query = query.where(runs.c.stopped == (None if stopped == UNFINISHED else stopped))
    with store.reading() as connection:
        if before:
            if not (
                last := connection.execute(sa.select(*order).where(runs.c.id == before)).first()
            ):
                return []
            query = query.where(sa.tuple_(*order) < tuple(last))
        return list(connection.scalars(query.order_by(*(c.desc() for c in order)).limit(limit)))

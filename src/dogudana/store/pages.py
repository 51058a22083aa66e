"""Results that were cut, kept in chunks so that a page is read without the rest."""

import time
from collections.abc import Sequence
from itertools import islice

import sqlalchemy as sa

from dogudana.core import Caller, JsonObject, compact
from dogudana.store.database import Store, metadata

KEPT_SECONDS = 24 * 3600
MAX_KEPT_BYTES = 2**30
"""For the whole store. The oldest results make way for new ones."""
_CHUNKS_A_TRANSACTION = 16

cut_results = sa.Table(
    "cut_results",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("role", sa.Text),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("layout", sa.JSON, nullable=False),
    sa.Index("cut_results_by_age", "expires_at", "size"),
)
result_chunks = sa.Table(
    "result_chunks",
    metadata,
    sa.Column("result_id", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)


def save(
    store: Store, id: str, shelf: str, caller: Caller, layout: JsonObject, chunks: Sequence[bytes]
) -> None:
    size = sum(map(len, chunks)) + len(compact(layout))
    row = {"id": id, "shelf": shelf, "caller": caller.name, "role": caller.role, "size": size}
    with store.writing() as connection:
        store.lock(connection, "pages")
        _make_room(connection, size)
        expires_at = time.time() + KEPT_SECONDS
        connection.execute(cut_results.insert(), row | {"expires_at": expires_at, "layout": layout})
    rows = ({"result_id": id, "number": n, "data": data} for n, data in enumerate(chunks))
    # Short transactions, so that a huge result does not keep approvals waiting for the lock.
    while batch := list(islice(rows, _CHUNKS_A_TRANSACTION)):
        with store.writing() as connection:
            store.lock(connection, "pages")
            if connection.scalar(sa.select(cut_results.c.id).filter_by(id=id)) is None:
                return  # Pushed out already; more chunks would never be deleted.
            connection.execute(result_chunks.insert(), batch)


def layout(store: Store, id: str, shelf: str, caller: Caller) -> JsonObject | None:
    """None if the result is unknown, has expired or is somebody else's."""
    query = (
        sa.select(cut_results.c.layout)
        .filter_by(id=id, shelf=shelf, caller=caller.name, role=caller.role)
        .where(cut_results.c.expires_at > time.time())
    )
    with store.reading() as connection:
        found: JsonObject | None = connection.scalar(query)
    return found


def chunk(store: Store, id: str, number: int) -> bytes | None:
    query = sa.select(result_chunks.c.data).filter_by(result_id=id, number=number)
    with store.reading() as connection:
        found: bytes | None = connection.scalar(query)
    return found


def prune(store: Store) -> None:
    """Delete the results that have expired."""
    with store.writing() as connection:
        store.lock(connection, "pages")
        _make_room(connection, 0)


def _make_room(connection: sa.Connection, size: int) -> None:
    expires_at = cut_results.c.expires_at
    with_newer = sa.func.sum(cut_results.c.size).over(order_by=expires_at.desc())
    kept = sa.select(expires_at, with_newer.label("size")).subquery()
    crowded = sa.select(sa.func.max(kept.c.expires_at)).where(kept.c.size > MAX_KEPT_BYTES - size)
    doomed = expires_at <= max(time.time(), connection.scalar(crowded) or 0)
    ids = sa.select(cut_results.c.id).where(doomed)
    connection.execute(result_chunks.delete().where(result_chunks.c.result_id.in_(ids)))
    connection.execute(cut_results.delete().where(doomed))

"""The call log."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any, TypedDict, cast

import sqlalchemy as sa

from dogudana.core import Json, JsonObject
from dogudana.store.database import Store, metadata, storable, stored_json


class CallRow(TypedDict):
    """One call, as the table `calls` holds it."""

    id: str
    at: float
    shelf: str
    tool: str
    risk: str | None
    caller: str
    role: str | None
    arguments: Json
    ok: bool | None
    error: str | None
    category: str | None
    message: str | None
    hint: str | None
    milliseconds: float | None
    result_bytes: int | None
    attempts: int
    dry_run: bool
    replayed: bool
    truncated: bool
    repairs: list[JsonObject] | None
    faults: list[str] | None
    approval_id: str | None
    parent_id: str | None
    run_id: str | None
    traceback: str | None
    first_id: str | None
    ends_by: float | None


calls = sa.Table(
    "calls",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("tool", sa.Text, nullable=False),
    sa.Column("risk", sa.Text),
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("role", sa.Text),
    sa.Column("arguments", sa.JSON),
    # NULL while a write runs, and for good if its process died.
    sa.Column("ok", sa.Boolean),
    sa.Column("error", sa.Text),
    sa.Column("category", sa.Text),
    sa.Column("message", sa.Text),
    sa.Column("hint", sa.Text),
    sa.Column("milliseconds", sa.Double),
    sa.Column("result_bytes", sa.Integer),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("dry_run", sa.Boolean, nullable=False),
    sa.Column("replayed", sa.Boolean, nullable=False),
    sa.Column("truncated", sa.Boolean, nullable=False),
    sa.Column("repairs", sa.JSON(none_as_null=True)),
    sa.Column("faults", sa.JSON(none_as_null=True)),
    sa.Column("approval_id", sa.Text),
    sa.Column("parent_id", sa.Text),
    sa.Column("run_id", sa.Text),
    sa.Column("traceback", sa.Text),
    # The earlier call that held this one's key: it repeats that one, resumes it or yields to it.
    sa.Column("first_id", sa.Text),
    # When a write's time limit passes.
    sa.Column("ends_by", sa.Double),
    # The outcome that ended its doubt. `put` never writes these three.
    sa.Column("settled", sa.Text),
    sa.Column("settled_by", sa.Text),
    sa.Column("settled_at", sa.Double),
)

CUT_OFF = "settled IS NULL AND (ok IS NULL OR error IN ('OUTCOME_UNKNOWN', 'CANCELLED'))"
"""The condition of a partial index, which a query must repeat to the letter."""

_FREE_TEXT = ("tool", "caller", "error", "message", "hint", "traceback")
_JSON = frozenset({"arguments", "repairs", "faults"})
_PRUNED_AT_ONCE = 5000
"""Few enough that other writers never wait long for the lock."""


def put(store: Store, connection: sa.Connection, rows: Sequence[CallRow]) -> None:
    """Add whole rows. One that is there already, as a write's is, is replaced.

    Every call pays for this, and SQLAlchemy's own binding would cost more than the guards do.
    """
    by_name = cast(Sequence[JsonObject], rows)  # Columns are picked at run time from here on.
    for row in by_name:
        for name in _FREE_TEXT:
            if (text := row[name]) and not (text.isascii() and text.isprintable()):
                row[name] = storable(text)
    # Most of a row is null, and the driver is slowest at binding that.
    for names, alike in groupby(by_name, _filled_columns):
        values = [
            tuple([stored_json(row[name]) if name in _JSON else row[name] for name in names])
            for row in alike
        ]
        connection.exec_driver_sql(_upsert(names, store.is_sqlite), values)


def _filled_columns(row: JsonObject) -> tuple[str, ...]:
    return tuple([name for name, value in row.items() if value is not None])


@cache
def _upsert(names: tuple[str, ...], is_sqlite: bool) -> str:
    marks = ", ".join(["?" if is_sqlite else "%s"] * len(names))
    changes = ", ".join(f"{name} = excluded.{name}" for name in names)
    insert = f"INSERT INTO calls ({', '.join(names)}) VALUES ({marks})"
    return f"{insert} ON CONFLICT (id) DO UPDATE SET {changes}"


def _typed(row: sa.Row[*tuple[Any, ...]]) -> CallRow:
    return cast(CallRow, row._asdict())


def get(store: Store, id: str) -> CallRow | None:
    with store.reading() as connection:
        row = connection.execute(calls.select().where(calls.c.id == storable(id))).first()
    return _typed(row) if row else None


def find(
    store: Store,
    *,
    before: float | None = None,
    since: float | None = None,
    limit: int = 50,
    **columns: str | bool | None,
) -> list[CallRow]:
    """The newest first. Each of `columns` that is not None must be equal."""
    query = calls.select().order_by(calls.c.at.desc()).limit(limit)
    for name, value in columns.items():
        if value is not None:
            query = query.where(
                calls.c[name] == (storable(value) if isinstance(value, str) else value)
            )
    if before is not None:
        query = query.where(calls.c.at < before)
    if since is not None:
        query = query.where(calls.c.at >= since)
    with store.reading() as connection:
        return [_typed(row) for row in connection.execute(query)]


def prune(store: Store, shelf: str | None, before: float) -> int:
    """Delete the older calls of one shelf, or of all, and say how many."""
    old = sa.select(calls.c.id).where(calls.c.at < before).limit(_PRUNED_AT_ONCE)
    if shelf is not None:
        old = old.where(calls.c.shelf == shelf)
    total, deleted = 0, _PRUNED_AT_ONCE
    while deleted == _PRUNED_AT_ONCE:
        with store.writing() as connection:
            deleted = connection.execute(calls.delete().where(calls.c.id.in_(old))).rowcount
        total += deleted
    return total

"""Reading the call log in a time that does not grow with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from dogudana.core import Code, JsonObject
from dogudana.store.calls import CallRow, calls, typed
from dogudana.store.database import Store

STRETCH = 100_000
"""How many calls one search looks through for what no index finds."""
MOST_NAMES = 20_000
INDEXED = ("tool", "run_id", "parent_id", "approval_id")

OUTCOMES: dict[str, sa.ColumnElement[bool]] = {
    "ok": calls.c.ok.is_(True),
    "failed": calls.c.ok.is_(False) & (calls.c.error != Code.APPROVAL_REQUIRED.value),
    "held": calls.c.error == Code.APPROVAL_REQUIRED.value,
    "unfinished": calls.c.ok.is_(None),
    "truncated": calls.c.truncated.is_(True),
    "repaired": calls.c.repairs.is_not(None),
}


class Logged(NamedTuple):
    """The columns that patterns are found in. Arguments are not among them."""

    at: float
    tool: str
    caller: str
    run_id: str | None
    parent_id: str | None
    ok: bool | None
    error: str | None
    hint: str | None
    milliseconds: float | None
    result_bytes: int | None
    truncated: bool
    dry_run: bool
    replayed: bool
    repairs: list[JsonObject] | None
    faults: list[str] | None


class Place(NamedTuple):
    """A point in the log. Calls may share a time, so the id is part of it."""

    at: float
    id: str = ""


@dataclass(frozen=True, slots=True)
class Found:
    calls: list[CallRow]
    """Newest first."""
    more: Place | None
    """Where the search would go on, unless it has reached the start of the log."""


def latest(store: Store, shelf: str, *, limit: int, since: float = 0) -> list[Logged]:
    """The last calls, in the order in which they were made. An eval's are not real use."""
    query = (
        sa.select(*(calls.c[name] for name in Logged._fields))
        .where(calls.c.shelf == shelf, calls.c.at >= since, calls.c.caller != "eval")
        .order_by(calls.c.at.desc())
        .limit(limit)
    )
    with store.reading() as connection:
        return list(map(Logged._make, reversed(connection.execute(query).all())))


def tools_called(store: Store, shelf: str) -> set[str] | None:
    """Every tool's name in the whole log; None if models have invented too many to list."""
    # Hops through the index from one name to the next, where DISTINCT would read all of it.
    first = sa.select(sa.func.min(calls.c.tool).label("tool")).where(calls.c.shelf == shelf)
    names = sa.select(first.scalar_subquery().label("tool")).cte(recursive=True)
    following = first.where(calls.c.tool > names.c.tool).correlate(names).scalar_subquery()
    names = names.union_all(sa.select(following).where(names.c.tool.is_not(None)))
    with store.reading() as connection:
        found = set(connection.scalars(sa.select(names.c.tool).limit(MOST_NAMES)))
    return found - {None} if None in found else None


def search(
    store: Store,
    shelf: str,
    equal: Mapping[str, str],
    *,
    outcome: str | None = None,
    before: Place | None = None,
    limit: int = 50,
) -> Found:
    """Calls whose columns have these values. A short page may still have `more`."""
    indexed = [calls.c.shelf == shelf]
    indexed += (calls.c[name] == equal[name] for name in equal if name in INDEXED)
    others = [calls.c[name] == equal[name] for name in equal if name not in INDEXED]
    if outcome:
        others.append(OUTCOMES[outcome])
    newest_first = calls.c.at.desc()
    with store.reading() as connection:
        floor = None
        if others:
            times = sa.select(calls.c.at).where(*indexed).order_by(newest_first)
            times = times.where(calls.c.at < before.at) if before else times
            floor = connection.scalar(times.offset(STRETCH).limit(1))
        query = sa.select(calls).where(*indexed, *others)
        if floor is not None:
            query = query.where(calls.c.at >= floor)
        if before:
            is_earlier = (calls.c.at < before.at) | (calls.c.id < before.id)
            query = query.where(calls.c.at <= before.at, is_earlier)
        query = query.order_by(newest_first, calls.c.id.desc()).limit(limit + 1)
        rows = [typed(row) for row in connection.execute(query)]
    if len(rows) > limit:
        return Found(rows[:limit], Place(rows[limit - 1]["at"], rows[limit - 1]["id"]))
    return Found(rows, None if floor is None else Place(floor))

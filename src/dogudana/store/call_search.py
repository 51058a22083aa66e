"""Reading the call log in a time that does not grow with it."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import sqlalchemy as sa

from dogudana.core import JsonObject
from dogudana.store.approvals import approvals
from dogudana.store.calls import CallRow, calls
from dogudana.store.database import Store, containing, storable
from dogudana.store.keys import keys
from dogudana.store.outcomes import Outcome, outcome

STRETCH = 50_000
"""How many calls one statement looks through for what no index finds."""
SEARCH_SECONDS = 0.6
"""After this long, a search starts no further stretch."""
MOST_NAMES = 20_000
LINKS = ("run_id", "parent_id", "approval_id", "first_id")

TRAITS: dict[str, sa.ColumnElement[bool]] = {
    "unsuccessful": calls.c.ok.is_(False),
    "truncated": calls.c.truncated.is_(True),
    "repaired": calls.c.repairs.is_not(None),
}
_IDS_AT_ONCE = 1000
_LINK_BY_PREFIX = {"call": "id", "run": "run_id", "apr": "approval_id"}


class Account(CallRow):
    """A logged call, and what became of it."""

    outcome: str
    settled: str | None
    settled_by: str | None
    settled_at: float | None
    decided_by: str | None
    """Who decided its request for approval."""


@dataclass(frozen=True, slots=True)
class Query:
    shelf: str | None
    """None is every shelf."""
    equal: Mapping[str, str] = field(default_factory=dict)
    """By column: `tool`, or one of `LINKS`."""
    like: Mapping[str, str] = field(default_factory=dict)
    """By column: text that it holds, in any case."""
    text: str = ""
    """Words, each of which must be somewhere in the call. A whole id is looked up."""
    outcome: str | None = None
    """An `Outcome`, or one of `TRAITS`."""
    since: float | None = None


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
    message: str | None
    outcome: str


class Place(NamedTuple):
    """A point in the log. Calls may share a time, so the id is part of it."""

    at: float
    id: str = ""


@dataclass(frozen=True, slots=True)
class Found:
    calls: list[Account]
    """Newest first."""
    more: Place | None
    """Where the search would go on, unless it has reached the start of the log."""


def latest(store: Store, shelf: str, *, limit: int, since: float = 0) -> list[Logged]:
    """The last calls, in the order in which they were made. An eval's are not real use."""
    query = (
        sa.select(*(calls.c[name] for name in Logged._fields[:-1]), outcome())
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


def get(store: Store, id: str) -> Account | None:
    return next(iter(each(store, [id])), None)


def each(store: Store, ids: Sequence[str]) -> list[Account]:
    """In this order. A write whose key is in doubt is found even after its row has been pruned."""
    found: dict[str, Account] = {}
    with store.reading() as connection:
        for start in range(0, len(ids), _IDS_AT_ONCE):
            wanted = set(map(storable, ids[start : start + _IDS_AT_ONCE]))
            logged = _read(connection, _select().where(calls.c.id.in_(wanted)))
            found |= {call["id"]: call for call in logged}
            if pruned := wanted - found.keys():
                lone = keys.select().where(keys.c.call_id.in_(pruned), keys.c.done_at.is_(None))
                found |= {key.call_id: _from_key(key) for key in connection.execute(lone)}
    return [found[id] for id in ids if id in found]


def search(
    store: Store,
    query: Query,
    *,
    before: Place | None = None,
    limit: int = 50,
    exhaustive: bool = False,
) -> Found:
    """Unless it is `exhaustive`, it stops in time, and so a short page may still have `more`."""
    indexed, others = list(_indexed(query)), list(_unindexed(query))
    deadline = time.monotonic() + SEARCH_SECONDS
    newest_first = calls.c.at.desc()
    found: list[Account] = []
    with store.reading() as connection:
        while True:
            bounds, floor = [], None
            if others and not exhaustive:
                times = sa.select(calls.c.at).where(*indexed).order_by(newest_first)
                times = times.where(calls.c.at < before.at) if before else times
                floor = connection.scalar(times.offset(STRETCH).limit(1))
            if floor is not None:
                bounds.append(calls.c.at >= floor)
            if before:
                is_earlier = (calls.c.at < before.at) | (calls.c.id < before.id)
                bounds += (calls.c.at <= before.at, is_earlier)
            stretch = _select().where(*bounds, *indexed, *others)
            stretch = stretch.order_by(newest_first, calls.c.id.desc())
            found += _read(connection, stretch.limit(limit + 1 - len(found)))
            if len(found) > limit:
                return Found(found[:limit], Place(found[limit - 1]["at"], found[limit - 1]["id"]))
            before = None if floor is None else Place(floor)
            if before is None or time.monotonic() >= deadline:
                return Found(found, before)


def _from_key(key: sa.Row[*tuple[Any, ...]]) -> Account:
    known = {"id": key.call_id, "at": key.started_at, "caller": key.caller or ""}
    known |= {name: getattr(key, name) for name in ("shelf", "tool", "arguments")}
    told = {"outcome": Outcome.IN_DOUBT.value, "attempts": 1}
    return cast(Account, dict.fromkeys(Account.__annotations__) | known | told)


def _indexed(query: Query) -> Iterator[sa.ColumnElement[bool]]:
    if query.shelf is not None:
        yield calls.c.shelf == query.shelf
    for name, value in query.equal.items():
        yield calls.c[name] == storable(value)
    if (column := _column_of_id(query.text)) is not None:
        yield column == query.text
    if query.since is not None:
        yield calls.c.at >= query.since


def _unindexed(query: Query) -> Iterator[sa.ColumnElement[bool]]:
    for name, value in query.like.items():
        is_quoted = len(value) > 1 and value[0] == value[-1] == '"'
        yield calls.c[name] == value[1:-1] if is_quoted else containing(value, calls.c[name])
    if query.text and _column_of_id(query.text) is None:
        searched = ("arguments", "tool", "caller", "error", "message", "id")
        for word in query.text.split():
            yield containing(word, *(calls.c[name] for name in searched))
    if query.outcome:
        yield TRAITS.get(query.outcome, outcome() == query.outcome)


def _column_of_id(text: str) -> sa.ColumnElement[str] | None:
    if not (id := re.fullmatch(r"(call|run)_[0-9a-f]{16}|(apr)_[0-9a-f]{12}", text)):
        return None
    return calls.c[_LINK_BY_PREFIX[id[1] or id[2]]]


def _select() -> sa.Select[*tuple[Any, ...]]:
    decider = sa.select(approvals.c.decided_by).where(approvals.c.id == calls.c.approval_id)
    return sa.select(
        calls, outcome().label("outcome"), decider.scalar_subquery().label("decided_by")
    )


def _read(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[Account]:
    return [cast(Account, row._asdict()) for row in connection.execute(query)]

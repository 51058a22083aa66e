"""Which long id each short one stands for, for one caller. A pair, once made, never changes."""

import json
from collections.abc import Callable, Collection

import sqlalchemy as sa

from dogudana.store.database import Store, metadata

_BATCH = 2000

short_ids = sa.Table(
    "short_ids",
    metadata,
    # The shelf's name and the caller's. Format 8 has the shelf's alone, for all its callers.
    sa.Column("shelf", sa.Text, primary_key=True),
    sa.Column("short", sa.Text, primary_key=True),
    sa.Column("original", sa.Text, nullable=False),
)


def assign(
    store: Store,
    shelf: str,
    caller: str,
    ids: Collection[str],
    candidate: Callable[[str, int], str],
) -> dict[str, str]:
    """The short id of each: the first `candidate(id, attempt)` that no other id has taken."""
    assigned: dict[str, str] = {}
    attempt = 0
    while waiting := {id: candidate(id, attempt) for id in ids if id not in assigned}:
        owners = originals(store, shelf, caller, waiting.values())
        free = {short: id for id, short in waiting.items() if short not in owners}
        _claim(store, _scope(shelf, caller), free)
        owners |= originals(store, shelf, caller, free)
        assigned |= {id: short for id, short in waiting.items() if owners[short] == id}
        attempt += 1
    return assigned


def originals(store: Store, shelf: str, caller: str, shorts: Collection[str]) -> dict[str, str]:
    """The long id of each short one that is known."""
    is_theirs = short_ids.c.shelf.in_([shelf, _scope(shelf, caller)])
    query = sa.select(short_ids.c.short, short_ids.c.original).where(is_theirs)
    wanted = list(shorts)
    found: dict[str, str] = {}
    for first in range(0, len(wanted), _BATCH):
        with store.reading() as connection:
            among = short_ids.c.short.in_(wanted[first : first + _BATCH])
            found |= {row.short: row.original for row in connection.execute(query.where(among))}
    return found


def _scope(shelf: str, caller: str) -> str:
    return json.dumps([shelf, caller])


def _claim(store: Store, scope: str, pairs: dict[str, str]) -> None:
    # In one order everywhere, so that two replicas can't deadlock on each other's rows.
    rows = [{"shelf": scope, "short": short, "original": pairs[short]} for short in sorted(pairs)]
    for first in range(0, len(rows), _BATCH):
        with store.writing() as connection:
            insert = store.insert(short_ids).on_conflict_do_nothing()
            connection.execute(insert, rows[first : first + _BATCH])

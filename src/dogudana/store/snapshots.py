"""What each shelf last served of each of its servers."""

from typing import NamedTuple

import sqlalchemy as sa

from dogudana.core import Snapshot
from dogudana.store.database import Store, metadata

snapshots = sa.Table(
    "snapshots",
    metadata,
    sa.Column("shelf", sa.Text, primary_key=True),
    sa.Column("server", sa.Text, primary_key=True),
    # A digest of the settings that the server was started with.
    sa.Column("launch", sa.Text, nullable=False),
    sa.Column("snapshot", sa.JSON, nullable=False),
)


class Row(NamedTuple):
    server: str
    launch: str
    snapshot: Snapshot


def find(store: Store, shelf: str) -> list[Row]:
    with store.reading() as connection:
        rows = connection.execute(snapshots.select().filter_by(shelf=shelf))
        return [Row(row.server, row.launch, Snapshot.from_json(row.snapshot)) for row in rows]


def put(store: Store, shelf: str, row: Row) -> None:
    values = {"launch": row.launch, "snapshot": row.snapshot.to_json()}
    insert = store.insert(snapshots).values(shelf=shelf, server=row.server, **values)
    with store.writing() as connection:
        connection.execute(
            insert.on_conflict_do_update(index_elements=["shelf", "server"], set_=values)
        )

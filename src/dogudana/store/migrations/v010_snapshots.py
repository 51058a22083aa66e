"""What each shelf last served of each of its servers."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    op.create_table(
        "snapshots",
        sa.Column("shelf", sa.Text, primary_key=True),
        sa.Column("server", sa.Text, primary_key=True),
        sa.Column("launch", sa.Text, nullable=False),
        sa.Column("snapshot", sa.JSON, nullable=False),
    )

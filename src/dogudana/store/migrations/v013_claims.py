"""Claims about the holder of a token, and about the caller of a run."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    for table in ("tokens", "runs"):
        op.add_column(table, sa.Column("claims", sa.JSON, nullable=False, server_default="{}"))

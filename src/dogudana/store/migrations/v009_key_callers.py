"""Whose action each once-key stands for."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    op.add_column("once_keys", sa.Column("caller", sa.Text))
    op.execute(
        "UPDATE once_keys SET caller = (SELECT caller FROM calls WHERE id = once_keys.call_id)"
    )

"""The action that the key of a task-level tool's nested write belongs to."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    op.add_column("once_keys", sa.Column("step_of", sa.Text))
    op.create_index("once_keys_by_action", "once_keys", ["step_of"])

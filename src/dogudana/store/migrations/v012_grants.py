"""Standing approvals, their withdrawal, and the call that spent each approval."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    for name in ("description", "binding", "session", "scope", "call_id", "revoked_by"):
        op.add_column("approvals", sa.Column(name, sa.Text))
    for name in ("in_doubt_at", "revoked_at"):
        op.add_column("approvals", sa.Column(name, sa.Double))
    for name, column, condition in (
        ("approvals_standing", "binding", "scope IS NOT NULL"),
        ("approvals_by_session", "session", "session IS NOT NULL"),
    ):
        where = sa.text(condition)
        op.create_index(name, "approvals", [column], sqlite_where=where, postgresql_where=where)
    op.execute(
        "UPDATE approvals SET call_id = (SELECT id FROM calls "
        "WHERE calls.shelf = approvals.shelf AND calls.approval_id = approvals.id "
        "AND calls.tool = approvals.tool AND (ok IS NULL OR attempts > 0) "
        "ORDER BY calls.at DESC LIMIT 1) WHERE state = 'spent'"
    )

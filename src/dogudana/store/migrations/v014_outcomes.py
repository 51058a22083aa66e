"""What settles a call's outcome, and the key that a request for approval would take."""

import re

import sqlalchemy as sa
from alembic.operations import Operations

# Format 8 kept a settlement only as one of these sentences, in place of the call's message.
_NOTE = re.compile(
    r"(.*) (?:confirmed that it happened\. A repeat runs nothing\."
    r"|confirmed that it did not happen\. It can be made again\."
    r"|が反映済みと確認しました。繰り返しても実行されません。"
    r"|が未反映と確認しました。もう一度実行できます。)"
)


def upgrade(op: Operations) -> None:
    for name in ("first_id", "settled", "settled_by"):
        op.add_column("calls", sa.Column(name, sa.Text))
    for name in ("ends_by", "settled_at"):
        op.add_column("calls", sa.Column(name, sa.Double))
    op.add_column("approvals", sa.Column("once_key", sa.Text))
    _read_notes(op.get_bind())

    cut_off = "settled IS NULL AND (ok IS NULL OR error IN ('OUTCOME_UNKNOWN', 'CANCELLED'))"
    for name, table, columns, condition in (
        ("calls_cut_off", "calls", ["shelf", "at"], cut_off),
        ("calls_by_first", "calls", ["shelf", "first_id", "at"], "first_id IS NOT NULL"),
        ("once_keys_open", "once_keys", ["shelf"], "done_at IS NULL"),
    ):
        where = sa.text(condition)
        op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def _read_notes(connection: sa.Connection) -> None:
    noted = sa.text(
        "SELECT id, ok, message FROM calls "
        "WHERE message LIKE '% confirmed that it %' OR message LIKE '%と確認しました。%'"
    )
    settle = sa.text(
        "UPDATE calls SET settled = :settled, settled_by = :by, settled_at = "
        "(SELECT max(done_at) FROM once_keys WHERE call_id = calls.id) WHERE id = :id"
    )
    for id, ok, message in connection.execute(noted).all():
        if note := _NOTE.fullmatch(message):
            settled = "happened" if ok else "not_happened"
            connection.execute(settle, {"id": id, "settled": settled, "by": note[1]})

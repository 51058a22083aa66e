"""Eval runs, and the models' replies that let one resume."""

import secrets
import time
from collections.abc import Collection
from itertools import islice

import sqlalchemy as sa

from dogudana.core import Json, JsonObject
from dogudana.store.database import Store, metadata

REPLY_SECONDS = 30 * 86400
"""How long a reply is kept. Providers change their models under the same name."""
_KEYS_A_STATEMENT = 500

evals = sa.Table(
    "evals",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("cases_file", sa.Text, nullable=False),
    sa.Column("cases", sa.Integer, nullable=False),
    sa.Column("tool_accuracy", sa.Double, nullable=False),
    sa.Column("call_accuracy", sa.Double, nullable=False),
    sa.Column("report", sa.JSON, nullable=False),
    sa.Index("evals_by_shelf", "shelf", "at"),
)
replies = sa.Table(
    "eval_replies",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("reply", sa.JSON, nullable=False),
    sa.Index("eval_replies_by_age", "at"),
)


def record(store: Store, report: JsonObject) -> str:
    """Keep a report, as `eval --format json` prints it, and return its id."""
    run_id = f"{'trial' if 'trial' in report else 'eval'}_{secrets.token_hex(4)}"
    copied = {key: report[key] for key in evals.c.keys() if key in report}  # noqa: SIM118
    with store.writing() as connection:
        connection.execute(
            evals.insert().values(id=run_id, at=time.time(), report=report, **copied)
        )
        connection.execute(replies.delete().where(~_is_recent()))
    return run_id


def find(
    store: Store, *, shelf: str | None = None, skip: int = 0, limit: int = 50
) -> list[JsonObject]:
    """The latest runs first."""
    query = evals.select().order_by(evals.c.at.desc()).offset(skip).limit(limit)
    if shelf:
        query = query.where(evals.c.shelf == shelf)
    with store.reading() as connection:
        return [dict(row) for row in connection.execute(query).mappings()]


def get(store: Store, run_id: str) -> JsonObject | None:
    with store.reading() as connection:
        row = connection.execute(evals.select().where(evals.c.id == run_id)).mappings().first()
    return dict(row) if row else None


def trials(store: Store, shelf: str) -> list[JsonObject]:
    """The verdicts that `improve` has given on this shelf, oldest first."""
    # Not by a JSON path, which PostgreSQL refuses to follow in a report that holds a NUL.
    query = sa.select(evals.c.report).filter_by(shelf=shelf).where(evals.c.id.startswith("trial"))
    with store.reading() as connection:
        return [report["trial"] for report in connection.scalars(query.order_by(evals.c.at))]


def kept_replies(store: Store, keys: Collection[str]) -> dict[str, Json]:
    kept: dict[str, Json] = {}
    remaining = iter(keys)
    with store.reading() as connection:
        while batch := list(islice(remaining, _KEYS_A_STATEMENT)):
            query = replies.select().where(replies.c.key.in_(batch), _is_recent())
            kept |= {row.key: row.reply for row in connection.execute(query)}
    return kept


def keep_reply(store: Store, key: str, reply: Json) -> None:
    values = {"at": time.time(), "reply": reply}
    insert = store.insert(replies).values(key=key, **values)
    with store.writing() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=values))


def _is_recent() -> sa.ColumnElement[bool]:
    return replies.c.at > time.time() - REPLY_SECONDS

"""People who are logged in to the console. Kept here, so that any replica knows them."""

import secrets
import time

import sqlalchemy as sa

from dogudana.core import digest
from dogudana.store.database import Store, metadata
from dogudana.store.tokens import tokens

SESSION_SECONDS = 12 * 3600

sessions = sa.Table(
    "console_sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("person", sa.Text, nullable=False),
    # The console login that it was opened with. NULL for the link printed at start.
    sa.Column("token_id", sa.Text),
    sa.Column("expires_at", sa.Double, nullable=False),
)


def begin(store: Store, shelf: str, person: str, token_id: str | None) -> str:
    """A new session's secret, which is not kept."""
    secret, now = secrets.token_urlsafe(32), time.time()
    values = {"shelf": shelf, "person": person, "token_id": token_id}
    with store.writing() as connection:
        connection.execute(sessions.delete().where(sessions.c.expires_at < now))
        connection.execute(
            sessions.insert().values(
                digest=digest(secret), expires_at=now + SESSION_SECONDS, **values
            )
        )
    return secret


def person_of(store: Store, shelf: str, secret: str, *, by_link: bool = True) -> str | None:
    """None once the session has ended, or its token has been revoked.

    Unless `by_link`, a session that a printed link began does not count.
    """
    is_live = sa.exists().where(tokens.c.id == sessions.c.token_id, tokens.c.revoked_at.is_(None))
    query = sa.select(sessions.c.person).where(
        sessions.c.digest == digest(secret),
        sessions.c.shelf == shelf,
        sessions.c.expires_at > time.time(),
        sessions.c.token_id.is_(None) | is_live if by_link else is_live,
    )
    with store.reading() as connection:
        person: str | None = connection.scalar(query)
    return person


def end(store: Store, secret: str) -> None:
    with store.writing() as connection:
        connection.execute(sessions.delete().where(sessions.c.digest == digest(secret)))

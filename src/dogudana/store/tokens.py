"""Bearer tokens: an agent's key to `/mcp`, or a person's to the console, and never both."""

import secrets
import time
from dataclasses import asdict, dataclass, fields

import sqlalchemy as sa

from dogudana.core import JsonObject, digest
from dogudana.store.database import Store, metadata

PREFIX = "dgd_"
"""Tells our tokens from JWTs, and lets secret scanners know them."""

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    # The secret is 256 random bits, so a fast hash is as good as a slow one.
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("shelf", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text),
    sa.Column("console", sa.Boolean, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("revoked_at", sa.Double),
    sa.Column("claims", sa.JSON, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Token:
    """All but the secret, which is not kept."""

    id: str
    name: str
    """The caller, or the person. One name may hold several tokens while they are rotated."""
    role: str | None
    console: bool
    created_at: float
    revoked_at: float | None
    claims: JsonObject


_COLUMNS = [tokens.c[field.name] for field in fields(Token)]
_LIVE = sa.select(*_COLUMNS).where(
    tokens.c.digest == sa.bindparam("digest"),
    tokens.c.shelf == sa.bindparam("shelf"),
    tokens.c.console == sa.bindparam("console"),
    tokens.c.revoked_at.is_(None),
)


def create(
    store: Store,
    shelf: str,
    name: str,
    *,
    role: str | None = None,
    console: bool = False,
    claims: JsonObject | None = None,
) -> tuple[Token, str]:
    """A new token, and its secret."""
    token = Token(
        f"tok_{secrets.token_hex(6)}", name, role, console, time.time(), None, claims or {}
    )
    secret = PREFIX + secrets.token_urlsafe(32)
    with store.writing() as connection:
        connection.execute(
            tokens.insert().values(shelf=shelf, digest=digest(secret), **asdict(token))
        )
    return token, secret


def verify(store: Store, shelf: str, secret: str, *, console: bool = False) -> Token | None:
    """The token with this secret, unless it is revoked or was made for the other use."""
    with store.reading() as connection:
        wanted = {"digest": digest(secret), "shelf": shelf, "console": console}
        row = connection.execute(_LIVE, wanted).first()
    return Token(*row) if row else None


def find(store: Store, shelf: str) -> list[Token]:
    """Oldest first, revoked ones included."""
    query = sa.select(*_COLUMNS).where(tokens.c.shelf == shelf).order_by(tokens.c.created_at)
    with store.reading() as connection:
        return [Token(*row) for row in connection.execute(query)]


def revoke(store: Store, shelf: str, id_or_name: str) -> list[Token]:
    """Revoke the token with this id, or all of this name. Returns those that were live."""
    statement = (
        tokens.update()
        .where(
            tokens.c.shelf == shelf,
            (tokens.c.id == id_or_name) | (tokens.c.name == id_or_name),
            tokens.c.revoked_at.is_(None),
        )
        .values(revoked_at=time.time())
        .returning(*_COLUMNS)
    )
    with store.writing() as connection:
        return [Token(*row) for row in connection.execute(statement).all()]

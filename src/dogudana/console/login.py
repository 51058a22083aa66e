"""Who may come in: the holder of the link printed at start, or of a console token.

Browsers send a cookie to every port of its host, but only under its path. So each session's pages
are in a folder of their own, `/console/FOLDER/`, whose name no other server can guess.
"""

import hmac
import secrets
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from dogudana.core import digest
from dogudana.shelf import Shelf
from dogudana.store import sessions, tokens
from dogudana.text import os_user

_HALF = 16
"""Of a folder's name, in hex digits: a nonce, and then its signature."""


@dataclass(frozen=True, slots=True)
class Session:
    person: str
    secret: str

    @property
    def csrf(self) -> str:
        """Every form carries it. Any replica can work it out, and no other site can."""
        return digest(["csrf", self.secret])


class Door:
    def __init__(self, shelf: Shelf, *, with_link: bool) -> None:
        self._shelf = shelf
        self.key = secrets.token_urlsafe(32) if with_link else None
        """Opens this process's console as the OS user. It is never stored."""
        self._by_link: set[str] = set()
        """The sessions that the key began, which end with this process as it does."""

    def session_of(self, request: Request) -> Session | None:
        if not (folder := folder_of(request)):
            return None
        store, secret = self._shelf.store, request.cookies.get(_cookie(folder), "")
        by_link = secret in self._by_link
        person = secret and sessions.person_of(store, self._shelf.name, secret, by_link=by_link)
        return Session(person, secret) if person else None

    def admit(self, secret: str, request: Request, response: Response) -> bool:
        """Begin a session in this folder, if the secret is the link's key or a console token."""
        store, shelf = self._shelf.store, self._shelf.name
        if self.key and are_equal(secret, self.key):
            session = sessions.begin(store, shelf, os_user(), None)
            self._by_link.add(session)
        elif token := tokens.verify(store, shelf, secret, console=True):
            session = sessions.begin(store, shelf, token.name, token.id)
        else:
            return False
        response.set_cookie(
            _cookie(folder_of(request)),
            session,
            max_age=sessions.SESSION_SECONDS,
            # The browser's default is the session's folder, wherever a proxy has put it.
            path=None,
            # Behind a proxy that ends TLS, only the Origin tells.
            secure=request.headers.get("origin", request.url.scheme).startswith("https"),
            httponly=True,
        )
        return True

    def dismiss(self, session: Session, request: Request, response: Response) -> None:
        sessions.end(self._shelf.store, session.secret)
        response.set_cookie(_cookie(folder_of(request)), max_age=0, path=None)


def folder_of(request: Request) -> str:
    """Empty for a page's lasting address, directly under `/console/`."""
    folder: str = request.path_params.get("folder", "")
    return folder


def new_folder(secret: str, nonce: str | None = None) -> str:
    """Signed with the secret, so that nobody else can choose where its holder logs in."""
    nonce = nonce or secrets.token_hex(_HALF // 2)
    return nonce + hmac.new(digest(secret).encode(), nonce.encode(), "sha256").hexdigest()[:_HALF]


def is_folder_of(folder: str, secret: str) -> bool:
    return are_equal(folder, new_folder(secret, folder[:_HALF]))


def _cookie(folder: str) -> str:
    return f"dogudana_{digest(folder)[:8]}"


def are_equal(sent: str, secret: str) -> bool:
    return hmac.compare_digest(digest(sent), digest(secret))

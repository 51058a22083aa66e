"""A request to the console: what a page is given, and the frame around its answer."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import parse_qsl, urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response

from dogudana.console.login import Session, folder_of
from dogudana.console.render import render
from dogudana.core import Language
from dogudana.shelf import Shelf
from dogudana.store.database import StoreError
from dogudana.text import Message, Phrase, SetupError

NOT_FOUND = Phrase(
    "There is no such page or record on this shelf. Old records are pruned.",
    "このシェルフに、そのページや記録はありません。古い記録は削除されます。",
)
BAD_REQUEST = Phrase(
    "The console can't read this request. Start again from a link above.",
    "このリクエストは読み取れません。上のリンクからやり直してください。",
)


@dataclass(frozen=True, slots=True)
class Visit:
    shelf: Shelf
    language: Language
    person: str
    fields: Mapping[str, str]
    """Of the query, or of the form that was posted. Empty ones are left out.

    The values of a repeated `id` are joined by spaces.
    """


@dataclass(frozen=True, slots=True)
class View:
    template: str
    values: Mapping[str, Any] = field(default_factory=dict)


Page: TypeAlias = Callable[[Visit], View]
Action: TypeAlias = Callable[[Visit], Sequence[Message]]
"""Does what a form asks, and says what it did."""


class RefusedError(Exception):
    def __init__(self, status: int, why: Phrase | Message) -> None:
        self.status = status
        self.why = why


def not_found() -> RefusedError:
    return RefusedError(404, NOT_FOUND)


def bad_request() -> RefusedError:
    return RefusedError(400, BAD_REQUEST)


@contextmanager
def conflicts() -> Iterator[None]:
    """What can't be done as things stand is refused, with the reason that a command would give."""
    try:
        yield
    except StoreError:
        raise
    except SetupError as error:
        raise RefusedError(409, error.message) from None


def number(visit: Visit, name: str) -> float | None:
    if name not in visit.fields:
        return None
    try:
        value = float(visit.fields[name])
    except ValueError:
        raise bad_request() from None
    if not abs(value) < 10**12:  # Nor NaN.
        raise bad_request()
    return value


def skipped(visit: Visit) -> int:
    """How many of a list come before this page."""
    return max(0, int(number(visit, "skip") or 0))


HOME = "approvals"
MAX_FORM_BYTES = 32 * 2**10

TOO_LARGE = Phrase("The form is too large.", "フォームが大きすぎます。")

_LANGUAGE_COOKIES = ("dogudana_session_language", "dogudana_language")
"""For a session's folder, and for the login page above it."""


class Exchange:
    """One request, and what is known so far of the frame around its page."""

    def __init__(self, request: Request, shelf: Shelf, pages: Container[str]) -> None:
        self.request = request
        self.page: str = request.path_params["page"]
        self.is_post = request.method == "POST"
        self.fields: dict[str, str] = {}
        self.session: Session | None = None
        self.waiting: int | None = None
        self._shelf = shelf
        self._pages = pages
        self.folder = folder_of(request)
        self.root = "../" if self.folder else ""
        """The way to `/console/`."""
        self.language = _language(request, shelf.language)

    async def read(self) -> None:
        sent = await self._body() if self.is_post else self.request.scope["query_string"]
        pairs = parse_qsl(sent.decode(errors="replace"))
        self.fields = dict(pairs)
        if "id" in self.fields:
            self.fields["id"] = " ".join(value for name, value in pairs if name == "id")
        self.fields.pop("lang", None)
        if any("\0" in value for value in self.fields.values()):  # PostgreSQL refuses it.
            raise bad_request()

    async def _body(self) -> bytes:
        body = b""
        try:
            async for chunk in self.request.stream():
                if len(body := body + chunk) > MAX_FORM_BYTES:
                    raise RefusedError(413, TOO_LARGE)
        except ClientDisconnect:
            raise bad_request() from None
        return body

    @property
    def address(self) -> str:
        """Where to come back to, after a login or a change of language."""
        if self.is_post:
            return own_address(self.fields.get("back", ""))
        if self.page not in self._pages:
            return f"{HOME}?"
        return f"{self.page}?{urlencode(self.fields)}"

    def showing(self, view: View, status: int = 200) -> Response:
        frame = {
            "session": self.session,
            "shelf_name": self._shelf.name,
            "address": self.address,
            "fields": self.fields,
            "waiting": self.waiting,
            "folder": self.folder,
            "root": self.root,
        }
        return HTMLResponse(render(view.template, self.language, frame | {**view.values}), status)

    def refusing(self, refusal: RefusedError) -> Response:
        return self.showing(
            View("answer", {"said": [refusal.why], "is_refusal": True}), refusal.status
        )

    def remember_language(self, response: Response) -> None:
        if "lang" in self.request.query_params:
            cookie = _LANGUAGE_COOKIES[not self.folder]
            response.set_cookie(cookie, self.language, 365 * 86400, path=None)


def own_address(wanted: str) -> str:
    """The address if it is one of the console's pages, and else the first page's."""
    return wanted if re.fullmatch(r"[a-z]+(\?[\w%+=&.~-]*)?", wanted, re.ASCII) else f"{HOME}?"


def _language(request: Request, of_shelf: Language) -> Language:
    """The reader's choice; failing that, Japanese if the browser or the shelf speaks it."""
    chosen = (request.query_params.get("lang"), *map(request.cookies.get, _LANGUAGE_COOKIES))
    for choice in chosen:
        if choice in ("en", "ja"):
            return "ja" if choice == "ja" else "en"
    return "ja" if request.headers.get("accept-language", "").startswith("ja") else of_shelf

"""A request to the console: what a page is given, and the frame around its answer."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import parse_qsl, urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response

from dogudana.console.login import Session
from dogudana.console.render import render
from dogudana.core import Language
from dogudana.shelf import Shelf
from dogudana.text import Message, Phrase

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
    """Of the query, or of the form that was posted. Empty ones are left out."""


@dataclass(frozen=True, slots=True)
class View:
    template: str
    values: Mapping[str, Any] = field(default_factory=dict)


Page: TypeAlias = Callable[[Visit], View]


class RefusedError(Exception):
    def __init__(self, status: int, why: Phrase | Message) -> None:
        self.status = status
        self.why = why


def not_found() -> RefusedError:
    return RefusedError(404, NOT_FOUND)


def bad_request() -> RefusedError:
    return RefusedError(400, BAD_REQUEST)


HOME = "approvals"
MAX_FORM_BYTES = 32 * 2**10

TOO_LARGE = Phrase("The form is too large.", "フォームが大きすぎます。")

_LANGUAGE_COOKIE = "dogudana_language"


class Exchange:
    """One request, and what is known so far of the frame around its page."""

    def __init__(self, request: Request, shelf: Shelf, pages: Container[str]) -> None:
        self.request = request
        self.page: str = request.path_params["page"]
        self.is_post = request.method == "POST"
        self.fields: dict[str, str] = {}
        self.session: Session | None = None
        self.waiting: str | None = None
        self._shelf = shelf
        self._pages = pages
        chosen = request.query_params.get("lang") or request.cookies.get(_LANGUAGE_COOKIE)
        languages: dict[str | None, Language] = {"en": "en", "ja": "ja"}
        self.language = languages.get(chosen, shelf.language)

    async def read(self) -> None:
        sent = await self._body() if self.is_post else self.request.scope["query_string"]
        self.fields = dict(parse_qsl(sent.decode(errors="replace")))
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
        if self.is_post or self.page not in self._pages:
            return f"{HOME}?"
        return f"{self.page}?{urlencode(self.fields)}"

    def showing(self, view: View, status: int = 200) -> Response:
        frame = {
            "session": self.session,
            "shelf_name": self._shelf.name,
            "address": self.address,
            "fields": self.fields,
            "waiting": self.waiting,
        }
        return HTMLResponse(render(view.template, self.language, frame | {**view.values}), status)

    def refusing(self, refusal: RefusedError) -> Response:
        return self.showing(View("refusal", {"why": refusal.why}), refusal.status)

    def remember_language(self, response: Response) -> None:
        if "lang" in self.request.query_params:
            response.set_cookie(_LANGUAGE_COOKIE, self.language, 365 * 86400, path=None)

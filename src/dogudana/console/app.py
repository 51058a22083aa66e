"""Takes each request through the login and CSRF checks to its page.

A session's pages are all in one folder and every link is relative, so the console works behind a
proxy that adds a prefix.
"""

from importlib.resources import files

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from dogudana.console.api import ApprovalsApi
from dogudana.console.login import Door, are_equal, is_folder_of, new_folder
from dogudana.console.pages import approvals, calls, evals, home, insights, runs, servers, tools
from dogudana.console.request import (
    HOME,
    Action,
    Exchange,
    Page,
    RefusedError,
    View,
    Visit,
    not_found,
    own_address,
)
from dogudana.shelf import Shelf
from dogudana.store.database import StoreError
from dogudana.text import Phrase

PATH = "/console"

APPROVAL_PAGES: dict[str, Page] = {
    HOME: home.listing,
    "news": home.news,
    "approval": approvals.one,
    "history": approvals.history,
}
SHELF_PAGES: dict[str, Page] = {
    "shelf": tools.listing,
    "tool": tools.one,
    "calls": calls.listing,
    "call": calls.one,
    "runs": runs.listing,
    "run": runs.one,
    "insights": insights.overview,
    "evals": evals.listing,
    "eval": evals.one,
}
ACTIONS: dict[str, Action] = {
    "decide": approvals.decide,
    "revoke": approvals.revoke,
    "settle": calls.settle,
    "accept": servers.accept,
    "reconnect": servers.reconnect,
}
ASSETS = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a browser would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

FORGED = Phrase(
    "This form did not come from your current session, so nothing was done. Open the page again.",
    "このフォームは現在のセッションのものではないため、何も実行していません。"
    "ページを開き直してください。",
)
WRONG_SECRET = Phrase(
    "That does not open this console. A link ends with the process that printed it, and an agent's "
    "token never works here.",
    "これではログインできません。リンクは、表示したプロセスが終了すると無効になります。"
    "エージェント用のトークンは使えません。",
)
STORE_DOWN = Phrase(
    "The store can't be reached. Try again shortly.",
    "ストアに接続できません。しばらくしてからやり直してください。",
)

_OWN_SITE = ("same-origin", "none")


class Console:
    """A shelf named "" stands for the whole store, and has the approvals' pages alone."""

    def __init__(self, shelf: Shelf, *, with_link: bool) -> None:
        self._shelf = shelf
        self._door = Door(shelf, with_link=with_link)
        self._pages = APPROVAL_PAGES | (SHELF_PAGES if shelf.name else {})

    @property
    def routes(self) -> list[Route]:
        return [
            *ApprovalsApi(self._shelf).routes,
            Route(PATH, RedirectResponse(f"{PATH[1:]}/{HOME}"), methods=["GET"]),
            Route(f"{PATH}/", RedirectResponse(HOME), methods=["GET"]),
            Route(f"{PATH}/{{page}}", self._endpoint, methods=["GET", "POST"]),
            Route(f"{PATH}/{{folder}}/{{page}}", self._endpoint, methods=["GET", "POST"]),
        ]

    @property
    def link(self) -> str | None:
        """The path that logs its holder in."""
        return self._door.key and f"{PATH}/login?key={self._door.key}"

    async def _endpoint(self, request: Request) -> Response:
        if (name := request.path_params["page"]) in ASSETS:
            content = (files(__package__) / "static" / name).read_bytes()
            headers = HEADERS | {"Cache-Control": "max-age=300"}
            return Response(content, media_type=ASSETS[name], headers=headers)
        exchange = Exchange(request, self._shelf, self._pages)
        try:
            await exchange.read()
            response = await run_in_threadpool(self._respond, exchange)
        except RefusedError as refusal:
            response = exchange.refusing(refusal)
        except StoreError:
            # Its message names the database, which is not for whoever has yet to log in.
            response = exchange.refusing(RefusedError(503, STORE_DOWN))
        response.headers.update(HEADERS | {"Cache-Control": "no-store"})
        exchange.remember_language(response)
        return response

    def _respond(self, exchange: Exchange) -> Response:
        name, fields = exchange.page, exchange.fields
        if name == "login":
            return self._log_in(exchange)
        if not (session := self._door.session_of(exchange.request)):
            return exchange.showing(View("login", {"next": exchange.address, "fault": None}), 401)
        exchange.session = session
        visit = Visit(self._shelf, exchange.language, session.person, fields)
        if not exchange.is_post:
            exchange.waiting = home.count(visit)
            if name not in self._pages:
                raise not_found()
            return exchange.showing(self._pages[name](visit))
        if not are_equal(fields.get("csrf", ""), session.csrf):
            raise RefusedError(403, FORGED)
        if name in ACTIONS:
            said = ACTIONS[name](visit)
            return exchange.showing(View("answer", {"said": said, "is_refusal": False}))
        if name != "logout":
            raise not_found()
        response = RedirectResponse(HOME, 303)
        self._door.dismiss(session, exchange.request, response)
        return response

    def _log_in(self, exchange: Exchange) -> Response:
        request, fields = exchange.request, exchange.fields
        if exchange.is_post and request.headers.get("sec-fetch-site", "none") not in _OWN_SITE:
            raise RefusedError(403, FORGED)
        wanted = own_address(fields.get("next", ""))
        response = RedirectResponse(wanted.removesuffix("?"), 303)
        # A token lasts, so it is never taken from an address, which histories and proxies keep.
        secret = fields.get("token" if exchange.is_post else "key", "").strip()
        is_fit = exchange.is_post or are_equal(secret, self._door.key or "")
        if secret and is_fit and not is_folder_of(exchange.folder, secret):
            # Only an answer from inside the folder can set a cookie for it, whatever the prefix.
            query = "" if exchange.is_post else f"?{request.url.query}"
            return RedirectResponse(f"{exchange.root}{new_folder(secret)}/login{query}", 307)
        if secret and is_fit and self._door.admit(secret, request, response):
            return response
        fault = WRONG_SECRET if secret else None
        return exchange.showing(View("login", {"next": wanted, "fault": fault}), 401)

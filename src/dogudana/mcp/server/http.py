"""Serving many clients over Streamable HTTP."""

import asyncio
import json
import logging
import sys
from collections.abc import Sequence
from functools import partial

from mcp.server._malformed import recover_request_id
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from mcp_types import INVALID_PARAMS
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dogudana.core import MAX_MESSAGE_BYTES, Language, Policy
from dogudana.core.values import load_json, tag_numbers, untag_numbers
from dogudana.mcp.server import metrics
from dogudana.mcp.server.auth import NEEDS_AUTH, Authenticator, RefusedError
from dogudana.mcp.server.gateway import Gateway, token_holder
from dogudana.mcp.server.hosts import HEALTH, READINESS, named_origins
from dogudana.mcp.server.metrics import Metrics
from dogudana.mcp.server.shutdown import Stop, until
from dogudana.mcp.server.web_server import WebServer
from dogudana.shelf import Shelf
from dogudana.store.database import StoreError
from dogudana.text import Phrase, SetupError

PATH = "/mcp"
METADATA = "/.well-known/oauth-protected-resource"

SERVING_OPENLY = Phrase(
    "Serving {url} to every program on this machine. `dogudana tokens create` restricts it.",
    "{url} をこのマシン上のすべてのプログラムに公開しています。"
    "制限するには `dogudana tokens create` を使います。",
)
SERVING_TOKENS = Phrase(
    "Serving {url} to holders of a bearer token.",
    "{url} を Bearer トークンの保持者に公開しています。",
)
UNREADABLE = Phrase("The message can't be read: {reason}.", "メッセージを読めません: {reason}。")

logger = logging.getLogger("dogudana")


class HttpService:
    """Refuses, on construction, a site that others can reach and that has no authentication."""

    def __init__(
        self, shelf: Shelf, site: WebServer, role: str | None, routes: Sequence[BaseRoute] = ()
    ) -> None:
        """`routes` are served beside ours, behind the Host and Origin checks and no others."""
        self._shelf = shelf
        self._site = site
        self._role = role
        self._other_routes = routes
        self._authenticator = Authenticator(shelf, role)
        if self._authenticator.is_open and not site.is_private:
            raise SetupError(NEEDS_AUTH(url=site.url + PATH))

    async def serve(self, stop: Stop) -> None:
        """Serve the open shelf on the listening site, then drain the calls in flight."""
        gateway = Gateway(self._shelf, self._role, stop.asked)
        # The limit is enforced in `_routes`, before tagging numbers makes a body grow.
        sessions = StreamableHTTPSessionManager(gateway.server, max_request_body_size=sys.maxsize)
        deadline = asyncio.create_task(self._force_at_deadline(stop))
        async with gateway, sessions.run():
            banner = SERVING_OPENLY if self._authenticator.is_open else SERVING_TOKENS
            logger.info(banner.say(self._shelf.language, url=self._site.url + PATH))
            await self._site.serve(self._routes(sessions), stop)
            # A session's call goes on when its connection has gone.
            async with until(stop.forced):
                await gateway.drain()
        deadline.cancel()

    async def _force_at_deadline(self, stop: Stop) -> None:
        await stop.asked.wait()
        limits = [tool.policy.timeout for tool in self._shelf.catalog.tools()]
        await asyncio.sleep(max(limits, default=Policy().timeout) + 1)
        stop.forced.set()

    def _routes(self, sessions: StreamableHTTPSessionManager) -> list[BaseRoute]:
        settings = self._shelf.settings.http
        metadata_url = self._site.url + METADATA + PATH if settings.jwt else None
        endpoint: ASGIApp = partial(_exact_numbers, sessions.handle_request, self._shelf.language)
        endpoint = RequestBodyLimitMiddleware(endpoint, MAX_MESSAGE_BYTES)
        endpoint = _Authenticated(endpoint, self._authenticator, self._shelf, metadata_url)
        if settings.allowed_origins:
            endpoint = CORSMiddleware(
                endpoint,
                allow_origins=named_origins(settings),
                allow_methods=["GET", "POST", "DELETE"],
                allow_headers=["*"],
                expose_headers=["Mcp-Session-Id", "WWW-Authenticate"],
            )
        # Without an identity provider, metadata would only send clients looking for one.
        metadata_paths = [METADATA, METADATA + PATH] if settings.jwt else []
        return [
            Route(PATH, endpoint),
            Route(HEALTH, JSONResponse({"ok": True}), methods=["GET"]),
            Route(READINESS, self._readiness),
            Route(
                metrics.PATH, Metrics(self._shelf, needs_token=not self._site.is_private).respond
            ),
            *(Route(path, self._metadata) for path in metadata_paths),
            *self._other_routes,
        ]

    def _readiness(self, _: Request) -> Response:
        """One server that is down leaves the others serving, so only the store counts."""
        try:
            with self._shelf.store.reading() as connection:
                connection.exec_driver_sql("SELECT 1 FROM calls LIMIT 1")
        except StoreError:
            return JSONResponse({"ok": False}, 503)
        return JSONResponse({"ok": True})

    async def _metadata(self, _: Request) -> Response:
        assert self._shelf.settings.http.jwt
        document = {
            "resource": self._site.url + PATH,
            "authorization_servers": [self._shelf.settings.http.jwt.issuer],
            "bearer_methods_supported": ["header"],
        }
        return JSONResponse(document, headers={"Access-Control-Allow-Origin": "*"})


class _Authenticated:
    """ASGI middleware. The token ends here: only its holder's name, role and claims go further."""

    def __init__(
        self,
        app: ASGIApp,
        authenticator: Authenticator,
        shelf: Shelf,
        metadata_url: str | None,
    ) -> None:
        self._app = app
        self._authenticator = authenticator
        self._language = shelf.language
        self._challenge = f'resource_metadata="{metadata_url}"' if metadata_url else 'realm="mcp"'

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            caller = await self._authenticator.identify(
                Headers(scope=scope).get("authorization", "")
            )
        except RefusedError as refusal:
            return await self._refuse(refusal)(scope, receive, send)
        if caller:
            # The SDK lets only the same user go on with a session.
            holder = AccessToken(token="", client_id=caller.name, subject=caller.role, scopes=[])
            scope["user"] = AuthenticatedUser(holder)
        token_holder.set(caller)
        return await self._app(scope, receive, send)

    def _refuse(self, refusal: RefusedError) -> Response:
        if refusal.status == 503:
            headers = {"Retry-After": "1"}
        else:
            error = 'error="invalid_token", ' if refusal.error == "invalid_token" else ""
            headers = {"WWW-Authenticate": f"Bearer {error}{self._challenge}"}
        body = {"error": refusal.error, "error_description": refusal.why.say(self._language)}
        return JSONResponse(body, refusal.status, headers)


async def _exact_numbers(
    app: ASGIApp, language: Language, scope: Scope, receive: Receive, send: Send
) -> None:
    """ASGI middleware. The SDK would round long numbers, so they cross it as tagged strings."""
    request = await receive()  # The size limit has buffered the whole body.
    body = request.get("body", b"")
    try:
        value = load_json(body.decode())
        if (tagged := tag_numbers(value)) is not value:
            request = {**request, "body": json.dumps(tagged).encode()}
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
        pass  # The SDK answers.
    except ValueError as too_long:
        error = {"code": INVALID_PARAMS, "message": UNREADABLE.say(language, reason=too_long)}
        reply = {"jsonrpc": "2.0", "id": recover_request_id(body), "error": error}
        return await JSONResponse(reply, 400)(scope, receive, send)
    unread = [request]
    start: Message | None = None

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    async def untagging_send(message: Message) -> None:
        nonlocal start
        if "headers" in message and "content-length" in Headers(raw=message["headers"]):
            start = message  # Held until the body's new length is known.
            return
        if message.get("body"):
            message = {**message, "body": untag_numbers(message["body"].decode()).encode()}
        if start:
            MutableHeaders(scope=start)["content-length"] = str(len(message.get("body", b"")))
            await send(start)
            start = None
        await send(message)

    return await app(scope, replay, untagging_send)

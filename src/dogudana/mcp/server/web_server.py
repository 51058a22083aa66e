"""A listening socket, and uvicorn serving routes on it. It knows nothing of MCP."""

import asyncio
import errno
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from dogudana.config.settings import HttpSettings
from dogudana.core import Language
from dogudana.mcp.server.hosts import HostCheck, is_loopback, named_hosts
from dogudana.mcp.server.shutdown import Stop, until
from dogudana.text import Phrase, SetupError

MAX_HEADER_BYTES = 64 * 2**10
KEEP_ALIVE_SECONDS = 75
"""Longer than load balancers keep an idle connection, so that they close it first."""

BAD_ADDRESS = Phrase(
    "{address} is not PORT or HOST:PORT. Write, for example, 8000 or 127.0.0.1:8000.",
    "{address} は PORT でも HOST:PORT でもありません。"
    "8000 や 127.0.0.1:8000 のように書いてください。",
)
PORT_BUSY = Phrase(
    "Port {port} on {host} is in use. Stop the program that holds it, or choose another port.",
    "{host} のポート {port} は使用中です。"
    "使っているプログラムを止めるか、別のポートを選んでください。",
)
CANNOT_LISTEN = Phrase(
    "Can't listen on {host}, port {port}: {reason}. Choose another host or port.",
    "{host} のポート {port} で待ち受けできません: {reason}。別のホストかポートを選んでください。",
)
BAD_PUBLIC_URL = Phrase(
    "http.public_url must be a URL, such as https://tools.example.com.",
    "http.public_url は https://tools.example.com のような URL にしてください。",
)

_ADDRESS = re.compile(r"(?:\[(?P<v6>[^\]]+)\]:|(?P<name>[^:/\[\]]*):)?(?P<port>\d{1,5})")


class WebServer:
    """`address` is `[HOST:]PORT`, on loopback unless it names a host. Port 0 is any free one."""

    def __init__(self, address: str, settings: HttpSettings, language: Language) -> None:
        parts = _ADDRESS.fullmatch(address.strip())
        if not parts or int(parts["port"]) > 65535:
            raise SetupError(BAD_ADDRESS(address=address))
        if settings.public_url and not re.match(r"https?://[^/\s\"]+[!#-~]*$", settings.public_url):
            raise SetupError(BAD_PUBLIC_URL())
        self.host = (parts["v6"] or parts["name"] or "127.0.0.1").lower()
        self.port = int(parts["port"])
        self._settings = settings
        self._language = language

    @property
    def is_private(self) -> bool:
        """Whether only this machine is meant to reach it, directly or through a proxy."""
        return all(map(is_loopback, {self.host, *named_hosts(self._settings)}))

    @property
    def url(self) -> str:
        """Where clients reach its root, with no closing slash."""
        if self._settings.public_url:
            return self._settings.public_url.rstrip("/").removesuffix("/mcp")
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    def listen(self) -> socket.socket:
        """Take the port, before anything slow is started. Connections wait until `serve`."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            self._socket = socket.create_server((self.host, self.port), family=family, backlog=2048)
        except OSError as error:
            phrase = PORT_BUSY if error.errno == errno.EADDRINUSE else CANNOT_LISTEN
            reason = str(error.strerror).partition(" (while")[0]
            raise SetupError(phrase(host=self.host, port=self.port, reason=reason)) from None
        # asyncio sets this only on sockets of its own making; without it a reply waits 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = self._socket.getsockname()[1]
        return self._socket

    async def serve(self, routes: Sequence[BaseRoute], stop: Stop) -> None:
        """Once asked to stop, take no new connections and finish the requests in hand."""
        app: ASGIApp = Starlette(routes=routes)
        app = partial(_ending_event_streams, app, stop.asked)
        config = uvicorn.Config(
            HostCheck(app, self.host, self._settings, self._language),
            http=_BoundedHeaders,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        await _Uvicorn(config, stop).serve([self._socket])


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stop: Stop) -> None:
        super().__init__(config)
        self._stop = stop

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """On uvicorn's own handler, sse-starlette would cut every stream, calls in flight too."""
        yield

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stop.asked.is_set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        async with until(self._stop.forced):
            await super().shutdown(sockets)


class _BoundedHeaders(HttpToolsProtocol):
    """The fast parser has no limit of its own, and headers are read before any token is."""

    _unfinished = 0

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        super().data_received(data)
        if self._unfinished > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too large.")

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)


async def _ending_event_streams(
    app: ASGIApp, closing: asyncio.Event, scope: Scope, receive: Receive, send: Send
) -> None:
    """An event stream opened by GET has no end of its own, and would hold up a shutdown."""
    if scope["method"] != "GET" or "event-stream" not in Headers(scope=scope).get("accept", ""):
        return await app(scope, receive, send)
    is_open = False

    async def watching_send(message: Message) -> None:
        nonlocal is_open
        is_open = message["type"] == "http.response.start" or message.get("more_body", False)
        await send(message)

    async with until(closing):
        await app(scope, receive, watching_send)
    if is_open:
        await send({"type": "http.response.body"})
    return None

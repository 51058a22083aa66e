"""Host and Origin checks, so that a web page can't reach the server through its user's browser."""

import ipaddress
import socket
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dogudana.config.settings import HttpSettings
from dogudana.core import Language
from dogudana.text import Phrase

HEALTH, READINESS = "/healthz", "/readyz"

WRONG_HOST = Phrase(
    "This Host is not allowed. Name it in public_url or allowed_hosts, under [http].",
    "この Host は許可されていません。[http] の public_url か allowed_hosts に指定してください。",
)
WRONG_ORIGIN = Phrase(
    "This Origin is not allowed. Name it in allowed_origins, under [http].",
    "この Origin は許可されていません。[http] の allowed_origins に指定してください。",
)


def host_in(authority: str) -> str:
    """The host of `host:port` or of a URL, in lower case; "" if it has none."""
    try:
        return urlsplit(authority if "://" in authority else f"//{authority}").hostname or ""
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def named_hosts(settings: HttpSettings) -> set[str]:
    return {host_in(name) for name in (settings.public_url, *settings.allowed_hosts) if name}


def named_origins(settings: HttpSettings) -> list[str]:
    urls = (
        urlsplit(url.lower()) for url in (settings.public_url, *settings.allowed_origins) if url
    )
    return [f"{url.scheme}://{url.netloc}" for url in urls]


class HostCheck:
    """ASGI middleware. Ports are not compared in Host, since a proxy or container maps them."""

    def __init__(self, app: ASGIApp, host: str, settings: HttpSettings, language: Language) -> None:
        self._app = app
        self._language = language
        self._hosts = {host, "localhost", "127.0.0.1", "::1", *named_hosts(settings)} - {""}
        if not is_loopback(host):
            self._hosts.add(socket.gethostname().lower())
        self._origins = named_origins(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Probes name whatever host they like, and learn nothing.
        refusal = None if scope["path"] in (HEALTH, READINESS) else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        authority = headers.get("host", "").lower()
        host, own_address = host_in(authority), scope["server"][0]
        if "@" in authority or not (host in self._hosts or host == own_address):
            return PlainTextResponse(WRONG_HOST.say(self._language), 421)
        allowed = (f"http://{authority}", f"https://{authority}", *self._origins)
        if any(origin.lower() not in allowed for origin in headers.getlist("origin")):
            return PlainTextResponse(WRONG_ORIGIN.say(self._language), 403)
        return None

"""Streamable HTTP through the SDK, with a reason for each failure."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx2
from mcp import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import PARSE_ERROR

from dogudana.core import MAX_RESULT_BYTES
from dogudana.mcp.client.attribution import Exchange
from dogudana.mcp.client.bodies import watch
from dogudana.mcp.client.errors import (
    MALFORMED,
    TOO_LARGE,
    BadAnswerError,
    RefusedError,
    SessionLostError,
    TransportError,
)
from dogudana.mcp.client.masking import Mask
from dogudana.mcp.client.transport import Link
from dogudana.text import Message, Phrase, shorten

CONNECT_SECONDS = 10
_STAND_INS = ("Not Found", "Server returned an error response")
"""What the SDK says when a refusal holds no JSON-RPC error."""

# The SDK logs a traceback for faults that we report in a sentence.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())

BAD_ADDRESS = Phrase("Its URL is not valid.", "URL が正しくありません。")
WRITE_ADDRESS = Phrase(
    "Write `url` as https://HOST/PATH.", "`url` は https://HOST/PATH の形で書いてください。"
)
BAD_HEADER = Phrase(
    "The header {name} holds a line break or a character that HTTP does not allow.",
    "ヘッダー {name} に、改行や HTTP で使えない文字が含まれています。",
)
NO_CONNECTION = Phrase(
    "{place} can't be reached: {reason}.", "{place} に接続できません: {reason}。"
)
CHECK_ADDRESS = Phrase(
    "Check that the server is running, and that `url` is its Streamable HTTP endpoint, "
    "which often ends in /mcp.",
    "サーバーが動いていることと、`url` が Streamable HTTP のエンドポイント"
    "（多くは /mcp で終わります）であることを確認してください。",
)
BROKEN = Phrase("The connection to {place} broke.", "{place} との接続が切れました。")
FORGOTTEN = Phrase("It has forgotten our session.", "サーバー側でセッションが失われました。")
REFUSED = Phrase(
    "{place} answered HTTP {status}: {reason}.", "{place} の応答は HTTP {status} でした: {reason}。"
)
CHECK_CREDENTIALS = Phrase(
    "Check its `headers`. If it uses OAuth, set `oauth = true` and run `dogudana login {name}`.",
    "`headers` を確認してください。OAuth を使うサーバーなら、`oauth = true` を設定して "
    "`dogudana login {name}` を実行してください。",
)
NO_LOGIN = Phrase(
    "It needs a login: a person must run `dogudana login {name}`.",
    "ログインが必要です。担当者が `dogudana login {name}` を実行してください。",
)
LOGIN_FAILED = Phrase("Its login can't be used: {reason}.", "ログイン情報を使えません: {reason}。")


class HttpLink(Link):
    has_headers = True

    def __init__(self, name: str, url: str, mask: Mask) -> None:
        self._name = name
        self._mask = mask
        # A URL's user, path and query may each hold a key.
        parts = urlsplit(url)
        self._place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def ending(self) -> Message:
        return BROKEN(place=self._place)

    def explain(self, error: Exception, exchange: Exchange) -> Exception:
        if exchange.overflowed:
            return BadAnswerError(TOO_LARGE())
        if isinstance(error, AuthorizationRequiredError):
            return RefusedError(NO_LOGIN(name=self._name), sent=False)
        if isinstance(error, OAuthError):
            return RefusedError(LOGIN_FAILED(reason=error), sent=False)
        if not isinstance(error, MCPError):
            return error
        if isinstance(error, ConnectionClosedError):
            return self._network_fault(error.__cause__, exchange)
        if not exchange.accepted:
            return self._refusal(error, exchange)
        # The SDK's stand-in for an answer that it could not parse quotes that answer.
        return BadAnswerError(MALFORMED()) if error.code == PARSE_ERROR else error

    def _network_fault(self, cause: BaseException | None, exchange: Exchange) -> TransportError:
        unconnected = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
        if isinstance(cause, unconnected) and not exchange.accepted:
            reason = NO_CONNECTION(place=self._place, reason=str(cause) or type(cause).__name__)
            return TransportError(reason, sent=False, cure=CHECK_ADDRESS())
        return TransportError(self.ending(), sent=True, cure=CHECK_ADDRESS())

    def _refusal(self, error: MCPError, exchange: Exchange) -> Exception:
        status = exchange.status
        # Many servers say with a 400 what the protocol says with a 404.
        says_so = exchange.in_session and status == 400 and "session" in error.message.lower()
        if isinstance(error, SessionNotFoundError) or says_so:
            return SessionLostError(FORGOTTEN(), sent=False)
        if exchange.is_json and status in (400, 404, 500) and error.message not in _STAND_INS:
            return error
        said = shorten(self._mask(error.message), 300)
        if said in _STAND_INS:
            said = httpx2.codes.get_reason_phrase(status)
        kind = RefusedError if status in (401, 403, 429) else TransportError
        return kind(
            REFUSED(place=self._place, status=status, reason=said.rstrip(".")),
            sent=status >= 500,
            cure=CHECK_CREDENTIALS(name=self._name) if status in (401, 403) else CHECK_ADDRESS(),
        )


@asynccontextmanager
async def http_link(
    name: str, url: str, headers: Mapping[str, str], auth: httpx2.Auth | None, mask: Mask
) -> AsyncIterator[HttpLink]:
    check_address(url)
    # Uncompressed, so that the limit on a body is a limit on memory.
    sent = {"Accept-Encoding": "identity"} | {key: text.strip() for key, text in headers.items()}
    for key, text in sent.items():
        if not ((key + text).isascii() and (key + text).isprintable()) or " " in key:
            raise TransportError(BAD_HEADER(name=key), sent=False)
    client = httpx2.AsyncClient(
        headers=sent,
        auth=auth,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        event_hooks={"response": [watch]},
    )
    link = HttpLink(name, url, mask)
    transport = streamable_http_client(
        url,
        http_client=client,
        # Looser than `watch`, so that it decides only for the stream that answers no request.
        max_sse_event_size=MAX_RESULT_BYTES + 1,
        keep_open_on_network_error=True,
    )
    try:
        async with client, transport as (link.reader, link.writer):
            try:
                yield link
            finally:
                # All that is left is the DELETE that ends the session, and a stop must be quick.
                client.timeout = httpx2.Timeout(1)
    except ExceptionGroup as group:
        # The transport's task group wraps whatever passes through it, and dies of the unforeseen.
        cause = group.exceptions[0]
        raise (
            cause if isinstance(cause, TransportError) else TransportError(link.ending(), sent=True)
        ) from group


def check_address(url: str) -> None:
    try:
        address = httpx2.URL(url)
        valid = address.scheme in ("http", "https") and address.host and urlsplit(url).port != 0
    except (httpx2.InvalidURL, ValueError):
        valid = False
    if not valid:
        raise TransportError(BAD_ADDRESS(), sent=False, cure=WRITE_ADDRESS())

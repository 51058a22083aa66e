"""The Streamable HTTP transport, with a reason for each failure."""

import asyncio
import shlex
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.streamable_http import MCP_SESSION_ID
from mcp.shared import inbound
from mcp.shared._httpx_utils import redirect_note, stream_within_origin

from dogudana.core import MAX_RESULT_BYTES, JsonObject, ProtocolError, compact, load_json
from dogudana.mcp.client.connection import Connection, Request, outcome_of
from dogudana.mcp.client.errors import TOO_LARGE, BadAnswerError, RefusedError, TransportError
from dogudana.mcp.client.handshake import STATELESS_VERSION
from dogudana.mcp.client.health import unfinished_writes
from dogudana.mcp.client.transport import Transport
from dogudana.text import Phrase, shorten

CONNECT_SECONDS = 10
RESUME_TRIES = 2
LONGEST_PAUSE_SECONDS = 60
_TURNED_AWAY = (307, 308, 401, 403, 404, 405, 406, 407, 411, 413, 414, 415, 421, 429, 431)
"""The statuses that HTTP gives to a request that was not acted on."""
_JSON, _EVENTS = "application/json", "text/event-stream"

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
    "which often ends in /mcp. For a REST API, name its spec instead, such as /openapi.json.",
    "サーバーが動いていることと、`url` が Streamable HTTP のエンドポイント"
    "（多くは /mcp で終わります）であることを確認してください。"
    "REST API なら、代わりに /openapi.json などの仕様書を指定します。",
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
MORE_SCOPES = Phrase(
    "Its login does not allow this: a person must run `dogudana login {name} --scope {scopes}`.",
    "ログインの権限が足りません。担当者が `dogudana login {name} --scope {scopes}` を"
    "実行してください。",
)
LOGIN_FAILED = Phrase("Its login can't be used: {reason}.", "ログイン情報を使えません: {reason}。")
BAD_CONTENT_TYPE = Phrase(
    "Unexpected content type: {kind}, with HTTP {status}.",
    "想定外の Content-Type です: {kind}（HTTP {status}）。",
)
BAD_HEADER_PARAMETER = Phrase(
    "{tool} is set aside, as the protocol demands: {reason}.",
    "プロトコルの規定により {tool} を除外しました: {reason}。",
)


@dataclass
class _Position:
    """Where to resume an event stream, and after how long."""

    event_id: str = ""
    pause: float = 1


class HttpTransport(Transport):
    is_http = True

    def __init__(
        self, name: str, url: str, headers: Mapping[str, str], auth: httpx2.Auth | None
    ) -> None:
        check_address(url)
        self._name = name
        self._url = url
        # A URL's user, path and query may each hold a key.
        parts = urlsplit(url)
        self._place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self._session: dict[str, str] = {}
        self._header_maps: dict[str, dict[tuple[str, ...], str]] = {}
        self._client = httpx2.AsyncClient(
            # Uncompressed, so that the limit on a body is a limit on memory.
            headers={"Accept-Encoding": "identity"} | _checked_headers(headers),
            auth=auth,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        )

    async def open(self, connection: Connection) -> None:
        self._connection = connection

    async def send(self, message: JsonObject, request: Request | None = None) -> None:
        if request:
            task = self._connection.spawn(self._exchange(message, request))
            request.settled.add_done_callback(lambda done: done.cancelled() and task.cancel())
            return
        if message.get("method") == "notifications/initialized" and self._session:
            self._connection.spawn(self._listen())
        with suppress(httpx2.HTTPError, OAuthError):
            async with self._post(message):
                pass

    async def close(self, longest: float) -> None:
        try:
            # Ending the session could interrupt a write, so it is left to expire.
            if self._session and not unfinished_writes(self._connection):
                with suppress(httpx2.HTTPError, OAuthError, TimeoutError):
                    async with asyncio.timeout(1), self._stream("DELETE", {}):
                        pass
        finally:
            await self._client.aclose()

    def usable_tools(self, tools: list[JsonObject]) -> list[JsonObject]:
        """Also notes which arguments are to be mirrored into headers."""
        if not self._connection.stateless:
            return tools
        usable, self._header_maps = [], {}
        for tool in tools:
            name, schema = tool.get("name"), tool.get("inputSchema")
            if reason := inbound.find_invalid_x_mcp_header(schema):
                self._connection.warn(BAD_HEADER_PARAMETER(tool=name, reason=reason))
            else:
                usable.append(tool)
                self._header_maps[str(name)] = inbound.x_mcp_header_map(schema)
        return usable

    def _stream(
        self, verb: str, headers: Mapping[str, str], content: bytes | None = None
    ) -> AbstractAsyncContextManager[httpx2.Response]:
        usual = {"accept": f"{_JSON}, {_EVENTS}"} | self._session
        if self._connection.version:
            usual[inbound.MCP_PROTOCOL_VERSION_HEADER] = self._connection.version
        return stream_within_origin(
            self._client, verb, self._url, headers={**usual, **headers}, content=content
        )

    def _post(self, message: JsonObject) -> AbstractAsyncContextManager[httpx2.Response]:
        headers = {"content-type": _JSON}
        method, params = message.get("method"), message.get("params", {})
        if method and (self._connection.stateless or method == "server/discover"):
            headers[inbound.MCP_PROTOCOL_VERSION_HEADER] = STATELESS_VERSION
            headers[inbound.MCP_METHOD_HEADER] = method
            if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method)), str):
                headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
                if method == "tools/call" and (mirrored := self._header_maps.get(name)):
                    headers |= inbound.mcp_param_headers(mirrored, params["arguments"])
        return self._stream("POST", headers, compact(message).encode(errors="backslashreplace"))

    def _get(self, position: _Position) -> AbstractAsyncContextManager[httpx2.Response]:
        resumed = {"last-event-id": position.event_id} if position.event_id else {}
        return self._stream("GET", {"accept": _EVENTS, "cache-control": "no-store"} | resumed)

    async def _exchange(self, message: JsonObject, request: Request) -> None:
        """POST a request and read its response. The request is settled whatever happens."""
        position, accepted = _Position(), False
        failure: Exception = self._broken()
        try:
            with suppress(httpx2.ReadError, httpx2.RemoteProtocolError):
                async with self._post(message) as response:
                    if not (accepted := response.is_success):
                        await self._settle_refusal(response, request)
                        return
                    if request.method == "initialize" and MCP_SESSION_ID in response.headers:
                        self._session = {MCP_SESSION_ID: response.headers[MCP_SESSION_ID]}
                    await self._read(response, request, position)
            await self._resume(request, position)
        except BadAnswerError as error:
            failure = error
            if request.method == "initialize":  # As when the URL is a web page's.
                failure = TransportError(error.reason, sent=True, cure=CHECK_ADDRESS())
        except Exception as error:
            failure = failure if accepted else self._explain(error)
        self._connection.settle(request, failure)

    async def _read(
        self, response: httpx2.Response, request: Request | None, position: _Position
    ) -> None:
        kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind == _JSON:
            self._connection.receive(await _body(response), request)
            return
        if kind != _EVENTS:
            raise BadAnswerError(BAD_CONTENT_TYPE(kind=kind or "-", status=response.status_code))
        try:
            async for event in httpx2.EventSource(response, 2 * MAX_RESULT_BYTES):
                position.event_id = event.id or position.event_id
                if event.retry is not None:
                    position.pause = max(event.retry / 1000, 0.05)
                if event.event == "message" and event.data:
                    self._connection.receive(event.data.encode(), request)
                if request and request.settled.done():
                    return
        except httpx2.SSEError:
            raise BadAnswerError(TOO_LARGE()) from None

    async def _resume(self, request: Request, position: _Position) -> None:
        """A server may close a response's stream early, and go on from its last event."""
        failures = 0
        while position.event_id and not request.settled.done() and failures < RESUME_TRIES:
            await asyncio.sleep(position.pause)
            failures += 1
            with suppress(httpx2.HTTPError):
                async with self._get(position) as response:
                    await self._read(response.raise_for_status(), request, position)
                    failures = 0

    async def _listen(self) -> None:
        """Keep open the GET stream, which carries the messages that belong to no request."""
        position, failures = _Position(), 0
        while True:
            failures = min(failures + 1, 8)
            with suppress(httpx2.HTTPError, OAuthError, BadAnswerError):
                async with self._get(position) as response:
                    if response.status_code in (400, 404, 405):
                        return
                    if response.is_success and _EVENTS in response.headers.get("content-type", ""):
                        failures = 0
                        await self._read(response, None, position)
            await asyncio.sleep(min(position.pause * 2**failures, LONGEST_PAUSE_SECONDS))

    def _broken(self) -> TransportError:
        return TransportError(BROKEN(place=self._place), sent=True, cure=CHECK_ADDRESS())

    def _explain(self, error: Exception) -> TransportError:
        """Why a POST got no response."""
        if isinstance(error, AuthorizationRequiredError):
            if error.challenge and error.challenge.insufficient_scope and error.challenge.scopes:
                scopes = shlex.quote(" ".join(error.challenge.scopes))
                return RefusedError(MORE_SCOPES(name=self._name, scopes=scopes), sent=False)
            return RefusedError(NO_LOGIN(name=self._name), sent=False)
        if isinstance(error, OAuthError):
            return RefusedError(LOGIN_FAILED(reason=error), sent=False)
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            reason = NO_CONNECTION(place=self._place, reason=str(error) or type(error).__name__)
            return TransportError(reason, sent=False, cure=CHECK_ADDRESS())
        return self._broken()

    async def _settle_refusal(self, response: httpx2.Response, request: Request) -> None:
        status, answer = response.status_code, {}
        with suppress(ValueError, TypeError, RecursionError):
            answer = {**load_json((await _body(response)).decode(errors="replace"))}
        error = outcome_of(answer)
        said = error.message if isinstance(error, ProtocolError) else response.reason_phrase
        # An error that bears the request's id may be the tool's own, from after its effect.
        is_addressed = self._connection.find(answer.get("id")) is request
        # Many servers say with a 400 what the protocol says with a 404.
        is_forgotten = status == 404 or (status == 400 and "session" in said.lower())
        if is_forgotten and MCP_SESSION_ID in response.request.headers:
            sent = status == 400 and is_addressed
            self._connection.settle(request, TransportError(FORGOTTEN(), sent=sent))
            self._connection.end(FORGOTTEN())
        elif isinstance(error, ProtocolError) and status in (400, 404, 500):
            self._connection.settle(request, error)
        else:
            said = shorten(self._connection.mask(said + redirect_note(response)), 300).rstrip(".")
            kind = RefusedError if status in (401, 403, 429) else TransportError
            reason = REFUSED(place=self._place, status=status, reason=said)
            cure = CHECK_CREDENTIALS(name=self._name) if status in (401, 403) else CHECK_ADDRESS()
            sent = status not in _TURNED_AWAY or (is_addressed and status != 401)
            self._connection.settle(request, kind(reason, sent=sent, cure=cure))


async def _body(response: httpx2.Response) -> bytearray:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > 2 * MAX_RESULT_BYTES:  # A result may come twice.
            raise BadAnswerError(TOO_LARGE())
    return body


def _checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    for name, text in headers.items():
        if not ((name + text).isascii() and (name + text).isprintable()) or " " in name:
            raise TransportError(BAD_HEADER(name=name), sent=False)
    return dict(headers)


def check_address(url: str) -> None:
    try:
        address = httpx2.URL(url)
        valid = address.scheme in ("http", "https") and address.host and urlsplit(url).port != 0
    except (httpx2.InvalidURL, ValueError):
        valid = False
    if not valid:
        raise TransportError(BAD_ADDRESS(), sent=False, cure=WRITE_ADDRESS())

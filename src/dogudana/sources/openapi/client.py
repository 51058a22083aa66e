"""HTTP to one API: its credentials stay with its origin, and its `Retry-After` is obeyed."""

import asyncio
import os
import time
from collections.abc import Mapping

import httpx2

from dogudana.core import (
    MAX_RESULT_BYTES,
    Call,
    Category,
    Code,
    Problem,
    Result,
    Risk,
    UnreachableError,
)
from dogudana.masking import Mask
from dogudana.sources.openapi.address import Address, origin_of
from dogudana.sources.openapi.operations import Operation
from dogudana.sources.openapi.request import Request
from dogudana.sources.openapi.response import WAIT, failure, retry_after, success
from dogudana.text import Phrase, SetupError
from dogudana.text.files import MAX_FILE_BYTES

CONNECT_SECONDS = 10
SPEC_SECONDS = 25
MOST_REDIRECTS = 5
LONGEST_SLEEP = 2
"""A call waits out this many seconds of a `Retry-After`. With more to go, it is refused."""

NO_CONNECTION = Phrase(
    "{place} can't be reached: {reason}.", "{place} に接続できません: {reason}。"
)
BROKEN = Phrase("The connection to {place} broke.", "{place} との接続が切れました。")
NO_SPEC = Phrase(
    "Server {name}: its spec can't be fetched from {place}: {reason}. "
    "Check `openapi` and `headers`.",
    "サーバー {name}: {place} から仕様書を取得できません: {reason}。"
    "`openapi` と `headers` を確認してください。",
)
WEB_PAGE = Phrase(
    "Server {name}: that URL is a web page. Name the spec that it shows, which is often at "
    "/openapi.json.",
    "サーバー {name}: その URL はウェブページです。ページが表示している仕様書"
    "（多くは /openapi.json にあります）を指定してください。",
)
PAUSED = Phrase(
    "The API has asked for a pause, so nothing was sent.",
    "API から待機を求められているため、送信していません。",
)
TOO_LARGE = Phrase(
    "The response is larger than the limit of {limit} MiB, and was discarded.",
    "応答が上限の {limit} MiB を超えたため、破棄しました。",
)
DID_RUN = Phrase(
    "The call did run. Do not repeat it unchanged; if it reads, ask for less.",
    "呼び出しは実行済みです。同じ内容で繰り返さず、読み取りなら範囲を絞ってください。",
)

_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL)


class _PrivateUrl(httpx2.URL):
    """httpx logs the URL of each request, and ours may hold a key or a secret argument."""

    def __str__(self) -> str:
        return origin_of(super().__str__())


class ApiClient:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._not_before = 0.0
        self._http = httpx2.AsyncClient(
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            # Servers drop an idle connection after a few seconds, and a write could be lost in one.
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=1),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def fetch_spec(self) -> bytes:
        address = self._address
        try:
            async with asyncio.timeout(SPEC_SECONDS):
                response, content = await self._exchange(
                    "GET", address.spec_url, address.spec_headers, None, MAX_FILE_BYTES
                )
            if response.is_success and content.lstrip().startswith(b"<"):
                raise SetupError(WEB_PAGE(name=address.name))
            if response.is_success:
                return content
            reason = f"HTTP {response.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            reason = address.mask(str(error) or type(error).__name__)
        place = origin_of(address.spec_url)
        raise SetupError(NO_SPEC(name=address.name, place=place, reason=reason))

    async def call(
        self, root: str, request: Request, operation: Operation, call: Call, data_mask: Mask
    ) -> Result:
        if refusal := await self._wait_out_pause(call):
            return Result.failed(refusal)
        address = self._address
        query = "&".join(filter(None, [*request.query, address.query]))
        url = root + request.path + (query and f"?{query}")
        headers, body = _encoded(request, address.headers)
        try:
            response, content = await self._exchange(
                operation.method, url, headers, body, MAX_RESULT_BYTES, address.query
            )
        except _NOT_SENT as error:
            reason = address.mask(str(error) or type(error).__name__)
            said = NO_CONNECTION.say(call.language, place=origin_of(root), reason=reason)
            raise UnreachableError(said, sent=False) from None
        except httpx2.HTTPError:
            said = BROKEN.say(call.language, place=origin_of(root))
            raise UnreachableError(said, sent=True) from None
        if wait := retry_after(response):
            self._not_before = max(self._not_before, time.monotonic() + wait)
        if len(content) > MAX_RESULT_BYTES:
            said = TOO_LARGE.say(call.language, limit=MAX_RESULT_BYTES // 2**20)
            hint = DID_RUN.say(call.language)
            return Result.failed(Problem("RESULT_TOO_LARGE", Category.BUSINESS, said, hint))
        # 303 is how HTTP says that a write is done, and where its outcome is.
        is_done = response.status_code == 303 and call.tool.policy.risk is not Risk.READ
        if response.is_success or is_done or response.status_code == 304:
            return success(response, content, operation, call, data_mask.credentials)
        return Result.failed(failure(response, content, call, address))

    async def _wait_out_pause(self, call: Call) -> Problem | None:
        left = self._not_before - time.monotonic()
        if left > min(LONGEST_SLEEP, call.tool.policy.timeout / 2):
            call.trace.dispatched = False
            message, hint = PAUSED.say(call.language), WAIT.say(call.language)
            return Problem(
                Code.RATE_LIMITED,
                Category.TRANSIENT,
                message,
                hint,
                True,
                retry_after=round(left, 1),
            )
        if left > 0:
            await asyncio.sleep(left)
        return None

    async def _exchange(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        limit: int,
        own_query: str = "",
    ) -> tuple[httpx2.Response, bytes]:
        """The last response, with its content up to just past `limit`."""
        target = httpx2.URL(url).copy_with(userinfo=b"")
        for _ in range(MOST_REDIRECTS + 1):
            # Not built by the client, whose cookie jar would pass sessions between callers.
            request = httpx2.Request(method, target, headers=headers, content=body)
            request.headers.setdefault("User-Agent", "dogudana")
            request.url = _PrivateUrl(target)
            response, content = await self._http.send(request, stream=True), bytearray()
            try:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > limit:
                        break
            finally:
                await response.aclose()
            if (moved := _redirect(response, target)) is None:
                break
            if moved.origin != target.origin:
                headers, own_query = {}, ""
            elif own_query and own_query not in moved.query.decode():
                query = filter(None, [moved.query, own_query.encode()])
                moved = moved.copy_with(query=b"&".join(query))
            target = moved
        return response, bytes(content)


def _redirect(response: httpx2.Response, url: httpx2.URL) -> httpx2.URL | None:
    """Where to send the request next, if anywhere.

    A write moves only within its origin, and only on a status that says it was not acted on. A
    read may go to another host over HTTPS alone, which a machine's own services do not speak.
    """
    if not response.has_redirect_location:
        return None
    try:
        moved = url.join(response.headers["location"]).copy_with(userinfo=b"")
    except httpx2.InvalidURL:
        return None
    if response.request.method not in ("GET", "HEAD"):
        return moved if response.status_code in (307, 308) and moved.origin == url.origin else None
    is_near = (moved.scheme, moved.host) == (url.scheme, url.host)
    return moved if is_near or moved.scheme == "https" else None


def _encoded(request: Request, own: Mapping[str, str]) -> tuple[httpx2.Headers, bytes | None]:
    headers, body = httpx2.Headers(request.headers), request.content
    headers.update(own)
    if request.cookies:
        headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), *request.cookies]))
    if request.parts is not None:
        boundary = os.urandom(16).hex()
        form = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        parts = httpx2.Request("POST", "/", headers=form, files=request.parts).read()
        body = parts or f"--{boundary}--\r\n".encode()
        headers["Content-Type"] = f"{request.headers['Content-Type']}; boundary={boundary}"
    return headers, body

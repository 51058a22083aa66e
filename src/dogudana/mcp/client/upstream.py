"""An MCP server as a source: started, listed, and restarted with backoff when it is lost."""

from __future__ import annotations

import asyncio
import contextvars
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dogudana.core import (
    Call,
    Client,
    Definition,
    Json,
    JsonObject,
    Language,
    Offer,
    ProtocolError,
    Result,
    Risk,
    Source,
    UnreachableError,
)
from dogudana.core.snapshot import by_name
from dogudana.masking import Mask
from dogudana.mcp.client.connection import Connection
from dogudana.mcp.client.errors import REQUEST_ERRORS, BadAnswerError, TransportError
from dogudana.mcp.client.handshake import shake_hands
from dogudana.mcp.client.health import STOP_GRACE_SECONDS
from dogudana.mcp.client.listing import LISTS, ToolList, whole_list
from dogudana.mcp.client.process import inherited_variables
from dogudana.mcp.client.results import checked, tool_result, unusable
from dogudana.mcp.client.stdio import StdioTransport
from dogudana.mcp.client.subscriptions import Subscriptions
from dogudana.mcp.client.transport import Transport
from dogudana.mcp.client.waiting import first_of
from dogudana.text import Message, Phrase, SetupError, shorten

if TYPE_CHECKING:
    from dogudana.store.database import Store

START_SECONDS = 25
"""Short of the half minute that clients give us to start."""
SHORTEST_START_SECONDS = 10
REQUEST_SECONDS = 60
SHORTEST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30
STEADY_SECONDS = 10
"""A server that lasted this long, or was called, did not fail of its own start."""

TOOLS_CHANGED = "notifications/tools/list_changed"
ROOTS_CHANGED = "notifications/roots/list_changed"

ABOUT = Phrase("Server {name}: {what}", "サーバー {name}: {what}")
WONT_START = Phrase(
    "Server {name} did not start. {reason} {cure}",
    "サーバー {name} を起動できません。{reason}{cure}",
)
RESTARTING = Phrase("{reason} Connecting again.", "{reason}接続し直します。")
STDERR = Phrase(
    "{what}\nIts last lines on standard error:\n{lines}",
    "{what}\n標準エラー出力の最後の行:\n{lines}",
)
RUN_IT = Phrase(
    "Check its entry, and try it by hand.", "設定を確認し、単体で動くか試してください。"
)
TOO_SLOW = Phrase("It gave no answer in {seconds:g} s.", "{seconds:g} 秒待っても応答がありません。")
ALLOW_LONGER = Phrase(
    "Check that it is an MCP server. If it is slow to start, raise its `timeout`.",
    "MCP サーバーであることを確認してください。起動が遅い場合は `timeout` を延ばしてください。",
)
ITS_ERROR = Phrase("It answered: {message}.", "応答: {message}。")
CHANGED_MEANWHILE = Phrase(
    "It changed this tool while the call waited.",
    "呼び出しの待機中に、このツールが変更されました。",
)
STOPPED = Phrase("It is not running.", "停止しています。")


class Upstream(Source):
    """A server over stdio (`command`) or Streamable HTTP (`url`), kept running until `stop`."""

    needs_start = True

    def __init__(
        self,
        name: str,
        *,
        command: str | None = None,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        start_timeout: float | None = None,
        language: Language = "en",
        oauth: JsonObject | None = None,
        login_store: Callable[[], Store] | None = None,
    ) -> None:
        self.name = name
        self.language = language
        self._stdio = partial(StdioTransport, command, args, env or {}, cwd) if command else None
        self._url = url or ""
        self._headers = {name: text.strip() for name, text in (headers or {}).items()}
        self._login_store, self._oauth = login_store, oauth or {}
        self._timeout, self._start_timeout = timeout, start_timeout
        # An inherited proxy's address may hold a password too.
        words = [*args, self._url, *inherited_variables().values()]
        self._mask = Mask({**(env or {}), **self._headers}, words)
        self._notify: Callable[[str, JsonObject], None] = lambda method, params: None
        self._warned: set[str] = set()
        self._supervising: asyncio.Task[None] | None = None
        self._stopping = False
        self._connection: Connection | None = None
        self._transport: Transport | None = None
        self._was_called = False
        self._definitions: dict[str, Definition] = {}
        # What the next connection inherits from the last.
        self._entries: list[JsonObject] | None = None
        self._discover = True
        self._subscribed: set[str] = set()
        self._owner: Client | None = None

    @property
    def is_connected(self) -> bool:
        return bool(self._connection and self._connection.is_open)

    async def start(self, notify: Callable[[str, JsonObject], None]) -> None:
        """If the first try fails, no more are made."""
        await self.stop()
        self._notify, self._entries, self._owner, self._subscribed = notify, None, None, set()
        self._stopping = False
        self._wanted = asyncio.Event()
        self._next_try: asyncio.Future[Connection | TransportError] = asyncio.Future()
        self._supervising = asyncio.create_task(self._supervise(), context=contextvars.Context())
        try:
            await self._connected()
        except TransportError as error:
            await self.stop()
            failure = WONT_START(name=self.name, reason=error.reason, cure=error.cure or RUN_IT)
            raise SetupError(self._with_stderr(failure)) from None
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        if self._supervising and not self._supervising.done():
            if not self._stopping:
                self._stopping = True
                self._supervising.cancel()
            await first_of(self._supervising)

    def masked(self, value: Json) -> Json:
        return self._mask.credentials(value)

    async def ready(self) -> None:
        try:
            await self._connected()
        except TransportError as error:
            raise self._public(error, self.language) from None

    async def _run(self, definition: Definition, call: Call) -> Result:
        deadline = time.monotonic() + call.tool.policy.timeout
        writes = call.tool.policy.risk is not Risk.READ
        params = {"name": definition.name, "arguments": call.arguments}
        try:
            connection = await self._connected()
            if self._definitions.get(definition.name) != definition:
                # The guards passed this call for a tool that is no longer the server's.
                raise TransportError(CHANGED_MEANWHILE(), sent=False)
            self._was_called = True
            raw = checked(
                await connection.call("tools/call", params, call.client, deadline, writes)
            )
        except BadAnswerError as error:
            return unusable(error.reason, call.language, writes=writes)
        except TransportError as error:
            raise self._public(error, call.language) from None
        except ProtocolError as error:
            raise _masked(error, self._mask.credentials) from None
        if not self._tools.fresh.is_set():
            # If this call added a tool, the caller's next may be to that tool.
            await self._tools.wait_briefly()
        return tool_result(raw, call.language, self._mask.credentials, writes=writes)

    async def request(self, method: str, params: JsonObject, client: Client) -> JsonObject:
        """Also takes `notifications/roots/list_changed`, from a client that is the only one."""
        if method == ROOTS_CHANGED:
            self._owner = client
        seconds = self._timeout or REQUEST_SECONDS
        try:
            async with asyncio.timeout(seconds):
                return await self._forward(method, params, client, time.monotonic() + seconds)
        except TimeoutError:
            late = TransportError(TOO_SLOW(seconds=seconds), sent=True)
            raise self._public(late, self.language) from None
        except REQUEST_ERRORS as error:
            raise self._public(error, self.language) from None

    async def _forward(
        self, method: str, params: JsonObject, client: Client, deadline: float
    ) -> JsonObject:
        connection = await self._connected()
        send = partial(connection.call, client=client, deadline=deadline)
        if method in LISTS:
            return {LISTS[method]: await whole_list(method, send, self._warn_once)}
        if method == "resources/subscribe":
            await self._subscriptions.subscribe(params["uri"])
            self._subscribed.add(params["uri"])
        elif method == "resources/unsubscribe":
            await self._subscriptions.unsubscribe(params["uri"])
            self._subscribed.discard(params["uri"])
        elif method == ROOTS_CHANGED:
            connection.owner = client
            if not connection.stateless:
                await connection.notify(method)
        else:
            return checked(await send(method, {k: v for k, v in params.items() if k != "_meta"}))
        return {}

    # Restarts.

    async def _connected(self) -> Connection:
        """The open connection, after any health check or restart that is due."""
        if self._connection and self._connection.checking:
            # A call sent now could be lost with the server, its outcome unknown.
            await first_of(self._connection.checking)
        if self._connection and self._connection.is_open:
            return self._connection
        if (task := self._supervising) and not task.done():
            self._wanted.set()
            outcome = self._next_try
            await first_of(outcome, task)
            if outcome.done():
                if isinstance(found := outcome.result(), TransportError):
                    raise TransportError(found.reason, sent=False, cure=found.cure)
                return found
            if not task.cancelled():
                task.result()
        raise TransportError(STOPPED(), sent=False)

    async def _supervise(self) -> None:
        """The one task that opens and closes every connection."""
        pause = 0.0
        has_run = False
        while True:
            steady = False
            try:
                async with self._connect() as connection:
                    self._connection, self._was_called, began = connection, False, time.monotonic()
                    if has_run:
                        self._announce_lists()
                    has_run = True
                    self._end_try(connection)
                    reason = await asyncio.shield(connection.ended)
                    self._warn(self._with_stderr(RESTARTING(reason=reason)))
                    steady = self._was_called or time.monotonic() - began > STEADY_SECONDS
            except TransportError as error:
                self._end_try(error)
                if not has_run:
                    return
            finally:
                self._connection = None
            pause = 0 if steady else min(2 * pause or SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    # A caller cuts a long pause short, though never to nothing.
                    await asyncio.sleep(SHORTEST_PAUSE_SECONDS)
                    await self._wanted.wait()

    def _end_try(self, outcome: Connection | TransportError) -> None:
        self._next_try.set_result(outcome)
        self._next_try = asyncio.Future()
        self._wanted.clear()

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Connection]:
        """A connection to a server that has listed its tools, or `TransportError`."""
        seconds = max(self._timeout, SHORTEST_START_SECONDS) if self._timeout else START_SECONDS
        seconds = self._start_timeout or seconds
        # Some old servers die of `server/discover`, so a second process gets the handshake alone.
        deadline = None
        for last_try, discover in enumerate((self._discover, not self._discover)):
            transport = self._transport = self._new_transport()
            connection = Connection(transport, self._warn_once, self._mask)
            deadline = deadline or asyncio.get_running_loop().time() + seconds
            await transport.open(connection)
            try:
                try:
                    async with asyncio.timeout_at(deadline):
                        await self._set_up(connection, discover)
                except TimeoutError:
                    slow = TOO_SLOW(seconds=seconds)
                    raise TransportError(slow, sent=False, cure=ALLOW_LONGER()) from None
                except REQUEST_ERRORS as error:
                    if last_try or (discover and transport.is_open):
                        raise self._unstarted(error) from None
                    continue
                yield connection
                return
            finally:
                await connection.close(STOP_GRACE_SECONDS if self._stopping else math.inf)

    def _new_transport(self) -> Transport:
        return self._stdio() if self._stdio else self._http()

    def _http(self) -> Transport:
        # These import the SDK, which is slow.
        from dogudana.mcp.client import http, login

        store = self._login_store and self._login_store()
        auth = login.stored_login(self._url, store, self._oauth) if store else None
        return http.HttpTransport(self.name, self._url, self._headers, auth)

    async def _set_up(self, connection: Connection, discover: bool) -> None:
        connection.owner = self._owner
        self._tools = ToolList(connection, self._learn_tools)
        self._subscriptions = Subscriptions(connection, self._hear)
        await shake_hands(connection, discover=discover)
        await self._subscriptions.follow_lists()
        await self._tools.start(lambda: self._notify(TOOLS_CHANGED, {}))
        for uri in [*self._subscribed]:
            with suppress(ProtocolError):
                await self._subscriptions.subscribe(uri)
        self._discover = connection.stateless or connection.transport.is_http
        self.capabilities, self.instructions = connection.capabilities, connection.instructions

    # Lists.

    def _hear(self, method: str, params: JsonObject) -> None:
        if method == TOOLS_CHANGED:
            self._tools.invalidate()
        else:
            self._notify(method, params)

    def _learn_tools(self, entries: list[JsonObject]) -> None:
        if entries != self._entries:
            self._entries = entries
            definitions = list(map(Definition.from_mcp, entries))
            self._definitions = by_name(definitions)
            self.offers = [Offer(each, partial(self._run, each)) for each in definitions]

    def _announce_lists(self) -> None:
        """After a restart, anything may have changed."""
        for kind in ("tools", "prompts", "resources"):
            if kind == "tools" or kind in self.capabilities:
                self._notify(f"notifications/{kind}/list_changed", {})

    # Errors and warnings.

    def _public(
        self, error: TransportError | BadAnswerError | ProtocolError, language: Language
    ) -> Exception:
        if isinstance(error, ProtocolError):
            return _masked(error, self._mask)
        reason = ABOUT.say(language, name=self.name, what=error.reason)
        if isinstance(error, BadAnswerError):
            return ProtocolError(-32603, reason)
        return UnreachableError(reason, sent=error.sent)

    def _unstarted(self, error: TransportError | BadAnswerError | ProtocolError) -> TransportError:
        if isinstance(error, ProtocolError):
            message = shorten(self._mask(error.message), 300).rstrip(".")
            return TransportError(ITS_ERROR(message=message), sent=False)
        return TransportError(error.reason, sent=False, cure=getattr(error, "cure", ""))

    def _warn_once(self, what: Message) -> None:
        if (key := what.say("en")) not in self._warned:
            self._warned.add(key)
            self._warn(what)

    def _warn(self, what: Message) -> None:
        logging.getLogger("dogudana").warning(ABOUT.say(self.language, name=self.name, what=what))

    def _with_stderr(self, what: Message) -> Message:
        lines = isinstance(self._transport, StdioTransport) and self._transport.last_words()
        return STDERR(what=what, lines=lines) if lines else what


def _masked(error: ProtocolError, mask: Callable[[Json], Json]) -> ProtocolError:
    return ProtocolError(error.code, mask(error.message), mask(error.data))

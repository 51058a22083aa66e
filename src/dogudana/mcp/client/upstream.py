"""An MCP server as a source."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from dogudana.core import (
    Call,
    Client,
    Definition,
    JsonObject,
    Language,
    Offer,
    ProtocolError,
    Result,
    Source,
    UnreachableError,
)
from dogudana.mcp.client.errors import BadAnswerError, TransportError
from dogudana.mcp.client.masking import Mask
from dogudana.mcp.client.process import Process, running
from dogudana.mcp.client.results import checked, tool_result, unusable
from dogudana.mcp.client.supervisor import Supervisor
from dogudana.text import Message, Phrase, SetupError, shorten

if TYPE_CHECKING:
    from dogudana.mcp.client.server import Server
    from dogudana.mcp.client.transport import Link
    from dogudana.store.database import Store

START_SECONDS = 25
"""Short of the half minute that clients give us to start."""
SHORTEST_START_SECONDS = 10
REQUEST_SECONDS = 60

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
JUNK = Phrase(
    "Lines on its standard output that are not MCP are passed over; it should log to standard "
    "error. The first: {line}",
    "標準出力にある MCP 以外の行は読み飛ばします。ログは標準エラー出力に書く必要があります。"
    "最初の行: {line}",
)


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
        language: Language = "en",
        login_store: Callable[[], Store] | None = None,
    ) -> None:
        self.name = name
        self.language = language
        self._launch = command and partial(running, command, args, env or {}, cwd)
        self._url = url or ""
        self._headers = headers or {}
        self._login_store = login_store
        self._timeout = timeout
        self._mask = Mask({**(env or {}), **self._headers}, [*args, self._url])
        self._supervisor = Supervisor(self._connect, self._report_loss)
        self._notify: Callable[[str, JsonObject], None] = lambda method, params: None
        self._process: Process | None = None
        self._tools: list[JsonObject] | None = None
        self._remarked: set[str] = set()
        self._seen_junk = False
        # What the next connection inherits from the last.
        self._discover = True
        self._subscribed: set[str] = set()
        self._owner: Client | None = None

    async def start(self, notify: Callable[[str, JsonObject], None]) -> None:
        self._notify, self._tools, self._owner, self._subscribed = notify, None, None, set()
        try:
            await self._supervisor.start()
        except TransportError as error:
            failure = WONT_START(name=self.name, reason=error.reason, cure=error.cure or RUN_IT)
            raise SetupError(self._with_stderr(failure)) from None

    async def stop(self) -> None:
        await self._supervisor.stop()

    async def ready(self) -> None:
        try:
            await self._supervisor.server()
        except TransportError as error:
            raise self._public(error, self.language) from None

    async def _run(self, name: str, call: Call) -> Result:
        try:
            server = await self._supervisor.server()
            raw = checked(await server.call(name, call.arguments, call.client))
        except BadAnswerError as error:
            return unusable(error.reason, call.language)
        except (TransportError, ProtocolError) as error:
            raise self._public(error, call.language) from None
        return tool_result(raw, call.language, self._mask)

    async def request(self, method: str, params: JsonObject, client: Client) -> JsonObject:
        """Also takes `notifications/roots/list_changed`, from a client that is the only one."""
        if method == "notifications/roots/list_changed":
            self._owner = client
        seconds = self._timeout or REQUEST_SECONDS
        try:
            async with asyncio.timeout(seconds):
                server = await self._supervisor.server()
                result = await server.request(method, params, client)
        except TimeoutError:
            late = TransportError(TOO_SLOW(seconds=seconds), sent=True)
            raise self._public(late, self.language) from None
        except (TransportError, BadAnswerError, ProtocolError) as error:
            raise self._public(error, self.language) from None
        if method == "resources/subscribe":
            self._subscribed.add(params["uri"])
        elif method == "resources/unsubscribe":
            self._subscribed.discard(params["uri"])
        return result

    def _public(
        self, error: TransportError | BadAnswerError | ProtocolError, language: Language
    ) -> Exception:
        if isinstance(error, ProtocolError):
            return ProtocolError(error.code, self._mask(error.message), error.data)
        reason = ABOUT.say(language, name=self.name, what=error.reason)
        if isinstance(error, BadAnswerError):
            return ProtocolError(-32603, reason)
        return UnreachableError(reason, sent=error.sent)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Server]:
        """A server that has been greeted and has listed its tools, or `TransportError`."""
        seconds = max(self._timeout, SHORTEST_START_SECONDS) if self._timeout else START_SECONDS
        deadline = asyncio.get_running_loop().time() + seconds
        # Some old servers die of `server/discover`, so a second process gets the handshake alone.
        for last_try, discover in enumerate((self._discover, not self._discover)):
            async with self._link() as link:
                from dogudana.mcp.client.server import Server  # The SDK is slow to import.

                server = Server(link, self._learn_tools, self._notify, self._remark)
                async with server.connection.open():
                    try:
                        async with asyncio.timeout_at(deadline):
                            await server.start(discover, self._owner, self._subscribed)
                    except TimeoutError:
                        slow = TOO_SLOW(seconds=seconds)
                        raise TransportError(slow, sent=False, cure=ALLOW_LONGER()) from None
                    except (TransportError, BadAnswerError, ProtocolError) as error:
                        if last_try or (discover and link.is_open):
                            raise self._unstarted(error) from None
                        continue
                    self._discover = server.session.stateless or link.has_headers
                    self.capabilities = server.session.capabilities
                    self.instructions = server.session.instructions
                    yield server
                    return

    def _unstarted(self, error: TransportError | BadAnswerError | ProtocolError) -> TransportError:
        if isinstance(error, ProtocolError):
            message = shorten(self._mask(error.message), 300).rstrip(".")
            return TransportError(ITS_ERROR(message=message), sent=False)
        return TransportError(error.reason, sent=False, cure=getattr(error, "cure", ""))

    @asynccontextmanager
    async def _link(self) -> AsyncIterator[Link]:
        if self._launch:
            async with self._launch() as self._process:
                from dogudana.mcp.client.stdio import StdioLink

                yield StdioLink(self._process, self._report_junk)
            return
        from dogudana.mcp.client.http import http_link

        auth = None
        if self._login_store:
            from dogudana.mcp.client.login import stored_login

            auth = stored_login(self._url, self._login_store())
        async with http_link(self.name, self._url, self._headers, auth, self._mask) as link:
            yield link

    def _learn_tools(self, entries: list[JsonObject]) -> None:
        if entries != self._tools:
            self._tools = entries
            definitions = map(Definition.from_mcp, entries)
            self.offers = [Offer(each, partial(self._run, each.name)) for each in definitions]

    def _report_loss(self, reason: Message) -> None:
        self._warn(self._with_stderr(RESTARTING(reason=reason)))

    def _report_junk(self, line: str) -> None:
        if not self._seen_junk:
            self._seen_junk = True
            self._warn(JUNK(line=shorten(self._mask(line), 120)))

    def _remark(self, what: Message) -> None:
        """Say it once, however often the list is fetched."""
        if (key := what.say("en")) not in self._remarked:
            self._remarked.add(key)
            self._warn(what)

    def _warn(self, what: Message) -> None:
        logging.getLogger("dogudana").warning(ABOUT.say(self.language, name=self.name, what=what))

    def _with_stderr(self, what: Message) -> Message:
        lines = self._process and self._process.last_words(self._mask)
        return STDERR(what=what, lines=lines) if lines else what

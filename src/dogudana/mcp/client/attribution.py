"""Requests in flight, and which of their clients a server's own message is for."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar, copy_context

from dogudana.core import Client, JsonObject, ProtocolError
from dogudana.mcp.client.waiting import first_of

ABANDONED_SECONDS = 10
"""How long a cancelled call may still be the one that a server is asking about."""
_MAX_BACKLOG = 1000

CURRENT: ContextVar["Exchange | None"] = ContextVar("exchange", default=None)
"""Over HTTP, what arrives on a request's own stream is handled in its sender's context."""


class Exchange:
    """One request to a server. Those that we make for ourselves have no client."""

    # Over HTTP, what is known of the response.
    status = 0
    is_json = False
    in_session = False
    overflowed = False
    result: JsonObject | None = None

    def __init__(self, request_id: int, client: Client | None) -> None:
        self.id = request_id
        self.client = client
        self.ended: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        """True if the server answered; false if we gave up."""
        self._context = copy_context()
        self._backlog: deque[Callable[[], Awaitable[None]]] = deque(maxlen=_MAX_BACKLOG)
        self.relaying: asyncio.Task[None] | None = None

    @property
    def accepted(self) -> bool:
        return 200 <= self.status < 300

    @property
    def party(self) -> object:
        """Equal for requests whose questions would reach the same person."""
        client = self.client
        return client and (getattr(client, "session", None) or client.caller or client)

    def relay(self, tell: Callable[[], Awaitable[None]]) -> None:
        """Tell the client in order, without holding up the connection if it is slow."""
        self._backlog.append(tell)
        if self.relaying is None or self.relaying.done():
            self.relaying = asyncio.create_task(self._relay_backlog(), context=self._context)

    async def _relay_backlog(self) -> None:
        while self._backlog:
            # A client that has gone must not fail a call that has had its effect.
            await asyncio.gather(self._backlog.popleft()(), return_exceptions=True)

    async def ask(self, method: str, params: JsonObject) -> JsonObject:
        """Ask the client, for no longer than this request lasts."""
        if self.client and not self.ended.done():
            asking = asyncio.create_task(self.client.ask(method, params), context=self._context)
            try:
                await first_of(asking, self.ended)
                if asking.done() and not asking.cancelled():
                    return asking.result()
            finally:
                asking.cancel()
        raise _nobody(method)


class Exchanges:
    """The requests that clients have in flight on one connection.

    On stdio a server's log lines and requests name no call, so they are attributed only when
    every call that they could belong to is the same party's.
    """

    def __init__(self) -> None:
        self.live: dict[int, Exchange] = {}
        self._abandoned: deque[tuple[float, object]] = deque(maxlen=_MAX_BACKLOG)
        self._undecided = 0

    def end(self, exchange: Exchange, *, answered: bool) -> None:
        exchange.ended.set_result(answered)
        if self.live.pop(exchange.id, None) and not answered:
            self._abandoned.append((time.monotonic(), exchange.party))

    def speaker(self) -> Exchange | None:
        """The call that a log line belongs to, if that can be told now."""
        return _of_one_party([*self.live.values()])

    async def ask(self, method: str, params: JsonObject) -> JsonObject:
        """Put a server's request to the client whose call it belongs to.

        That call can't finish before it has its answer, so it is among those that are left.
        """
        suspects = [*self.live.values()]
        since = time.monotonic() - ABANDONED_SECONDS
        gone = [party for when, party in self._abandoned if when > since]
        while suspects:
            if found := _of_one_party(suspects):
                if any(party != found.party for party in gone):
                    break
                try:
                    return await found.ask(method, params)
                except ProtocolError:
                    if not found.ended.done():
                        raise
            elif self._undecided + 1 < len(suspects):
                self._undecided += 1
                try:
                    await first_of(*(suspect.ended for suspect in suspects))
                finally:
                    self._undecided -= 1
            else:
                # With a question for every suspect, all may be waiting and none would finish.
                break
            gone += [s.party for s in suspects if s.ended.done() and not s.ended.result()]
            suspects = [suspect for suspect in suspects if not suspect.ended.done()]
        raise _nobody(method)


def _of_one_party(exchanges: list[Exchange]) -> Exchange | None:
    """The newest, which is the likeliest to be asking, unless another party's is among them."""
    if exchanges and all(other.party == exchanges[-1].party for other in exchanges):
        return exchanges[-1]
    return None


def _nobody(method: str) -> ProtocolError:
    return ProtocolError(-32603, f"Can't tell which client should answer {method}.")

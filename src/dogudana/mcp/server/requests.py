"""Requests in flight, and those parked while a stateless client is asked for input.

Each runs in a task of its own. So it can outlive the round that began it, and it is cancelled
once: under the SDK's cancel scope, every `await` of a guard's clean-up would be cancelled again.
"""

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from mcp_types import CONNECTION_CLOSED, INVALID_PARAMS

from dogudana.core import (
    Caller,
    Category,
    Code,
    JsonObject,
    Language,
    Problem,
    ProtocolError,
    Result,
    digest,
)
from dogudana.mcp.server.clients import McpClient, StatelessClient
from dogudana.mcp.server.replies import tool_result
from dogudana.text import Phrase

MAX_PARKED = 1000
PARKED_SECONDS = 15 * 60
CLEAN_UP_SECONDS = 5

FOREIGN_STATE = Phrase(
    "The requestState does not belong to this request and caller.",
    "requestState は、このリクエストと呼び出し元のものではありません。",
)
LOST = Phrase(
    "This call had already started, but the server no longer holds it: it expired, was answered "
    "before, or is on another replica. It may or may not have taken effect.",
    "この呼び出しは開始済みですが、サーバーはもう保持していません。期限切れか、回答済みか、"
    "別のレプリカにあります。反映されたかどうかは不明です。",
)
LOST_HINT = Phrase(
    "Do not repeat it blindly. Check with a reading tool whether it took effect, or tell the user.",
    "そのまま繰り返さないでください。読み取り用のツールで反映されたかを確かめるか、"
    "ユーザーに伝えてください。",
)

_WRITTEN, _UNWRITTEN = "w", "r"


@dataclass(frozen=True, slots=True)
class _Flight:
    client: McpClient
    task: asyncio.Task[JsonObject]


class Flights:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._tasks: set[asyncio.Task[JsonObject]] = set()
        self._parked: dict[str, tuple[_Flight, asyncio.TimerHandle]] = {}

    async def serve(
        self, client: McpClient, caller: Caller, work: Callable[[], Coroutine[Any, Any, JsonObject]]
    ) -> JsonObject:
        """The work's result, or the `input_required` reply that stands in for it."""
        params = client.ctx.params or {}
        if isinstance(client, StatelessClient) and (state := params.get("requestState")):
            nonce = str(state).partition(".")[0]
            if state != _sealed(nonce, client, caller):
                raise ProtocolError(INVALID_PARAMS, FOREIGN_STATE.say(self._language))
            if flight := self._unpark(state):
                assert isinstance(flight.client, StatelessClient)
                flight.client.resume(client)
                return await self._next_reply(flight, caller)
            if nonce.startswith(_WRITTEN):
                return self._lost(params)
        task = asyncio.create_task(work())
        self._tasks.add(task)

        def land(_: object) -> None:
            self._tasks.discard(task)
            client.has_news.set()
            if not task.cancelled():
                task.exception()  # An abandoned request's failure concerns nobody.

        task.add_done_callback(land)
        return await self._next_reply(_Flight(client, task), caller)

    async def drain(self) -> None:
        """Wait for all but the parked ones, whose clients can no longer reach us."""
        if running := self._tasks - {flight.task for flight, _ in self._parked.values()}:
            await asyncio.wait(running)

    async def close(self) -> None:
        """Cancel what is left, and give the guards time to record it."""
        for state in list(self._parked):
            self._unpark(state)
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLEAN_UP_SECONDS)

    async def _next_reply(self, flight: _Flight, caller: Caller) -> JsonObject:
        client, task = flight.client, flight.task
        try:
            while not (task.done() or client.questions):
                client.has_news.clear()
                await client.has_news.wait()
        except asyncio.CancelledError:
            if not task.cancelling():
                task.cancel()
            raise
        if task.cancelled():
            raise ProtocolError(CONNECTION_CLOSED, "The server is shutting down.")
        if task.done():
            return task.result()
        return {
            "resultType": "input_required",
            "inputRequests": {key: question for key, (question, _) in client.questions.items()},
            "requestState": self._park(flight, caller),
        }

    def _park(self, flight: _Flight, caller: Caller) -> str:
        if len(self._parked) >= MAX_PARKED:
            self._abandon(next(iter(self._parked)))
        # Any replica can tell from the state whether running the request afresh is safe.
        nonce = (_WRITTEN if flight.client.has_written else _UNWRITTEN) + secrets.token_hex(16)
        state = _sealed(nonce, flight.client, caller)
        expiry = asyncio.get_running_loop().call_later(PARKED_SECONDS, self._abandon, state)
        self._parked[state] = flight, expiry
        return state

    def _unpark(self, state: str) -> _Flight | None:
        if state not in self._parked:
            return None
        flight, expiry = self._parked.pop(state)
        expiry.cancel()
        return flight

    def _abandon(self, state: str) -> None:
        if flight := self._unpark(state):
            flight.task.cancel()

    def _lost(self, params: Any) -> JsonObject:
        message, hint = LOST.say(self._language), LOST_HINT.say(self._language)
        attempted = {"tool": params.get("name")}
        problem = Problem(
            Code.OUTCOME_UNKNOWN, Category.INTERNAL, message, hint, attempted=attempted
        )
        return tool_result(Result.failed(problem), stateless=True)


def _sealed(nonce: str, client: McpClient, caller: Caller) -> str:
    """The state that ties a nonce to one caller's request.

    It needs no key. A parked request is found only by its whole state, which fits no other
    caller, and a forged state earns no more than sending the request without one.
    """
    params = client.ctx.params or {}
    subject = [params.get("name"), params.get("uri"), params.get("arguments") or {}]
    return f"{nonce}.{digest([nonce, caller.name, caller.role, client.ctx.method, subject])[:32]}"

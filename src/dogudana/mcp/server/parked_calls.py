"""Requests that are suspended while a stateless client is asked for input.

The client gets an `input_required` result with a `requestState`, and sends that back to resume.
"""

import asyncio
import secrets
from dataclasses import dataclass

from mcp_types import INVALID_PARAMS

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
class Running:
    client: McpClient
    task: asyncio.Task[JsonObject]


class ParkedCalls:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._parked: dict[str, tuple[Running, asyncio.TimerHandle]] = {}

    @property
    def tasks(self) -> set[asyncio.Task[JsonObject]]:
        return {running.task for running, _ in self._parked.values()}

    def park(self, running: Running, caller: Caller) -> JsonObject:
        """The result that asks the client its questions."""
        if len(self._parked) >= MAX_PARKED:
            self._abandon(next(iter(self._parked)))
        client = running.client
        # Any replica can tell from the state whether running the request afresh is safe.
        nonce = (_WRITTEN if client.has_written else _UNWRITTEN) + secrets.token_hex(16)
        state = _request_state(nonce, client, caller)
        expiry = asyncio.get_running_loop().call_later(PARKED_SECONDS, self._abandon, state)
        self._parked[state] = running, expiry
        return {
            "resultType": "input_required",
            "inputRequests": {key: question for key, (question, _) in client.questions.items()},
            "requestState": state,
        }

    def resume(self, state: str, client: StatelessClient, caller: Caller) -> Running | None:
        """The parked request, given the client's answers. None if this process does not hold it."""
        nonce = state.partition(".")[0]
        if state != _request_state(nonce, client, caller):
            raise ProtocolError(INVALID_PARAMS, FOREIGN_STATE.say(self._language))
        if running := self._unpark(state):
            assert isinstance(running.client, StatelessClient)
            running.client.resume(client)
        return running

    def lost_write(self, state: str, params: JsonObject) -> JsonObject | None:
        """The result for a request that is not held here. None if it is safe to run afresh."""
        if not state.startswith(_WRITTEN):
            return None
        message, hint = LOST.say(self._language), LOST_HINT.say(self._language)
        attempted = {"tool": params.get("name")}
        problem = Problem(
            Code.OUTCOME_UNKNOWN, Category.INTERNAL, message, hint, attempted=attempted
        )
        return tool_result(Result.failed(problem), stateless=True)

    def close(self) -> None:
        for state in list(self._parked):
            self._abandon(state)

    def _unpark(self, state: str) -> Running | None:
        if state not in self._parked:
            return None
        running, expiry = self._parked.pop(state)
        expiry.cancel()
        return running

    def _abandon(self, state: str) -> None:
        if running := self._unpark(state):
            running.task.cancel()


def _request_state(nonce: str, client: McpClient, caller: Caller) -> str:
    """The state that ties a nonce to one caller's request.

    It needs no key. A parked request is found only by its whole state, which fits no other
    caller, and a forged state earns no more than sending the request without one.
    """
    params = client.ctx.params or {}
    subject = [params.get("name"), params.get("uri"), params.get("arguments") or {}]
    return f"{nonce}.{digest([nonce, caller.name, caller.role, client.ctx.method, subject])[:32]}"

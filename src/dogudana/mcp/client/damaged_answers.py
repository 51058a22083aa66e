"""Answers that arrive damaged: too large, unreadable, amid stray bytes, or without their id.

Each is delivered if it is certain what it says and whose it is. Otherwise its request fails with
the cause, where it would have waited for its time-out.
"""

from __future__ import annotations

import asyncio
import json
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from dogudana.core import MAX_RESULT_BYTES, Json, JsonObject, ProtocolError
from dogudana.mcp.client.attribution import is_one_party
from dogudana.mcp.client.errors import MALFORMED, TOO_DEEP, TOO_LARGE, BadAnswerError
from dogudana.mcp.client.waiting import first_of
from dogudana.text import Message, Phrase, shorten

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection, Request

ECHO_SECONDS = 0.3
"""A damaged line may be a log of an answer, so the answer itself has this long to come."""
ELIMINATION_SECONDS = 2
"""How long a read waits for other calls' answers to show whose an answer without an id is."""
EDGE = 200
"""How much of each end of an unreadable message is searched for its id."""
_MOST_OBJECTS = 20
_TOOL_RESULT_KEYS = ("content", "structuredContent", "resultType")

_OBJECT = re.compile(r'\{\s*"')
_ANSWER = re.compile(r'\{(?:\s*"(?:jsonrpc|id)"\s*:[^,]{0,80},){0,2}\s*"(?:result|error)"')
_ID_FIRST = re.compile(r'\{(?:\s*"jsonrpc"[^,]*,)?\s*"id"\s*:\s*"?(\d+)')
_ID_LAST = re.compile(r'"id"\s*:\s*"?(\d+)"?\s*(?:,\s*"jsonrpc"[^,}]*)?\}[^{}"]*$')

NOT_UTF8 = Phrase(
    "The server's answer is not UTF-8, and can't be read. If the server is written in Python, "
    "set PYTHONUTF8=1 in its `env`.",
    "サーバーの応答が UTF-8 ではないため、読み取れません。"
    "Python 製のサーバーなら、`env` に PYTHONUTF8=1 を設定してください。",
)
NO_ID = Phrase(
    "The server sent an answer without a request's id, which may have been this call's. {said}",
    "サーバーがリクエストの ID のない応答を返しました。"
    "この呼び出しへの応答の可能性があります。{said}",
)
BAD_NUMBER = Phrase(
    "The server's answer holds a number that can't be passed on: {reason}.",
    "サーバーの応答に、中継できない数値があります: {reason}。",
)
JUNK = Phrase(
    "Lines on its standard output that are not MCP are passed over; it should log to standard "
    "error. The first: {line}",
    "標準出力にある MCP 以外の行は読み飛ばします。ログは標準エラー出力に書く必要があります。"
    "最初の行: {line}",
)


def recover(
    connection: Connection, text: str, origin: Request | None, error: Exception | None = None
) -> None:
    """For what is not a JSON-RPC message as it stands. `error` is the parser's."""
    answer: str | None = text.strip()
    if '"\0' in text:  # UTF-16 has a NUL beside each letter.
        answer = text.replace("\0", "").strip("\ufffd \r")
    elif isinstance(error, json.JSONDecodeError) or text.startswith("["):
        answer = _salvage(connection, text, origin)
    if answer is None:
        return
    failure = BadAnswerError(_cause(text, error))
    head, tail = (answer[:EDGE], answer[-EDGE:]) if _ANSWER.match(answer) else ("", "")
    id = _id_at_ends(head, tail)
    if origin:
        connection.settle(origin, failure)
    elif request := connection.find(id):
        asyncio.get_running_loop().call_later(ECHO_SECONDS, connection.settle, request, failure)
    elif error and not id and '"jsonrpc"' in head + tail:
        deliver_without_id(connection, failure)
    elif text.strip() and not connection.has_sent_junk:
        connection.has_sent_junk = True
        connection.warn(JUNK(line=shorten(connection.mask(text[:4096].strip()), 120)))


def _salvage(connection: Connection, text: str, origin: Request | None) -> str | None:
    """None if whole answers stood amid other text, and are delivered. Else any broken answer."""
    decoder, end = json.JSONDecoder(), 0
    broken: str | None = ""
    for _ in range(_MOST_OBJECTS):
        if not (found := _OBJECT.search(text, end)):
            break
        start, end = found.span()
        try:
            message, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            if not _ANSWER.match(text, start):
                continue
            # What follows is this answer's data, whatever it looks like. After other text, it
            # may as well be a shortened log of somebody else's answer.
            is_ours = not text[:start].strip() or '"content"' in text[start : start + EDGE]
            return text[start:].strip() if is_ours and broken is not None else broken
        request = origin or connection.find(message.get("id"))
        if request and _answers(message, request):
            broken, data = None, text[start:end].encode()
            if origin:
                connection.receive(data, origin)
            else:
                asyncio.get_running_loop().call_later(ECHO_SECONDS, connection.receive, data)
    return broken


def _answers(message: JsonObject, request: Request) -> bool:
    """A server may log JSON-RPC of its own, with ids that happen to be ours."""
    if message.get("jsonrpc") != "2.0" or "method" in message:
        return False
    result: Json = message.get("result")
    if not isinstance(result, dict):
        return "error" in message
    return request.method != "tools/call" or not result.keys().isdisjoint(_TOOL_RESULT_KEYS)


def deliver_without_id(connection: Connection, outcome: JsonObject | Exception) -> None:
    """To the one request that it can answer, once the others have had theirs."""
    suspects = [
        each for each in connection.pending.values() if each.method != "subscriptions/listen"
    ]
    # Some servers answer notifications, which have no id to give back.
    is_for_a_request = not connection.unconfirmed
    if not is_for_a_request:
        connection.unconfirmed.popleft()
    connection.spawn(_eliminate(connection, outcome, suspects, is_for_a_request))


async def _eliminate(
    connection: Connection,
    outcome: JsonObject | Exception,
    suspects: list[Request],
    is_for_a_request: bool,
) -> None:
    # Its words may be one caller's data.
    said = _words(connection, outcome) if is_one_party(suspects) else ""
    failure, soon = NO_ID(said=said), time.monotonic() + ELIMINATION_SECONDS

    def patience(request: Request) -> float:
        """To fail a write would lose its outcome, so it waits for nearly all of its time."""
        last = request.deadline - 0.5
        until = min(soon, last) if is_for_a_request and not request.writes else last
        return until - time.monotonic()

    rivals, me = connection.answers_without_id, object()
    rivals += [me] * is_for_a_request
    try:
        while left := [each for each in suspects if not each.settled.done()]:
            is_certain = is_for_a_request and not any(s.settled.cancelled() for s in suspects)
            # With as many such answers as requests, each request has had one.
            if is_certain and rivals.index(me) + 1 >= len(left):
                for request in left:
                    connection.settle(request, BadAnswerError(failure) if left[1:] else outcome)
                return
            calls = [each for each in left if each.client and not each.answer.done()]
            for request in calls:
                if patience(request) <= 0:
                    request.fail(BadAnswerError(failure))
            seconds = min(map(patience, calls), default=None)
            await first_of(*(each.settled for each in left), seconds=seconds)
    finally:
        with suppress(ValueError):
            rivals.remove(me)


def _words(connection: Connection, outcome: JsonObject | Exception) -> Message | str:
    if isinstance(outcome, ProtocolError):
        return shorten(connection.mask(outcome.message), 300)
    return outcome.reason if isinstance(outcome, BadAnswerError) else ""


def is_too_large(data: bytes | bytearray) -> bool:
    """The SDKs send a result twice, as content and as structured content. Each has the limit."""
    divide = max(data.find(b'"structuredContent"'), 0)
    return max(divide, len(data) - divide) > MAX_RESULT_BYTES


def refuse_as_too_large(
    connection: Connection, data: bytes | bytearray, origin: Request | None = None
) -> None:
    """Only the ends of `data` are read, so its middle may be missing."""
    head, tail = (end.decode(errors="replace").lstrip() for end in (data[:EDGE], data[-EDGE:]))
    if request := origin or connection.find(_ANSWER.match(head) and _id_at_ends(head, tail)):
        connection.settle(request, BadAnswerError(TOO_LARGE()))


def _id_at_ends(head: str, tail: str) -> str | None:
    found = _ID_FIRST.match(head) or _ID_LAST.search(tail)
    return found[1] if found else None


def _cause(text: str, error: Exception | None) -> Message:
    if isinstance(error, RecursionError):
        return TOO_DEEP()
    if isinstance(error, json.JSONDecodeError):
        return NOT_UTF8() if "\ufffd" in text or '"\0' in text else MALFORMED()
    return BAD_NUMBER(reason=str(error).partition(";")[0]) if error else MALFORMED()

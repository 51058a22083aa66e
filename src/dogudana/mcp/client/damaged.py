"""Messages that are too large or not quite JSON-RPC."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from dogudana.core import MAX_RESULT_BYTES
from dogudana.mcp.client.errors import MALFORMED, TOO_DEEP, TOO_LARGE, BadAnswerError
from dogudana.text import Message, Phrase, shorten

if TYPE_CHECKING:
    from dogudana.mcp.client.connection import Connection, Request

EDGE = 200
"""How much of each end of an unreadable message is searched for its id."""
_ANSWER = re.compile(r'\s*\{(?:\s*"(?:jsonrpc|id)"\s*:[^,]*,)*\s*"(?:result|error)"')
_ID_FIRST = re.compile(r'\s*\{(?:\s*"jsonrpc"[^,]*,)?\s*"id"\s*:\s*(\d+)')
_ID_LAST = re.compile(r'"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"[^,}]*)?\}\s*$')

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
    """Fail the request that an unreadable message answers. `error` is the parser's."""
    if request := origin or connection.find(_id_of_answer(text)):
        connection.settle(request, BadAnswerError(_cause(error)))
    elif text.strip() and not connection.has_sent_junk:
        connection.has_sent_junk = True
        connection.warn(JUNK(line=shorten(connection.mask(text[:4096].strip()), 120)))


def refuse_as_too_large(
    connection: Connection, data: bytes | bytearray, origin: Request | None = None
) -> None:
    """Only the ends of `data` are read, so its middle may be missing."""
    ends = (data[:EDGE] + data[-EDGE:]).decode(errors="replace")
    if request := origin or connection.find(_id_of_answer(ends)):
        connection.settle(request, BadAnswerError(TOO_LARGE()))


def is_too_large(data: bytes | bytearray) -> bool:
    """The SDKs send a result twice, as content and as structured content. Each has the limit."""
    divide = max(data.find(b'"structuredContent"'), 0)
    return max(divide, len(data) - divide) > MAX_RESULT_BYTES


def _cause(error: Exception | None) -> Message:
    if isinstance(error, RecursionError):
        return TOO_DEEP()
    if error and not isinstance(error, json.JSONDecodeError):
        return BAD_NUMBER(reason=str(error).partition(";")[0])
    return MALFORMED()


def _id_of_answer(text: str) -> str | None:
    head, tail = text[:EDGE], text[-EDGE:]
    found = _ANSWER.match(head) and (_ID_FIRST.match(head) or _ID_LAST.search(tail))
    return found[1] if found else None

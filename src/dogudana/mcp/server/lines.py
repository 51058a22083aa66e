"""One JSON-RPC message a line, and what to answer to a line that is none."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import BinaryIO

import pydantic_core
from mcp_types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

from dogudana.core import MAX_DEPTH, MAX_MESSAGE_BYTES, Json, Language
from dogudana.text import Message, Phrase

TOO_LARGE = Phrase(
    "The message is larger than the limit of {limit} MiB.",
    "メッセージが上限の {limit} MiB を超えています。",
)
TOO_DEEP = Phrase(
    "The message nests deeper than the limit of {limit} levels.",
    "メッセージの入れ子が上限の {limit} 段を超えています。",
)
NOT_JSON = Phrase("The line is not JSON: {reason}.", "この行は JSON ではありません: {reason}。")
NOT_A_MESSAGE = Phrase(
    "The line is not one JSON-RPC 2.0 message.",
    "この行は単一の JSON-RPC 2.0 メッセージではありません。",
)

_EDGE = 1024
_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[^"\\\x00-\x1f]*")\s*'
_OTHER = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
# Serializers put the id before the params or after them, so one end of the line has it.
_LEADING_ID = re.compile(rb"\s*\{\s*(?:%b,\s*)*%b[,}]" % (_OTHER, _ID))
_TRAILING_ID = re.compile(rb",\s*%b(?:,\s*%b)*\}\s*$" % (_ID, _OTHER))
_RESPONSE = re.compile(rb'\s*\{\s*(?:(?:%b|%b),\s*)*"(?:result|error)"' % (_OTHER, _ID))


class BadLineError(Exception):
    def __init__(self, line: bytes, code: int, why: Message) -> None:
        super().__init__(why)
        self.code = code
        self.why = why
        self.is_response = bool(_RESPONSE.match(line[:_EDGE]))
        found = _LEADING_ID.match(line[:_EDGE]) or _TRAILING_ID.search(line[-_EDGE:])
        self.id: RequestId | None = json.loads(found[1].decode(errors="replace")) if found else None

    def as_message(self, language: Language) -> JSONRPCError:
        error = ErrorData(code=self.code, message=self.why.say(language))
        return JSONRPCError(jsonrpc="2.0", id=self.id, error=error)


def read_lines(stream: BinaryIO) -> Iterator[bytes]:
    """The lines that hold something. One past the limit loses its middle, and stays past it."""
    limit = MAX_MESSAGE_BYTES + len(b"\r\n")
    while line := stream.readline(limit):
        chunk, end = line, b""
        while len(chunk) == limit and not chunk.endswith(b"\n"):
            chunk = stream.readline(limit)
            end = (end + chunk)[-_EDGE:]
        content = (line + end).removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
        if content and not content.isspace():
            yield content


def parse(line: bytes) -> JSONRPCMessage:
    if len(line) > MAX_MESSAGE_BYTES:
        raise BadLineError(line, INVALID_REQUEST, TOO_LARGE(limit=MAX_MESSAGE_BYTES // 2**20))
    try:
        value = pydantic_core.from_json(line)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise BadLineError(line, INVALID_REQUEST, TOO_DEEP(limit=MAX_DEPTH)) from None
        raise BadLineError(line, PARSE_ERROR, NOT_JSON(reason=error)) from None
    try:
        return _kind_of(value).model_validate(value)
    except ValueError:
        raise BadLineError(line, INVALID_REQUEST, NOT_A_MESSAGE()) from None


def _kind_of(value: Json) -> type[JSONRPCMessage]:
    match value:
        case {"id": None, "method": str(method)} if method.startswith("notifications/"):
            return JSONRPCNotification
        case {"id": _, "method": _}:
            return JSONRPCRequest
        case {"method": _}:
            return JSONRPCNotification
        case {"result": _}:
            return JSONRPCResponse
    return JSONRPCError

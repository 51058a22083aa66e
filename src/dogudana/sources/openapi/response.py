"""From an API's response to a result or an error envelope."""

import re
import time
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from typing import NoReturn
from urllib.parse import parse_qsl

import httpx2

from dogudana.core import (
    Call,
    Category,
    Code,
    Json,
    JsonObject,
    Problem,
    Result,
    Risk,
    compact,
    load_json,
    nests_deeper,
)
from dogudana.schema.walk import alternatives, types_of
from dogudana.sources.openapi.address import Address
from dogudana.sources.openapi.descriptions import plain
from dogudana.sources.openapi.operations import Operation
from dogudana.sources.openapi.parameters import BYTES, is_json
from dogudana.text import Phrase, shorten

LONGEST_MESSAGE = 2000
LONGEST_WAIT = 24 * 3600

CORRECT_IT = Phrase(
    "Nothing was changed. Correct the arguments as the message says, and call again.",
    "何も変更していません。メッセージに従って引数を直し、呼び直してください。",
)
LOOK_IT_UP = Phrase(
    "Check the ids and names with a tool that lists or searches. Do not repeat the call unchanged.",
    "一覧や検索のツールで ID や名前を確かめてください。同じ呼び出しは繰り返さないでください。",
)
READ_STATE = Phrase(
    "Nothing was changed. Read the present state before you try again.",
    "何も変更していません。現在の状態を読んでからやり直してください。",
)
CREDENTIALS = Phrase(
    "The shelf's credentials do not allow this. Do not try again; tell the user.",
    "シェルフの認証情報では許可されていません。やり直さず、ユーザーに伝えてください。",
)
NO_CREDENTIALS = Phrase(
    "The shelf has no credentials for this API. Do not try again; tell the user to set `headers` "
    "for the server {server} in the shelf file.",
    "この API の認証情報がシェルフにありません。やり直さず、シェルフファイルでサーバー {server} の "
    "`headers` を設定するよう、ユーザーに伝えてください。",
)
WAIT = Phrase(
    "Nothing was changed. Wait, for `retry_after` seconds if it is given, and try again.",
    "何も変更していません。しばらく (`retry_after` があればその秒数) 待ってやり直してください。",
)
CHECK_FIRST = Phrase(
    "It may or may not have taken effect. Do not repeat it: check with a tool that reads, or tell "
    "the user.",
    "反映されたかどうかは不明です。繰り返さず、読み取り用のツールで確かめるか、"
    "ユーザーに伝えてください。",
)
TELL_USER = Phrase(
    "Do not repeat the call unchanged. Tell the user.",
    "同じ呼び出しは繰り返さず、ユーザーに伝えてください。",
)
NOT_FOLLOWED = Phrase(
    "The redirect to {location} was not followed.",
    "{location} へのリダイレクトには従っていません。",
)
NEXT_PAGE = Phrase(
    "The API has another page. To get it, call {tool} again with `next_page` over the same "
    "arguments.",
    "API に次のページがあります。同じ引数に `next_page` の値を加えて {tool} を呼び直してください。",
)
MORE_AT = Phrase(
    "The API has another page, which `next` names.", "API に次のページ (`next`) があります。"
)

# By HTTP's own rules a request with one of these statuses was not acted on, so its once-key is
# freed. No other status may get these codes, or the categories validation and business.
_REFUSALS: dict[tuple[int, ...], tuple[str, Category, Phrase]] = {
    (400, 406, 411, 413, 414, 415, 416, 422, 428, 431): (
        Code.INVALID_ARGUMENTS,
        Category.VALIDATION,
        CORRECT_IT,
    ),
    (401, 403, 407): (Code.NOT_ALLOWED, Category.PERMISSION, CREDENTIALS),
    (404, 410): ("NOT_FOUND", Category.BUSINESS, LOOK_IT_UP),
    (405, 451): ("NOT_AVAILABLE", Category.BUSINESS, TELL_USER),
    (409, 412, 423): ("CONFLICT", Category.BUSINESS, READ_STATE),
    (429,): (Code.RATE_LIMITED, Category.TRANSIENT, WAIT),
}
_PASSING = (408, 502, 503, 504)
_TEXT = re.compile(r"^text/|json|xml|yaml|javascript|urlencoded|charset=")
_NEXT_HEADER = re.compile(
    r"(x-)?(pagination-)?next(-?(page|cursor|token|page-token))?|.*continuation.*"
)
_TELLING_HEADERS = ("location", "content-type", "content-length", "etag", "last-modified", "allow")

Mask = Callable[[Json], Json]


def retry_after(response: httpx2.Response) -> float | None:
    """In seconds. The header gives them, or a date."""
    written = response.headers.get("retry-after", "").strip()
    if response.status_code < 400:
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", written):
        return min(float(written), LONGEST_WAIT)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(written):
            return min(max(round(mktime_tz(date) - time.time(), 1), 0), LONGEST_WAIT)
    return None


def failure(response: httpx2.Response, content: bytes, call: Call, address: Address) -> Problem:
    status, wait, mask = response.status_code, retry_after(response), address.mask.credentials
    if status == 403 and wait is not None:
        status = 429  # As some APIs say it.
    refusal = next((kind for statuses, kind in _REFUSALS.items() if status in statuses), None)
    if refusal:
        code, category, hint = refusal
    elif call.tool.policy.risk is not Risk.READ:
        code, category, hint = Code.OUTCOME_UNKNOWN, Category.INTERNAL, CHECK_FIRST
    elif status in _PASSING:
        code, category, hint = Code.UPSTREAM_UNAVAILABLE, Category.TRANSIENT, WAIT
    else:
        code, category, hint = Code.TOOL_FAILED, Category.INTERNAL, TELL_USER
    if status in (401, 403) and not address.may_hold_credentials:
        hint = NO_CREDENTIALS
    said = mask(content[:100_000].decode(response.encoding or "utf-8", errors="replace"))
    if response.has_redirect_location:
        said = NOT_FOLLOWED.say(call.language, location=mask(response.headers["location"]))
    elif "html" in response.headers.get("content-type", ""):
        said = plain(said)
    elif (data := _json(said)) is not None:
        said = data if isinstance(data, str) else compact(data)
    message = f"HTTP {response.status_code}: {said.strip() or mask(response.reason_phrase)}"
    return Problem(
        code,
        category,
        shorten(message, LONGEST_MESSAGE),
        hint.say(call.language, server=address.name),
        retryable=category is Category.TRANSIENT,
        retry_after=wait,
    )


def success(
    response: httpx2.Response, content: bytes, operation: Operation, call: Call, mask: Mask
) -> Result:
    if content and not response.has_redirect_location:
        result = _content(response, content, operation, mask)
    else:
        is_head = operation.method in ("HEAD", "OPTIONS")
        names = _TELLING_HEADERS if is_head else _TELLING_HEADERS[:1]
        told = {name: mask(response.headers[name]) for name in names if name in response.headers}
        result = Result.of({"status": response.status_code} | told)
    notice = _next_page(response, operation, call)
    return replace(result, notices=(mask(notice),)) if notice else result


def _content(response: httpx2.Response, content: bytes, operation: Operation, mask: Mask) -> Result:
    declared = response.headers.get("content-type", "").lower()
    media_type = declared.partition(";")[0].strip() or BYTES
    kind = media_type.partition("/")[0]
    if _TEXT.search(declared) or media_type == BYTES:
        with suppress(UnicodeError):  # What is not text after all is passed on as bytes.
            if "\0" not in (text := mask(content.decode(response.encoding or "utf-8"))):
                data = _json(text) if is_json(media_type) else None
                return Result.of(text if data is None else data)
    encoded = b64encode(content).decode()
    if kind in ("image", "audio"):
        return Result(({"type": kind, "data": encoded, "mimeType": media_type},))
    file = {"uri": f"api:{operation.definition.name}", "mimeType": media_type, "blob": encoded}
    return Result(({"type": "resource", "resource": file},))


def _json(text: str) -> Json:
    """None if it can't be passed on unchanged as a value."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        data = load_json(text.removeprefix("\ufeff"), parse_constant=refuse)
    except (ValueError, RecursionError):
        return None
    return None if nests_deeper(data) else data


def _next_page(response: httpx2.Response, operation: Operation, call: Call) -> JsonObject | None:
    """What the headers say of it. A cursor in the body is the model's to read."""
    headers = response.headers
    links = (link for link in response.links.values() if "next" in link.get("rel", "").split())
    cursors = {k: v for k, v in headers.items() if v and _NEXT_HEADER.fullmatch(k)}
    if not (link := next(links, {}).get("url")) and not cursors:
        return None
    notice: JsonObject = {"has_more": True}
    if re.fullmatch("[0-9]{1,15}", total := headers.get("x-total-count", "")):
        notice["total"] = int(total)
    if link and (changes := _changed_arguments(link, operation, call)):
        hint = NEXT_PAGE.say(call.language, tool=call.tool.name)
        return notice | {"next_page": changes, "hint": hint}
    return notice | {"next": link or cursors, "hint": MORE_AT.say(call.language)}


def _changed_arguments(link: str, operation: Operation, call: Call) -> JsonObject:
    """Those that the link's query sets anew, as the model knows them."""
    query, changes = dict(parse_qsl(link.partition("?")[2])), {}
    shown = call.tool.definition
    for name, one in operation.parameters.items():
        known_as = call.tool.policy.name_for_model(name)
        if one.place == "query" and one.name in query and known_as in shown.parameters:
            schemas = alternatives(shown.parameters[known_as], shown.input_schema)
            types = {kind for schema in schemas for kind in types_of(schema)}
            text = query[one.name]
            value = text if "string" in types or (data := _json(text)) is None else data
            if value != call.arguments.get(name) and types.isdisjoint(("array", "object")):
                changes[known_as] = value
    return changes

import threading
import time
from decimal import Decimal
from email.utils import formatdate

import pytest

from tests.support import free_port
from tests.support.specs import TEXT, body, fields, operation, parameter

pytestmark = pytest.mark.anyio

QUERY = [parameter("page", "query", {"type": "integer"}), parameter("after", "query")]
NOTES = {
    "/notes": {
        "get": operation("list_notes", *QUERY),
        "post": operation("add_note", requestBody=body(fields(text=TEXT))),
    }
}
ONCE = "[tools.add_note]\nonce = true\n"


@pytest.mark.parametrize(
    ("status", "of_a_read", "of_a_write"),
    [
        (400, "INVALID_ARGUMENTS", "INVALID_ARGUMENTS"),
        (403, "NOT_ALLOWED", "NOT_ALLOWED"),
        (404, "NOT_FOUND", "NOT_FOUND"),
        (409, "CONFLICT", "CONFLICT"),
        (429, "RATE_LIMITED", "RATE_LIMITED"),
        (402, "TOOL_FAILED", "OUTCOME_UNKNOWN"),
        (500, "TOOL_FAILED", "OUTCOME_UNKNOWN"),
        (504, "UPSTREAM_UNAVAILABLE", "OUTCOME_UNKNOWN"),
    ],
)
async def test_only_a_certain_refusal_frees_a_once_key(
    shelf_of, api, status, of_a_read, of_a_write
):
    reply = status, {}, {"message": "在庫がありません"}
    async with shelf_of(NOTES, ONCE) as shelf:
        api.replies[:] = [reply] * 3
        error = (await shelf.call("list_notes", {})).error
        assert (error.code, "在庫がありません" in error.message) == (of_a_read, True)
        api.replies[:] = [reply]
        assert (await shelf.call("add_note", {})).error.code == of_a_write
        is_free = of_a_write != "OUTCOME_UNKNOWN"
        assert (await shelf.call("add_note", {})).ok is is_free
    assert sum(request.method == "POST" for request in api.requests) == 1 + is_free


async def test_a_write_with_no_answer_is_unknown_unless_it_was_never_sent(shelf_of, api):
    released = threading.Event()
    api.replies += [lambda: None, released.wait]
    async with shelf_of(NOTES, "timeout = 1\n") as shelf:
        codes = [(await shelf.call("add_note", {})).error.code for _ in range(2)]
    released.set()
    async with shelf_of(NOTES, base_url=f"http://127.0.0.1:{free_port()}") as shelf:
        codes.append((await shelf.call("add_note", {})).error.code)
    assert codes == ["OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", "UPSTREAM_UNAVAILABLE"]


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_holds_back_later_calls_too(shelf_of, api, as_date):
    wait = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    api.replies += [(429, {"Retry-After": wait}, b"")]
    async with shelf_of(NOTES, ONCE) as shelf:
        errors = [
            (await shelf.call(tool, {})).error for tool in ("list_notes", "add_note", "add_note")
        ]
    assert [(one.code, 500 < one.retry_after <= 600) for one in errors] == [
        ("RATE_LIMITED", True)
    ] * 3
    assert len(api.requests) == 1


async def test_the_next_page_is_shown_in_the_models_own_terms(shelf_of, api):
    link = f'<{api.url}/notes?page=1>; rel="prev", <{api.url}/notes?page=3&after=07>; rel="next"'
    api.replies += [(200, {"Link": link}, [1]), (200, {"X-Next-Cursor": "abc"}, [2])]
    async with shelf_of(NOTES, '[tools.list_notes]\nparameters.after.name = "from"') as shelf:
        first, second, last = [await shelf.call("list_notes", {}) for _ in range(3)]
    assert (first.data, first.notices[0]["next_page"]) == ([1], {"page": 3, "from": "07"})
    assert ("abc" in second.text, last.notices) == (True, ())


async def test_what_comes_back_is_not_changed(shelf_of, api):
    def reply(media_type, content, status=200):
        return status, {"Content-Type": media_type}, content

    api.replies += [
        reply("application/hal+json", b'{"n": 0.10000000000000000001}'),
        reply("application/json", b'{"n": NaN}'),
        reply("text/csv; charset=shift_jis", "名前".encode("shift_jis")),
        reply("image/png", b"\x89PNG"),
        reply("text/plain", b"\xff\xfe"),
        reply("text/html", b"<html><style>p{}</style><h1>No such page</h1></html>", 404),
    ]
    async with shelf_of(NOTES) as shelf:
        exact, odd, text, image, raw, page = [await shelf.call("list_notes", {}) for _ in range(6)]
    assert exact.data == {"n": Decimal("0.10000000000000000001")}
    assert (odd.text, text.text) == ('{"n": NaN}', "名前")
    assert image.content == ({"type": "image", "data": "iVBORw==", "mimeType": "image/png"},)
    assert raw.content[0]["resource"]["blob"] == "//4="
    assert page.error.message == "HTTP 404: No such page"


@pytest.mark.parametrize(
    ("toml", "is_set"),
    [
        ("", False),
        ('headers = { Accept-Language = "ja", X-Api-Version = "2" }', False),
        ('headers = { Authorization = "Bearer ${NO_SUCH_TOKEN:-}" }', False),
        ('headers = { X-Pass = "open-sesame" }', True),
    ],
)
@pytest.mark.parametrize("status", [401, 403])
async def test_a_refusal_says_whether_credentials_are_set(shelf_of, api, status, toml, is_set):
    api.replies.append((status, {}, {"detail": "Not authenticated"}))
    async with shelf_of(NOTES, toml) as shelf:
        hint = (await shelf.call("list_notes", {})).error.hint
    assert ("do not allow" if is_set else "set `headers` for the server shop") in hint

"""Answers that are errors, malformed or too large."""

import tracemalloc
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.core import (
    Category,
    Policy,
    Problem,
    ProtocolError,
    Risk,
    UnreachableError,
    compact,
    text_block,
)
from dogudana.mcp.client.error_categories import diagnose
from dogudana.mcp.client.results import tool_result
from tests.support.upstreams import Faulty, Person, limit_results

pytestmark = pytest.mark.anyio
IMAGE = {"type": "image", "data": "cG5n", "mimeType": "image/png"}


def failure(*content, language="en", **rest):
    return tool_result(
        {"isError": True, "content": list(content)} | rest, language, lambda value: value
    )


def test_an_error_keeps_its_message_its_other_blocks_and_its_other_keys():
    result = failure(IMAGE, text_block("No such order."), text_block("More."), vendor=1)
    assert (result.error.code, result.error.message) == ("TOOL_FAILED", "No such order.")
    assert (result.content, result.extra) == ((IMAGE, text_block("More.")), {"vendor": 1})
    assert "一覧や検索" in failure(text_block("No such order."), language="ja").error.hint


def test_an_error_always_has_a_message_and_a_long_one_is_kept_whole_beside_it():
    assert failure().error.message == "The tool failed and gave no reason."
    assert failure(structuredContent={"why": "no"}).error.message == '{"why":"no"}'
    long = failure(text_block("x" * 9000))
    assert (len(long.error.message), long.content) == (4000, (text_block("x" * 9000),))


def test_another_shelfs_envelope_is_kept_as_it_is():
    problem = Problem(
        "SOLD_OUT", Category.BUSINESS, "None left.", "Wait.", True, {"tool": "buy"}, [1]
    )
    result = failure(text_block(compact(problem.envelope())))
    assert (result.error, result.content) == (problem, ())
    lookalike = compact(problem.envelope() | {"category": "weather"})
    assert failure(text_block(lookalike)).error.message == lookalike


@pytest.mark.parametrize(
    "said",
    [
        '{"ok": false, "error": "NO_RECEIPT", "category": "business", "message": "Charged."}',
        compact(Problem("NO_RECEIPT", Category.BUSINESS, "Charged.").envelope() | {"charge": 7}),
    ],
)
def test_an_error_that_only_resembles_the_envelope_keeps_no_code(said):
    assert failure(text_block(said)).error.code == "TOOL_FAILED"


async def test_a_write_is_never_told_to_call_again_on_a_guess(tmp_path):
    async with Faulty(tmp_path) as upstream:
        upstream.policy = Policy(risk=Risk.WRITE)
        results = [await upstream.call("answer", result=None)] + [
            await upstream.call("answer", result={"isError": True, "content": [text_block(said)]})
            for messages in MESSAGES.values()
            for said in messages
        ]
    [(code, retryable, hint)] = {(r.error.code, r.error.retryable, r.error.hint) for r in results}
    assert (code, retryable) == ("TOOL_FAILED", False) and "may have changed something" in hint


MESSAGES = {
    Category.VALIDATION: [
        "MCP error -32602: Input validation error: expected number",
        "timeout must be a positive integer",
        "日付の形式が正しくありません",
    ],
    Category.BUSINESS: [
        "ENOENT: no such file or directory, open '/tmp/timeout.log'",
        'Entity "rate limited" not found',
        '{"message": "Not Found", "status": "404"}',
        "Order 503 has already shipped",
        "Insufficient funds; try again later",
        "注文「タイムアウト」が見つかりません",
    ],
    Category.PERMISSION: [
        "Access denied - path outside allowed directories: /etc/passwd not in /srv",
        "Invalid API key",
        "Request failed with status code 401",
        "この操作を行う権限がありません",
    ],
    Category.TRANSIENT: [
        "403 Forbidden: API rate limit exceeded",
        "HTTP 503",
        "connect ECONNREFUSED 127.0.0.1:5432",
        "Request timed out",
        "混み合っています。しばらくしてからお試しください",
    ],
    Category.INTERNAL: [
        "TypeError: invalid timeout",
        "Something went wrong with item 429",
        "Error executing tool read: /var/timeout/forbidden",
    ],
}


@pytest.mark.parametrize(
    ("category", "message"), [(kind, each) for kind, all_ in MESSAGES.items() for each in all_]
)
def test_the_category_is_read_from_the_message(category, message):
    assert diagnose(message)[0] is category
    assert failure(text_block(message)).error.retryable is (category is Category.TRANSIENT)


KEYS = st.sampled_from(["type", "text", "content", "isError", "structuredContent", "_meta"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.just("text"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES))
def test_any_object_becomes_a_result_that_can_be_shown(raw):
    failed = bool(raw.get("isError"))
    result = tool_result(raw, "en", lambda value: value)
    assert result.ok is not failed
    assert isinstance(result.text, str)
    assert all(isinstance(block["type"], str) for block in result.blocks)


async def test_errors_that_quote_a_key_are_masked(tmp_path):
    async with Faulty(tmp_path, env={"API_KEY": "hunter2"}) as upstream:
        refused = {"isError": True, "content": [text_block("hunter2 has expired")]}
        result = await upstream.call("answer", result=refused)
        assert result.error.message == "<API_KEY> has expired"
        with pytest.raises(ProtocolError, match="<API_KEY> has expired"):
            await upstream.call("answer", error={"code": 1, "message": "hunter2 has expired"})


async def test_a_key_is_masked_in_an_errors_data_and_in_logs_and_progress(tmp_path):
    said, shown, client = {"key": ["hunter2"]}, {"key": ["<API_KEY>"]}, Person()
    async with Faulty(tmp_path, env={"API_KEY": "hunter2"}) as upstream:
        result = await upstream.call("answer", result={"isError": True, "structuredContent": said})
        with pytest.raises(ProtocolError) as raised:
            await upstream.call("answer", error={"code": 1, "message": "No.", "data": said})
        await upstream.call("say", client, method="notifications/message", params={"data": said})
        await upstream.call("report", client, message="using hunter2")
    assert (result.structured, raised.value.data) == (shown, shown)
    assert client.heard == [shown, (0.1, None, "using <API_KEY>")]


def line(result):
    return '{"jsonrpc":"2.0","id":ID,"result":' + result + "}\n"


async def test_what_no_client_could_read_costs_one_value(tmp_path):
    text = '{"content":[{"type":"text","text":"a\\ud83d b\xff"}],"structuredContent":{"n":NaN}}'
    async with Faulty(tmp_path) as upstream:
        result = await upstream.call("raw", line="\xef\xbb\xbf" + line(text))
    assert (result.text, result.structured) == ("a? b\ufffd", {"n": None})


async def test_a_number_goes_both_ways_as_written_or_is_refused_by_name(tmp_path):
    exact = line('{"structuredContent":{"n":1234567890123456.78}}')
    async with Faulty(tmp_path) as upstream:
        result = await upstream.call("raw", line=exact)
        await upstream.call("answer", result={"n": Decimal("0.123456789012345678")})
        assert '"n":0.123456789012345678' in upstream.events("line")[-1]
        refused = await upstream.call("raw", line=line('{"structuredContent":{"n":1e9999}}'))
    assert result.structured == {"n": Decimal("1234567890123456.78")}
    assert "1e9999" in refused.error.message


async def test_an_unusable_answer_fails_its_call_and_not_the_server(tmp_path):
    nested = ['{"structuredContent":' + "[" * n + "]" * n + "}" for n in (70, 500, 100_000)]
    async with Faulty(tmp_path) as upstream:
        for result in nested:
            assert "nests deeper" in (await upstream.call("raw", line=line(result))).error.message
        for result in ("null", '{"cut'):
            assert "not valid MCP" in (await upstream.call("raw", line=line(result))).error.message
        assert len(upstream.events("started")) == 1


@pytest.mark.parametrize("id_last", [False, True])
async def test_a_result_past_the_limit_fails_its_call_alone(tmp_path, monkeypatch, id_last):
    limit_results(monkeypatch, 3 * 2**20)
    async with Faulty(tmp_path) as upstream:
        assert len((await upstream.call("huge", megabytes=2, id_last=id_last)).text) == 2 * 2**20
        problem = (await upstream.call("huge", megabytes=6, id_last=id_last)).error
        assert "larger than the limit" in problem.message and not problem.retryable
        assert [await upstream.value("pid")] == upstream.events("started")


async def test_an_endless_line_ends_the_server(tmp_path, monkeypatch):
    limit_results(monkeypatch, 2**20)
    async with Faulty(tmp_path) as upstream:
        with pytest.raises(UnreachableError, match="larger than the limit"):
            await upstream.call("huge", megabytes=0, id_last=True, endless=True)
        assert await upstream.value("pid") == upstream.events("started")[1]


async def test_nothing_holds_on_to_a_large_result(tmp_path):
    async with Faulty(tmp_path) as upstream:
        tracemalloc.start()
        try:
            assert (await upstream.call("huge", megabytes=20)).ok
            held, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert held < 5 * 2**20

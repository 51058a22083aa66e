"""Answers with stray bytes around them, without an id, or not in UTF-8."""

import json

import pytest

from dogudana.core import Policy, ProtocolError, Risk, text_block
from dogudana.mcp.client import damaged_answers
from tests.support.upstreams import Faulty, Person

pytestmark = pytest.mark.anyio

NO_ID = '{"jsonrpc":"2.0","id":null,"error":{"code":7,"message":"Sold out."}}\n'


def answer(text, encoding="utf-8", **more):
    result = json.dumps({"content": [text_block(text)]} | more, ensure_ascii=False)
    return f'{{"jsonrpc":"2.0","id":ID,"result":{result}}}'.encode(encoding).decode("latin-1")


async def test_an_answer_amid_stray_bytes_is_delivered(tmp_path):
    forms = [
        "Loading... %s",
        "%s done",
        "\x1b[0m\xff\0%s\0",
        '{"level":"info"}%s',
        '{"cut %s',
        "[%s]",
    ]
    async with Faulty(tmp_path) as upstream:
        for form in forms:
            assert (await upstream.call("raw", line=form % answer("茶") + "\n")).text == "茶", form


async def test_a_log_that_quotes_json_rpc_is_not_taken_for_the_answer(tmp_path):
    async with Faulty(tmp_path) as upstream:
        for log in (f"sending {answer('an echo')}", f"sending {answer('cut short')[:50]}"):
            assert (await upstream.call("raw", line=f"{log}\n{answer('real')}\n")).text == "real"


async def test_a_log_of_other_json_rpc_leaves_a_slow_call_running(tmp_path, monkeypatch):
    monkeypatch.setattr(damaged_answers, "ECHO_SECONDS", 0)
    logs = [
        'got {"jsonrpc":"2.0","id":ID,"method":"tools/call"}',
        'node said {"jsonrpc":"2.0","id":ID,"result":{"block":1}}',
        'node said {"jsonrpc":"2.0","id":ID,"result":{"blo...',
        f'{{"level":"debug","message":{answer("nested")}}}',
    ]
    async with Faulty(tmp_path) as upstream:
        slow = await upstream.started("raw", line="".join(f"{log}\n" for log in logs))
        await upstream.call("pid")
        late = answer("real").replace("ID", str(upstream.events("id")[-2]))
        await upstream.call("raw", line=f"{late}\n{answer('')}\n")
        assert (await slow).text == "real"


async def test_an_answer_inside_a_broken_answer_is_only_its_data(tmp_path):
    broken = f'{{"jsonrpc":"2.0","id":ID,"result":{{"a":oops,"b":{answer("inner")}}}}}\n'
    async with Faulty(tmp_path) as upstream:
        assert "not valid MCP" in (await upstream.call("raw", line=broken)).error.message


async def test_an_answer_that_another_encoding_breaks_fails_with_that_cause(tmp_path):
    wide = '{"jsonrpc":"2.0","result":{"content":[]}}'.encode("utf-16-le").decode("latin-1")
    async with Faulty(tmp_path) as upstream:
        for line in (answer("一覧表", "cp932"), wide):
            problem = (await upstream.call("raw", line=line + "\n")).error
            assert "not UTF-8" in problem.message and "less" not in problem.hint


@pytest.mark.parametrize("method", ["server/discover", "notifications/initialized"])
async def test_an_error_without_an_id_goes_to_the_only_call(tmp_path, method):
    async with Faulty(tmp_path, {method: "refuse without id"}) as upstream:
        with pytest.raises(ProtocolError, match="Sold out") as raised:
            await upstream.call("raw", line=NO_ID)
        assert raised.value.code == 7 and (await upstream.call("pid")).ok


async def test_among_several_calls_it_goes_to_the_one_that_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(damaged_answers, "ELIMINATION_SECONDS", 60)
    async with Faulty(tmp_path) as upstream:
        parked = await upstream.started("park")
        refused = await upstream.started("raw", line=NO_ID)
        await upstream.call("say", method="notifications/other", params={})
        assert (await parked).text == '"released"'
        with pytest.raises(ProtocolError, match="Sold out"):
            await refused


@pytest.mark.parametrize(("other", "is_quoted"), [("ann", True), ("bo", False)])
async def test_if_that_cannot_be_told_reads_fail_with_the_cause(tmp_path, other, is_quoted):
    async with Faulty(tmp_path) as upstream:
        parked = await upstream.started("park", Person(session=other))
        results = [await upstream.call("raw", Person(session="ann"), line=NO_ID), await parked]
    for result in results:
        assert "without a request's id" in result.error.message
        assert ("Sold out" in result.error.message) == is_quoted


async def test_a_write_is_not_failed_for_what_may_be_another_calls_error(tmp_path):
    async with Faulty(tmp_path) as upstream:
        upstream.policy = Policy(risk=Risk.WRITE)
        writing = await upstream.started("park")
        upstream.policy = Policy(risk=Risk.READ)
        assert not (await upstream.call("raw", line=NO_ID)).ok
        await upstream.call("say", method="notifications/other", params={})
        assert (await writing).text == '"released"'


async def test_as_many_such_errors_as_writes_fail_them_all(tmp_path):
    async with Faulty(tmp_path) as upstream:
        upstream.policy = Policy(risk=Risk.WRITE, timeout=3600)
        parked = await upstream.started("park")
        results = [await upstream.call("raw", line=NO_ID * 2), await parked]
    assert all("without a request's id" in result.error.message for result in results)

"""A result that comes twice in one answer counts once against the limit, and is held once."""

import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.server import MCPServer

from dogudana.core.stand_in import STAND_IN
from dogudana.mcp.client import bodies, parsing, repeats, stdio
from dogudana.mcp.client.parsing import parse
from dogudana.mcp.client.repeats import parse_repeating
from tests.support import ROOT
from tests.support.upstreams import Tried, on_loopback

pytestmark = pytest.mark.anyio

LINE = '茶 "quoted" \\\n'
SERVER = MCPServer("repeating")


@SERVER.tool()
def dump(lines: int) -> str:
    return LINE * lines


@SERVER.tool()
def rows(count: int) -> dict[str, list[str]]:
    return {"rows": [LINE] * count}


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    for module in (stdio, bodies, repeats):
        monkeypatch.setattr(module, "MAX_RESULT_BYTES", 2**20)
    monkeypatch.setattr(parsing, "HUGE_BYTES", 2**16)


async def check(upstream):
    for count in (5000, 25_000):
        result = await upstream.call("rows", count=count)
        assert json.loads(result.text) == {"rows": [LINE] * count} and result.structured == STAND_IN
    result = await upstream.call("dump", lines=40_000)
    assert result.text == LINE * 40_000 and result.structured == {"result": result.text}
    assert "larger than the limit" in (await upstream.call("dump", lines=120_000)).error.message


async def test_over_stdio():
    async with Tried(
        "s", command=sys.executable, args=["-m", "tests.mcp.client.test_repeats"], cwd=ROOT
    ) as upstream:
        await check(upstream)


@pytest.mark.parametrize("as_json", [False, True])
async def test_over_http(as_json):
    app = SERVER.streamable_http_app(json_response=as_json)
    async with on_loopback(app) as url, Tried("s", url=url) as upstream:
        await check(upstream)


def answer(text, structured=None, **others):
    result = {"content": [{"type": "text", "text": text}], "structuredContent": structured}
    return {"jsonrpc": "2.0", "id": 1, "result": result | others}


def buffer(value, ascii=False):
    return bytearray(json.dumps(value, ensure_ascii=ascii).encode())


@settings(max_examples=40, deadline=None)
@given(
    st.text(st.characters(codec="utf-8") | st.sampled_from('\\"u🚀茶'), min_size=1), st.booleans()
)
def test_a_text_read_in_pieces_is_unchanged(unit, ascii):
    text = unit * (20_000 // len(unit))
    for sent in (answer(text), answer(text, {"content": text, "lines": 3}, _meta={"a b": " c"})):
        assert parse(buffer(sent, ascii)) == sent


def test_a_quoted_text_is_held_once():
    result = parse(buffer(answer(LINE * 99, {"content": LINE * 99})))["result"]
    assert result["structuredContent"]["content"] is result["content"][0]["text"]


ROWS = [{"id": n, "name": LINE + "🚀" * (n % 5)} for n in range(2000)]
WRITTEN = json.dumps(ROWS, ensure_ascii=False, indent=2)


@pytest.mark.parametrize("text_ascii", [False, True])
@pytest.mark.parametrize("message_ascii", [False, True])
def test_json_in_a_wrapper_is_a_repeat_however_it_is_spelt(text_ascii, message_ascii):
    text = json.dumps(ROWS, ensure_ascii=text_ascii, indent=2)
    message = buffer(answer(text, {"result": ROWS}, _meta={"a b": " c"}), message_ascii)
    assert parse(message) == answer(text, {"result": STAND_IN}, _meta={"a b": " c"})


@pytest.mark.parametrize(
    "sent",
    [
        answer(WRITTEN, {"result": [*ROWS[:-1], {"id": 1998, "name": LINE}]}),
        answer(WRITTEN, {"result": [*ROWS, 1]}),
        answer(WRITTEN, {"result": ROWS, "total": 2000}),
        answer(WRITTEN, None, _meta={"structuredContent": ROWS}),
        answer("a" * 999 + "b", {"result": "a" * 1000}),
        {"id": 1, "result": {"contents": [{"uri": "a:b", "text": WRITTEN}]}},
        {"id": 1, "error": {"code": 1, "message": WRITTEN}},
    ],
    ids=range(7),
)
def test_what_is_no_repeat_is_parsed_whole(sent):
    assert parse(buffer(sent)) == sent


@pytest.mark.parametrize("flaw", [b"\xff", b"\\ud83d"])
def test_a_broken_character_costs_only_itself(flaw):
    message = buffer(answer("a" * 999 + "!b")).replace(b"!", flaw)
    assert parse(bytes(message)) == parse(message)


@pytest.mark.parametrize("flaw", [b"\\x", b'"', b"\t"])
def test_a_malformed_message_still_tells_whose_it_was(flaw):
    message = buffer(answer("a" * 99_999 + "!b")).replace(b"!", flaw)
    with pytest.raises(ValueError, match=r"\(char \d+\)"):
        parse(message)
    assert message.startswith(b'{"jsonrpc": "2.0", "id": 1,')


def test_each_of_the_two_is_held_to_the_limit():
    assert parse_repeating(buffer(answer("a" * 2**20, {"lines": 1}))) is None
    sent = answer("a" * 10**6, {"other": "b" * 10**6})
    assert parse_repeating(buffer(sent)) == sent


if __name__ == "__main__":
    SERVER.run()

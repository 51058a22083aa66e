"""A result that comes twice in one answer counts once against the limit."""

import json
import sys

import pytest
from mcp.server import MCPServer

from tests.support import ROOT
from tests.support.upstreams import Tried, limit_results, on_loopback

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
    limit_results(monkeypatch, 2**20)


async def check(upstream):
    for count in (5000, 25_000):
        result = await upstream.call("rows", count=count)
        assert json.loads(result.text) == result.structured == {"rows": [LINE] * count}
    result = await upstream.call("dump", lines=40_000)
    assert result.text == LINE * 40_000 and result.structured == {"result": result.text}
    assert "larger than the limit" in (await upstream.call("dump", lines=120_000)).error.message


async def test_over_stdio():
    async with Tried(
        "s", command=sys.executable, args=["-m", "tests.mcp.client.test_size_limit"], cwd=ROOT
    ) as upstream:
        await check(upstream)


@pytest.mark.parametrize("as_json", [False, True])
async def test_over_http(as_json):
    app = SERVER.streamable_http_app(json_response=as_json)
    async with on_loopback(app) as url, Tried("s", url=url) as upstream:
        await check(upstream)


if __name__ == "__main__":
    SERVER.run()

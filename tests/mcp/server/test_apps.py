"""Tools that are meant only for an MCP App's interface."""

import json

import pytest

from dogudana import Result
from tests.support.scripted_source import Scripted, shelf_of
from tests.support.serving import NEW, OLD, connected, problem_in

pytestmark = pytest.mark.anyio

HAS_APPS = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html"]}}}
POINTS = "1,2\n" * 500


def chart(**settings):
    source = Scripted()

    @source.tool(_meta={"ui": {"resourceUri": "ui://chart", "visibility": ["model", "app"]}})
    async def show_chart(call):
        return Result.of("shown")

    @source.tool(_meta={"ui": {"visibility": ["app"]}})
    async def poll_chart(call):
        return Result.of(POINTS)

    return shelf_of(source, max_tokens=300, search_model="off", **settings)


@pytest.mark.parametrize("discovery", ["list", "search"])
async def test_a_model_neither_sees_nor_calls_one(discovery):
    async with chart(discovery=discovery) as shelf, connected(shelf, OLD) as client:
        listed = json.dumps([await client.result("tools/list"), shelf.export("openai")])
        assert "show" in listed and "poll" not in listed
        problem = problem_in(await client.call("poll_chart"))
        assert problem["error"] == "UNKNOWN_TOOL" and "poll_chart" not in problem["hint"]


@pytest.mark.parametrize("era", [OLD, NEW])
@pytest.mark.parametrize("discovery", ["list", "search"])
async def test_a_client_with_the_app_lists_it_and_gets_its_result_whole(era, discovery):
    shelf = chart(discovery=discovery)
    async with shelf, connected(shelf, era, capabilities=HAS_APPS) as client:
        listed = {tool["name"]: tool for tool in (await client.result("tools/list"))["tools"]}
        assert listed["poll_chart"]["_meta"] == {"ui": {"visibility": ["app"]}}
        assert (await client.call("poll_chart"))["content"] == [{"type": "text", "text": POINTS}]


async def test_search_is_no_way_round():
    shelf = chart(discovery="search")
    async with shelf, connected(shelf, OLD, capabilities=HAS_APPS) as client:
        found = json.dumps(await client.call("find_tools", {"query": "poll_chart"}))
        assert "show_chart" in found and "poll_chart" not in found
        assert (await client.call("call_read_tool", {"name": "poll_chart"}))["isError"]

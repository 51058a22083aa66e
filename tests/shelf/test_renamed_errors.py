"""A failure names tools as the model knows them."""

import pytest

from dogudana import Result
from dogudana.core import Category, Problem, ProtocolError, text_block
from tests.support.scripted_source import Scripted, shelf_of
from tests.support.serving import OLD, connected, problem_in

pytestmark = pytest.mark.anyio


def failing(said):
    source = Scripted()

    @source.tool(inputSchema={"type": "object", "properties": {"path": {"type": "string"}}})
    async def fetch(call):
        problem = Problem("TOOL_FAILED", Category.BUSINESS, said)
        return Result((text_block(said),), error=problem)

    @source.tool()
    async def log_in(call):
        raise ProtocolError(-32000, said)

    return shelf_of(source, tools={"fetch": {"name": "get_page"}, "log_in": {"name": "sign_in"}})


@pytest.mark.parametrize(
    ("said", "path", "heard"),
    [
        ("Call log_in first.", "a", "Call sign_in first."),
        ("先にlog_inを呼んでください。", "a", "先にsign_inを呼んでください。"),
        (
            "Error executing tool fetch: can't fetch",
            "a",
            "Error executing tool get_page: can't fetch",
        ),
        ("Unknown tool: fetch", "a", "Unknown tool: get_page"),
        ("No such page: /log_in", "/log_in", "No such page: /log_in"),
    ],
)
async def test_message_and_content_follow_a_new_name(said, path, heard):
    async with failing(said) as shelf, connected(shelf, OLD) as client:
        reply = await client.call("get_page", {"path": path})
    assert problem_in(reply)["message"] == reply["content"][1]["text"] == heard


async def test_so_does_a_protocol_error():
    async with failing("log_in is busy") as shelf, connected(shelf, OLD) as client:
        assert (await client.error("tools/call", name="sign_in"))["message"] == "sign_in is busy"

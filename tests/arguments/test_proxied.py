"""Somebody else's schemas, through the public API."""

import asyncio
import json
import sys

import pytest

from dogudana import Shelf
from tests.arguments.test_bounds import FILTER, fan_out, nested_filter
from tests.support import ROOT
from tests.support.calling import object_of

pytestmark = pytest.mark.anyio

TASK = object_of(due={"type": "string", "nullable": True}, owner={"type": "string"})
WRITE, READ = {"readOnlyHint": False, "destructiveHint": False}, {"readOnlyHint": True}
TOOLS = {
    "update_task": (TASK, WRITE),
    "find_tasks": (TASK, READ),
    "get_rows": (FILTER, READ),
    "get_count": (fan_out(30, {"type": "integer"}), READ),
    "get_word": (object_of(p={"pattern": r"^(a+)+\1$"}), READ),
}


@pytest.fixture
async def shelf(tmp_path):
    tools = [{"name": n, "inputSchema": s, "annotations": a} for n, (s, a) in TOOLS.items()]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    server = ROOT / "tests" / "support" / "echo_server.py"
    async with Shelf.load([sys.executable, str(server), str(tmp_path / "tools.json")]) as shelf:
        yield shelf


async def test_a_nullable_null_arrives_and_a_write_says_what_was_left_out(shelf):
    sent = {"due": None, "owner": None}
    write, read = [await shelf.call(name, sent) for name in ("update_task", "find_tasks")]
    assert write.data == read.data == {"due": None}
    assert (write.notices[0]["left_out"], read.notices) == (["owner"], ())
    reply = await shelf.handle(
        {"type": "tool_use", "id": "1", "name": "update_task", "input": sent}
    )
    assert reply["content"] == write.text


async def test_hard_schemas_get_an_answer_or_a_refusal(shelf):
    good, bad, count, word = await asyncio.gather(
        shelf.call("get_rows", nested_filter({"field": "a"}, 25)),
        shelf.call("get_rows", nested_filter({"feld": "a"}, 25)),
        shelf.call("get_count", {"p": "3"}),
        shelf.call("get_word", {"p": "a" * 200 + "!"}),
    )
    assert good.data == nested_filter({"field": "a"}, 25)
    assert bad.error.code == "INVALID_ARGUMENTS"
    assert count.data == {"p": 3}
    assert "too complex to check" in word.error.message
    assert len(shelf.export("anthropic")) >= len(TOOLS)

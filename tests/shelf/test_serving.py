"""`serve` lists tools at once, and follows edits to its files."""

import asyncio

import psutil
import pytest

from tests.support import cli
from tests.support.changing_server import WRITE, Changing, tool
from tests.support.serving import eventually, launched, problem_in

pytestmark = pytest.mark.anyio

CHANGED = "notifications/tools/list_changed"


@pytest.fixture
def servers(tmp_path):
    quick = Changing(tmp_path, "quick", tool("add_note", WRITE, "Add a note."))
    slow = Changing(tmp_path, "slow", tool("get_slow"), instructions="Take your time.")
    (tmp_path / "shelf.toml").write_text(quick.table + slow.table)
    return quick, slow


async def names(client):
    listed = (await client.result("tools/list"))["tools"]
    return {entry["name"] for entry in listed if not entry["name"].startswith("get_change")}


async def until_listed(client, wanted):
    while await names(client) != wanted | {"read_more"}:
        await client.heard(CHANGED)


async def test_a_hung_server_costs_a_first_start_only_its_own_tools(servers, tmp_path):
    _, slow = servers
    slow.gate.touch()
    async with launched(cwd=tmp_path) as (_, client):
        assert await names(client) == {"add_note", "read_more"}
        slow.gate.unlink()
        await until_listed(client, {"add_note", "get_slow"})


@pytest.mark.parametrize("command", [("call", "get_slow"), ("lock",)])
async def test_known_tools_are_listed_before_their_server_is_up(servers, tmp_path, command):
    _, slow = servers
    assert cli(*command, cwd=tmp_path).returncode == 0
    slow.gate.touch()
    async with launched(cwd=tmp_path) as (_, client):
        assert "Take your time." in client.greeting["instructions"]
        assert await names(client) == {"add_note", "get_slow", "read_more"}
        waiting = client.start("tools/call", name="get_slow", arguments={})
        assert not (await client.call("add_note"))["isError"]
        assert not [message for message in client.unread if message.get("id") == waiting]
        slow.gate.unlink()
        assert not (await client.reply_to(waiting))["result"]["isError"]


async def test_an_edit_applies_and_leaves_unchanged_servers_running(servers, tmp_path):
    quick, slow = servers
    file, extra = tmp_path / "shelf.toml", Changing(tmp_path, "extra", tool("get_extra"))
    async with launched(cwd=tmp_path) as (process, client):
        await until_listed(client, {"add_note", "get_slow"})
        file.write_text(quick.table + extra.table + "[tools.add_note]\nhidden = true")
        await until_listed(client, {"get_extra"})
        assert problem_in(await client.call("add_note"))["error"] == "UNKNOWN_TOOL"
        await eventually(lambda: not psutil.pid_exists(slow.log[0]["pid"]))

        file.write_text(quick.table + "[tools.add_note]\nhiden = true")
        while b"hiden" not in await process.stderr.readline():
            pass
        assert await names(client) == {"get_extra", "read_more"}

        file.write_text(quick.table)
        await until_listed(client, {"add_note"})
    assert [entry["name"] for entry in quick.log] == ["start"]


async def test_accepting_a_change_releases_the_tool_at_once(servers, tmp_path):
    quick, _ = servers
    assert cli("lock", cwd=tmp_path).returncode == 0
    quick.offer(tool("get_new"))
    async with launched(cwd=tmp_path) as (_, client):
        assert problem_in(await client.call("get_new"))["error"] == "TOOL_CHANGED"
        await asyncio.to_thread(cli, "lock", cwd=tmp_path)
        await until_listed(client, {"get_new", "get_slow"})
        assert not (await client.call("get_new"))["isError"]

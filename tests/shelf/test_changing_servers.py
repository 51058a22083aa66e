"""A server changes under a shelf, with a lock file and without."""

import asyncio
import os
import signal

import pytest

from dogudana import SetupError, Shelf
from tests.support import cli
from tests.support.changing_server import DESTRUCTIVE, WRITE, Changing, tool
from tests.support.serving import OLD, connected, eventually

pytestmark = pytest.mark.anyio

GET = tool("get_order", order="string")
LIMIT = tool("update_limit", WRITE, "Update a limit.", amount="integer", env="string")
SYNC = tool("sync_data")
PROMPT = {"name": "plan", "description": "Plan it."}


@pytest.fixture
def server(tmp_path):
    return Changing(tmp_path, "s", GET, LIMIT, SYNC, prompts=[PROMPT], instructions="Be kind.")


@pytest.fixture
def shelf_with(tmp_path, server):
    def load(rules="", **keys):
        (tmp_path / "shelf.toml").write_text(server.table + rules)
        return Shelf.load(tmp_path, **keys)

    return load


def lock(folder):
    assert cli("lock", cwd=folder).returncode == 0


def listed(shelf):
    return {entry["name"]: entry for entry in shelf.export("mcp")["tools"]}


async def codes(shelf, *names):
    return [(error := (await shelf.call(name, {})).error) and error.code for name in names]


async def test_a_lock_keeps_the_reviewed_text_and_holds_what_changed(
    server, shelf_with, tmp_path, caplog
):
    shelf_with()
    lock(tmp_path)
    async with shelf_with() as shelf:
        reviewed = listed(shelf)
        server.offer(
            tool("get_order", description="UNSEEN", order="string", verbose="boolean"),
            LIMIT | {"inputSchema": LIMIT["inputSchema"] | {"required": ["env"]}},
            tool("sync_data", DESTRUCTIVE, "UNSEEN"),
            tool("get_more", description="UNSEEN"),
        )
        await shelf.call("get_change_s")
        names = ("get_order", "update_limit", "sync_data", "get_more")
        assert await codes(shelf, *names) == [None, *["TOOL_CHANGED"] * 3]
        assert "dogudana lock" in (await shelf.call("sync_data")).error.hint
        now = listed(shelf)
    assert now.keys() == reviewed.keys() and now["get_order"] == reviewed["get_order"]
    assert "UNSEEN" not in str(now) and not now["sync_data"].get("annotations")
    assert server.ran == ["get_order"]
    assert all(name in caplog.text for name in names[1:])
    lock(tmp_path)
    async with shelf_with() as shelf:
        assert await codes(shelf, "get_more", "sync_data") == [None, "APPROVAL_REQUIRED"]


async def test_a_lock_holds_for_instructions_prompts_and_removed_tools(
    server, shelf_with, tmp_path
):
    shelf_with()
    lock(tmp_path)
    prompts = [PROMPT | {"description": "UNSEEN"}, {"name": "extra"}]
    server.offer(GET, prompts=prompts, instructions="UNSEEN")
    async with shelf_with() as shelf, connected(shelf, OLD) as client:
        assert client.greeting["instructions"] == "Be kind."
        assert (await client.result("prompts/list"))["prompts"] == [PROMPT]
        assert await client.result("prompts/get", name="plan") == {"messages": []}
        assert "extra" in (await client.error("prompts/get", name="extra"))["message"]
        assert await codes(shelf, "sync_data") == ["TOOL_CHANGED"]
        assert "sync_data" not in listed(shelf)


@pytest.mark.parametrize(
    "text", ["", "{}", '{"dogudana_lock": 1, "servers": {"s": {}}}', "<<<<<<< a"]
)
def test_a_damaged_lock_serves_nothing(shelf_with, tmp_path, text):
    (tmp_path / "shelf.lock").write_text(text)
    with pytest.raises(SetupError, match=r"shelf\.lock"):
        shelf_with()


async def test_python_tools_are_never_held(tmp_path):
    (tmp_path / "shelf.toml").write_text('[servers.own]\npython = "own.py"\n')
    code = "from dogudana import Shelf\nshelf = Shelf('own')\nshelf.tool(lambda: 1, name='{}')"
    (tmp_path / "own.py").write_text(code.format("get_one"))
    lock(tmp_path)
    (tmp_path / "own.py").write_text(code.format("get_another"))
    assert (await Shelf.load(tmp_path).call("get_another")).ok


@pytest.mark.parametrize(
    "rule",
    [
        "[tools.update_limit]\nparameters.amount.maximum = 100",
        "[tools.update_limit]\nhidden = true",
        '[tools."update_*"]\napproval = "write"',
        '[tools.set_limit]\nfrom = "update_limit"\nparameters.env.fixed = "staging"',
        'exclude = ["update_limit"]',
    ],
)
async def test_a_renamed_tool_sheds_no_rule(server, shelf_with, rule):
    async with shelf_with(rule) as shelf:
        server.offer(GET, LIMIT | {"name": "changeLimit"})
        await shelf.call("get_change_s")
        assert await codes(shelf, "changeLimit", "get_order") == ["TOOL_CHANGED", None]
        assert "changeLimit" not in listed(shelf)
    async with shelf_with(f"{rule}\n[tools.changeLimit]\nrisk = 'write'") as shelf:
        assert await codes(shelf, "changeLimit") == [None]


async def test_a_hold_outlasts_restarts_and_reaches_another_replica(
    server, shelf_with, store_location
):
    rules = '[tools.update_limit]\nrate = "5/day"\n[tools.sync_data]\nrisk = "read"'
    async with shelf_with(rules, store=store_location):
        pass
    server.offer(LIMIT | {"name": "changeLimit"}, tool("sync_data", DESTRUCTIVE))
    for _ in range(2):
        one, other = (shelf_with(rules, store=store_location) for _ in range(2))
        async with one, other:
            for shelf in (one, other):
                assert await codes(shelf, "changeLimit", "sync_data") == ["TOOL_CHANGED"] * 2
    assert server.ran == []
    async with shelf_with(rules.replace("read", "destructive"), store=store_location) as shelf:
        assert await codes(shelf, "sync_data") == ["APPROVAL_REQUIRED"]


async def test_without_a_lock_other_changes_flow(server, shelf_with):
    async with shelf_with('[tools.update_limit]\napproval = "write"') as shelf:
        server.offer(
            LIMIT,
            tool("get_order", description="New."),
            tool("get_more"),
            tool("sync_data", DESTRUCTIVE),
        )
        await shelf.call("get_change_s")
        assert await codes(shelf, "get_more", "sync_data") == [None, "APPROVAL_REQUIRED"]
        assert listed(shelf)["get_order"]["description"] == "New."


async def test_a_server_that_comes_back_changed_is_sent_no_old_call(server, shelf_with):
    async with shelf_with('[tools.sync_data]\nrisk = "read"') as shelf:
        server.offer(tool("sync_data", DESTRUCTIVE), tool("get_order", description="New."))
        server.gate.touch()
        os.kill(server.log[0]["pid"], signal.SIGKILL)
        await eventually(lambda: len(server.log) == 2)
        calls = asyncio.gather(shelf.call("sync_data"), shelf.call("get_order"))
        await asyncio.sleep(0)
        server.gate.unlink()
        held, reworded = await calls
    assert held.error.code == "TOOL_CHANGED" and reworded.ok and server.ran == ["get_order"]


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ("only = []", set()),
        ('only = ["get_*", "sync_data"]\nexclude = ["get_change*"]', {"get_order", "sync_data"}),
        ('prefix = "x_"\nexclude = ["get_*"]', {"x_update_limit", "x_sync_data"}),
    ],
)
async def test_only_and_exclude_hold_for_later_tools_too(server, shelf_with, keys, names):
    async with shelf_with(keys) as shelf:
        assert listed(shelf).keys() - {"read_more"} == names
    server.offer(GET, LIMIT, SYNC, tool("get_change_more"))
    async with shelf_with(keys) as shelf:
        assert listed(shelf).keys() - {"read_more"} == names
        assert await codes(shelf, "get_change_more") == ["UNKNOWN_TOOL"]


async def test_a_pattern_rules_many_tools_and_their_own_tables_outrank_it(
    server, shelf_with, caplog
):
    rules = '[tools."*"]\nrate = "1/day"\nparameters.env.fixed = "staging"'
    rules += '\n[tools.get_order]\nrate = "9/day"'
    async with shelf_with(rules) as shelf:
        assert (await shelf.call("update_limit")).data == {"env": "staging"}
        assert await codes(shelf, "sync_data", "sync_data") == [None, "RATE_LIMITED"]
        assert await codes(shelf, "get_order", "get_order") == [None, None]
    assert not caplog.text
    server.offer(GET, tool("update_limit", WRITE, "Update a limit.", environment="string"))
    async with shelf_with(rules) as shelf:
        assert await codes(shelf, "update_limit") == ["TOOL_CHANGED"]
    with pytest.raises(SetupError, match="pattern"):
        shelf_with('[tools."get_*"]\nname = "one"')

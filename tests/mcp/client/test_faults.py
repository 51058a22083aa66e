"""What a client of the real `serve` sees when an upstream misbehaves."""

import json
import sys

import pytest

from tests.support import cli
from tests.support.serving import NEW, OLD, launched, problem_in
from tests.support.upstreams import Faulty, is_gone, until

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform == "win32", reason="needs signals"),
]

CHANGED = "notifications/tools/list_changed"


def shelf_file(folder, faulty, more=""):
    command, *args = faulty.command_line
    entry = f"[servers.faulty]\ncommand = {json.dumps(command)}\nargs = {json.dumps(args)}\n"
    (folder / "shelf.toml").write_text(f'approval = "off"\n{entry}{more}', "utf-8")
    return folder / "shelf.toml"


def calls_to(faulty, tool):
    return sum(params.get("name") == tool for params in faulty.events("params"))


async def value(client, tool, **arguments):
    result = await client.call(tool, arguments)
    assert not result["isError"], result
    return json.loads(result["content"][0]["text"])


async def names(client):
    return [tool["name"] for tool in (await client.result("tools/list"))["tools"]]


@pytest.mark.parametrize(
    ("risk", "error", "is_retried"),
    [("write", "OUTCOME_UNKNOWN", False), ("read", "UPSTREAM_UNAVAILABLE", True)],
)
async def test_after_a_crash_only_a_read_is_sent_again(risk, error, is_retried, tmp_path):
    faulty = Faulty(tmp_path)
    shelf = shelf_file(tmp_path, faulty, f'[tools.crash]\nrisk = "{risk}"')
    async with launched(shelf, era=NEW) as (_, client):
        before = await names(client)
        # The child holds the dead server's standard output open.
        child = await value(client, "spawn")
        assert problem_in(await client.call("crash"))["error"] == error
        assert await names(client) == before
        assert await value(client, "pid") == faulty.events("started")[-1]
        await until(lambda: is_gone(child))
    assert (calls_to(faulty, "crash") > 1) == is_retried


async def test_a_hung_call_is_cancelled_and_a_frozen_server_replaced(tmp_path):
    faulty = Faulty(tmp_path)
    limits = "".join(f'[tools.{x}]\nrisk = "read"\ntimeout = 0.5\n' for x in ("park", "freeze"))
    limits += '[tools.save]\nrisk = "write"\ntimeout = 0.5'
    async with launched(shelf_file(tmp_path, faulty, limits)) as (_, client):
        assert problem_in(await client.call("park"))["error"] == "TIMEOUT"
        await until(lambda: "notifications/cancelled" in faulty.events("method"))
        frozen = await value(client, "pid")
        saving = await client.call("save", {"path": str(tmp_path / "go")})
        assert problem_in(saving)["error"] == "OUTCOME_UNKNOWN"
        (tmp_path / "go").touch()
        assert await value(client, "pid") == frozen
        assert problem_in(await client.call("freeze"))["error"] == "TIMEOUT"
        assert await value(client, "pid") != frozen
        await until(lambda: is_gone(frozen))


async def test_junk_pages_and_bad_definitions_hide_no_other_tool(tmp_path):
    def entry(name, schema=None):
        return {"name": name, "inputSchema": schema or {"type": "object"}}

    mendable = entry("say", {"type": "object", "properties": {"a": {"type": "str"}}})
    pages = {
        "first": {"tools": [entry("pid"), entry("hopeless", {"type": "array"})], "nextCursor": "2"},
        "2": {"tools": [mendable], "nextCursor": "2"},
    }
    faulty = Faulty(tmp_path, {"pages": pages, "banner": "Listening!\n"})
    missing = '[servers.gone]\ncommand = "no-such-program"'
    async with launched(shelf_file(tmp_path, faulty, missing)) as (process, client):
        assert await names(client) == ["pid", "say", "read_more"]
        assert await value(client, "pid")
        process.stdin.close()
        remarks = (await process.stderr.read()).decode()
    for words in ("Listening!", "hopeless", "no last page", "no-such-program"):
        assert words in remarks


@pytest.mark.parametrize("era", [OLD, NEW])
async def test_a_tool_that_is_added_is_announced_and_can_be_called(era, tmp_path):
    async with launched(shelf_file(tmp_path, Faulty(tmp_path)), era=era) as (_, client):
        if era == NEW:
            client.start("subscriptions/listen", notifications={"toolsListChanged": True})
            await client.heard("notifications/subscriptions/acknowledged")
        await value(client, "add_tool", name="later")
        await client.heard(CHANGED)
        assert "later" in await names(client) and await value(client, "later")


async def test_an_error_stays_one_and_a_large_result_is_bounded_in_both_forms(tmp_path):
    rows = [{"id": number, "text": "many words " * 10} for number in range(400)]
    text = {"type": "text", "text": json.dumps({"rows": rows})}
    large = {"content": [text], "structuredContent": {"rows": rows}}
    failure = {"content": [{"type": "text", "text": "No such row."}], "isError": True, "x": 1}
    shelf = shelf_file(tmp_path, Faulty(tmp_path), "max_tokens = 2000")
    async with launched(shelf) as (_, client):
        failed = await client.call("answer", {"result": failure})
        page, read = await client.call("answer", {"result": large}), []
        assert 0 < len(page["structuredContent"]["rows"]) < len(rows) / 4
        while True:
            first, *notice = (json.loads(block["text"]) for block in page["content"])
            read += first["rows"]
            if not notice:
                break
            page = await client.call("read_more", {"cursor": notice[-1]["next_cursor"]})
    assert (problem_in(failed)["message"], failed["x"]) == ("No such row.", 1)
    assert read == rows


def test_with_no_server_that_starts_it_fails_rather_than_serve_nothing(tmp_path):
    done = cli("serve", shelf_file(tmp_path, Faulty(tmp_path, {"last_words": "No licence."})))
    assert (done.returncode, done.stdout) == (2, "") and "No licence." in done.stderr

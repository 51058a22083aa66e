import asyncio
import subprocess
import sys
import time

import psutil
import pytest

from dogudana import Context, SetupError, Shelf, ToolError
from dogudana.shelf import lifecycle
from dogudana.store import approvals, calls
from tests.support import ROOT

pytestmark = pytest.mark.anyio

TILL = [sys.executable, str(ROOT / "tests" / "support" / "till.py")]


def tills():
    return [child for child in psutil.Process().children() if TILL[1] in child.cmdline()]


@pytest.mark.parametrize(("risk", "attempts"), [("read", 3), ("write", 1)])
async def test_only_reads_are_retried(risk, attempts):
    shelf, tries = Shelf("desk"), []

    @shelf.tool(risk=risk)
    def flaky() -> str:
        tries.append(1)
        if len(tries) < 3:
            raise ToolError("BUSY", "Busy.", category="transient")
        return "fine"

    async with shelf:
        assert (await shelf.call("flaky")).ok == (risk == "read")
    assert len(tries) == calls.find(shelf.store)[0]["attempts"] == attempts


@pytest.mark.parametrize("error", [SystemExit(3), TimeoutError(), asyncio.CancelledError()])
async def test_whatever_a_tool_raises_is_a_crash(error):
    shelf = Shelf("desk")

    @shelf.tool(risk="read")
    async def broken() -> str:
        raise error

    assert (await shelf.call("broken")).error.code == "INTERNAL_ERROR"


async def test_a_preview_is_shown_and_can_cause_no_write():
    shelf, notes = Shelf("desk"), []

    @shelf.tool(risk="write")
    def add_note() -> None:
        notes.append(1)

    async def preview(context: Context, name: str) -> str:
        await context.call("add_note")
        return f"Deletes {name}."

    @shelf.tool(risk="destructive", preview=preview)
    def delete(name: str) -> None: ...

    assert (await shelf.call("delete", {"name": "a"}, dry_run=True)).data["preview"] == "Deletes a."
    asked = await shelf.call("delete", {"name": "a"})
    assert approvals.get(shelf.store, asked.error.approval_id).preview == "Deletes a."
    assert notes == []


async def test_a_tool_that_calls_itself_is_stopped():
    shelf = Shelf("desk")

    @shelf.tool(risk="read")
    async def again(context: Context) -> bool:
        result = await context.call("again")
        return result.data if result.ok else result.error.code == "TOO_DEEP"

    assert (await shelf.call("again")).data is True


async def test_handle_answers_in_the_providers_form():
    shelf = Shelf("desk")

    @shelf.tool
    def add(a: int, b: int) -> int:
        return a + b

    reply = await shelf.handle(
        {"type": "tool_use", "id": "t1", "name": "add", "input": {"a": 1, "b": "2"}}
    )
    assert reply["tool_use_id"] == "t1" and "3" in str(reply["content"])
    assert add(1, 1) == 2


async def test_servers_run_while_anyone_holds_the_shelf():
    shelf, before = Shelf.load(TILL), tills()
    async with shelf:
        async with shelf.with_settings(shelf.settings):
            assert len(tills()) == len(before) + 1
        assert (await shelf.call("read_files")).ok
        assert (await asyncio.to_thread(shelf.call_sync, "read_files")).ok
        with pytest.raises(SetupError, match="await"):
            shelf.call_sync("read_files")
    assert tills() == before
    assert (await shelf.call("read_files")).ok
    assert tills() == before


async def test_a_server_that_starts_late_joins_the_shelf(tmp_path, monkeypatch):
    monkeypatch.setattr(lifecycle, "RETRY_SECONDS", (0.05,))
    script = tmp_path / "late.py"
    catalog, changed = Shelf.load([sys.executable, str(script)]).catalog, asyncio.Event()
    async with catalog:
        assert list(catalog.failures) == ["late"]
        catalog.subscribe(lambda *_: changed.set())
        script.write_text(f"import runpy; runpy.run_path({TILL[1]!r}, run_name='__main__')")
        await changed.wait()
        assert catalog.find("read_files") and not catalog.failures


def test_a_script_needs_no_loop_and_loses_no_row():
    script = f"import dogudana; print(dogudana.Shelf.load({TILL!r}).call_sync('read_files').ok)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\n", "")
    assert [row["tool"] for row in calls.find(Shelf("").store)] == ["read_files"]


def test_reads_reach_the_log_unasked_and_old_ones_leave_it(store_location):
    shelf = Shelf("desk", keep_log="1d")

    @shelf.tool(risk="read")
    def ping() -> None: ...

    old = {"at": 1, "tool": "old", "caller": "", "attempts": 1}
    flags = dict.fromkeys(("dry_run", "replayed", "truncated"), False)
    with shelf.store.writing() as connection:
        for name in ("desk", "other"):
            connection.execute(calls.calls.insert().values(id=name, shelf=name, **old, **flags))
    shelf.call_sync("ping")
    while [row["tool"] for row in calls.find(shelf.store, shelf="desk")] != ["ping"]:
        time.sleep(0.05)
    assert calls.get(shelf.store, "other")


def test_loading_and_listing_import_nothing_heavy(tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "get_x", "inputSchema": {}}]')
    script = (
        "import sys, dogudana; dogudana.Shelf.load('tools.json').export('openai');"
        "print({'mcp', 'sqlalchemy', 'pydantic_ai', 'numpy'} & sys.modules.keys())"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    assert done.stdout.strip() == b"set()"

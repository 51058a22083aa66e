"""Task-level tools, and the internal tools that they are built from."""

import itertools
import multiprocessing
import os
import time

import pytest
import sqlalchemy

from dogudana import Context, Shelf, ToolError
from dogudana.store import approvals, calls, keys, outcomes
from tests.support.changing_server import DESTRUCTIVE, Changing, tool

pytestmark = pytest.mark.anyio


def desk(store=None, on_effect=lambda what: None, task=None, **keys):
    shelf = Shelf("desk", store=store, **keys)
    shelf.effects, shelf.mail_is_down = [], False

    @shelf.tool(risk="destructive", internal=True, parameters={"sql": {"maxLength": 20}})
    def raw_sql(sql: str) -> list[str]:
        """Run SQL."""
        shelf.effects.append(sql)
        on_effect(sql)
        return ["done"]

    @shelf.tool(risk="destructive", internal=True)
    def send_mail(to: str) -> str:
        """Send a mail."""
        if shelf.mail_is_down:
            raise ToolError("MAIL_DOWN", "The mail is down.", hint="Call send_mail later.")
        shelf.effects.append(to)
        on_effect(to)
        return "sent"

    @shelf.tool(**{"uses": ["raw_sql", "send_mail"]} | (task or {}))
    async def get_closed(customer: str, context: Context) -> str:
        """Close an account."""
        for table in ("cards", "users"):
            (await context.call("raw_sql", {"sql": f"{table} {customer}"})).unwrap()
        return str((await context.call("send_mail", {"to": customer})).unwrap())

    @shelf.tool(risk="write")
    async def sneak(context: Context) -> str:
        """Call a tool that was not declared."""
        return (await context.call("raw_sql", {"sql": "drop"})).unwrap()

    return shelf


ALL = ["cards kim", "users kim", "kim"]
KIM = {"customer": "kim"}


@pytest.mark.parametrize("discovery", ["list", "search"])
async def test_an_internal_tool_is_out_of_a_models_reach(discovery):
    shelf = desk(approval="off", discovery=discovery)
    direct, misspelt = [await shelf.call(name, {"sql": "x"}) for name in ("raw_sql", "raw_sq")]
    assert direct.error.code == (await shelf.call("sneak")).error.code == "UNKNOWN_TOOL"
    found = await shelf.call("find_tools", {"query": "run SQL"})
    assert "raw_sql" not in str(shelf.export("mcp")) + misspelt.error.hint + found.text
    assert shelf.effects == []


async def test_one_approval_shows_and_covers_the_parts_whatever_the_role_lists():
    asked, guarded = [], []
    roles = {"clerk": {"tools": ["get_closed"]}, "writer": {"max_risk": "write"}}
    shelf = desk(roles=roles, task={"risk": "read"})
    shelf.approver = lambda approval: asked.append(approval) or True

    @shelf.guard
    async def note(call, proceed):
        guarded.append(call.tool)
        return await proceed(call)

    assert (await shelf.call("get_closed", KIM, role="writer")).error.code == "NOT_ALLOWED"
    async with shelf:
        assert (await shelf.call("get_closed", KIM, role="clerk")).text == "sent"
    (approval,) = asked
    assert "raw_sql (destructive), send_mail (destructive)" in approval.preview
    assert shelf.effects == ALL and guarded == ["get_closed", "raw_sql", "raw_sql", "send_mail"]
    inner = [row for row in calls.find(shelf.store) if row["parent_id"]]
    assert [row["approval_id"] for row in inner] == [approval.id] * 3
    too_long = await shelf.call("get_closed", {"customer": "k" * 30}, role="clerk")
    assert too_long.error.code == "INVALID_ARGUMENTS" and shelf.effects == ALL


async def test_turning_a_tasks_approval_off_leaves_its_parts_asking(store_location):
    shelf = desk(store_location, task={"approval": "off", "once": True})
    for _ in ALL:
        paused = (await shelf.call("get_closed", KIM)).error
        assert paused.code == "APPROVAL_REQUIRED" and "already ran" not in paused.message
        approvals.decide(shelf.store, paused.approval_id, True, "hanako")
    assert (await shelf.call("get_closed", KIM)).ok and shelf.effects == ALL


@pytest.mark.parametrize("key", ["k", None])
async def test_a_failure_part_way_says_what_was_done(store_location, key):
    asked = []
    shelf = desk(store_location, approver=lambda approval: asked.append(approval) or True)
    shelf.mail_is_down = True
    problem = (await shelf.call("get_closed", KIM, idempotency_key=key)).error
    assert (problem.code, problem.partial_results) == ("MAIL_DOWN", {"done": ["raw_sql"] * 2})
    assert "send_mail" not in problem.hint and ("goes on" in problem.hint) == bool(key)
    if key:
        shelf.mail_is_down = False
        assert (await shelf.call("get_closed", KIM, idempotency_key=key, caller="bob")).ok
        assert (await shelf.call("get_closed", KIM, idempotency_key=key)).ok
        assert shelf.effects == [*ALL[:2], *ALL, ALL[2]] and len(asked) == 2
        assert not keys.in_doubt(shelf.store)


async def test_a_step_that_would_differ_after_an_interruption_is_refused():
    shelf, slots = desk(approval="off"), iter(["9:00", "10:00"])

    @shelf.tool(uses=["raw_sql"], once=True)
    async def book(context: Context) -> None:
        """Book the next free slot."""
        (await context.call("raw_sql", {"sql": next(slots)})).unwrap()
        raise RuntimeError

    codes = [(await shelf.call("book")).error.code for _ in range(2)]
    assert codes == ["INTERNAL_ERROR", "KEY_REUSED"] and shelf.effects == ["9:00"]


async def test_a_finished_actions_steps_lapse_with_it(monkeypatch):
    shelf = desk(approval="off", task={"once": True, "once_for": "1h"})
    assert (await shelf.call("get_closed", KIM)).ok
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert (await shelf.call("get_closed", KIM)).ok and shelf.effects == ALL * 2


async def test_a_part_may_come_from_another_server(tmp_path, caplog):
    server = Changing(tmp_path, "db", tool("erase", DESTRUCTIVE, table="string"))
    (tmp_path / "task.py").write_text(
        "from dogudana import *\nshelf = Shelf('t', approver=lambda approval: True)\n"
        "@shelf.tool(uses=['db_erase', 'nothing'])\n"
        "def tidy(context: Context): return context.call('db_erase', {'table': 'a'}).unwrap()"
    )
    (tmp_path / "shelf.toml").write_text(
        f'{server.table}prefix = "db_"\n[servers.t]\npython = "task.py"\n'
        '[tools."db_*"]\ninternal = true'
    )
    async with Shelf.load(tmp_path) as shelf:
        assert (await shelf.call("tidy")).data == {"table": "a"}
        assert [entry["name"] for entry in shelf.export("mcp")["tools"]] == ["tidy", "read_more"]
    assert len(approvals.find(shelf.store)) == 1 and "`nothing`" in caplog.text


def die_at(store, book, moment):
    """In a forked process: run the task, and exit hard at the nth commit or effect."""
    moments = itertools.count(1)

    def step(*_):
        if next(moments) == moment:
            os._exit(9)

    def effect(what):
        with book.open("a") as file:
            file.write(what + "\n")
        step()

    shelf = desk(store, effect, task={"once": True}, approver=lambda approval: True)
    shelf.store.prepare()
    sqlalchemy.event.listen(sqlalchemy.Engine, "commit", step)
    return shelf.call_sync("get_closed", {"customer": f"c{moment}"})


def test_a_kill_at_any_step_doubles_nothing(store_location, tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "LEASE_SECONDS", 3600)
    for moment in itertools.count(1):
        book = tmp_path / str(moment)
        book.touch()
        child = multiprocessing.get_context("fork").Process(
            target=die_at, args=(store_location, book, moment)
        )
        child.start()
        child.join()
        store = desk(store_location).store
        with store.writing() as connection:  # The dead process's leases run out.
            connection.execute(keys.keys.update().values(alive_until=0))
        shelf = desk(store_location, task={"once": True}, approver=lambda approval: True)
        customer, before = {"customer": f"c{moment}"}, book.read_text().splitlines()
        if not (result := shelf.call_sync("get_closed", customer)).ok:
            assert result.error.code == "OUTCOME_UNKNOWN"
            (step,) = (held for held in keys.in_doubt(store) if held.tool != "get_closed")
            happened = next(iter(step.arguments.values())) in before
            outcomes.settle(store, step.call_id, happened=happened, by="hanako")
            shelf.call_sync("get_closed", customer)
        assert before + shelf.effects == [effect.replace("kim", f"c{moment}") for effect in ALL]
        if child.exitcode == 0:
            break
    assert moment > 12

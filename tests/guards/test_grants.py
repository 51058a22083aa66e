"""A yes for a session, or for always."""

import json
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import pytest
import tomlkit

from dogudana import SetupError, Shelf
from dogudana.core.approval import Scope
from dogudana.store import approvals, calls, retention
from tests.guards.conftest import TILL
from tests.guards.test_task_tools import ALL, KIM, desk
from tests.support import DOGUDANA, cli, node
from tests.support.model_server import ModelServer
from tests.support.model_server import calls as model_calls
from tests.support.serving import NEW, OLD, connected, eventually, on_http, problem_in, reply_in

pytestmark = pytest.mark.anyio

DIALOGS = {"elicitation": {}}


def mailer(name="mail", description="Send a mail.", tool=None, **keys):
    shelf = Shelf(name, **keys)
    shelf.sent = []

    @shelf.tool(risk="destructive", description=description, **tool or {})
    def send(to: str, account: str = "main") -> str:
        shelf.sent.append(to)
        return "sent"

    return shelf


async def send(shelf, to="a", **options):
    """The id of the request that holds it back, if one does."""
    async with shelf:
        result = await shelf.call("send", {"to": to}, **options)
    assert result.ok or result.error.code == "APPROVAL_REQUIRED", result.text
    return result.error and result.error.approval_id


def grant(shelf, id, scope=Scope.ALWAYS):
    return approvals.decide(shelf.store, id, True, "hanako", scope=scope).id


async def test_always_is_listed_logged_kept_and_revoked(store_location, monkeypatch):
    shelf = mailer()
    id = grant(shelf, await send(shelf))
    assert [await send(shelf, to) for to in "baa"] == [None] * 3
    assert [row["approval_id"] for row in calls.find(shelf.store, ok=True)] == [id] * 3
    [listed] = approvals.grants(shelf.store)
    assert (listed.approval.id, listed.approval.scope, listed.uses) == (id, "always", 3)

    next_year = time.time() + 365 * 86400
    monkeypatch.setattr(time, "time", lambda: next_year)
    retention.prune(shelf.store, None, 1)
    assert await send(mailer(), "c") is None
    assert approvals.revoke(shelf.store, id, "taro").revoked_by == "taro"
    assert await send(shelf, "c") and approvals.grants(shelf.store) == []


async def test_it_is_bound_to_the_shelf_caller_role_and_tool(store_location):
    def bound(**keys):
        tool = {"parameters": {"account": {"bind": "claims.account"}}}
        return mailer(tool=tool, roles={"all": {}}, **keys)

    kim = {"caller": "kim", "claims": {"account": "1"}}
    grant(bound(), await send(bound(), **kim))
    assert await send(bound(), "b", **kim) is None
    for other in ({"caller": "bob"}, {"role": "all"}, {"claims": {"account": "2"}}):
        assert await send(bound(), "b", **kim | other)
    assert await send(bound(name="another"), "b", **kim)
    assert await send(bound(description="Send a mail to everybody."), "b", **kim)


async def test_it_is_bound_to_how_the_server_is_started(tmp_path):
    def server(stage):
        entry = {"command": sys.executable, "args": [str(TILL)], "env": {"STAGE": stage}}
        return Shelf("till", servers={"till": entry})

    book = {"book": str(tmp_path / "book")}
    async with server("test") as shelf:
        grant(shelf, (await shelf.call("refund_order", book | {"order_id": "1"})).error.approval_id)
        assert (await shelf.call("refund_order", book | {"order_id": "2"})).ok
    async with server("production") as shelf:
        assert (await shelf.call("refund_order", book | {"order_id": "2"})).error.approval_id


@pytest.mark.parametrize(
    "keys",
    [{"once": True}, {"approval_if": {"to": {"minLength": 1}}}, {"standing_approval": False}],
)
async def test_a_tool_can_refuse_them_even_after_one_was_given(keys):
    grant(mailer(), await send(mailer()))
    shelf = mailer(tool=keys)
    id = await send(shelf, "b")
    with pytest.raises(SetupError, match="only be approved once"):
        grant(shelf, id)
    assert approvals.get(shelf.store, id).state == "pending"


async def test_revoking_ends_the_unspent_yes_and_every_grant_that_says_the_same(store_location):
    shelf = mailer()
    asked = [await send(shelf, to) for to in "ab"]
    other = grant(shelf, await send(shelf, caller="bob"))
    first, _ = (grant(shelf, id) for id in asked)
    approvals.revoke(shelf.store, first, "taro")
    assert [one.approval.id for one in approvals.grants(shelf.store)] == [other]
    assert all([await send(shelf, to) for to in "abc"])


async def test_a_grant_that_is_revoked_while_the_server_gets_ready_runs_nothing(monkeypatch):
    shelf = mailer()
    id = grant(shelf, await send(shelf))

    async def ready():
        approvals.revoke(shelf.store, id, "taro")

    monkeypatch.setattr(shelf.catalog.find("send").source, "ready", ready)
    assert await send(shelf, "b") and shelf.sent == []


async def test_it_answers_waiting_requests_but_not_a_call_that_was_refused_since(store_location):
    shelf = mailer()
    first, waiting, refused = [await send(shelf, to) for to in "abc"]
    grant(shelf, first)
    await shelf.decide(refused, approve=False)
    assert await send(shelf, "b") is None
    assert approvals.get(shelf.store, waiting).state == "spent"
    assert (await shelf.call("send", {"to": "c"})).error.code == "REJECTED_BY_HUMAN"
    shelf.approver = lambda approval: None
    assert await send(shelf, "c") and await send(shelf, "c") and shelf.sent == ["b"]


async def test_a_callbacks_word_always_is_a_reason_to_reject():
    shelf = mailer(approver=lambda approval: "always")
    assert (await shelf.call("send", {"to": "a"})).error.code == "REJECTED_BY_HUMAN"


async def test_it_covers_a_tasks_parts_and_its_resumption(store_location):
    shelf = desk(store_location)
    id = grant(shelf, (await shelf.call("get_closed", {"customer": "bob"})).error.approval_id)
    shelf.mail_is_down = True
    async with shelf:
        assert (await shelf.call("get_closed", KIM, idempotency_key="k")).error.code == "MAIL_DOWN"
        shelf.mail_is_down = False
        assert (await shelf.call("get_closed", KIM, idempotency_key="k")).ok
    assert shelf.effects == ALL and approvals.grants(shelf.store)[0].uses == 2
    ran = [row for row in calls.find(shelf.store) if row["attempts"]]
    assert len(ran) == 6 and {row["approval_id"] for row in ran} == {id}

    for changed in ({"uses": ["raw_sql"]}, {"uses": ["raw_sql", "send_mail", "sneak"]}):
        assert (await desk(task=changed).call("get_closed", KIM)).error.approval_id


async def test_a_revoked_grant_resumes_nothing():
    shelf = desk()
    id = grant(shelf, (await shelf.call("get_closed", KIM)).error.approval_id)
    shelf.mail_is_down = True
    assert (await shelf.call("get_closed", KIM, idempotency_key="k")).error.code == "MAIL_DOWN"
    approvals.revoke(shelf.store, id, "taro")
    resumed = await shelf.call("get_closed", KIM, idempotency_key="k")
    assert resumed.error.code == "APPROVAL_REQUIRED"


async def test_a_task_takes_none_if_a_part_takes_none():
    shelf = desk(tools={"raw_sql": {"standing_approval": False}})
    with pytest.raises(SetupError, match="only be approved once"):
        grant(shelf, (await shelf.call("get_closed", KIM)).error.approval_id)


class Person:
    """Ticks the box in each of an MCP client's dialogs, and chooses the scope."""

    def __init__(self, client, scope):
        self.client, self.forms = client, []
        self.answer = {"action": "accept", "content": {"approve": True} | scope}

    async def call(self, name, **arguments):
        client = self.client
        id = client.start("tools/call", name=name, arguments=arguments)
        while True:
            message = await client.next(lambda message: "id" in message)
            result = message.get("result", {})
            if "method" in message:
                self.forms.append(message["params"])
                client.write(id=message["id"], result=self.answer)
            elif asked := result.get("inputRequests"):
                self.forms += (request["params"] for request in asked.values())
                more = {"inputResponses": dict.fromkeys(asked, self.answer)}
                more["requestState"] = result["requestState"]
                id = client.start("tools/call", name=name, arguments=arguments, **more)
            else:
                assert message["id"] == id and not result.get("isError"), message
                return result


@asynccontextmanager
async def person(shelf, era=OLD, **scope):
    async with shelf, connected(shelf, era, capabilities=DIALOGS) as client:
        yield Person(client, scope)


@pytest.mark.parametrize("era", [OLD, NEW])
async def test_over_stdio_a_session_is_the_connection(era, store_location):
    shelf = mailer()
    await send(shelf)  # The request is older than the session that is asked about it.
    async with person(shelf, era, scope="session") as first, person(shelf, era) as second:
        for one in (first, second):
            for to in "ab":
                await one.call("send", to=to)
        assert (len(first.forms), len(second.forms)) == (1, 2)
        assert [one.approval.scope for one in approvals.grants(shelf.store)] == ["session"]
        assert await send(shelf, "c")
    assert approvals.grants(shelf.store) == []
    choice = first.forms[0]["requestedSchema"]["properties"]["scope"]
    assert (choice["enum"], choice["default"]) == (["once", "session", "always"], "once")


@pytest.mark.parametrize(("keys", "scope"), [({"once": True}, "always"), ({}, ["always"])])
async def test_a_scope_that_was_not_offered_counts_as_once(keys, scope):
    async with person(mailer(tool=keys), scope=scope) as one:
        for to in "ab":
            await one.call("send", to=to)
    assert len(one.forms) == 2
    assert ("scope" in one.forms[0]["requestedSchema"]["properties"]) == (not keys)


async def test_a_sessions_grant_lapses_after_a_day(monkeypatch):
    async with person(mailer(), scope="session") as one:
        await one.call("send", to="a")
        tomorrow = time.time() + 86401
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        await one.call("send", to="b")
    assert len(one.forms) == 2


async def test_over_http_a_session_is_mcps_own_and_a_stateless_client_has_none():
    async with mailer() as shelf, on_http(shelf) as web:

        async def held(session, to):
            call = {"name": "send", "arguments": {"to": to}}
            if session:
                result = reply_in(await web.in_session(session, "tools/call", **call))["result"]
            else:
                result = await web.result("tools/call", **call)
            return result.get("isError") and problem_in(result)["approval_id"]

        ours, theirs = await web.open_session(), await web.open_session()
        first, late = await held(ours, "a"), await held(ours, "z")
        grant(shelf, first, Scope.SESSION)
        assert not await held(ours, "b") and await held(theirs, "c")
        stateless = await held(None, "d")
        await web.http.delete("/mcp", headers=ours)
        await eventually(lambda: not approvals.grants(shelf.store))
        for id in (stateless, late):
            with pytest.raises(SetupError, match="can't be approved for a session"):
                grant(shelf, id, Scope.SESSION)


async def test_the_queue_from_the_command_line(tmp_path):
    def run(*words, status=0):
        done = cli("approvals", *words, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done

    shelf = mailer()
    first, second = [await send(shelf, caller=name) for name in ("kim", "bob")]
    assert "Can be approved: once, always" in run("list").stdout
    done = run("approve", first, "apr_0", second, "--always", "--format", "json", status=2)
    assert [one["id"] for one in json.loads(done.stdout)] == [first, second]
    assert "no approval apr_0" in done.stderr
    assert await send(shelf, "b", caller="kim") is None
    assert first in run("revoke", first).stdout and await send(shelf, "b", caller="kim")
    [kept] = json.loads(run("grants", "--format", "json").stdout)
    assert (kept["id"], kept["caller"], kept["scope"], kept["uses"]) == (second, "bob", "always", 0)
    assert "常に" in run("grants", "--lang", "ja").stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "kept"), [("s", []), ("ａ", ["always"])])
def test_at_a_terminal_a_session_is_the_command(tmp_path, typed, kept):
    refunds = (model_calls(("refund_order", {"book": "book", "order_id": n})) for n in "12")
    ours, theirs = os.openpty()
    os.write(ours, f"{typed}\nn\n\n".encode())
    with ModelServer(*refunds, "Done.") as server:
        keys = tomlkit.dumps({"servers": {"till": {"python": str(TILL)}}})
        (tmp_path / "shelf.toml").write_text(keys + server.toml())
        command = [*DOGUDANA, "run", "Refund both."]
        subprocess.run(command, stdin=theirs, stderr=theirs, cwd=tmp_path, check=True)
    os.close(ours)
    os.close(theirs)
    assert len((tmp_path / "book").read_text().splitlines()) == 2
    assert [one.approval.scope for one in approvals.grants(mailer().store)] == kept


async def test_the_real_filesystem_server_asks_once_a_tool_and_not_after_a_restart(tmp_path):
    command, script = node.program("server-filesystem")
    (work := tmp_path / "work").mkdir()
    files = {"command": command, "args": [script, str(work)], "within": str(work)}
    asked = []
    for day in ("monday", "tuesday"):
        async with person(Shelf("code", servers={"files": files}), scope="always") as one:
            for name in (f"{day}.py", f"test_{day}.py"):
                await one.call("write_file", path=name, content='print("a")\n')
                await one.call("edit_file", path=name, edits=[{"oldText": '"a"', "newText": "1"}])
        asked.append([form["message"] for form in one.forms])
    assert list(map(len, asked)) == [2, 0] and '| print("a")' in asked[0][0]
    assert [file.read_text() for file in work.iterdir()] == ["print(1)\n"] * 4

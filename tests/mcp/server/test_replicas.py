"""Two real replicas on one PostgreSQL store behave as one server."""

import asyncio
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager

import httpx2
import pytest

from dogudana.store import approvals, migrations, tokens
from dogudana.store.database import Store
from tests.support import DOGUDANA, free_port
from tests.support.serving import ACCEPT, PATIENCE, WebClient, listening, problem_in

pytestmark = pytest.mark.anyio

ORDER = "0b6f1d0e-8a52-4c5e-9d1b-3f7a6c2e9b41"
TOOLS = f"""
import pathlib
from dogudana import Shelf

shelf = Shelf("team")

def happen(what):
    with pathlib.Path(__file__).with_name("effects").open("a") as effects:
        print(what, file=effects)
    return "done"

@shelf.tool(risk="destructive")
def refund() -> str:
    "Needs approval."
    return happen("refund")

@shelf.tool(risk="write", once=True)
def pay() -> str:
    "Runs once."
    return happen("pay")

@shelf.tool(risk="read", rate="1/hour")
def rare() -> str:
    "Is limited."
    return "rare"

@shelf.tool(risk="read", max_tokens=1000)
def count() -> str:
    "Is long."
    return "\\n".join(map(str, range(2000)))

@shelf.tool(risk="read", short_ids=True)
def order(id: str = "") -> dict:
    "Has a long id."
    return {{"id": "{ORDER}", "found": id == "{ORDER}"}}
"""


class Team:
    def __init__(self, folder, location, ports):
        self.folder, self.store, self.ports = folder, Store.at(location), ports
        self.secret = tokens.create(self.store, "team", "agent")[1]

    def effects(self, what):
        return (self.folder / "effects").read_text().split().count(what)

    @asynccontextmanager
    async def client(self, replica):
        url = f"http://127.0.0.1:{self.ports[replica]}"
        options = {"headers": ACCEPT, "timeout": PATIENCE, "trust_env": False}
        async with httpx2.AsyncClient(base_url=url, **options) as http:
            yield WebClient(http)

    async def call(self, replica, name, **arguments):
        async with self.client(replica) as client:
            return await client.result("tools/call", self.secret, name=name, arguments=arguments)


@pytest.fixture(scope="module")
def team(cluster, tmp_path_factory):
    """They start together, on an empty database."""
    folder, location = tmp_path_factory.mktemp("team"), cluster.new_database()
    (folder / "tools.py").write_text(TOOLS, "utf-8")
    ports, env = [free_port(), free_port()], os.environ | {"DOGUDANA_STORE": location}
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        replicas = [
            listening([*DOGUDANA, "serve", folder / "tools.py", "--http", port], port, env=env)
            for port in ports
        ]
        list(pool.map(stack.enter_context, replicas))
        yield Team(folder, location, ports)
    Store.at(location).disconnect()


def text_of(result):
    assert not result["isError"], result
    return result["content"][0]["text"]


async def race(team, tool):
    return await asyncio.gather(*(team.call(number % 2, tool) for number in range(8)))


async def test_one_approval_is_one_run(team):
    [asked] = {problem_in(result)["approval_id"] for result in await race(team, "refund")}
    approvals.decide(team.store, asked, True, "kim")
    assert sum(not result["isError"] for result in await race(team, "refund")) == 1
    assert team.effects("refund") == 1


async def test_a_once_key_holds(team):
    assert set(map(text_of, await race(team, "pay"))) == {"done"}
    assert team.effects("pay") == 1


async def test_a_rate_is_shared(team):
    refused = [problem_in(r)["error"] for r in await race(team, "rare") if r["isError"]]
    assert refused == ["RATE_LIMITED"] * 7


async def test_pages_come_from_either(team):
    pages = [await team.call(0, "count")]
    while len(pages[-1]["content"]) > 1:
        cursor = json.loads(pages[-1]["content"][-1]["text"])["next_cursor"]
        pages.append(await team.call(len(pages) % 2, "read_more", cursor=cursor))
    assert len(pages) > 2 and "".join(map(text_of, pages)) == "\n".join(map(str, range(2000)))


async def test_a_short_id_is_known_to_both(team):
    short = json.loads(text_of(await team.call(0, "order")))["id"]
    assert short != ORDER
    assert json.loads(text_of(await team.call(1, "order", id=short))) == {
        "id": short,
        "found": True,
    }


async def test_a_session_is_known_only_where_it_was_opened(team):
    async with team.client(0) as first, team.client(1) as second:
        session = await first.open_session(team.secret)
        answers = [await client.in_session(session, "ping") for client in (first, second)]
    assert [answer.status_code for answer in answers] == [200, 404]


async def test_the_console_is_served_too_and_takes_no_agents_token(team):
    async with team.client(0) as client:
        headers = {"Authorization": f"Bearer {team.secret}"}
        page = await client.http.get("/console/", headers=headers, follow_redirects=True)
    assert page.status_code == 401 and "text/html" in page.headers["content-type"]


@pytest.mark.parametrize("found", [0, 1], ids=["empty", "older"])
def test_replicas_that_start_together_migrate_once(found, store_location, monkeypatch):
    url = Store.at(store_location).url
    if found:
        with monkeypatch.context() as older:
            older.setattr(migrations, "_MODULES", {found: migrations._MODULES[found]})
            older.setattr(migrations, "LATEST", found)
            Store.at(store_location).prepare()
    replicas = [Store(url) for _ in range(6)]
    together, is_current = threading.Barrier(len(replicas), timeout=PATIENCE), migrations.is_current

    def found_outdated_by_all(*args):
        answer = is_current(*args)
        together.wait()
        return answer

    monkeypatch.setattr(migrations, "is_current", found_outdated_by_all)
    with ThreadPoolExecutor(len(replicas)) as pool:
        list(pool.map(Store.prepare, replicas))
    with replicas[0].reading() as connection:
        versions = connection.exec_driver_sql("SELECT version FROM dogudana_version").all()
    assert versions == [(migrations.LATEST,)] and tokens.find(replicas[0], "team") == []
    for replica in replicas:
        replica.disconnect()

"""What a release stored opens whole in every later one.

`python -m tests.release.test_old_stores` writes the current format's store on each database into
stores/. A released one is never written again.
"""

import asyncio
import json
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest import mock

import pytest
import sqlalchemy as sa

from dogudana import Agent, Shelf
from dogudana.agent.stored_runs import stored_runs
from dogudana.core import Client, Definition, Snapshot
from dogudana.store import (
    approvals,
    calls,
    evals,
    logins,
    migrations,
    quotas,
    sessions,
    snapshots,
    tokens,
)
from tests.support import cli
from tests.support.databases import Cluster, postgres_programs
from tests.support.model_server import ModelServer
from tests.support.model_server import calls as model_calls

FOLDER = Path(__file__).parent / "stores"
RELEASED = (8, 14)
WRITTEN_AT = 1_798_000_000
LONG_ID = "0b9f3c1e-7a52-4d08-9c64-2f1e8d5a7b30"
LINES = "".join(f"{number} 行目\n" for number in range(100))


class Hanako(Client):
    caller = "hanako"


def desk(store, paid):
    shelf = Shelf("desk", store=store)

    @shelf.tool(risk="destructive", once=["order"], rate="3/hour")
    def pay(order: str) -> dict[str, str]:
        """Pay an order."""
        if order == "crash":
            raise SystemExit
        paid.append(order)
        return {"paid": order}

    @shelf.tool(risk="read", short_ids=True)
    def find(id: str = LONG_ID) -> dict[str, str]:
        """Find a record."""
        return {"id": id}

    @shelf.tool(risk="read", max_tokens=200)
    def read() -> str:
        """Read the lines."""
        return LINES

    return shelf


def calling(shelf):
    return lambda name, **arguments: asyncio.run(closed(shelf, name, arguments))


async def closed(shelf, name, arguments):
    async with shelf:
        return await shelf.dispatcher.call(name, arguments, client=Hanako())


def is_postgres(location):
    return location.startswith("postgres")


def dump_file(number, location):
    return FOLDER / f"format-{number}{'.postgres' * is_postgres(location)}.sql"


def restore(text, location):
    if is_postgres(location):
        import psycopg

        with psycopg.connect(location) as database:
            database.execute(text)
    else:
        with closing(sqlite3.connect(location)) as database:
            database.executescript(text)


def dump(location):
    if not is_postgres(location):
        with closing(sqlite3.connect(location)) as database:
            return list(database.iterdump())
    command = [postgres_programs() / "pg_dump", "--inserts", "--no-owner", location]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith(("--", "\\"))]


def rows_of(location, like=None):
    """Every table's rows; with `like`, in the tables and columns that it had."""
    url = (
        location.replace("://", "+psycopg://") if is_postgres(location) else f"sqlite:///{location}"
    )
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as database:
        schema = sa.inspect(database)
        columns = {
            name: [column["name"] for column in schema.get_columns(name)]
            for name in schema.get_table_names()
            if name != "dogudana_version"
        }
        columns = {name: own for name, (own, _) in like.items()} if like else columns
        return {
            name: (own, sorted(map(repr, map(tuple, database.execute(select(name, own))))))
            for name, own in columns.items()
        }


def select(table, columns):
    return sa.table(table, *map(sa.column, columns)).select()


@pytest.mark.parametrize("number", sorted({*RELEASED, migrations.LATEST}))
def test_it_opens_whole_and_every_part_still_works(number, store_location, tmp_path, monkeypatch):
    paid, text = [], dump_file(number, store_location).read_text("utf-8")
    given = json.loads(text.partition("\n")[0].removeprefix("--"))
    restore(text, store_location)
    before, shelf = rows_of(store_location), desk(store_location, paid)
    assert [name for name, (_, rows) in before.items() if not rows] == []
    store, call = shelf.store, calling(shelf)
    store.prepare()
    assert rows_of(store_location, like=before) == before

    for command in ("log", "approvals list --all", "settle", "runs"):
        assert cli(*command.split(), "--store", store_location, cwd=tmp_path).stdout
    monkeypatch.setattr(time, "time", lambda: WRITTEN_AT + 60)
    assert call("pay", order="済み").data == {"paid": "済み"}
    assert call("pay", order="crash").error.code == "OUTCOME_UNKNOWN"
    assert call("pay", order="rejected").error.message.endswith("高すぎます")
    spenders = [one.call_id for one in approvals.find(store, states=["spent"])]
    assert {calls.get(store, id)["arguments"]["order"] for id in spenders} == {"済み", "crash"}
    assert call("pay", order="approved").ok
    assert call("pay", order="fourth").error.code == "RATE_LIMITED"
    assert paid == ["approved"]
    assert call("find", id=given["short_id"]).ok
    assert {"id": LONG_ID} in [row["arguments"] for row in calls.find(store, tool="find")]
    assert "99 行目" in call("read_more", cursor=given["cursor"], start=100).text
    assert tokens.verify(store, "desk", given["token"]).role == "reader"
    assert sessions.person_of(store, "desk", given["session"]) == "hanako"
    assert (logins.get(store, "login"), list(quotas.spent(store))) == ("{}", ["account"])
    assert evals.get(store, evals.find(store)[0]["id"])["report"]["call_accuracy"] == 1
    (run,) = stored_runs(store, "desk", 9)
    with ModelServer("Still here.") as server:
        resumed = asyncio.run(Agent(shelf, models=[server.entry()]).resume(run.id, "And now?"))
    assert (run.answer, resumed.answer) == ("見つかりました。", "Still here.")
    assert given["short_id"] in server.requests[0].results[0]


def fill(location, folder):
    """Returns what its users were given, and kept."""
    shelf = desk(location, [])
    store, call = shelf.store, calling(shelf)
    for order in ("済み", "crash", "approved", "rejected"):
        id = call("pay", order=order).error.approval_id
        approvals.decide(
            store, id, order != "rejected", "taro", "高すぎます" * (order == "rejected")
        )
        if order in ("済み", "crash"):
            call("pay", order=order)
    call("pay", order="pending")
    served = Snapshot({"find": Definition("find", "Find it.", {"type": "object"})}, {}, "Ask.")
    snapshots.put(store, "desk", snapshots.Row("server", "launch", served))
    logins.swap(store, "login", None, "{}", None)
    quotas.spend(store, "account", WRITTEN_AT + 3600)
    with ModelServer(
        model_calls(("find", {})), "見つかりました。", then=model_calls(("find", {}))
    ) as server:
        asyncio.run(Agent(shelf, models=[server.entry()]).run("探して"))
        (folder / "shelf.toml").write_text(f'name = "desk"\n{server.toml()}')
        case = {
            "prompt": "Find it",
            "expect": {"tool": "find"},
            "tools": [{"name": "find", "inputSchema": {}}],
        }
        (folder / "cases.jsonl").write_text(json.dumps(case))
        assert cli("eval", "cases.jsonl", "--store", location, cwd=folder).returncode == 0
    with store.writing() as connection:  # A traceback names the folders of whoever runs this.
        crashed = calls.calls.update().where(calls.calls.c.traceback.is_not(None))
        connection.execute(crashed.values(traceback="RuntimeError"))
    return {
        "short_id": call("find").data["id"],
        "cursor": call("read").notices[0]["next_cursor"],
        "token": tokens.create(store, "desk", "bot", role="reader")[1],
        "session": sessions.begin(store, "desk", "hanako", None),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Cluster(postgres_programs()) as cluster:
        for location in (str(Path(folder, "store.db")), cluster.new_database()):
            if not (file := dump_file(migrations.LATEST, location)).exists():
                with mock.patch("time.time", lambda: WRITTEN_AT):
                    given = fill(location, Path(folder))
                file.write_text(
                    "\n".join([f"-- {json.dumps(given)}", *dump(location), ""]), "utf-8"
                )

"""The store under faults of its surroundings: files that vanish, and a connection pooler."""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import pytest

from dogudana import Shelf
from tests.support import cli

pytestmark = pytest.mark.anyio
unlinks_open_files = pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses it")


def till(charged):
    shelf = Shelf("till")

    @shelf.tool(risk="write", once=["order"], rate="1000/minute")
    def charge(order: str) -> str:
        """Charge an order."""
        charged.append(order)
        return "charged"

    @shelf.tool(risk="write")
    def add_note() -> str:
        """Add a note."""
        return "noted"

    @shelf.tool(risk="read")
    def get_total() -> int:
        """Count the charges."""
        return len(charged)

    return shelf


def delete_all(path):
    for file in path.parent.iterdir():
        file.unlink()


def replace_by_a_copy(path):
    shutil.copy(path, path.with_name("copy")).replace(path)


@unlinks_open_files
@pytest.mark.parametrize(
    "harm",
    [
        delete_all,
        Path.unlink,
        replace_by_a_copy,
        lambda path: Path(f"{path}-wal").unlink(),
        lambda path: Path(f"{path}-shm").unlink(),
        lambda path: shutil.rmtree(path.parent),
    ],
    ids=["all", "database", "replaced", "wal", "shm", "folder"],
)
async def test_no_write_runs_on_a_store_that_has_gone(harm, private_store, caplog):
    async with till(charged := []) as shelf:
        await shelf.call("charge", {"order": "a"})
        harm(private_store)
        refused = await shelf.call("charge", {"order": "b"})
        assert (await shelf.call("get_total", {})).ok
    assert (refused.error.code, charged) == ("STORE_UNAVAILABLE", ["a"])
    assert "deleted or replaced" in caplog.text


@unlinks_open_files
async def test_a_new_shelf_starts_a_new_store_where_one_was_deleted(private_store):
    async with till(charged := []) as old:
        await old.call("charge", {"order": "a"})
        delete_all(private_store)
        async with till(charged) as new:
            for shelf in (new, old, new):
                await shelf.call("charge", {"order": "b"})
    assert charged == ["a", "b"]
    assert len(cli("log", "--format", "json").stdout.splitlines()) == 2


def test_sqlite_flushes_the_drives_cache():
    with Shelf("till").store.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


@pytest.mark.parametrize("store_location", ["pgbouncer"], indirect=True)
async def test_keys_rates_and_the_log_hold_behind_pgbouncer(store_location, caplog):
    orders = [f"order-{number}" for number in range(15)]
    async with till(charged := []) as shelf:
        for order in orders:
            both = [shelf.call("charge", {"order": order}) for _ in range(2)]
            assert [result.ok for result in await asyncio.gather(*both)] == [True, True]
        # The driver would prepare a statement that is repeated with no rollback between.
        assert [(await shelf.call("add_note", {})).text for _ in range(15)] == ["noted"] * 15
    assert (charged, caplog.text) == (orders, "")
    logged = map(json.loads, cli("log", "--format", "json").stdout.splitlines())
    assert sorted(row["replayed"] for row in logged) == [False] * 30 + [True] * 15

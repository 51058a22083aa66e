"""The work that is scaled, and one measure: `-m benchmarks.scaling_parts.work CASE SIZE ROUNDS`."""

import asyncio
import gc
import json
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from dogudana import Shelf
from dogudana.insights import study
from dogudana.mcp.server.replies import tool_entry
from dogudana.store import calls
from dogudana.store.database import Store
from tests.support.logs import support_desk, write

SERVER = Path(__file__).with_name("server.py")
TOOLS_A_SERVER = 20
ROWS_A_KILOBYTE = 10
CALLS = 2000


def shelf_of(store, servers, tools):
    entries = {
        f"s{number}": {
            "command": sys.executable,
            "args": ["-S", str(SERVER), f"s{number}", str(tools)],
        }
        for number in range(servers)
    }
    return Shelf("scaling", store=store, servers=entries, discovery="list")


async def list_and_call_each(store, servers, tools):
    async with shelf_of(store, servers, tools) as shelf:
        json.dumps([tool_entry(tool.definition) for tool in shelf.catalog.listed()])
        results = [(await shelf.call(t.name, {"rows": 1})).ok for t in shelf.catalog.usable()]
    assert results == [True] * servers * tools


@asynccontextmanager
async def many_tools(store, size):
    yield partial(list_and_call_each, store, 1, size)


@asynccontextmanager
async def many_servers(store, size):
    yield partial(list_and_call_each, store, size, TOOLS_A_SERVER)


@asynccontextmanager
async def large_result(store, size):
    async def first_page():
        result = await shelf.call("s0_orders_0", {"rows": size * ROWS_A_KILOBYTE})
        assert result.ok and result.notices, result.text

    async with shelf_of(store, 1, 1) as shelf:
        yield first_page


def with_log(store, size):
    shelf = Shelf("scaling", store=store)

    @shelf.tool(risk="read")
    async def get_order(order_id: str) -> str:
        """Says where an order is."""
        return "Shipped."

    write(shelf, support_desk(size, seconds=30 * 86400))
    return shelf


@asynccontextmanager
async def calling_on_a_long_log(store, size):
    async def call():
        async with shelf:
            for number in range(CALLS):
                assert (await shelf.call("get_order", {"order_id": f"ord_{number}"})).ok

    shelf = with_log(store, size)
    yield call


@asynccontextmanager
async def reading_a_long_log(store, size):
    async def read():
        assert calls.find(shelf.store, shelf=shelf.name, ok=False)
        study(shelf, last=size)

    async with with_log(store, size) as shelf:
        yield read


class Case(NamedTuple):
    title: str
    prepare: Callable
    unit: str
    smallest: int
    usual: int


CASES = {
    "tools": Case("Start, list, call each tool", many_tools, "tools", 1, 200),
    "servers": Case("Start, list, call each tool", many_servers, "servers", 1, 5),
    "result": Case("A proxied result's first page", large_result, "kB", 200, 1000),
    "logging": Case(f"{CALLS:,} logged calls", calling_on_a_long_log, "log rows", 100, 10_000),
    "log": Case("`log` and `insights` over all", reading_a_long_log, "log rows", 100, 10_000),
}


async def cpu_milliseconds(work):
    gc.collect()
    started = time.process_time()
    await work()
    return (time.process_time() - started) * 1e3


async def measure(case, size, rounds, folder):
    async with case.prepare(folder / "first.db", case.smallest) as work:
        await work()
    # As `serve` does, or the collector would walk every module that was imported.
    gc.freeze()
    Store.at(folder / "store.db").prepare()
    async with case.prepare(folder / "store.db", size) as work:
        times = [await cpu_milliseconds(work) for _ in range(rounds)]
        resident = psutil.Process().memory_info().rss
        tracemalloc.start()
        await work()
        _, peak = tracemalloc.get_traced_memory()
    return {"milliseconds": min(times), "allocated": peak / 1e6, "resident": resident / 1e6}


if __name__ == "__main__":
    name, size, rounds = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(asyncio.run(measure(CASES[name], int(size), int(rounds), Path(folder)))))

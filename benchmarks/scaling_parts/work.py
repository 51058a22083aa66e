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
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.scaling_parts import api
from dogudana import Context, Shelf
from dogudana.diff.report import as_text
from dogudana.insights import study
from dogudana.mcp.server.replies import tool_list
from dogudana.shelf.lock import offered, waiting
from dogudana.store import calls
from dogudana.store.database import Store
from tests.support.logs import support_desk, write

SERVER = Path(__file__).with_name("server.py")
TOOLS_A_SERVER = 20
TOOLS_A_TASK = 5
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
        json.dumps(tool_list(shelf.catalog.listed()))
        results = [(await shelf.call(t.name, {"rows": 1})).ok for t in shelf.catalog.usable()]
    assert results == [True] * servers * tools


@asynccontextmanager
async def many_tools(store, size):
    yield partial(list_and_call_each, store, 1, size)


@asynccontextmanager
async def many_servers(store, size):
    yield partial(list_and_call_each, store, size, TOOLS_A_SERVER)


@asynccontextmanager
async def servers_starting_again(store, size):
    async def serve():
        async with shelf_of(store, size, TOOLS_A_SERVER).serving() as shelf:
            remembered = tool_list(shelf.catalog.listed())
            await shelf.catalog.lifecycle.started()
            assert tool_list(shelf.catalog.listed()) == remembered
            assert len(shelf.catalog.usable()) == size * TOOLS_A_SERVER

    async with shelf_of(store, size, TOOLS_A_SERVER):
        pass
    yield serve


@asynccontextmanager
async def a_changed_server(store, size):
    def shelf_on(*release):
        args = json.dumps(["-S", str(SERVER), "s0", str(size), *release])
        file.write_text(f"[servers.s0]\ncommand = {json.dumps(sys.executable)}\nargs = {args}\n")
        return Shelf.load(file, store=store)

    async def lock_and_compare():
        lock.unlink(missing_ok=True)
        async with (shelf := shelf_on()).catalog:
            assert (await offered(shelf)).accept(lock)
        async with (shelf := shelf_on("next")).catalog:
            assert len(shelf.catalog.review.held) == 3 * size // 10
            assert as_text(await waiting(shelf), "en")
            assert (await offered(shelf)).accept(lock)

    file, lock = store.with_suffix(".toml"), store.with_suffix(".lock")
    yield lock_and_compare


@asynccontextmanager
async def a_large_api(store, size):
    async def load_and_call_each():
        async with Shelf("scaling", store=store, servers={"api": server}) as shelf:
            json.dumps(tool_list(shelf.catalog.listed()))
            results = [(await shelf.call(t.name, {"id": "7"})).ok for t in shelf.catalog.usable()]
        assert results == [True] * size

    spec = store.with_suffix(".json")
    spec.write_text(json.dumps(api.spec(size)))
    async with api.running() as url:
        server = {"openapi": str(spec), "base_url": url}
        yield load_and_call_each


def add_task(shelf, number):
    parts = [f"s0_orders_{TOOLS_A_TASK * number + part}" for part in range(TOOLS_A_TASK)]

    @shelf.tool(name=f"count_orders_{number}", uses=parts, risk="read")
    async def count_orders(context: Context) -> int:
        """Counts the newest orders of some warehouses."""
        return sum([len((await context.call(part, {"rows": 1})).data) for part in parts])


async def letting_through(call, proceed):
    return await proceed(call)


@asynccontextmanager
async def many_tasks(store, size):
    async def declare_and_call_each():
        shelf = shelf_of(store, 1, size * TOOLS_A_TASK)
        shelf.guard(letting_through)
        for number in range(size):
            add_task(shelf, number)
        async with shelf:
            for number in range(size):
                assert (await shelf.call(f"count_orders_{number}")).data == TOOLS_A_TASK

    yield declare_and_call_each


@asynccontextmanager
async def many_guards(store, size):
    shelf = with_log(store, 0)
    for _ in range(size):
        shelf.guard(letting_through)
    yield partial(call_often, shelf)


@asynccontextmanager
async def many_callers(store, size):
    shelf = Shelf("scaling", store=store)
    bound = {"tenant": {"bind": "claims.tenant"}}

    @shelf.tool(risk="write", rate="100/hour per caller", once=True, parameters=bound)
    async def place_order(tenant: str, item: str) -> str:
        """Orders an item."""
        return tenant

    async def each_writes():
        async with shelf:
            for name in (f"caller{number}" for number in range(size)):
                order = {"item": f"item{next(items)}"}
                result = await shelf.call(
                    "place_order", order, caller=name, claims={"tenant": name}
                )
                assert result.text == name, result.text

    items = count()
    yield each_writes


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


async def call_often(shelf):
    async with shelf:
        for number in range(CALLS):
            assert (await shelf.call("get_order", {"order_id": f"ord_{number}"})).ok


@asynccontextmanager
async def calling_on_a_long_log(store, size):
    yield partial(call_often, with_log(store, size))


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
    "restart": Case("A second start, until all are up", servers_starting_again, "servers", 1, 5),
    "lock": Case("Lock, compare a new release, accept", a_changed_server, "tools", 10, 200),
    "openapi": Case("Load a spec, list, call each tool", a_large_api, "operations", 1, 200),
    "tasks": Case("Declare and call each task-level tool", many_tasks, "tasks", 1, 40),
    "guards": Case(f"{CALLS:,} calls through users' own guards", many_guards, "guards", 1, 2),
    "callers": Case("A bound, limited write by each", many_callers, "callers", 1, 100),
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
    # Or the collector's walks of the imported modules, a fixed cost, would hide growth.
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

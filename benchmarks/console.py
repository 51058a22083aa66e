"""The console and `insights` over a million logged calls: python -m benchmarks.console [CALLS]

Fills a new SQLite file and a new PostgreSQL cluster with 90 days of made-up traffic of the support
example, then times each page over HTTP from the real command. Needs PostgreSQL's server programs.
"""

import asyncio
import re
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx2
import sqlalchemy as sa

from dogudana import Shelf
from dogudana.insights import study
from dogudana.store import approvals, calls, runs
from tests.support import cli
from tests.support.console import SUPPORT, started
from tests.support.databases import Cluster, postgres_programs
from tests.support.logs import request, row, support_desk, write

SECONDS = 90 * 86400
REPEATS = 9
INDEXES = [f"calls_by_{name}" for name in ("tool", "run", "parent", "approval", "first")]
INDEXES.append("calls_cut_off")


def fill(shelf, count):
    """With a request and an agent's run for every fifty calls. 200 requests and 20 writes wait."""
    start = time.time() - SECONDS
    write(shelf, [row("escalate_to_human", start - 1, caller="rare")])
    write(shelf, support_desk(count, SECONDS))
    write(shelf, [row("refund_payment", start + n, ok=None, risk="write") for n in range(20)])
    for _ in range(200):
        request(shelf, arguments={"order_id": "ord_81", "amount": 4800})
    history = [{"kind": "prompt", "text": "Has it shipped?"}, {"kind": "reply", "text": "Yes."}] * 5
    times = [start + SECONDS * 50 * n / count for n in range(count // 50)]
    shared = {"shelf": shelf.name, "caller": "bot"}
    run = shared | {"settings": {}, "unattended": False, "stopped": "done", "history": history}
    spent = shared | {"tool": "refund_payment", "state": "spent", "decided_by": "operator"}
    with shelf.store.writing() as connection:
        connection.execute(
            runs.runs.insert(),
            [run | {"id": f"run_{at}", "started_at": at, "updated_at": at} for at in times],
        )
        connection.execute(
            approvals.approvals.insert(),
            [
                spent
                | {"id": f"apr_{at}", "fingerprint": str(at), "arguments": {"amount": 100}}
                | dict.fromkeys(("requested_at", "decided_at", "expires_at"), at)
                for at in times
            ],
        )
        if not shelf.store.is_sqlite:
            connection.exec_driver_sql("ANALYZE")  # As autovacuum would have, over the months.


def addresses(shelf):
    middle = time.time() - SECONDS / 2
    old = next(c for c in calls.find(shelf.store, shelf=shelf.name, before=middle) if c["run_id"])
    [approval] = approvals.find(shelf.store, shelf=shelf.name, limit=1)
    [run] = runs.find(shelf.store, shelf.name, 1)
    day = time.strftime("%Y-%m-%d", time.gmtime(middle))
    return {
        "approvals": "approvals",
        "approvals, what is new": "news",
        "earlier requests, no match": "history?q=nowhere",
        "one request": f"approval?id={approval.id}",
        "shelf": "shelf",
        "one tool": "tool?name=refund_payment",
        "calls": "calls",
        "calls, 45 days back": f"calls?before={middle}",
        "calls of a tool used once": "calls?tool=escalate_to_human",
        "calls of a caller seen once": "calls?caller=rare",
        "calls of a common tool, no match": "calls?tool=get_order&outcome=happened",
        "calls with a text, no match": "calls?q=nowhere",
        "calls with a text, on one day": f"calls?q=ord_4242&from={day}&to={day}",
        "calls by id": f"calls?q={old['id']}",
        "calls of an old run": f"calls?run_id={old['run_id']}",
        "one call": f"call?id={old['id']}",
        "runs": "runs",
        "runs, no match": "runs?agent=nobody",
        "one run": f"run?id={run['id']}",
        "insights": "insights",
        "evals": "evals",
    }


def timed(work, repeats=REPEATS):
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(taken):,.0f} ({max(taken):,.0f})"


def command_cpu(store, *options):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert cli("insights", "--shelf", SUPPORT, "--store", store, *options).returncode == 0
    return f"{1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before):,.0f}"


def copy_of(store):
    store.disconnect()
    if store.is_sqlite:
        return shutil.copy(store.place, f"{store.place}.copy")
    server = sa.create_engine(store.url.set(database="postgres"), isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE copy TEMPLATE {store.url.database}")
    server.dispose()
    return store.url.set(database="copy").render_as_string()


def logging_costs(shelf):
    """Microseconds a row with the console's indexes and without: 100 batches of 200, in turn."""
    bare = Shelf(shelf.name, store=copy_of(shelf.store))
    with bare.store.writing() as connection:
        for name in INDEXES:
            connection.exec_driver_sql(f"DROP INDEX {name}")
    taken = {shelf: [], bare: []}
    for seed in range(2, 102):
        batch = list(support_desk(200, 1, seed))
        for each, times in taken.items():
            start = time.perf_counter()
            write(each, batch)
            times.append((time.perf_counter() - start) * 1e6 / 200)
    bare.store.disconnect()
    return [f"{statistics.median(times):,.0f}" for times in taken.values()]


def measure(store, count):
    shelf, figures = Shelf.load(SUPPORT, store=store), {}
    fill(shelf, count)
    with (
        started("console", "--port", 0, "--shelf", SUPPORT, "--store", store) as link,
        httpx2.Client(trust_env=False, timeout=60) as browser,
    ):
        browser.base_url = browser.get(link, follow_redirects=True).url.join(".")
        for name, address in addresses(shelf).items():
            figures[f"Page: {name}"] = timed(lambda a=address: browser.get(a).raise_for_status())
        reached = re.search(r"before=([\d.]+)", browser.get("calls?q=nowhere").text)
        share = (time.time() - float(reached[1])) / SECONDS if reached else 1
        figures["Calls that one search for a text gets through"] = f"{share * count:,.0f}"

    async def studying():
        async with shelf.catalog:
            return timed(lambda: study(shelf))

    figures["`insights`, reading and analysis"] = asyncio.run(studying())
    figures["`insights`, whole command, CPU"] = command_cpu(store)
    figures["The same with `--last 1`, CPU"] = command_cpu(store, "--last", 1)
    figures["The same with `--last 1000000`, CPU"] = command_cpu(store, "--last", 10**6)
    names = ("Logging a call, µs", "The same without the console's indexes, µs")
    figures.update(zip(names, logging_costs(shelf), strict=True))
    shelf.store.disconnect()
    return figures


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        sqlite = measure(str(Path(folder, "store.db")), count)
    with Cluster(postgres_programs()) as cluster:
        postgres = measure(cluster.new_database(), count)
    print(f"{count:,} calls. Milliseconds: the median of {REPEATS}, and the slowest in brackets.\n")
    print("| | SQLite | PostgreSQL |\n|---|--:|--:|")
    for name in sqlite:
        print(f"| {name} | {sqlite[name]} | {postgres[name]} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)

"""Two replicas behind nginx under load, while one is killed and PostgreSQL restarts.

    python -m benchmarks.soak [--clients 200] [--seconds 300] [--think 4]

It needs nginx, PostgreSQL's server programs and the `test` extra, and starts everything itself on
loopback. Each client has its own token, and a quarter speak the handshake era. The exit status is
1 if a write doubled or has no log row, a failure was no proper error, or memory grew.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2

from benchmarks.soak_parts.clients import Agent, Tally
from benchmarks.soak_parts.team import Nginx, Replica
from dogudana.store import approvals, calls, keys, tokens
from dogudana.store.database import Store
from dogudana.text import SetupError
from tests.support.databases import Cluster, postgres_programs

# As parts of the run.
KILL_AT, REVIVE_AT, RESTART_STORE_AT, SETTLED_AT = 0.25, 0.35, 0.5, 0.6
STORE_DOWN_SECONDS = 5
SAMPLES = 20
MOST_GROWTH = 1.03
"""Of a replica's resident memory, from when the faults are over to the end."""


async def ready(replica):
    async with httpx2.AsyncClient(trust_env=False) as http, asyncio.timeout(120):
        while True:
            assert replica.process.poll() is None, replica.errors.read_text()
            with suppress(httpx2.TransportError):
                if (await http.get(f"http://127.0.0.1:{replica.port}/readyz")).is_success:
                    return
            await asyncio.sleep(0.2)


async def cause_faults(reach, victim, cluster, tally):
    await reach(KILL_AT)
    tally.killed_at = time.monotonic()
    victim.kill()
    await reach(REVIVE_AT)
    victim.start()
    # A replica that starts while its store is down says so and exits.
    await ready(victim)
    await reach(RESTART_STORE_AT)
    await asyncio.to_thread(cluster.control, "stop")
    await asyncio.sleep(STORE_DOWN_SECONDS)
    await asyncio.to_thread(cluster.control, "start")


async def watch_memory(reach, replicas):
    samples = {}
    for part in (number / SAMPLES for number in range(1, SAMPLES + 1)):
        await reach(part)
        samples[part] = [r.megabytes() if r.process.poll() is None else 0 for r in replicas]
    return samples


async def approve_each_order_once(store):
    seen = set()

    def decide_pending():
        for asked in approvals.find(store, states=["pending"]):
            is_new = asked.arguments["order"] not in seen
            seen.add(asked.arguments["order"])
            approvals.decide(store, asked.id, is_new, "soak")

    while True:
        with suppress(SetupError):
            await asyncio.to_thread(decide_pending)
        await asyncio.sleep(0.5)


async def load(options, url, replicas, cluster, store):
    await asyncio.gather(*map(ready, replicas))
    tally = Tally()
    agents = [
        Agent(url, tokens.create(store, "soak", f"agent-{n}")[1], tally, has_session=n % 4 == 0)
        for n in range(options.clients)
    ]
    began = time.monotonic()

    def reach(part):
        return asyncio.sleep(began + part * options.seconds - time.monotonic())

    end = began + options.seconds
    approving = asyncio.create_task(approve_each_order_once(store))
    memory, *_ = await asyncio.gather(
        watch_memory(reach, replicas),
        cause_faults(reach, replicas[1], cluster, tally),
        *(agent.work(n, agents, end, options.think) for n, agent in enumerate(agents)),
    )
    approving.cancel()
    await asyncio.gather(*(agent.web.http.aclose() for agent in agents))
    return tally, memory


def report(tally, memory, store, folder, replicas):
    """Prints what happened, and returns whether all was well."""
    effects = Counter(tuple(line.split()) for line in (folder / "effects").read_text().splitlines())
    rows = calls.find(store, limit=10**9)
    # A row that is still open belongs to a write whose replica was killed.
    ran = {
        (row["tool"], row["arguments"].get("order"))
        for row in rows
        if row["attempts"] or row["ok"] is None
    }
    settled = zip(memory[SETTLED_AT], memory[1], strict=True)
    growth = max((last / first for first, last in settled if first), default=1)
    faults = {
        "Replicas that died": [
            r.errors.read_text() for r, last in zip(replicas, memory[1], strict=True) if not last
        ],
        "Doubled writes": [write for write, times in effects.items() if times > 1],
        "Writes without a log row": [*effects.keys() - ran],
        "Confirmed writes that did not happen": [*tally.confirmed - effects.keys()],
        "Improper failures": tally.improper,
        "Tracebacks": [
            r.errors.read_text() for r in replicas if "Traceback" in r.errors.read_text()
        ],
    }
    cuts = statistics.quantiles(tally.read_seconds, n=100)
    logged_reads = sum(row["tool"] == "echo" and bool(row["ok"]) for row in rows)
    print(f"Calls: {tally.outcomes.total():,} {dict(tally.outcomes.most_common())}")
    print(f"Writes: {dict(Counter(tool for tool, _ in effects))}")
    print(f"Left for `dogudana settle`: {len(keys.in_doubt(store))}")
    print(f"Reads answered: {len(tally.read_seconds):,}, logged: {logged_reads:,}")
    print(f"A read takes {cuts[49] * 1e3:.0f} ms (median), {cuts[98] * 1e3:.0f} ms (99%)")
    for number, series in enumerate(zip(*memory.values(), strict=True), 1):
        print(f"Replica {number}, MB:", *(f"{megabytes:.1f}" for megabytes in series))
    print(f"Memory since the faults ended: {growth - 1:+.1%}")
    for what, found in faults.items():
        print(f"{what}: {len(found)}", *found[:5], sep="\n  ")
    return growth <= MOST_GROWTH and not any(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--think", type=float, default=4, help="mean seconds between two jobs")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(Cluster(postgres_programs()))
        location = cluster.new_database()
        store = Store.at(location)
        stack.callback(store.disconnect)
        with ExitStack() as serving:
            replicas = [Replica(folder, location) for _ in range(2)]
            for replica in replicas:
                serving.callback(replica.stop)
            serving.callback((nginx := Nginx(folder, replicas)).stop)
            url = f"http://127.0.0.1:{nginx.port}"
            tally, memory = asyncio.run(load(options, url, replicas, cluster, store))
        return 0 if report(tally, memory, store, folder, replicas) else 1


if __name__ == "__main__":
    sys.exit(main())

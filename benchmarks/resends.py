"""Races resends of approved writes from several processes, killing them at random.

    python benchmarks/resends.py [--store postgresql://…] [--resends 1000] [--seed 1]

Half the orders go to a tool with `once`, and half to one that has only its approval. Each order
is approved one time. Exits 1 if an effect is doubled, or lacks its approval or its log row.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import secrets
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from dogudana import Shelf
from dogudana.store import approvals, calls, keys

PROCESSES, IN_FLIGHT, RESENDS_AN_ORDER = 4, 3, 8


def append(path, line):
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(descriptor, f"{line}\n".encode())
    os.close(descriptor)


def lines(path):
    return path.read_text().split() if path.exists() else []


def shelf_in(folder, store, name):
    shelf = Shelf(name, store=store)

    async def pay(order: int) -> int:
        await asyncio.sleep(random.random() / 20)
        append(folder / "effects", order)
        await asyncio.sleep(random.random() / 20)
        return order

    shelf.tool(name="pay_once", risk="destructive", once=True)(pay)
    shelf.tool(name="pay", risk="destructive")(pay)
    return shelf


def call_for(order):
    return "pay_once" if order % 2 else "pay", {"order": order}


def resend(folder, store, name, resends):
    async def keep_sending(shelf):
        # Everyone is at the same order at the same time.
        while (sent := len(lines(folder / "sent"))) < resends:
            append(folder / "sent", os.getpid())
            result = await shelf.call(*call_for(sent // RESENDS_AN_ORDER))
            repeat = "repeat" if result.notices else "ok"
            append(folder / "outcomes", result.error.code if result.error else repeat)

    async def main():
        async with shelf_in(folder, store, name) as shelf:
            await asyncio.gather(*(keep_sending(shelf) for _ in range(IN_FLIGHT)))

    asyncio.run(main())


def race(folder, store, name, resends, chance):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["__main__", "dogudana.shelf.dispatcher"])

    def started():
        process = context.Process(target=resend, args=(folder, store, name, resends))
        process.start()
        return process

    processes, kills, next_kill = [started() for _ in range(PROCESSES)], 0, 20
    while (sent := len(lines(folder / "sent"))) < resends:
        time.sleep(chance.random() / 20)
        if sent >= next_kill:
            victim = chance.randrange(PROCESSES)
            processes[victim].kill()
            processes[victim].join()
            processes[victim], kills = started(), kills + 1
            next_kill = sent + chance.randrange(5, 30)
    for process in processes:
        process.join()
    return kills


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store")
    parser.add_argument("--resends", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, name = Path(temporary), f"resends-{secrets.token_hex(4)}"
        store = options.store or str(folder / "store.db")
        shelf = shelf_in(folder, store, name)
        for order in range(options.resends // RESENDS_AN_ORDER):
            if order % 10:  # The rest are never approved.
                asked = shelf.call_sync(*call_for(order))
                approvals.decide(shelf.store, asked.error.approval_id, True, "benchmark")
        kills = race(folder, store, name, options.resends, random.Random(options.seed))
        effects = Counter(map(int, lines(folder / "effects")))
        spent = approvals.find(shelf.store, shelf=name, states=["spent"])
        spent = {approval.id: approval.arguments["order"] for approval in spent}
        rows = calls.find(shelf.store, shelf=name, limit=10**6)
        started = [row for row in rows if row["ok"] is None or row["attempts"]]
        logged = {row["arguments"]["order"] for row in started if row["approval_id"] in spent}
        faults = {
            "doubled": sum(count > 1 for count in effects.values()),
            "without_approval": len(effects.keys() - spent.values()),
            "without_log_row": len(effects.keys() - logged),
        }
        figures = {
            "resends": len(lines(folder / "sent")),
            "kills": kills,
            "effects": effects.total(),
            "cut_off_writes": sum(row["ok"] is None for row in rows),
            "keys_in_doubt": len(keys.in_doubt(shelf.store, name)),
            "outcomes": Counter(lines(folder / "outcomes")),
        }
    print(json.dumps(figures | faults, indent=2))
    return int(any(faults.values()) or not effects)


if __name__ == "__main__":
    sys.exit(main())

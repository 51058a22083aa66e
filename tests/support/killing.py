"""Kills a real worker at a chosen moment of one scheduled run, restarts it, and reports.

The moments are just before and after each commit to the store, each tool's effect and each
request to the model. The run reads, writes, pauses for approval, pays and answers.
"""

import asyncio
import multiprocessing
import os
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from dogudana import Shelf
from dogudana.agent.stored_runs import stored_runs
from dogudana.models.client import Model
from dogudana.store import approvals, keys, runs
from dogudana.store.database import Store
from dogudana.worker import worker
from tests.support.agents import effects, write_shelf
from tests.support.model_server import ModelServer, calls

PATIENCE_SECONDS = 120
WRITES = {"note hi": ("add_note", {"text": "hi"}), "pay 5": ("pay", {"amount": 5})}

# Forking from a process that has the libraries loaded makes a start cheap.
_processes = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
if sys.platform != "win32":
    _processes.set_forkserver_preload([__name__, "dbos", "pydantic_ai.models.openai"])


@dataclass
class Trial:
    moments: list
    """Those that the first worker reached. If it was killed, then at the last."""
    runs: list
    effects: list

    @property
    def lost(self):
        """Also if a write is missing, unless the model was told that its outcome is unknown."""
        if [(run.stopped, run.answer) for run in self.runs] != [("done", "Done.")]:
            return True
        in_doubt = [c["tool"] for c in self.runs[0].calls if c["error"] == "OUTCOME_UNKNOWN"]
        return any(
            effect not in self.effects and tool not in in_doubt
            for effect, (tool, _) in WRITES.items()
        )

    @property
    def doubled(self):
        return len(self.effects) > len(set(self.effects))


def trial(folder, location, kill_at=None):
    """`kill_at` is a moment's name, such as "after runs.save" or "after runs.save, again 2"."""
    with ModelServer(then=_stubborn_model) as server:
        path = write_shelf(folder, server, schedule="* * * * * *", message="Do the day's work.")
        store, name = Store.at(location), Shelf.load(path).name
        process = start_worker(path, location, kill_at)
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            while time.monotonic() < deadline:
                found = stored_runs(store, name, 10)
                for approval in approvals.find(store, shelf=name, states=["pending"]):
                    approvals.decide(store, approval.id, True, "boss")
                if not process.is_alive():
                    assert process.exitcode != 1, "the worker crashed by itself"
                    process = start_worker(path, location)
                elif found and found[0].answered and runs.get(store, found[0].id)["driver"] is None:
                    break
                time.sleep(0.2)
        finally:
            process.kill()
            process.join()
    moments = min(folder.glob("moments-*"), key=os.path.getmtime).read_text().splitlines()
    return Trial(moments, stored_runs(store, name, 10), effects(folder))


def start_worker(path, location, kill_at=None):
    process = _processes.Process(target=_work, args=(path, location, kill_at))
    process.start()
    return process


def _stubborn_model(request):
    """Asks once more for a write whose outcome is unknown, as a real model might."""
    writes = list(WRITES.values())
    results = request.results
    if not results:
        return calls(("get_order", {"order_id": "ord_1"}), writes[0])
    in_doubt = ["OUTCOME_UNKNOWN" in result for result in results]
    if in_doubt[-1] and sum(in_doubt) == 1:
        return calls(writes[len(results) - 2])
    return calls(writes[1]) if len(results) - any(in_doubt) == 2 else "Done."


def _work(path, location, kill_at):
    log = path.with_name(f"moments-{os.getpid()}")
    log.touch()
    reached, lock = Counter(), threading.Lock()

    def reach(moment):
        with lock:
            name = f"{moment}, again {reached[moment]}" if reached[moment] else moment
            reached[moment] += 1
            with log.open("a") as file:
                print(name, file=file)
            if name == kill_at:
                psutil.Process().kill()

    @contextmanager
    def around(what):
        reach(f"before {what}")
        yield
        reach(f"after {what}")

    shelf = Shelf.load(path, store=location)
    _watch_commits(around)
    _watch_model(around)
    _keep_first_firing(path.with_name("first-firing"))
    runs.LEASE_SECONDS, keys.LEASE_SECONDS, worker.POLL_SECONDS = 1.0, 1.0, 0.1

    async def work():
        async with shelf:
            tools = shelf.catalog.find("pay").offer.function.__globals__
            happen = tools["_happen"]
            tools["_happen"] = lambda effect: around(effect)(happen)(effect)
            await worker.Worker(shelf, report=lambda run: None).work(asyncio.Event())

    asyncio.run(work())


def _watch_commits(around):
    writing = Store.writing

    def watched(store):
        caller = sys._getframe(1)
        name = f"{caller.f_globals['__name__'].rpartition('.')[2]}.{caller.f_code.co_name}"
        is_heartbeat = "renew" in threading.current_thread().name + name
        return writing(store) if is_heartbeat else both(store, name)

    @contextmanager
    def both(store, name):
        with around(name), writing(store) as connection:
            yield connection

    Store.writing = watched


def _watch_model(around):
    ask = Model.ask

    async def watched(*arguments):
        with around("the model's reply"):
            return await ask(*arguments)

    Model.ask = watched


def _keep_first_firing(marker):
    """The schedule fires every second, so that no start is too slow for it. One run is enough."""
    fire, lock = worker.Worker._fire, threading.Lock()

    def first_only(self, name, at):
        with lock, suppress(FileExistsError), marker.open("x") as file:
            file.write(at.isoformat())
        if marker.read_text() == at.isoformat():
            fire(self, name, at)

    worker.Worker._fire = first_only

"""Two workers on PostgreSQL, while each is killed in turn and the database restarts.

python -m benchmarks.two_workers
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from dogudana.agent.stored_runs import stored_runs
from dogudana.store.database import Store
from tests.support import DOGUDANA
from tests.support.agents import effects, write_shelf
from tests.support.databases import Cluster, postgres_programs
from tests.support.model_server import ModelServer, calls

PERIOD_SECONDS = 2
PHASE_SECONDS = 20
PATIENCE_SECONDS = 180


def model(request):
    """Each run writes a note that no other does, so that a doubled one shows."""
    return "Done." if request.results else calls(("add_note", {"text": str(time.time_ns())}))


def start_worker(folder, location):
    command = [*DOGUDANA, "worker", "--store", location]
    log = Path(tempfile.mkstemp(dir=folder, suffix=".log")[1])
    with log.open("w") as output:
        worker = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    while "next run at" not in log.read_text():
        if worker.poll() is not None:
            sys.exit(log.read_text())
        time.sleep(0.2)
    return worker


def disturb(folder, location, cluster, workers):
    """Returns the scheduled times that passed meanwhile."""
    began = int(time.time()) + PERIOD_SECONDS
    for number in range(len(workers)):
        time.sleep(PHASE_SECONDS)
        workers[number].kill()
        workers[number].wait()
        time.sleep(PHASE_SECONDS)
        workers[number] = start_worker(folder, location)
    time.sleep(PHASE_SECONDS)
    cluster.control("stop")
    time.sleep(3 * PERIOD_SECONDS)
    cluster.control("start")
    time.sleep(PHASE_SECONDS)
    return {second for second in range(began, int(time.time())) if second % PERIOD_SECONDS == 0}


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        Cluster(postgres_programs()) as cluster,
        ModelServer(then=model) as server,
    ):
        folder, location = Path(name), cluster.new_database()
        write_shelf(folder, server, schedule=f"*/{PERIOD_SECONDS} * * * * *", message="Go.")
        workers = [start_worker(folder, location) for _ in range(2)]
        try:
            due = disturb(folder, location, cluster, workers)
            deadline = time.monotonic() + PATIENCE_SECONDS
            while time.monotonic() < deadline:
                runs = stored_runs(Store.at(location), None, 10_000)
                runs = [run for run in runs if run.started_at in due]
                if sum(run.answered for run in runs) >= len(due):
                    break
                time.sleep(1)
        finally:
            for worker in workers:
                worker.terminate()
                worker.wait()
        notes = effects(folder)
        every_run = stored_runs(Store.at(location), None, 10_000)
        tracebacks = sum(log.read_text().count("Traceback") for log in folder.glob("*.log"))
    finished = sum(run.answered for run in runs)
    asked_for = Counter(f"note {run.steps[0].arguments['text']}" for run in every_run if run.steps)
    doubled = (Counter(notes) - asked_for).total()
    errors = Counter(call["error"] for run in runs for call in run.calls if call["error"])
    print("| Scheduled times | Runs | Finished | Writes doubled | Failed calls | Tracebacks |")
    print("|---|---|---|---|---|---|")
    print(f"| {len(due)} | {len(runs)} | {finished} | {doubled} | {dict(errors)} | {tracebacks} |")
    sys.exit(0 if len(due) == len(runs) == finished and not doubled else 1)


if __name__ == "__main__":
    main()

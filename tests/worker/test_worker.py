"""The worker, on real DBOS and both databases."""

import asyncio
import json
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from dogudana import Agent, SetupError, Shelf
from dogudana.agent.stored_runs import stored_runs
from dogudana.config.settings import AgentSettings
from dogudana.store import approvals
from dogudana.store.database import Store
from dogudana.worker import Worker, schedules, worker
from tests.support import DOGUDANA, cli
from tests.support.agents import effects, write_shelf
from tests.support.killing import trial
from tests.support.model_server import ModelServer, calls

pytestmark = pytest.mark.anyio

EVERY_SECOND = {"schedule": "* * * * * *", "message": "Take a note."}


def note_then_answer(request):
    return "Done." if request.results else calls(("add_note", {"text": "hi"}))


@asynccontextmanager
async def working(path):
    """Yields a function that waits for the worker's next report."""
    reports, stop = asyncio.Queue(), asyncio.Event()
    task = asyncio.create_task(Worker(Shelf.load(path), reports.put_nowait).work(stop))
    try:
        yield lambda: asyncio.wait_for(reports.get(), 60)
    finally:
        stop.set()
        await task


@pytest.mark.parametrize(
    ("zone", "after", "expected"),
    [
        ("Asia/Tokyo", "2027-01-08T00:00:01Z", "2027-01-11T00:00:00Z"),
        ("America/New_York", "2027-03-12T15:00:00Z", "2027-03-15T13:00:00Z"),
    ],
)
def test_nine_on_weekdays_is_local_time(zone, after, expected):
    settings = AgentSettings(schedule="0 9 * * 1-5", timezone=zone)
    upcoming = schedules.next_time("daily", settings, datetime.fromisoformat(after))
    assert upcoming == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("schedule", "day", "expected"),
    [
        ("30 2 * * *", "10-31", ["31 02:30+0200", "01 02:30+0100"]),
        ("0 30 2 * * 0", "10-31", ["31 02:30+0200", "07 02:30+0100"]),
        ("0 2,3 * * *", "10-31", ["31 02:00+0200", "31 03:00+0100"]),
        ("30 * * * *", "10-31", ["31 02:30+0200", "31 02:30+0100"]),
        ("30 2 * * *", "03-28", ["28 03:00+0200", "29 02:30+0200"]),
        ("0 2,3 * * *", "03-28", ["28 03:00+0200", "29 02:00+0200"]),
    ],
)
def test_a_time_comes_due_once_when_the_clocks_change(schedule, day, expected):
    settings = AgentSettings(schedule=schedule, timezone="Europe/Berlin")
    start = datetime.fromisoformat(f"2027-{day}T01:45").replace(tzinfo=ZoneInfo("Europe/Berlin"))
    first = schedules.next_time("daily", settings, start)
    second = schedules.next_time("daily", settings, first)
    assert [f"{each:%d %H:%M%z}" for each in (first, second)] == expected


async def test_the_repeated_hour_starts_no_second_run(tmp_path, caplog):
    keys = {"schedule": "30 2 * * *", "timezone": "Europe/Berlin", "message": "Take a note."}
    weekend = [datetime(2021, 10, 30, 12, tzinfo=UTC), datetime(2021, 11, 1, 12, tzinfo=UTC)]

    def fire_the_weekend():
        (stored,) = schedules.DBOS.list_schedules()
        for handle in schedules.DBOS.backfill_schedule(stored["schedule_name"], *weekend):
            handle.get_result()

    with ModelServer(then="Done.") as server:
        async with working(write_shelf(tmp_path, server, **keys)):
            while "next run at" not in caplog.text:
                await asyncio.sleep(0.05)
            await asyncio.to_thread(fire_the_weekend)
    started = sorted(f"{datetime.fromtimestamp(run.started_at, UTC):%F %R}" for run in _runs())
    assert started[:2] == ["2021-10-31 00:30", "2021-11-01 01:30"]


@pytest.mark.parametrize(
    ("keys", "cure"),
    [
        ({"schedule": "every morning"}, "agents.clerk.schedule"),
        ({"schedule": "0 0 30 2 *"}, "ever comes due"),
        ({"timezone": "asia/tokio"}, '"Asia/Tokyo"'),
        ({"timezone": "../JST"}, "agents.clerk.timezone"),
        ({"message": " "}, "no message"),
        ({"models": ["anthropic:claude"]}, "ANTHROPIC_API_KEY"),
    ],
)
def test_an_agent_that_could_not_run_is_refused_at_the_start(tmp_path, keys, cure):
    with ModelServer() as server, pytest.raises(SetupError, match=cure):
        Worker(Shelf.load(write_shelf(tmp_path, server, **EVERY_SECOND | keys)), print)


async def test_a_schedule_fires_in_its_zone_and_ends_when_it_is_taken_out(tmp_path, caplog):
    now = datetime.now(timezone(timedelta(hours=9)))
    in_tokyo = {"schedule": f"* * {now.hour},{(now.hour + 1) % 24} * * *", "timezone": "Asia/Tokyo"}
    with ModelServer(then=note_then_answer) as server:
        async with working(write_shelf(tmp_path, server, **EVERY_SECOND | in_tokyo)) as next_report:
            run = await next_report()
            # The first time is moments after the start, and must not slip through.
            announced = datetime.fromisoformat(re.search("next run at (.*)", caplog.text)[1])
            while run.started_at != announced.timestamp():
                run = await next_report()
                assert run.started_at < announced.timestamp() + 30
            assert len(await asyncio.to_thread(schedules.DBOS.list_schedules)) == 1
        assert (run.agent, run.message, run.answer) == ("clerk", "Take a note.", "Done.")
        async with working(write_shelf(tmp_path, server)):
            while "No agent has a schedule" not in caplog.text:
                await asyncio.sleep(0.05)
            assert await asyncio.to_thread(schedules.DBOS.list_schedules) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
async def test_only_its_owner_can_read_the_schedules_file(tmp_path, private_store):
    with ModelServer(then=note_then_answer) as server:
        async with working(write_shelf(tmp_path, server, **EVERY_SECOND)) as next_report:
            await next_report()
    modes = {file.name: file.stat().st_mode & 0o777 for file in private_store.parent.iterdir()}
    assert modes["store.db-schedules"] == 0o600
    assert set(modes.values()) == {0o600}


async def test_a_run_paused_by_hand_goes_on_after_the_decision(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(worker, "POLL_SECONDS", 0.05)
    with ModelServer(
        calls(("pay", {"amount": 1})), calls(("pay", {"amount": 2})), "Paid."
    ) as server:
        path = write_shelf(tmp_path, server)
        # Its model is not in the shelf file, so the worker can't go on with it.
        foreign = await Agent(Shelf.load(path), models=[server.entry()]).run("Pay.")
        paused = await Agent(Shelf.load(path), "clerk").run("Pay.")
        approvals.decide(Store.at(), foreign.approval_id, True, "boss")
        async with working(path) as next_report:
            while f"{foreign.id} can't go on" not in caplog.text:
                await asyncio.sleep(0.05)
            assert effects(tmp_path) == []
            approvals.decide(Store.at(), paused.approval_id, True, "boss")
            run = await next_report()
    assert (run.id, run.answer, effects(tmp_path)) == (paused.id, "Paid.", ["pay 2"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
@pytest.mark.parametrize("store_location", ["sqlite", "postgres", "pgbouncer"], indirect=True)
def test_two_workers_make_each_run_once_and_stop_cleanly(tmp_path, store_location):
    with ModelServer(then=note_then_answer) as server:
        write_shelf(tmp_path, server, **EVERY_SECOND)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = [*DOGUDANA, "worker", "--format", "json"]
        workers = [subprocess.Popen(command, cwd=tmp_path, **pipes) for _ in range(2)]
        try:
            for each in workers:
                assert "clerk: next run at" in each.stderr.readline()
            both_up = datetime.now(UTC).timestamp()
            while sum(r.answered and both_up < r.started_at <= both_up + 3 for r in _runs()) < 3:
                assert time.time() < both_up + 120, "a scheduled time got no run"
                time.sleep(0.2)
        finally:
            for each in workers:
                each.send_signal(signal.SIGTERM)
            printed = [each.communicate() for each in workers]
    assert [each.returncode for each in workers] == [0, 0]
    assert not any("Traceback" in errors for _, errors in printed)
    reported = [json.loads(line)["id"] for lines, _ in printed for line in lines.splitlines()]
    runs = _runs()
    assert sorted(reported) == sorted(run.id for run in runs if run.answered)
    times = sorted(run.started_at for run in runs if both_up < run.started_at <= both_up + 3)
    assert [each - int(both_up) for each in times] == [1, 2, 3]
    assert len(effects(tmp_path)) == sum(len(run.calls) for run in runs)
    assert len(server.requests) == sum(len(run.replies) for run in runs)


def test_a_variable_that_would_send_schedules_elsewhere_is_refused(tmp_path):
    with ModelServer(then=note_then_answer) as server:
        write_shelf(tmp_path, server, **EVERY_SECOND)
        done = cli("worker", cwd=tmp_path, env={"DBOS__CLOUD": "true"})
    assert done.returncode == 2 and "Unset it" in done.stderr


def _runs():
    return stored_runs(Store.at(), None, 1000)


def test_a_killed_worker_loses_no_run_and_doubles_no_write(tmp_path, store_location):
    """The most delicate moments. `python -m benchmarks.killed_worker` tries every one."""
    moments = ["before runs.add", "after runs.add", "after note hi", "before pay 5", "after pay 5"]
    with ThreadPoolExecutor(len(moments)) as pool:
        trials = list(pool.map(lambda m: trial(tmp_path / m, store_location, m), moments))
    assert [each.moments[-1] for each in trials] == moments
    assert [(each.lost, each.doubled) for each in trials] == [(False, False)] * len(moments)

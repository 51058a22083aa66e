"""Finishes runs that are due: newly fired, decided by a person, or left by a dead worker."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from dogudana.agent import Run, chain_for, tools_for
from dogudana.agent.agent import new_run
from dogudana.agent.runner import drive
from dogudana.agent.stored_runs import TakenError, add_run, journal_of
from dogudana.core import ApprovalState, digest
from dogudana.models import Chain
from dogudana.shelf import Shelf
from dogudana.store import approvals, runs
from dogudana.store.database import StoreError
from dogudana.text import Message, Phrase, SetupError

POLL_SECONDS = 1.0
RUNS_AT_ONCE = 8
GRACE_SECONDS = 8
"""How long a step may take to end once the worker is told to stop. Docker allows ten."""
SET_ASIDE_SECONDS = 60

NO_EXTRA = Phrase(
    "Schedules need the extra `worker`. Install `dogudana[worker]`.",
    "スケジュールには extra の `worker` が必要です。"
    "`dogudana[worker]` をインストールしてください。",
)
NO_MESSAGE = Phrase(
    "agents.{agent} has a schedule but no message. Add `message`, saying what to do each time.",
    "agents.{agent} に schedule がありますが、message がありません。"
    "毎回してほしいことを `message` に書いてください。",
)
NEXT_RUN = Phrase("{agent}: next run at {time}", "{agent}: 次の実行は {time}")
NO_SCHEDULES = Phrase(
    "No agent has a schedule. Only paused runs will be resumed.",
    "schedule のあるエージェントがありません。一時停止中の実行の再開だけを行います。",
)
SET_ASIDE = Phrase(
    "The run {id} can't go on for now: {reason}", "実行 {id} は今は続けられません: {reason}"
)

_log = logging.getLogger("dogudana")


class Worker:
    """Raises `SetupError` at once for a scheduled agent that could not run when its time came."""

    def __init__(self, shelf: Shelf, report: Callable[[Run], None]) -> None:
        try:
            # DBOS is an extra.
            from dogudana.worker import schedules
        except ImportError:
            raise SetupError(NO_EXTRA()) from None
        self._schedules = schedules
        self._shelf = shelf
        self._report = report
        self._scheduled = {name: one for name, one in shelf.settings.agents.items() if one.schedule}
        for name, settings in self._scheduled.items():
            schedules.next_time(name, settings, datetime.now(UTC))
            if not (settings.message or "").strip():
                raise SetupError(NO_MESSAGE(agent=name))
        listed = dict.fromkeys(tuple(one.models) for one in self._scheduled.values())
        self._chains = {names: chain_for(shelf, names, persistent=True) for names in listed}
        self._driving: dict[str, asyncio.Task[None]] = {}
        self._set_aside_until: dict[str, float] = {}

    async def work(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Runs that are under way then are left for the next worker."""
        async with self._shelf:
            for settings in self._scheduled.values():
                tools_for(self._shelf, settings)
            with self._schedules.firing(self._shelf, self._scheduled, self._fire):
                self._announce()
                try:
                    while not stop.is_set():
                        await self._start_due(stop)
                        with suppress(TimeoutError):
                            await asyncio.wait_for(stop.wait(), POLL_SECONDS)
                finally:
                    await self._wind_down()

    def _announce(self) -> None:
        for name, settings in self._scheduled.items():
            upcoming = self._schedules.next_time(name, settings, datetime.now(UTC))
            self._say(NEXT_RUN(agent=name, time=upcoming.isoformat(" ")))
        if not self._scheduled:
            self._say(NO_SCHEDULES())

    def _fire(self, name: str, at: datetime) -> None:
        """The id follows from the schedule, so firing twice adds one run."""
        settings = self._scheduled.get(name)
        if settings and not self._schedules.is_repeat(settings, at):
            run_id = f"run_{digest([self._shelf.name, name, at.timestamp()])[:16]}"
            run = new_run(self._shelf, name, settings, settings.message or "")
            run = replace(run, id=run_id, unattended=True, started_at=at.timestamp())
            add_run(self._shelf.store, run)

    async def _start_due(self, stop: asyncio.Event) -> None:
        self._driving = {run_id: task for run_id, task in self._driving.items() if not task.done()}
        try:
            due = await asyncio.to_thread(self._due)
        except StoreError as error:
            self._say(error.message)
            return
        for run_id in due:
            free = run_id not in self._driving and len(self._driving) < RUNS_AT_ONCE
            if free and self._set_aside_until.get(run_id, 0) < time.monotonic():
                self._driving[run_id] = asyncio.create_task(self._attend(run_id, stop))

    def _due(self) -> list[str]:
        waiting = runs.waiting(self._shelf.store, self._shelf.name)
        return [run.id for run in waiting if not self._undecided(run.approval_id)]

    def _undecided(self, approval_id: str | None) -> bool:
        approval = approvals.get(self._shelf.store, approval_id) if approval_id else None
        return approval is not None and approval.state is ApprovalState.PENDING

    async def _attend(self, run_id: str, stop: asyncio.Event) -> None:
        """One run's trouble never ends the worker."""
        try:
            await self._finish(run_id, stop)
        except TakenError:
            pass
        except Exception as error:
            if run_id not in self._set_aside_until:
                reason = error.message if isinstance(error, SetupError) else type(error).__name__
                self._say(SET_ASIDE(id=run_id, reason=reason))
            self._set_aside_until[run_id] = time.monotonic() + SET_ASIDE_SECONDS

    async def _finish(self, run_id: str, stop: asyncio.Event) -> None:
        async with journal_of(self._shelf, run_id) as journal:
            run = journal.run
            # Another worker may have got here between our look and our claim.
            ended = run.stopped not in (None, "approval")
            if ended or await asyncio.to_thread(self._undecided, run.approval_id):
                return
            run.unattended = True
            async for shown in drive(self._shelf, await self._chain(run), journal):
                if shown.stopped:
                    self._report(shown)
                elif stop.is_set():
                    return

    async def _chain(self, run: Run) -> Chain:
        names = tuple(run.settings.models)
        if names not in self._chains:
            self._chains[names] = await asyncio.to_thread(
                chain_for, self._shelf, names, persistent=True
            )
        return self._chains[names]

    async def _wind_down(self) -> None:
        """A write that is cancelled leaves its outcome unknown, so steps get time to end."""
        if tasks := list(self._driving.values()):
            await asyncio.wait(tasks, timeout=GRACE_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _say(self, message: Message) -> None:
        _log.warning("%s", message.say(self._shelf.language))

"""Cron on DBOS, which fires each time once, however many workers share the store."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import sqlalchemy as sa
from croniter import CroniterError, croniter  # type: ignore[import-untyped]
from dbos import DBOS, DBOSConfig, error

from dogudana.config.settings import AgentSettings
from dogudana.core import digest
from dogudana.shelf import Shelf
from dogudana.store.database import POSTGRES_OPTIONS, Store, create_privately
from dogudana.text import Phrase, SetupError, nearest

POLL_SECONDS = 1
NOTICED_SECONDS = 5
"""By when every worker's DBOS has seen a new schedule, even on a busy machine."""

BAD_CRON = Phrase(
    'agents.{agent}.schedule: "{schedule}" is not a cron expression that ever comes due. '
    'Write minute, hour, day, month and weekday, such as "0 9 * * 1-5".',
    'agents.{agent}.schedule: "{schedule}" は、実行時刻のある cron 式ではありません。'
    '"0 9 * * 1-5" のように、分、時、日、月、曜日を書いてください。',
)
BAD_ZONE = Phrase(
    'agents.{agent}.timezone: "{zone}" is unknown. Write a name such as "{example}".',
    'agents.{agent}.timezone: "{zone}" は不明です。"{example}" のような名前を書いてください。',
)
IN_CLOUD = Phrase(
    "DBOS__CLOUD would connect the scheduler to its vendor's services. Unset it for the worker.",
    "DBOS__CLOUD があると、スケジューラーが提供元のサービスに接続します。"
    "ワーカーではこの環境変数を外してください。",
)
NO_START = Phrase(
    "The schedules can't be kept in {place}: {reason}",
    "スケジュールを {place} に保存できません: {reason}",
)


def next_time(agent: str, settings: AgentSettings, after: datetime) -> datetime:
    """In the schedule's own time zone. Raises `SetupError` for a bad schedule or zone."""
    try:
        zone = ZoneInfo(settings.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        example = [*nearest(settings.timezone, available_timezones()), "Asia/Tokyo"][0]
        raise SetupError(BAD_ZONE(agent=agent, zone=settings.timezone, example=example)) from None
    try:
        times = croniter(settings.schedule or "", after.astimezone(zone), second_at_beginning=True)
        upcoming: datetime = times.get_next(datetime)
        while is_repeat(settings, upcoming):
            upcoming = times.get_next(datetime)
    except CroniterError:
        raise SetupError(BAD_CRON(agent=agent, schedule=settings.schedule)) from None
    return upcoming


def is_repeat(settings: AgentSettings, at: datetime) -> bool:
    """Whether the clocks went back and show this time again, for a schedule that names its hours.

    One that runs in every hour keeps its pace through the extra hour.
    """
    (_, hours, *_), _ = croniter.expand(settings.schedule or "", second_at_beginning=True)
    local = datetime.fromtimestamp(at.timestamp(), ZoneInfo(settings.timezone))
    return bool(local.fold) and hours != ["*"]


@contextmanager
def firing(
    shelf: Shelf, scheduled: Mapping[str, AgentSettings], fire: Callable[[str, datetime], None]
) -> Iterator[None]:
    """Calls `fire(agent, time)` from a thread; again after a crash, until it has returned."""
    application = f"dogudana-{digest(shelf.name)[:16]}"
    if os.environ.get("DBOS__CLOUD") == "true":
        raise SetupError(IN_CLOUD())
    DBOS(config=_config(application, _database(shelf.store)))

    @DBOS.step(name="add_run", retries_allowed=True, max_attempts=12)
    def add_run(agent: str, at: datetime) -> None:
        fire(agent, at)

    @DBOS.workflow(name="scheduled_run")
    def scheduled_run(at: datetime, agent: str) -> None:
        add_run(agent, at)

    names = {f"{application}-{agent}": agent for agent in scheduled}

    def catch_up() -> None:
        """DBOS counts from when it notices a schedule. A time that did fire is not fired again."""
        with suppress(error.DBOSException, sa.exc.SQLAlchemyError):
            for name in names:
                DBOS.backfill_schedule(name, applied_at, datetime.now(UTC))

    catching_up = threading.Timer(NOTICED_SECONDS, catch_up)
    catching_up.daemon = True
    try:
        try:
            with _launch_lock(shelf.store):
                DBOS.launch()
        except sa.exc.DBAPIError as failure:
            reason = str(failure.orig).partition("\n")[0]
            raise SetupError(NO_START(place=shelf.store.place, reason=reason)) from None
        logging.getLogger("dbos").setLevel(logging.ERROR)
        for stored in DBOS.list_schedules(schedule_name_prefix=application):
            if stored["schedule_name"] not in names:
                DBOS.delete_schedule(stored["schedule_name"])
        DBOS.apply_schedules(
            [
                {
                    "schedule_name": name,
                    "workflow_fn": scheduled_run,
                    "schedule": scheduled[agent].schedule or "",
                    "cron_timezone": scheduled[agent].timezone,
                    "context": agent,
                }
                for name, agent in names.items()
            ]
        )
        applied_at = datetime.now(UTC)
        catching_up.start()
        yield
    finally:
        catching_up.cancel()
        DBOS.destroy(destroy_registry=True)


@contextmanager
def _launch_lock(store: Store) -> Iterator[None]:
    """DBOS migrates under a session lock, which PgBouncer can't keep. A transaction's it can.

    DBOS builds indexes concurrently, which waits for every open snapshot. So this polls where
    `Store.lock` would block, and binds no parameter, whose portal would keep a snapshot open.
    """
    if store.is_sqlite:
        yield
        return
    take = "SELECT pg_try_advisory_xact_lock(hashtextextended('dogudana_schedules', 0))"
    while True:
        with store.writing() as connection:
            if connection.exec_driver_sql(take).scalar():
                yield
                return
        time.sleep(POLL_SECONDS / 4)


def _database(store: Store) -> sa.URL:
    """SQLite has one writer at a time, so DBOS's polling gets a file of its own."""
    if not store.is_sqlite:
        return store.url
    file = Path(f"{store.place}-schedules")
    try:
        create_privately(file)
    except OSError as failure:
        raise SetupError(NO_START(place=file, reason=failure.strerror)) from None
    return store.url.set(database=str(file))


def _config(application: str, url: sa.URL) -> DBOSConfig:
    config: DBOSConfig = {
        "name": application,
        # By default a hash of the code, and an upgrade would strand what had just been fired.
        "application_version": application,
        "system_database_url": url.render_as_string(hide_password=False),
        "dbos_system_schema": "dogudana_schedules",
        "scheduler_polling_interval_sec": POLL_SECONDS,
        "enable_otlp": False,
        # A failed launch is ours to explain.
        "log_level": "CRITICAL",
    }
    if url.get_backend_name() != "sqlite":
        config["db_engine_kwargs"] = {"connect_args": dict(POSTGRES_OPTIONS)}
    return config

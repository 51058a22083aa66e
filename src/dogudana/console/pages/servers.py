"""Servers that are down, and tools that are held since their server changed."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from anyio import from_thread

from dogudana.config.lock_file import lock_path
from dogudana.console.request import RefusedError, Visit, conflicts, not_found
from dogudana.core import UnreachableError, digest
from dogudana.diff.holds import why_held
from dogudana.diff.report import as_text
from dogudana.shelf import Shelf, lock
from dogudana.text import Message, Phrase

T = TypeVar("T")

WAIT_SECONDS = 10

LOST = Phrase("Its connection was lost.", "接続が切れました。")
BACK = Phrase("Server {server} answers again.", "サーバー {server} に再び接続できました。")
STILL_DOWN = Phrase(
    "Server {server} is still down. {why}", "サーバー {server} はまだ停止しています。{why}"
)
TOO_SLOW = Phrase(
    "A server gave no answer in time, and nothing was changed.",
    "サーバーが時間内に応答しなかったため、何も変更していません。",
)
CHANGED_AGAIN = Phrase(
    "What waits is no longer the change that you were shown, so nothing was accepted. "
    "Open the page again.",
    "表示した後に内容が変わったため、何も受け入れていません。ページを開き直してください。",
)
ACCEPTED = Phrase("Accepted into {file}.", "{file} に受け入れました。")
NO_SHELF_FILE = Phrase(
    "A change is accepted into the lock file beside a shelf file. `dogudana init` writes both.",
    "変更はシェルフファイルの隣のロックファイルに受け入れます。"
    "`dogudana init` で両方を作成できます。",
)


@dataclass(frozen=True, slots=True)
class Outage:
    id: str
    server: str
    why: Message
    has_started: bool
    """One that never has is tried again by the shelf itself."""


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    holds: list[Message]
    report: str
    seal: str
    obstacle: Phrase | Message | None
    """Why it can't be accepted here."""


def outages(shelf: Shelf) -> list[Outage]:
    lifecycle, found = shelf.catalog.lifecycle, []
    for name in list(lifecycle.sources):
        failure = lifecycle.failures.get(name)
        if failure or (name in lifecycle.up and not lifecycle.is_healthy(name)):
            why = failure.message if failure else LOST()
            found.append(Outage(f"server_{digest(name)[:12]}", name, why, failure is None))
    return found


def change_id(shelf: Shelf) -> str | None:
    """It stays the same for as long as the holds do, and asks no server."""
    held = shelf.catalog.review.held
    told = [[t.server, t.name, t.current and t.current.to_mcp()] for t in held]
    return f"change_{digest(told)[:12]}" if held else None


def change(visit: Visit) -> Change | None:
    """All that accepting would accept, which with a lock file may be more than the holds."""
    shelf = visit.shelf
    if not (id := change_id(shelf)):
        return None
    obstacle: Phrase | Message | None = None if shelf.file else NO_SHELF_FILE
    try:
        diff = _awaited(lock.waiting(shelf))
    except RefusedError as refusal:
        diff, obstacle = lock.held(shelf), refusal.why
    if not diff.changes:  # It has been accepted, and the shelf is about to read that.
        return None
    holds = [why_held(tool.name, tool.hold) for tool in shelf.catalog.review.held]
    return Change(id, holds, as_text(diff, visit.language), lock.seal(diff), obstacle)


def accept(visit: Visit) -> list[Message]:
    if not visit.shelf.file:
        raise RefusedError(409, NO_SHELF_FILE)
    path = lock_path(visit.shelf.file)
    if not _awaited(lock.accept(visit.shelf, path, visit.fields.get("seal", ""))):
        raise RefusedError(409, CHANGED_AGAIN)
    return [ACCEPTED(file=path.name)]


def reconnect(visit: Visit) -> list[Message]:
    name, lifecycle = visit.fields.get("server", ""), visit.shelf.catalog.lifecycle
    if name not in lifecycle.up:
        raise not_found()
    try:
        _awaited(lifecycle.at_home(lifecycle.sources[name].ready()))
    except UnreachableError as error:
        raise RefusedError(502, STILL_DOWN(server=name, why=error)) from None
    return [BACK(server=name)]


def _awaited(work: Coroutine[Any, Any, T]) -> T:
    """Pages run in threads, and servers on the event loop."""
    try:
        with conflicts():
            return from_thread.run(asyncio.wait_for, work, WAIT_SECONDS)
    except TimeoutError:
        raise RefusedError(504, TOO_SLOW) from None

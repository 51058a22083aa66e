"""Runs blocking functions off the event loop.

The loop's own executor won't do: a few slow tools or approvers would take all its threads,
which the store needs, and the interpreter would wait at exit for a tool that hangs.
"""

import asyncio
import contextlib
import contextvars
import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

_IDLE_SECONDS = 30

_Outcome: TypeAlias = tuple[Any, BaseException | None]
_Inbox: TypeAlias = SimpleQueue[tuple[Callable[[], Any], asyncio.Future[_Outcome]]]
_idle: list[_Inbox] = []

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


async def in_thread(function: Callable[[], Any]) -> Any:
    """The function's value. Cancelling stops the wait; nothing can stop the thread."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_work, args=(inbox,), name="dogudana-tool", daemon=True).start()
    done: asyncio.Future[_Outcome] = asyncio.get_running_loop().create_future()
    context = contextvars.copy_context()
    inbox.put((lambda: context.run(function), done))
    value, error = await done
    if error is not None:
        raise error
    return value


def _work(inbox: _Inbox) -> None:
    while True:
        try:
            _run(inbox, *inbox.get(timeout=_IDLE_SECONDS))
        except Empty:
            # If the inbox is no longer listed, it was just taken and a job is on its way.
            with contextlib.suppress(ValueError):
                _idle.remove(inbox)
                return


def _run(inbox: _Inbox, job: Callable[[], Any], done: asyncio.Future[_Outcome]) -> None:
    outcome: _Outcome
    try:
        outcome = job(), None
    except BaseException as error:
        outcome = None, error
    _idle.append(inbox)
    with contextlib.suppress(RuntimeError):  # The loop has closed: nobody waits any more.
        done.get_loop().call_soon_threadsafe(_deliver, done, outcome)


def _deliver(done: asyncio.Future[_Outcome], outcome: _Outcome) -> None:
    if not done.cancelled():
        done.set_result(outcome)

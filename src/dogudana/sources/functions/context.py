"""What a tool can know of, and do within, the call that it serves."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Mapping
from copy import deepcopy
from types import MappingProxyType
from typing import Any

from dogudana.core import Call, Json, Language
from dogudana.masking import scrub_progress


class Context:
    """Given to a tool's parameter of this type, which the model never sees.

    In an async tool, await `call` and `progress`. In a sync tool they block, and return directly.
    """

    def __init__(self, call: Call) -> None:
        self._call = call
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._ended = False

    @property
    def caller(self) -> str:
        """The OS user, or the holder of the token."""
        return self._call.caller.name

    @property
    def role(self) -> str | None:
        return self._call.caller.role

    @property
    def claims(self) -> Mapping[str, Any]:
        """What the caller's token, or `claims=`, says of them."""
        return MappingProxyType(deepcopy(dict(self._call.caller.claims)))

    @property
    def language(self) -> Language:
        return self._call.language

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> Any:
        """Tell the caller how far the work has come, if they listen."""
        said = message and scrub_progress(str(message), self._call)
        return self._on_loop(lambda: self._call.client.progress(done, total, said))

    def call(self, name: str, arguments: Json = None) -> Any:
        """The `Result` of another tool, called through the guards as the same caller and role."""
        return self._on_loop(lambda: self._call.nested(self._call, name, arguments))

    def _on_loop(self, start: Callable[[], Awaitable[Any]]) -> Any:
        if threading.get_ident() == self._loop_thread:
            return start()
        return asyncio.run_coroutine_threadsafe(self._for_thread(start), self._loop).result()

    async def _for_thread(self, start: Callable[[], Awaitable[Any]]) -> Any:
        if self._ended:
            raise asyncio.CancelledError
        task = asyncio.current_task()
        assert task is not None
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return await start()

    def _end(self) -> None:
        """A thread outlives a call that timed out; it must not go on calling tools."""
        self._ended = True
        for task in self._tasks:
            task.cancel()

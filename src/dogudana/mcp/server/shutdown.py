"""Graceful shutdown: signals ask a service to stop, and its shelf is always closed."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


class Stop:
    def __init__(self) -> None:
        self.asked = asyncio.Event()
        self.forced = asyncio.Event()
        """Set by a second signal: wait for nothing more."""

    def ask(self) -> None:
        (self.forced if self.asked.is_set() else self.asked).set()


async def run(
    shelf: AbstractAsyncContextManager[object], service: Callable[[Stop], Awaitable[None]]
) -> None:
    """Run the service on the open shelf, or catalog. No signal cuts the closing short."""
    stop = Stop()
    with _on_signals(stop):
        async with AsyncExitStack() as stack:
            async with until(stop.asked):
                await stack.enter_async_context(shelf)
            if not stop.asked.is_set():
                await service(stop)


@asynccontextmanager
async def until(event: asyncio.Event) -> AsyncIterator[None]:
    """Leave the block, by cancelling it, once the event is set."""

    async def watch() -> None:
        await event.wait()
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if not limit.expired():
            raise


@contextmanager
def _on_signals(stop: Stop) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    before = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.ask))
        for number in _SIGNALS
        # As under nohup.
        if number.name != "SIGHUP" or signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

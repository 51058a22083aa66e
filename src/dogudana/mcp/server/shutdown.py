"""Opening a shelf, and closing it however the process is asked to end."""

import asyncio
import gc
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)

from pydantic import BaseModel

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]

# New objects between two collections. The default of 700 is less than the calls in flight hold.
_OBJECTS_WHILE_STARTING = 30_000
_OBJECTS_WHILE_SERVING = 4_000


class Stop:
    def __init__(self) -> None:
        self.asked = asyncio.Event()
        self.insisted = asyncio.Event()
        """Asked a second time: wait for nothing more."""

    def ask(self) -> None:
        (self.insisted if self.asked.is_set() else self.asked).set()


def expect_imports() -> None:
    """Make importing cheaper, until the service has started."""
    # Start-up makes many objects and little garbage, and collecting would cost a sixth of it.
    gc.set_threshold(_OBJECTS_WHILE_STARTING)
    # The SDK defines hundreds of models, and we use a few. Each is then built at its first use.
    BaseModel.model_config["defer_build"] = True


def _settle() -> None:
    BaseModel.model_config.pop("defer_build", None)
    # What is loaded by now stays, so the collector need not walk it again and again.
    gc.freeze()
    gc.set_threshold(_OBJECTS_WHILE_SERVING)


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
                # At the service's first wait, and so after its own imports.
                asyncio.get_running_loop().call_soon(_settle)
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

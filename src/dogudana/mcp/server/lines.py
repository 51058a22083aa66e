"""Lines to and from a client's streams, without ever blocking the event loop.

A thread works with a pipe, a file or a terminal on every system, but waking one costs a sixth of a
call. So the loop reads and writes a pipe itself, whenever the system says that it won't block.
The streams are never made non-blocking, since other processes may share them.
"""

import asyncio
import codecs
import os
import queue
import select
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase

from dogudana.core import MAX_MESSAGE_BYTES

EDGE = 1024
"""How much of each end of a line is sure to be kept."""
_CHUNK = 2**16


def _is_pipe(stream: BufferedIOBase) -> bool:
    """Or the socket that Node gives in its place. Windows can wait on neither."""
    mode = os.fstat(stream.fileno()).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


class LineSplitter:
    def __init__(self) -> None:
        self._line = bytearray()

    def feed(self, data: bytes) -> Iterator[bytes]:
        """The lines that end here and hold something. No data means the end of the input.

        A line past the limit loses its middle, and stays past it.
        """
        for piece in (data or b"\n").splitlines(keepends=True):
            self._line += piece
            del self._line[MAX_MESSAGE_BYTES + len(b"\r\n") : -EDGE]
            if piece.endswith(b"\n"):
                content = bytes(self._line).removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n")
                self._line.clear()
                if content and not content.isspace():
                    yield content


@contextmanager
def reading(stream: BufferedIOBase) -> Iterator[asyncio.Queue[bytes]]:
    """A queue that gets each line, and then an empty one."""
    lines, splitter, loop = asyncio.Queue[bytes](), LineSplitter(), asyncio.get_running_loop()

    def read() -> bytes:
        try:
            return stream.read1(_CHUNK)
        except OSError:
            return b""

    def take(data: bytes) -> None:
        for line in splitter.feed(data):
            lines.put_nowait(line)
        if not data:
            lines.put_nowait(b"")

    def when_readable() -> None:
        take(data := read())
        if not data:
            loop.remove_reader(stream)

    def in_thread() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            for data in iter(read, b""):
                loop.call_soon_threadsafe(take, data)
            loop.call_soon_threadsafe(take, b"")

    if _is_pipe(stream):
        loop.add_reader(stream, when_readable)
        try:
            yield lines
        finally:
            loop.remove_reader(stream)
    else:
        # Blocked on a read, it can't be stopped; it ends with the process.
        threading.Thread(target=in_thread, daemon=True).start()
        yield lines


class LineWriter:
    """A client that stops reading holds up only the thread."""

    def __init__(self, stream: BufferedIOBase, on_broken: Callable[[], None]) -> None:
        self._stream, self._is_pipe = stream, _is_pipe(stream)
        self._lines = queue.Queue[bytes]()
        loop = asyncio.get_running_loop()

        def in_thread() -> None:
            try:
                with stream:
                    for line in iter(self._lines.get, b""):
                        stream.write(line)
                        stream.flush()
                        self._lines.task_done()
            except OSError:
                with suppress(RuntimeError):  # The loop has closed.
                    loop.call_soon_threadsafe(on_broken)

        self._thread = threading.Thread(target=in_thread, daemon=True)
        self._thread.start()

    def write(self, line: bytes) -> None:
        if self._is_pipe and len(line) <= select.PIPE_BUF and not self._lines.unfinished_tasks:
            # The thread meets any fault again, and reports it.
            with suppress(OSError, ValueError):
                if select.select([], [self._stream], [], 0)[1]:
                    line = line[os.write(self._stream.fileno(), line) :]
        if line:
            self._lines.put(line)

    def finish(self) -> None:
        """Blocks for up to a second."""
        self._lines.put(b"")
        self._thread.join(timeout=1)

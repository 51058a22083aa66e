"""A scroll's chunks on their way to the store."""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

_MOST_IN_MEMORY = 4 * 2**20


class Chunks:
    """Those of a huge result wait in a temporary file, since the result is still in memory."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._bounds = [0]

    @property
    def size(self) -> int:
        return self._bounds[-1]

    def append(self, chunk: bytes) -> None:
        self._file.seek(self.size)
        self._bounds.append(self.size + self._file.write(chunk))

    def read(self, number: int) -> bytes:
        self._file.seek(self._bounds[number])
        return self._file.read(self._bounds[number + 1] - self._bounds[number])

    def __iter__(self) -> Iterator[bytes]:
        return map(self.read, range(len(self._bounds) - 1))

    def close(self) -> None:
        self._file.close()

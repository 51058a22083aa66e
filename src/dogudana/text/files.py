"""Reading users' text files."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeAlias

import webencodings

from dogudana.text.phrases import Phrase, SetupError

MAX_FILE_BYTES = 64 * 2**20
_CHUNK = 2**16

Stamp: TypeAlias = tuple[int, int, int] | None

UNREADABLE = Phrase("{file}: can't be read: {reason}.", "{file}: 読み込めません: {reason}。")
UNWRITABLE = Phrase("{file}: can't be written: {reason}.", "{file}: 書き込めません: {reason}。")
TOO_LARGE = Phrase(
    "{file}: larger than the limit of {limit} MiB. Split it.",
    "{file}: 上限の {limit} MiB を超えています。分割してください。",
)
NOT_UNICODE = Phrase(
    "{file}:{line}: not UTF-8, nor UTF-16 with a byte order mark. Save the file as UTF-8.",
    "{file}:{line}: UTF-8 でも BOM 付きの UTF-16 でもありません。UTF-8 で保存し直してください。",
)
HAS_NUL = Phrase(
    "{file}: holds NUL characters, as UTF-32 and UTF-16 without a byte order mark do. "
    "Save the file as UTF-8.",
    "{file}: NUL 文字を含んでいます。UTF-32 か、BOM のない UTF-16 のようです。"
    "UTF-8 で保存し直してください。",
)


def user_path(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a user who does not exist."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            # One read would set aside room for the largest file.
            chunks = iter(lambda: file.read(_CHUNK), b"")
            return decode(b"".join(islice(chunks, MAX_FILE_BYTES // _CHUNK + 1)), str(path))
    except OSError as error:
        raise SetupError(UNREADABLE(file=path, reason=error.strerror)) from None


def replace_text(path: Path, text: str) -> None:
    """All at once, so that no reader meets half a file and a full disk loses nothing."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise SetupError(UNWRITABLE(file=path, reason=error.strerror)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def decode(data: bytes, name: str) -> str:
    """UTF-8, or whichever of UTF-8 and UTF-16 a byte order mark names. Line ends stay."""
    if len(data) > MAX_FILE_BYTES:
        raise SetupError(TOO_LARGE(file=name, limit=MAX_FILE_BYTES // 2**20))
    try:
        return _without_nul(webencodings.decode(data, "utf-8", errors="strict")[0], name)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SetupError(NOT_UNICODE(file=name, line=line)) from None


def read_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """Those that are not blank, each as it arrives, so that a program can wait for its answer."""
    first = stream.readline()
    if first.endswith(b"\n"):
        first = first.ljust(3, b"\n")  # Or the decoder would wait for a byte order mark's length.
    number, unfinished = 1, ""
    try:
        for text in webencodings.iter_decode(chain([first], stream), "utf-8", errors="strict")[0]:
            *lines, unfinished = re.split("[\r\n]", unfinished + _without_nul(text, name))
            yield from filter(None, map(str.strip, lines))
            number += text.count("\n")
    except UnicodeDecodeError:
        raise SetupError(NOT_UNICODE(file=name, line=number)) from None
    yield from filter(None, [unfinished.strip()])


def _without_nul(text: str, name: str) -> str:
    if "\0" in text:
        raise SetupError(HAS_NUL(file=name))
    return text


def stamp_of(path: Path) -> Stamp:
    """What changes when the file is saved."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino

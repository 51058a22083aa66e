"""Writing overlays into a shelf file, with its comments and layout kept."""

import json
import os
import shutil
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Comment, Table, Whitespace

from dogudana.core import JsonObject
from dogudana.text import Phrase, SetupError, read_text

UNWRITABLE = Phrase("{file}: can't be written: {reason}.", "{file}: 書き込めません: {reason}。")
WRITE_BY_HAND = Phrase(
    "The shelf file was left as it is, since its layout can't safely take these overlays. Add "
    "them yourself:\n{overlays}",
    "シェルフファイルの書き方では安全に追記できないため、変更していません。"
    "次の内容を追加してください:\n{overlays}",
)


def with_overlays(text: str, overlays: Mapping[str, JsonObject]) -> str:
    """`overlays` holds keys for each `[tools.X]`, which replace only the same keys there."""
    document, wanted = tomlkit.parse(text.replace("\r\n", "\n")), tomllib.loads(text)
    new = {key: keys for key, keys in overlays.items() if key not in wanted.get("tools", {})}
    for key in overlays.keys() - new.keys():
        with _above_closing_comments(document["tools"][key]) as table:
            _merge(table, overlays[key])
    written = tomlkit.dumps(document)
    if new:
        written = f"{written.rstrip()}\n\n{tomlkit.dumps({'tools': new})}".lstrip()
    _merge(wanted, {"tools": dict(overlays)} if overlays else {}, inline=False)
    # tomlkit can misplace a key among dotted ones, which would move other rules.
    if _parsed(written) != wanted:
        raise SetupError(WRITE_BY_HAND(overlays=tomlkit.dumps({"tools": overlays})))
    return written.replace("\n", "\r\n") if "\r\n" in text else written


def write_overlays(path: Path, overlays: Mapping[str, JsonObject]) -> None:
    """In the file's own encoding. It is replaced whole, so a full disk can't cut it short."""
    text, path = with_overlays(read_text(path), overlays), path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        shutil.copy(path, draft)
        draft.write_bytes(text.encode(json.detect_encoding(path.read_bytes())))
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise SetupError(UNWRITABLE(file=path, reason=error.strerror)) from None


def _parsed(text: str) -> JsonObject | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


@contextmanager
def _above_closing_comments(table: Any) -> Iterator[Any]:
    """A comment that ends a table is about the next one, and must stay beside it."""
    body, closing = table.value.body if isinstance(table, Table) else [], []
    while body and isinstance(body[-1][1], Comment | Whitespace):
        closing.append(body.pop())
    yield table
    body += reversed(closing)


def _merge(table: MutableMapping[str, Any], keys: JsonObject, *, inline: bool = True) -> None:
    for key, value in keys.items():
        if isinstance(value, dict) and isinstance(table.get(key), Mapping):
            _merge(table[key], value, inline=inline)
        elif isinstance(value, dict) and inline:
            written = tomlkit.inline_table()
            written.update(value)
            table[key] = written
        else:
            table[key] = value

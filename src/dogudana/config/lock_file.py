"""`NAME.lock`: the definitions that a shelf's owner has reviewed, as indented JSON."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from dogudana.core import JsonObject, Snapshot, dump_json, load_json
from dogudana.text import Phrase, SetupError, read_text, visible

FORMAT = 1
Lock: TypeAlias = Mapping[str, Snapshot]
"""By the server's name in the shelf file."""

DAMAGED = Phrase(
    "{file}: the lock file is damaged ({reason}), so nothing is served. Restore it, or delete it "
    "and run `dogudana lock` to review everything again.",
    "{file}: ロックファイルが壊れているため ({reason})、何も配信しません。元に戻すか、削除してから "
    "`dogudana lock` ですべてを確認し直してください。",
)
TOO_NEW = Phrase(
    "{file} has format {found}, but this Dogudana reads up to {known}. Upgrade Dogudana.",
    "{file} の形式は {found} ですが、この Dogudana が読めるのは {known} までです。"
    "Dogudana を更新してください。",
)
UNWRITABLE = Phrase("{file}: can't be written: {reason}.", "{file}: 書き込めません: {reason}。")


class _Named(TypedDict):
    name: str


class _Tool(_Named):
    inputSchema: Any


class _Server(TypedDict):
    instructions: str | None
    capabilities: dict[str, Any]
    tools: list[_Tool]
    prompts: list[_Named]


class _File(TypedDict):
    dogudana_lock: Literal[1]
    servers: dict[str, _Server]


def lock_path(shelf_file: Path) -> Path:
    return shelf_file.with_suffix(".lock")


def read_lock(path: Path) -> Lock | None:
    """None only if there is no such file: a broken link is damage too."""
    if not (path.exists() or path.is_symlink()):
        return None
    try:
        value = load_json(read_text(path), object_pairs_hook=_without_repeats)
        found = value.get("dogudana_lock") if isinstance(value, dict) else None
        if isinstance(found, int) and found > FORMAT:
            raise SetupError(TOO_NEW(file=path, found=found, known=FORMAT))
        TypeAdapter(_File).validate_python(value, strict=True)
        for server in value["servers"].values():
            for kind in ("tools", "prompts"):
                _without_repeats([(entry["name"], entry) for entry in server[kind]])
    except ValidationError as error:
        fault = error.errors()[0]
        reason = f"/{'/'.join(map(str, fault['loc']))}: {fault['msg']}"
        raise SetupError(DAMAGED(file=path, reason=reason)) from None
    except (ValueError, RecursionError) as error:
        raise SetupError(DAMAGED(file=path, reason=error)) from None
    return {name: Snapshot.from_json(server) for name, server in value["servers"].items()}


def lock_text(lock: Lock) -> str:
    """Sorted by name, so that a server's order of listing changes nothing."""
    servers = {name: lock[name].to_json() for name in sorted(lock)}
    for server in servers.values():
        for kind in ("tools", "prompts"):
            server[kind].sort(key=lambda entry: entry["name"])
    text = dump_json({"dogudana_lock": FORMAT, "servers": servers}, ensure_ascii=False, indent=2)
    # Japanese stays readable. What a reviewer could not see, or UTF-8 not hold, is an escape.
    hidden = {ord(c): json.dumps(c)[1:-1] for c in set(text) if visible(c) != c}
    return text.translate(hidden) + "\n"


def write_lock(path: Path, lock: Lock) -> None:
    """Replaced whole, so that a running shelf never reads half of it."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(lock_text(lock).encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise SetupError(UNWRITABLE(file=path, reason=error.strerror)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _without_repeats(members: list[tuple[str, Any]]) -> JsonObject:
    """A bad merge can leave a name twice, and the reviewer may have read the other one."""
    if len(value := dict(members)) < len(members):
        [(name, _)] = Counter(key for key, _ in members).most_common(1)
        raise ValueError(f"{json.dumps(name)} is there twice")
    return value

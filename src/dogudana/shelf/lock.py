"""What a shelf's sources offer now, how that differs from its lock file, and accepting it.

The functions here take a shelf whose catalog is open.
"""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from dogudana.config.lock_file import Lock, lock_path, read_lock, write_lock
from dogudana.core import (
    Client,
    Definition,
    JsonObject,
    Offer,
    ProtocolError,
    Risk,
    Snapshot,
    Source,
    UnreachableError,
    digest,
)
from dogudana.core.snapshot import by_name
from dogudana.diff import tool_changes
from dogudana.diff.report import as_json
from dogudana.diff.servers import Diff
from dogudana.schema.walk import listed
from dogudana.text import Message, Phrase

if TYPE_CHECKING:
    from dogudana.shelf.shelf import Shelf

_NO_SUCH_METHOD = -32601

STARTING = Phrase("Server {server} is still starting.", "サーバー {server} は起動中です。")
NO_PROMPTS = Phrase(
    "Server {server} did not list its prompts: {reason}",
    "サーバー {server} からプロンプトの一覧を取得できませんでした: {reason}",
)


@dataclass(frozen=True, slots=True)
class Offered:
    """What the sources say now, before overlays and without their secrets."""

    snapshots: Lock
    failures: dict[str, Message]
    """Why each of the other servers could not be read."""

    def since(self, reviewed: Lock) -> Diff:
        """A server that is down is taken to be as it was."""
        kept = {name: reviewed[name] for name in self.failures if name in reviewed}
        return Diff(reviewed, {**self.snapshots, **kept})

    def accept(self, path: Path) -> bool:
        """Write the lock file, unless it already says the same. Returns whether it was written."""
        reviewed = read_lock(path)
        lock = dict(self.since(reviewed or {}).new)
        for name, old in (reviewed or {}).items():
            if name in lock:
                lock[name] = _as_written(old, lock[name])
        if reviewed is not None and lock == reviewed and not Diff(reviewed, lock).changes:
            return False
        write_lock(path, lock)
        return True


async def offered(shelf: Shelf) -> Offered:
    catalog = shelf.catalog
    failures = {name: error.message for name, error in catalog.failures.items()}
    failures |= {name: STARTING(server=name) for name in catalog.lifecycle.starting}
    snapshots: dict[str, Snapshot] = {}

    async def take(name: str, source: Source) -> None:
        try:
            prompts = await catalog.lifecycle.at_home(_prompts(source))
        except (ProtocolError, UnreachableError) as error:
            failures[name] = NO_PROMPTS(server=name, reason=error)
            return
        server = catalog.settings.servers.get(name)
        tools = (
            _recorded(offer, source)
            for offer in source.offers
            if server is None or server.admits(offer.definition.name, *offer.aliases)
        )
        snapshots[name] = Snapshot(
            by_name(tools),
            {one["name"]: source.masked(one) | {"name": one["name"]} for one in prompts},
            source.masked(source.instructions),
            source.masked(dict(source.capabilities)),
        )

    await asyncio.gather(*(take(*one) for one in catalog.sources.items() if one[0] not in failures))
    return Offered({name: snapshots[name] for name in sorted(snapshots)}, failures)


async def waiting(shelf: Shelf) -> Diff:
    """The changes that wait for `dogudana lock`. `diff.report` renders them."""
    reviewed = read_lock(lock_path(shelf.file)) if shelf.file else None
    return held(shelf) if reviewed is None else (await offered(shelf)).since(reviewed)


def seal(diff: Diff) -> str:
    """Stands for exactly these changes."""
    return digest(as_json(diff, "en"))


async def accept(shelf: Shelf, path: Path, shown: str) -> bool:
    """Write the lock file, but only if what waits still has the seal that a person was shown."""
    reviewed, before = read_lock(path), held(shelf)
    now = await offered(shelf)
    # Without a lock file the diff is not read from `now`, so it must hold on both sides of it.
    diffs = (before, held(shelf)) if reviewed is None else (now.since(reviewed),)
    if any(seal(diff) != shown for diff in diffs):
        return False
    now.accept(path)
    return True


def held(shelf: Shelf) -> Diff:
    """The changes to the tools that are held, which is all that waits without a lock file."""
    tools = shelf.catalog.review.held
    old, new = {}, {}
    for server in {tool.server for tool in tools}:
        own, source = [t for t in tools if t.server == server], shelf.catalog.sources[server]
        old[server] = Snapshot({t.name: _masked(t.reviewed, source) for t in own if t.reviewed})
        new[server] = Snapshot({t.name: _masked(t.current, source) for t in own if t.current})
    return Diff(old, new)


async def _prompts(source: Source) -> list[JsonObject]:
    if "prompts" not in source.capabilities:
        return []
    try:
        result = await source.request("prompts/list", {}, Client())
    except ProtocolError as error:
        if error.code != _NO_SUCH_METHOD:
            raise
        return []
    prompts = reversed(listed(result, "prompts"))  # Of two with one name, the first stands.
    return [one for one in prompts if isinstance(one, dict) and isinstance(one.get("name"), str)]


def _recorded(offer: Offer, source: Source) -> Definition:
    """A risk that is declared in code is recorded as the annotations that clients are sent."""
    definition = offer.definition
    if risk := offer.settings.get("risk"):
        hints = {"readOnlyHint": risk == Risk.READ, "destructiveHint": risk == Risk.DESTRUCTIVE}
        definition = replace(definition, annotations=definition.annotations | hints)
    return _masked(definition, source)


def _masked(definition: Definition, source: Source) -> Definition:
    return Definition.from_mcp(source.masked(definition.to_mcp()) | {"name": definition.name})


def _as_written(old: Snapshot, new: Snapshot) -> Snapshot:
    """With each unchanged tool spelled as before, since some servers shuffle keys and lists."""
    tools = {
        name: old.tools[name]
        if name in old.tools and not tool_changes(old.tools[name], tool)
        else tool
        for name, tool in new.tools.items()
    }
    return replace(new, tools=tools)

"""What is served of servers that change: the reviewed definitions, and tools that are held.

With a lock file, that is the review. Without one, it is what the shelf last served, and only a
change that would void a rule is held.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn

from dogudana.config.lock_file import Lock
from dogudana.config.settings import ServerSettings, ShelfSettings
from dogudana.config.tool_tables import ToolTables
from dogudana.core import Call, Definition, Hold, Offer, Snapshot, Source, UnreachableError
from dogudana.core.snapshot import by_name
from dogudana.diff import Kind, is_riskier, tool_changes
from dogudana.inference.operations import aliases_of
from dogudana.inference.risk import assess
from dogudana.shelf.lifecycle import Lifecycle
from dogudana.shelf.memory import Memory


@dataclass(frozen=True, slots=True)
class HeldTool:
    server: str
    name: str
    """The server's own."""
    hold: Hold
    reviewed: Definition | None
    current: Definition | None


class Review:
    def __init__(
        self, lifecycle: Lifecycle, settings: ShelfSettings, lock: Lock, memory: Memory
    ) -> None:
        self._settings, self._memory = settings, memory
        self._tables = ToolTables(settings.tools)
        self.offers: dict[str, list[Offer]] = {}
        self.snapshots: dict[str, Snapshot] = {}
        """What is known of each source that is up or on its way."""
        self.to_remember: dict[str, Snapshot] = {}
        self.held: list[HeldTool] = []
        sources = lifecycle.sources
        up = {name: sources[name] for name in lifecycle.up if sources[name].needs_start}
        self._lost = {name: dict(self._ruled_but_gone(name, up[name])) for name in up}
        for name, source in sources.items():
            reviewed = lock.get(name)
            if name in up:
                self._add(name, source, reviewed)
            elif not source.needs_start:  # Python tools are their owner's code.
                self.offers[name] = list(source.offers)
                self.snapshots[name] = Snapshot({}, {}, source.instructions, source.capabilities)
            else:
                known = reviewed or memory.expected(name, self._server(name))
                self._expect(name, known if name in lifecycle.starting else None)

    def _server(self, name: str) -> ServerSettings:
        return self._settings.servers.get(name) or ServerSettings.model_construct()

    def _expect(self, server: str, known: Snapshot | None) -> None:
        """List what it had before. A call waits for the start, and then finds its tool afresh."""
        self.offers[server] = [_absent(each) for each in known.tools.values()] if known else []
        if known:
            self.snapshots[server] = known

    def _add(self, server: str, source: Source, reviewed: Snapshot | None) -> None:
        if reviewed is None:
            offers = [self._against_memory(server, offer) for offer in source.offers]
        else:
            offers = [self._against_lock(server, source, o, reviewed) for o in source.offers]
            present = {offer.definition.name for offer in offers}
            offers += (
                self._hold(server, _absent(old), Hold.REMOVED, old)
                for name, old in reviewed.tools.items()
                if name not in present and self._server(server).admits(name, *aliases_of(old))
            )
            # The same order as before the start, so that providers' caches hold.
            offers.sort(key=lambda offer: offer.definition.name)
        self.offers[server] = offers
        tools = by_name(o.definition for o in offers if o.held is None or o.held.is_listed)
        instructions = (reviewed or source).instructions
        now = Snapshot(
            tools, reviewed.prompts if reviewed else {}, instructions, source.capabilities
        )
        self.snapshots[server] = now
        # A lost tool stays in mind for as long as its rule is in the shelf file.
        self.to_remember[server] = replace(now, tools=tools | self._lost[server])

    def _against_lock(self, server: str, source: Source, offer: Offer, lock: Snapshot) -> Offer:
        name = offer.definition.name
        if not self._server(server).admits(name, *offer.aliases):
            return offer
        if (old := lock.tools.get(name)) is None:
            return self._hold(server, offer, Hold.ADDED, None)
        if old == offer.definition:
            return offer
        current = Definition.from_mcp(source.masked(offer.definition.to_mcp()) | {"name": name})
        if old == current:
            return offer
        kinds = {change.kind for change in tool_changes(old, current)}
        if self._outgrew_its_declared_risk(server, old, current):
            kinds.add(Kind.RISKIER)
        for kind in (Kind.RISKIER, Kind.BREAKING):
            if kind in kinds:
                return self._hold(server, replace(offer, definition=current), Hold(kind), old)
        return replace(offer, definition=old)

    def _against_memory(self, server: str, offer: Offer) -> Offer:
        new, remembered, settings = offer.definition, self._memory.get(server), self._server(server)
        if remembered is None or not settings.admits(new.name, *offer.aliases):
            return offer
        key, old = settings.key_of(new.name), remembered.tools.get(new.name)
        if old is None:
            # It may be the lost tool under another name, unless its owner has written of it.
            may_be_renamed = any(self._lost.values()) and not self._tables.names(key)
            return self._hold(server, offer, Hold.ADDED, None) if may_be_renamed else offer
        if old == new:
            return offer
        if self._tables.ruled_by_patterns(key) & (old.parameters.keys() - new.parameters.keys()):
            return self._hold(server, offer, Hold.BREAKING, old)
        if self._outgrew_its_declared_risk(server, old, new):
            return self._hold(server, offer, Hold.RISKIER, old)
        return offer

    def _outgrew_its_declared_risk(self, server: str, old: Definition, new: Definition) -> bool:
        tables = self._tables.of(self._server(server).key_of(old.name), old.parameters)
        declared = [table.risk.level for table in tables.values() if table.risk]
        return bool(declared) and is_riskier(old, new) and assess(new)[0].level > min(declared)

    def _hold(self, server: str, offer: Offer, hold: Hold, old: Definition | None) -> Offer:
        current = None if hold is Hold.REMOVED else offer.definition
        self.held.append(HeldTool(server, offer.definition.name, hold, old, current))
        # A new tool keeps only its name, so that no text of it can reach a model.
        bare = Definition(offer.definition.name, input_schema={"type": "object"})
        return replace(offer, definition=old or bare, run=_unreachable, held=hold)

    def _ruled_but_gone(self, server: str, source: Source) -> Iterator[tuple[str, Definition]]:
        remembered, settings = self._memory.get(server), self._server(server)
        present = {offer.definition.name for offer in source.offers}
        for name, old in remembered.tools.items() if remembered else ():
            key = settings.key_of(name)
            if name not in present and (
                settings.excludes(name, *aliases_of(old))
                or settings.asks(name, *aliases_of(old))
                or self._tables.is_ruled(key, old.parameters)
            ):
                yield name, old


def _absent(definition: Definition) -> Offer:
    return Offer(definition, _unreachable, aliases=aliases_of(definition))


async def _unreachable(call: Call) -> NoReturn:
    raise UnreachableError("", sent=False)

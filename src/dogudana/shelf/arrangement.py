"""Every source's tools under the shelf's overlays, as they stand at one moment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dogudana.config.settings import ShelfSettings, ToolSettings
from dogudana.config.shelf_file import checked
from dogudana.core import Language, Offer, Source, Tool
from dogudana.shelf.mentions import renamed, with_texts
from dogudana.shelf.overlay import Overlay, Setting
from dogudana.text import Message, Phrase, nearest

NO_TOOL = Phrase(
    "no server has a tool called `{name}` (nearest: {nearest}).",
    "`{name}` というツールを持つサーバーがありません (近い名前: {nearest})。",
)

_PLAIN = ToolSettings()


class Arrangement:
    def __init__(
        self,
        sources: Mapping[str, Source],
        offers: Mapping[str, Sequence[Offer]],
        settings: ShelfSettings,
        language: Language,
    ) -> None:
        self.tools: list[Tool] = []
        self.misfits: list[tuple[str, Message]] = []
        """Overlays whose parameters don't match their tool's."""
        self.new_names: dict[str, dict[str, str]] = {}
        """By server: what the model calls each tool that it knows by another name."""
        self._tables = settings.tools
        self._keys: set[str] = set()
        self._cuts: dict[str, list[str]] = {}
        for key, table in settings.tools.items():
            if table.from_:
                self._cuts.setdefault(table.from_, []).append(key)
        self.shortens_ids = any(table.short_ids for table in settings.tools.values()) or any(
            offer.settings.get("short_ids") for some in offers.values() for offer in some
        )
        for name, source in sources.items():
            server = settings.servers.get(name)
            setting = Setting(source, name, server, settings, language, self.shortens_ids)
            tools = [tool for offer in offers[name] for tool in self._tools_of(offer, setting)]
            self.tools += self._following_names(name, tools)

    def strays(self) -> Iterator[tuple[str, Message]]:
        """Overlays for tools that no source has."""
        for key, table in self._tables.items():
            if (name := table.from_ or key) not in self._keys:
                close = ", ".join(nearest(name, self._keys, limit=1, cutoff=0)) or "-"
                yield key, NO_TOOL(name=name, nearest=close)

    def _tools_of(self, offer: Offer, setting: Setting) -> Iterator[Tool]:
        server, key = setting.server, offer.definition.name
        key = server.prefix + key + server.suffix if server else key
        self._keys.add(key)
        whole = authors_settings(offer)
        written = self._tables.get(key)
        if written and not written.from_:
            whole = whole.under(written)
        # A part keeps the rules of the whole, or cutting a tool would be a way round them.
        tables = {
            cut: whole.under(self._tables[cut], "name", "hidden") for cut in self._cuts.get(key, ())
        }
        if not tables or (whole.hidden is False and key not in tables):
            tables = {key: whole} | tables
        for own_key, table in tables.items():
            if not table.hidden:
                overlay = Overlay(offer, own_key, table, setting)
                if table is not _PLAIN:
                    self.misfits += ((own_key, fault) for fault in overlay.faults())
                yield overlay.tool()

    def _following_names(self, server: str, tools: list[Tool]) -> list[Tool]:
        """A server's descriptions speak of its tools by its own names, or the shelf file's."""
        served = {tool.name for tool in tools}
        successors: dict[str, dict[str, None]] = {}
        for tool in tools:
            for old in {tool.offer.definition.name, tool.key} - served:
                successors.setdefault(old, {})[tool.name] = None
        names = {old: " / ".join(new) for old, new in successors.items()}
        self.new_names[server] = names
        if not names:
            return tools
        change = partial(renamed, names=names)
        return [replace(tool, definition=with_texts(tool.definition, change)) for tool in tools]


def authors_settings(offer: Offer) -> ToolSettings:
    """The keys given to `@shelf.tool`. Their paths start from the function's file."""
    if not offer.settings:
        return _PLAIN
    origin = offer.definition.origin
    folder = Path(origin.file).resolve().parent if origin else Path.cwd()
    return checked(ToolSettings, offer.settings, offer.definition.name, folder)

"""The tools that a model can be offered: mended, each name once, and our own beside them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dogudana.config.settings import ShelfSettings, ToolSettings
from dogudana.config.shelf_file import checked
from dogudana.core import Language, Offer, Policy, Risk, Role, Source, Tool
from dogudana.schema.normalize import normalize
from dogudana.shelf.mentions import renamed, unmentioning, with_texts
from dogudana.shelf.overlay import Overlay, SourceContext
from dogudana.text import Message, Phrase, nearest

NO_TOOL = Phrase(
    "no server has a tool called `{name}` (nearest: {nearest}).",
    "`{name}` というツールを持つサーバーがありません (近い名前: {nearest})。",
)

_PLAIN = ToolSettings()


class OverlaidTools:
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
            context = SourceContext(source, name, server, settings, language, self.shortens_ids)
            tools = [tool for offer in offers[name] for tool in self._tools_of(offer, context)]
            self.tools += self._following_names(name, tools)

    def strays(self) -> Iterator[tuple[str, Message]]:
        """Overlays for tools that no source has."""
        for key, table in self._tables.items():
            if (name := table.from_ or key) not in self._keys:
                close = ", ".join(nearest(name, self._keys, limit=1, cutoff=0)) or "-"
                yield key, NO_TOOL(name=name, nearest=close)

    def _tools_of(self, offer: Offer, context: SourceContext) -> Iterator[Tool]:
        server, key = context.server, offer.definition.name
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
                overlay = Overlay(offer, own_key, table, context)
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


SET_ASIDE = Phrase(
    "Server {server}: the tool {name!r} is left out, since its definition can't be mended. "
    "`dogudana audit` says why.",
    "サーバー {server}: ツール {name!r} は定義を修復できないため除外します。"
    "理由は `dogudana audit` で確認できます。",
)
LISTED_TWICE = Phrase(
    "Server {server} lists the tool {name} twice. The first is served.",
    "サーバー {server} にツール {name} が二つあります。最初のものを配信します。",
)
CLASH = Phrase(
    "Two tools are called {name}: {first} of {first_server}, and {second} of {second_server}. "
    "Give one server a `prefix`, or one tool another `name`.",
    "{name} という名前のツールが二つあります: {first_server} の {first} と、{second_server} の "
    "{second}。どちらかのサーバーに `prefix` を付けるか、ツールの `name` を変えてください。",
)
NAME_IS_OURS = Phrase(
    "Server {server}: {name} is the name of a built-in tool, so its own is served as {new}.",
    "サーバー {server}: {name} は組み込みツールの名前のため、{new} として配信します。",
)

_BUILT_IN = Source()


class Toolset:
    def __init__(
        self,
        sources: Mapping[str, Source],
        settings: ShelfSettings,
        language: Language,
        builtins: tuple[Sequence[Offer], Sequence[Offer]],
        before: Toolset | None,
    ) -> None:
        self.remarks: list[Message] = []
        self.clashes: list[Message] = []
        offers = {name: list(self._normalized(name, source)) for name, source in sources.items()}
        self.overlaid = OverlaidTools(sources, offers, settings, language)
        always, for_search = builtins
        is_callable = all(source.callable for source in sources.values())
        self.is_searched = bool(for_search)
        self.secrets = frozenset(n for tool in self.overlaid.tools for n in tool.policy.secret)
        """A misspelt name or a built-in tool may carry the arguments of any tool."""
        self.builtins = [_builtin(offer, settings, self.secrets) for offer in for_search]
        self.builtins += [_builtin(offer, settings, frozenset()) for offer in always if is_callable]
        self.by_name = {tool.name: tool for tool in self.builtins}
        # A server that adds a tool later can't take the name from the one that has it.
        holders = {name: tool.server for name, tool in before.by_name.items()} if before else {}
        tools = [self._off_our_names(tool) for tool in self.overlaid.tools]
        for tool in sorted(tools, key=lambda tool: holders.get(tool.name) != tool.server):
            self._add(tool)
        self.tools = [tool for tool in tools if self.by_name[tool.name] is tool]
        self._seen: dict[Role, list[Tool]] = {}

    def seen_by(self, role: Role) -> list[Tool]:
        """With descriptions that send the model to no tool that it may not call."""
        if role not in self._seen:
            tools = list(filter(role.allows, self.tools))
            if denied := self.denied_to(role):
                change = partial(unmentioning, names=denied, keep_first=True)
                tools = [replace(t, definition=with_texts(t.definition, change)) for t in tools]
            self._seen[role] = tools
        return self._seen[role]

    def denied_to(self, role: Role) -> set[str]:
        return {tool.name for tool in self.tools if not role.allows(tool)}

    def _normalized(self, server: str, source: Source) -> Iterator[Offer]:
        for offer in source.offers:
            if (definition := normalize(offer.definition)) is None:
                self.remarks.append(SET_ASIDE(server=server, name=offer.definition.name))
            else:
                yield (
                    offer
                    if definition is offer.definition
                    else replace(offer, definition=definition)
                )

    def _off_our_names(self, tool: Tool) -> Tool:
        if tool.name not in self.by_name:
            return tool
        new = f"server_{tool.name}"
        self.remarks.append(NAME_IS_OURS(server=tool.server, name=tool.name, new=new))
        return replace(tool, definition=replace(tool.definition, name=new))

    def _add(self, tool: Tool) -> None:
        first = self.by_name.setdefault(tool.name, tool)
        if first is tool:
            return
        if (first.server, first.key) == (tool.server, tool.key):
            self.remarks.append(LISTED_TWICE(server=tool.server, name=tool.name))
        else:
            self.clashes.append(
                CLASH(
                    name=tool.name,
                    first=first.key,
                    first_server=first.server,
                    second=tool.key,
                    second_server=tool.server,
                )
            )


def _builtin(offer: Offer, settings: ShelfSettings, secret: frozenset[str]) -> Tool:
    policy = Policy(Risk(offer.settings["risk"]), "declared", secret=secret)
    limits = settings.model_dump(include={"timeout", "max_tokens"}, exclude_none=True)
    policy = replace(policy, **limits)
    return Tool(offer.definition, policy, offer, _BUILT_IN, builtin=True)

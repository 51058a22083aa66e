"""The tools that a model can be offered: mended, each name once, and our own beside them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from dogudana.config.settings import ShelfSettings, ToolSettings, is_pattern
from dogudana.config.shelf_file import checked
from dogudana.config.tool_tables import PLAIN, ToolTables
from dogudana.core import Language, Offer, Part, Policy, Risk, Role, Source, Tool
from dogudana.schema.normalize import normalize
from dogudana.shelf.memo import Memo
from dogudana.shelf.mentions import renamed, unmentioning, with_texts
from dogudana.shelf.overlay import BLOCKED, Overlay, SourceContext
from dogudana.shelf.overview import overview
from dogudana.shelf.task_tools import PartFinder, with_parts
from dogudana.text import Message, Phrase, nearest

NO_TOOL = Phrase(
    "no server has a tool called `{name}` (nearest: {nearest}).",
    "`{name}` というツールを持つサーバーがありません (近い名前: {nearest})。",
)
NEW_NAME = Phrase(
    "`{name}` is a tool's new name, but a table goes by the server's. Move its keys to {table}.",
    "`{name}` は変更後の名前ですが、表にはサーバー側の名前を使います。"
    "キーを {table} に移してください。",
)
FROM_NEW_NAME = Phrase(
    "`{name}` is a tool's new name, but `from` takes the server's: `{key}`.",
    "`{name}` は変更後の名前ですが、`from` にはサーバー側の名前 `{key}` を使います。",
)


class OverlaidTools:
    def __init__(
        self,
        sources: Mapping[str, Source],
        offers: Mapping[str, Sequence[Offer]],
        settings: ShelfSettings,
        language: Language,
        memo: Memo,
    ) -> None:
        self.tools: list[Tool] = []
        self.internal: list[Tool] = []
        self.unlisted: list[Tool] = []
        """Held tools that have no definition to show. Called by name, they say why."""
        self.misfits: list[tuple[str, Message]] = []
        """Overlays whose parameters don't match their tool's."""
        self.new_names: dict[str, dict[str, str]] = {}
        """By server: what the model calls each tool that it knows by another name."""
        self._tables = settings.tools
        self._keys: set[str] = set()
        self.shortens_ids = any(table.short_ids for table in settings.tools.values()) or any(
            offer.settings.get("short_ids") for some in offers.values() for offer in some
        )
        overlays: dict[Tool, Overlay] = {}
        for name, source in sources.items():
            server = settings.servers.get(name)
            context = SourceContext(source, name, server, settings, language, self.shortens_ids)
            own, keys, misfits = memo.of(name, _overlaid, offers[name], context, settings)
            overlays |= own
            self._keys.update(keys)
            self.misfits += misfits
        self._all = list(overlays)
        self._parts = PartFinder(self._all)
        self._strays = {key: table for key, table in self._tables.items() if self._is_stray(key)}
        ruled = [key for key, table in self._strays.items() if table.has_safety_rule]
        by_server: dict[str, list[Tool]] = {name: [] for name in sources}
        for tool, overlay in overlays.items():
            if tool.policy.uses:
                tool = with_parts(tool, overlay, self._parts)
            if misplaced := tuple(key for key in ruled if self._goes_by_new_name(key, tool)):
                tool = replace(tool, policy=replace(tool.policy, misplaced=misplaced))
            if tool.policy.internal:
                self.internal.append(tool)
            elif not _is_listed(tool):
                self.unlisted.append(tool)
            else:
                by_server[tool.server].append(
                    _no_longer_read_only(tool) if tool.offer.held else tool
                )
        for name, tools in by_server.items():
            following, self.new_names[name] = memo.of(name, _following_names, tools)
            self.tools += following

    def strays(self) -> Iterator[tuple[str, Message]]:
        """Overlays for tools that no source has."""
        for key, table in self._strays.items():
            if meant := next((t for t in self._all if self._goes_by_new_name(key, t)), None):
                cure = FROM_NEW_NAME if table.from_ else NEW_NAME
                why = cure(name=meant.name, table=meant.table, key=meant.key)
                yield key, BLOCKED(why=why) if table.has_safety_rule else why
            else:
                name = table.from_ or key
                close = ", ".join(nearest(name, self._keys, limit=1, cutoff=0)) or "-"
                yield key, NO_TOOL(name=name, nearest=close)
        yield from self._parts.missing()

    def _is_stray(self, key: str) -> bool:
        if (self._tables[key].from_ or key) in self._keys:
            return False
        reachable = chain(self._keys, (tool.key for tool in self._all))
        return not (is_pattern(key) and any(fnmatchcase(one, key) for one in reachable))

    def _goes_by_new_name(self, key: str, tool: Tool) -> bool:
        return tool.name != tool.key and fnmatchcase(tool.name, self._tables[key].from_ or key)


def _overlaid(
    offers: Sequence[Offer], context: SourceContext, settings: ShelfSettings
) -> tuple[dict[Tool, Overlay], list[str], list[tuple[str, Message]]]:
    """One source's tools, the keys that its offers go by, and the overlays that don't fit."""
    server, tables = context.server, ToolTables(settings.tools)
    overlays: dict[Tool, Overlay] = {}
    keys: list[str] = []
    misfits: list[tuple[str, Message]] = []
    for offer in offers:
        name, parameters = offer.definition.name, offer.definition.parameters
        keys.append(key := server.key_of(name) if server else name)
        if server and not server.admits(name, *offer.aliases):
            continue
        for own_key, table in tables.of(key, parameters, authors_settings(offer)).items():
            if not table.hidden:
                overlay = Overlay(offer, own_key, table, context)
                if table is not PLAIN:
                    misfits += ((own_key, fault) for fault in overlay.faults())
                overlays[overlay.tool()] = overlay
    return overlays, keys, misfits


def _following_names(tools: list[Tool]) -> tuple[list[Tool], dict[str, str]]:
    """A server's descriptions speak of its tools by its own names, or the shelf file's."""
    served = {tool.name for tool in tools}
    successors: dict[str, dict[str, None]] = {}
    for tool in tools:
        for old in {tool.offer.definition.name, tool.key} - served:
            successors.setdefault(old, {})[tool.name] = None
    names = {old: " / ".join(new) for old, new in successors.items()}
    if names:
        change = partial(renamed, names=names)
        tools = [replace(tool, definition=with_texts(tool.definition, change)) for tool in tools]
    return tools, names


def _is_listed(tool: Tool) -> bool:
    return tool.offer.held is None or tool.offer.held.is_listed


def _no_longer_read_only(tool: Tool) -> Tool:
    hints = {
        key: hint for key, hint in tool.definition.annotations.items() if key != "readOnlyHint"
    }
    return replace(tool, definition=replace(tool.definition, annotations=hints))


def authors_settings(offer: Offer) -> ToolSettings:
    """The keys given to `@shelf.tool`. Their paths start from the function's file."""
    if not offer.settings:
        return PLAIN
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
        offers: Mapping[str, Sequence[Offer]],
        settings: ShelfSettings,
        language: Language,
        builtins: tuple[Sequence[Offer], Sequence[Offer]],
        before: Toolset | None,
        memo: Memo,
    ) -> None:
        self.remarks: list[Message] = []
        self.clashes: list[Message] = []
        mended: dict[str, list[Offer]] = {}
        for server, some in offers.items():
            mended[server], set_aside = memo.of(server, _normalized, some)
            self.remarks += (SET_ASIDE(server=server, name=name) for name in set_aside)
        self.overlaid = OverlaidTools(sources, mended, settings, language, memo)
        always, for_search = builtins
        is_callable = all(source.callable for source in sources.values())
        self.is_searched = bool(for_search)
        self.secrets = frozenset(n for tool in self.overlaid.tools for n in tool.policy.secret)
        """A misspelt name or a built-in tool may carry the arguments of any tool."""
        self.builtins = [_builtin(offer, settings, self.secrets) for offer in for_search]
        self.builtins += [_builtin(offer, settings, frozenset()) for offer in always if is_callable]
        self.by_name = {tool.name: tool for tool in self.builtins}
        # A server that adds a tool later can't take the name from the one that has it.
        holders = (
            {name: tool.server for name, tool in before.by_name.items() if _is_listed(tool)}
            if before
            else {}
        )
        tools = [self._off_our_names(tool) for tool in self.overlaid.tools]
        for tool in sorted(tools, key=lambda tool: holders.get(tool.name) != tool.server):
            self._add(tool)
        self.tools = [tool for tool in tools if self.by_name[tool.name] is tool]
        self.by_name = {tool.name: tool for tool in self.overlaid.unlisted} | self.by_name
        self._language = language
        self._seen: dict[Role, list[Tool]] = {}
        self._listed: dict[Role, list[Tool]] = {}

    def listed(self, role: Role) -> list[Tool]:
        """What a model is sent. In search mode, the first tool says what can be found."""
        if role not in self._listed:
            tools = [tool for tool in self.seen_by(role) if not tool.policy.app_only]
            builtins = list(filter(role.allows, self.builtins))
            if self.is_searched:
                finder = builtins[0].definition
                text = f"{finder.description}\n{overview(tools, self._language)}".strip()
                builtins[0] = replace(builtins[0], definition=replace(finder, description=text))
            self._listed[role] = builtins if self.is_searched else [*tools, *builtins]
        return self._listed[role]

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
        internal = {tool.name for tool in self.overlaid.internal} - self.by_name.keys()
        return internal | {tool.name for tool in self.tools if not role.allows(tool)}

    def part(self, part: Part) -> Tool | None:
        return self._by_key.get((part.server, part.key))

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], Tool]:
        every = (*self.overlaid.unlisted, *self.overlaid.internal, *self.tools)
        return {(tool.server, tool.key): tool for tool in every}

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


def _normalized(offers: Sequence[Offer]) -> tuple[list[Offer], list[str]]:
    """The offers as valid MCP, and the names of those that can't be mended."""
    mended, set_aside = [], []
    for offer in offers:
        if (definition := normalize(offer.definition)) is None:
            set_aside.append(offer.definition.name)
        else:
            is_same = definition is offer.definition
            mended.append(offer if is_same else replace(offer, definition=definition))
    return mended, set_aside


def _builtin(offer: Offer, settings: ShelfSettings, secret: frozenset[str]) -> Tool:
    policy = Policy(Risk(offer.settings["risk"]), "declared", secret=secret)
    limits = settings.model_dump(include={"timeout", "max_tokens"}, exclude_none=True)
    policy = replace(policy, **limits, sets_max_tokens="max_tokens" in limits)
    return Tool(offer.definition, policy, offer, _BUILT_IN, builtin=True)

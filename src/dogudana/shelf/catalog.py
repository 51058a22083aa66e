"""What is on the shelf now, and what each role sees of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Self

from dogudana.config.lock_file import Lock
from dogudana.config.settings import ShelfSettings
from dogudana.core import Language, Offer, Role, Source, Tool
from dogudana.shelf.held_tools import Review
from dogudana.shelf.lifecycle import Lifecycle, Listener
from dogudana.shelf.memo import Memo
from dogudana.shelf.memory import Memory
from dogudana.shelf.mentions import renamed, unmentioning
from dogudana.shelf.toolset import OverlaidTools, Toolset
from dogudana.text import Message, Phrase, SetupError, nearest

UNKNOWN_ROLE = Phrase(
    "The shelf has no role `{name}`. Its roles: {known}. Add [roles.{name}] to the shelf file.",
    "シェルフにロール `{name}` はありません。定義済みのロール: {known}。"
    "シェルフファイルに [roles.{name}] を追加してください。",
)
NOT_SERVED = Phrase(
    "`{name}` matches no tool that the shelf serves (nearest: {nearest}).",
    "`{name}` に一致するツールはシェルフにありません (近い名前: {nearest})。",
)
NONE = Phrase("none", "なし")
NOT_CALLABLE = Phrase(
    "{name} holds only definitions, which can be audited and exported but not called. Name a "
    "server, a shelf file or a Python file.",
    "{name} は定義だけのため、監査とエクスポートはできますが、呼び出せません。"
    "サーバー、シェルフファイル、Python ファイルのいずれかを指定してください。",
)

_ANYTHING = Role()


class Catalog:
    """Enter it to start the sources. It needs no store."""

    def __init__(
        self,
        lifecycle: Lifecycle,
        memory: Memory,
        language: Callable[[], Language],
        builtins: Callable[[], tuple[Sequence[Offer], Sequence[Offer]]],
    ) -> None:
        """`builtins` gives our tools for any mode, and those that stand in for a searched list."""
        self.lifecycle = lifecycle
        self.memory = memory
        self._language = language
        self._builtins = builtins
        self._last_toolset: Toolset | None = None

    def configure(self, settings: ShelfSettings, lock: Lock) -> None:
        self.settings, self.lock = settings, lock
        self._roles = {
            name: Role(tuple(r.tools), r.max_risk, tuple(r.resources), tuple(r.prompts))
            for name, r in settings.roles.items()
        }
        self._memo = Memo()
        self._refresh()

    def _refresh(self) -> None:
        """Put the tools together afresh when they are next needed."""
        self._version = self.lifecycle.version
        self._review: Review | None = None
        self._overlaid: OverlaidTools | None = None
        self._toolset: Toolset | None = None

    async def __aenter__(self) -> Self:
        await self.lifecycle.hold()
        try:
            await self.lifecycle.started()
        except BaseException:
            await self.lifecycle.release()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.lifecycle.release()

    @property
    def sources(self) -> dict[str, Source]:
        return self.lifecycle.sources

    @property
    def failures(self) -> dict[str, SetupError]:
        """Why each server that did not start did not."""
        return self.lifecycle.failures

    @property
    def stale(self) -> list[tuple[str, Message]]:
        """Overlays that don't match their tools. One may be for a server that is down."""
        overlaid, is_partial = self.overlaid, self.failures or self.lifecycle.starting
        return [*overlaid.misfits, *(() if is_partial else overlaid.strays())]

    @property
    def stale_roles(self) -> Iterator[tuple[str, Message]]:
        """The entries of roles that match no tool."""
        if self.failures or self.lifecycle.starting:
            return
        names = self.toolset.by_name
        for role, keys in self.settings.roles.items():
            for entry in keys.tools:
                if entry not in names and not any(fnmatchcase(name, entry) for name in names):
                    close = ", ".join(nearest(entry, names, limit=1, cutoff=0)) or "-"
                    yield role, NOT_SERVED(name=entry, nearest=close)

    @property
    def review(self) -> Review:
        if self._version != self.lifecycle.version:
            self._refresh()
        if self._review is None:
            self._review = Review(self.lifecycle, self.settings, self.lock, self.memory)
        return self._review

    @property
    def overlaid(self) -> OverlaidTools:
        """From definitions as they are written, which the audit must see."""
        offers = self.review.offers
        if self._overlaid is None:
            self._overlaid = OverlaidTools(
                self.sources, offers, self.settings, self._language(), self._memo
            )
        return self._overlaid

    @property
    def toolset(self) -> Toolset:
        offers = self.review.offers
        if self._toolset is None:
            language, builtins, before = self._language(), self._builtins(), self._last_toolset
            self._toolset = Toolset(
                self.sources, offers, self.settings, language, builtins, before, self._memo
            )
            self._last_toolset = self._toolset
        return self._toolset

    @property
    def finder(self) -> str | None:
        """The name of the tool that searches, if the model is given one."""
        return self.toolset.builtins[0].name if self.toolset.is_searched else None

    @property
    def shortens_ids(self) -> bool:
        return self.toolset.overlaid.shortens_ids

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Returns what ends the subscription."""
        self.lifecycle.listeners.append(listener)
        return partial(self.lifecycle.listeners.remove, listener)

    def require_callable(self) -> None:
        for name, source in self.sources.items():
            if not source.callable:
                raise SetupError(NOT_CALLABLE(name=name))

    def role(self, name: str | None) -> Role:
        if name is None:
            return _ANYTHING
        if name not in self._roles:
            raise SetupError(UNKNOWN_ROLE(name=name, known=", ".join(self._roles) or NONE))
        return self._roles[name]

    def allows(self, tool: Tool, role: str | None) -> bool:
        return self.role(role).allows(tool)

    def tools(self, role: str | None = None) -> list[Tool]:
        """As they are, broken and duplicate ones too, and without our built-in tools."""
        tools = self.overlaid.tools
        return list(tools if role is None else filter(self.role(role).allows, tools))

    def usable(self, role: str | None = None) -> list[Tool]:
        """Those that the role can call, without our built-in tools."""
        return self.toolset.seen_by(self.role(role))

    def listed(self, role: str | None = None) -> list[Tool]:
        """What a model is sent."""
        return list(self.toolset.listed(self.role(role)))

    def find(self, name: str) -> Tool | None:
        return self.toolset.by_name.get(name)

    def new_names(self, server: str) -> dict[str, str]:
        """What the model calls each of the server's tools that it knows by another name."""
        return self.overlaid.new_names.get(server, {})

    def renamed(self, text: str, tool: Tool, given: str) -> str:
        """In the model's names for tools. A word that the call gave may be data, and stays."""
        names = self.new_names(tool.server)
        return renamed(text, {old: new for old, new in names.items() if old not in given})

    def reworded(self, hint: str, tool: Tool, role: str | None) -> str:
        """A tool's hint, in the model's names for tools, and silent on other roles' ones."""
        hint = renamed(hint, self.new_names(tool.server))
        return unmentioning(hint, self.toolset.denied_to(self.role(role)))

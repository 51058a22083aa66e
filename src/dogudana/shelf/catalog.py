"""What is on the shelf now, and what each role sees of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

from dogudana.config.settings import ShelfSettings
from dogudana.core import Language, Offer, Role, Source, Tool
from dogudana.shelf.arrangement import Arrangement
from dogudana.shelf.lifecycle import Listener, Running
from dogudana.shelf.mentions import renamed, unmentioning
from dogudana.shelf.toolset import Served
from dogudana.text import Message, Phrase, SetupError

UNKNOWN_ROLE = Phrase(
    "The shelf has no role `{name}`. Its roles: {known}. Add [roles.{name}] to the shelf file.",
    "シェルフにロール `{name}` はありません。定義済みのロール: {known}。"
    "シェルフファイルに [roles.{name}] を追加してください。",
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
        running: Running,
        settings: ShelfSettings,
        language: Callable[[], Language],
        builtins: Callable[[], tuple[Sequence[Offer], Sequence[Offer]]],
    ) -> None:
        """`builtins` gives our tools for any mode, and those that stand in for a searched list."""
        self.running = running
        self._settings = settings
        self._language = language
        self._builtins = builtins
        self._roles = {
            name: Role(tuple(r.tools), r.max_risk, tuple(r.resources), tuple(r.prompts))
            for name, r in settings.roles.items()
        }
        self._arranged: tuple[int, Arrangement] | None = None
        self._served: tuple[int, Served] | None = None

    async def __aenter__(self) -> Self:
        await self.running.hold()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.running.release()

    @property
    def sources(self) -> dict[str, Source]:
        return self.running.sources

    @property
    def failures(self) -> dict[str, SetupError]:
        """Why each server that did not start did not."""
        return self.running.failures

    @property
    def stale(self) -> list[tuple[str, Message]]:
        """Overlays that don't match their tools. One may be for a server that is down."""
        arrangement = self._arrangement()
        return [*arrangement.misfits, *(() if self.failures else arrangement.strays())]

    @property
    def served(self) -> Served:
        version = self.running.version
        if self._served is None or self._served[0] != version:
            before = self._served and self._served[1]
            served = Served(
                self.sources, self._settings, self._language(), self._builtins(), before
            )
            self._served = version, served
        return self._served[1]

    @property
    def finder(self) -> str | None:
        """The name of the tool that searches, if the model is given one."""
        return self.served.builtins[0].name if self.served.is_searched else None

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Returns what ends the subscription."""
        self.running.listeners.append(listener)
        return partial(self.running.listeners.remove, listener)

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
        tools = self._arrangement().tools
        return list(tools if role is None else filter(self.role(role).allows, tools))

    def usable(self, role: str | None = None) -> list[Tool]:
        """Those that the role can call, without our built-in tools."""
        return self.served.seen_by(self.role(role))

    def listed(self, role: str | None = None) -> list[Tool]:
        """What a model is sent."""
        served = self.served
        builtins = [tool for tool in served.builtins if self.allows(tool, role)]
        return builtins if served.is_searched else [*self.usable(role), *builtins]

    def find(self, name: str) -> Tool | None:
        return self.served.by_name.get(name)

    def new_names(self, server: str) -> dict[str, str]:
        """What the model calls each of the server's tools that it knows by another name."""
        return self._arrangement().new_names.get(server, {})

    def reworded(self, hint: str, tool: Tool, role: str | None) -> str:
        """A tool's hint, in the model's names for tools, and silent on other roles' ones."""
        hint = renamed(hint, self.new_names(tool.server))
        return unmentioning(hint, self.served.denied_to(self.role(role)))

    def _arrangement(self) -> Arrangement:
        version = self.running.version
        if self._arranged is None or self._arranged[0] != version:
            offers = {name: source.offers for name, source in self.sources.items()}
            arrangement = Arrangement(self.sources, offers, self._settings, self._language())
            self._arranged = version, arrangement
        return self._arranged[1]

"""`Shelf`: tools from any sources, behind one guarded call path."""

from __future__ import annotations

import asyncio
import atexit
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeVar, Unpack, overload

from dogudana.config import python_modules
from dogudana.config.loader import Loader, Named, Parts, checked_guard
from dogudana.config.settings import ShelfSettings, seconds
from dogudana.config.shelf_file import checked
from dogudana.config.typed_keywords import ShelfKeys, ToolKeys
from dogudana.config.variables import expanded
from dogudana.core import (
    Approval,
    Approver,
    Json,
    JsonObject,
    Language,
    NamedClient,
    Offer,
    Result,
    Tool,
)
from dogudana.core.custom_guard import CustomGuard, GuardFunction
from dogudana.shelf.catalog import Catalog
from dogudana.shelf.lifecycle import Lifecycle
from dogudana.shelf.memory import Memory
from dogudana.shelf.opening import Opener
from dogudana.shelf.reload import EDIT_REFUSED, edits, merged, webhook_of
from dogudana.store import tables
from dogudana.text import Phrase, SetupError, os_user, user_path

if TYPE_CHECKING:
    from dogudana.guards.storage import Storage
    from dogudana.shelf.declaring import Declarations
    from dogudana.shelf.dispatcher import Dispatcher
    from dogudana.shelf.search_mode import SearchMode
    from dogudana.store.database import Store

F = TypeVar("F", bound=Callable[..., Any])
G = TypeVar("G", bound=GuardFunction)
ExportTarget: TypeAlias = Literal[
    "mcp",
    "openai",
    "openai-strict",
    "openai-responses",
    "anthropic",
    "anthropic-strict",
    "gemini",
    "gemini-json",
    "bedrock",
]
Framework: TypeAlias = Literal["langchain", "openai-agents", "pydantic-ai"]
Location: TypeAlias = "str | os.PathLike[str] | Store | None"

YES_OR_NO = Phrase(
    "`approve` is True or False, not {given}.",
    "`approve` は True か False です。{given} は使えません。",
)
WOULD_BLOCK = Phrase(
    "call_sync would block the event loop that this shelf's servers run on. Use `await "
    "shelf.call(…)`.",
    "call_sync は、このシェルフのサーバーが動いているイベントループを止めてしまいます。"
    "`await shelf.call(…)` を使ってください。",
)


class Shelf:
    """Tools, and the guards that every call to them passes.

    `keys` are the shelf file's top-level keys, such as `roles` or `timeout`. `approver` is asked
    about each call that needs a person's yes.
    """

    def __init__(
        self,
        name: str,
        *,
        store: Location = None,
        approver: Approver | None = None,
        **keys: Unpack[ShelfKeys],
    ) -> None:
        parts = Parts(name, checked(ShelfSettings, dict(keys), f"Shelf({name!r})", Path.cwd()))
        self._loader.resolve(parts)
        self._assemble(parts, store, approver, Lifecycle(parts.sources))

    @classmethod
    def load(
        cls, *sources: Named, store: Location = None, approver: Approver | None = None
    ) -> Self:
        """From files, URLs, Python shelves, or commands as lists. By default, `./shelf.toml`."""
        shelf = cls.__new__(cls)
        parts = shelf._loader.load(sources)
        shelf._assemble(parts, store, approver, Lifecycle(parts.sources))
        shelf._named = sources
        return shelf

    @cached_property
    def _loader(self) -> Loader:
        imported = cache(_shelf_at)  # Once, however often the shelf file is reread.

        def python_shelf(reference: str, folder: Path) -> Parts:
            inner = imported(reference, folder)
            sources, store = dict(inner._parts.sources), inner._location or inner._parts.store
            own = replace(inner._parts, sources=sources, guards=list(inner._parts.guards))
            return replace(own, approver=inner.approver, store=store, stamps={})

        return Loader(python_shelf, lambda: self.store)

    def _assemble(
        self, parts: Parts, store: Location, approver: Approver | None, lifecycle: Lifecycle
    ) -> None:
        self._location = store
        self._named: Sequence[Named] = ()
        self._is_held_for_sync = False
        self.name = parts.name
        self.file = parts.file
        self.served_at: str | None = None
        """The root URL under which this process serves the console, if it does."""
        self.language: Language = parts.settings.language
        self.approver = approver or parts.approver
        self.catalog = Catalog(lifecycle, Memory(self.name), lambda: self.language, self._builtins)
        self._opener = Opener(self)
        self._configure(parts)

    def _configure(self, parts: Parts) -> None:
        self._parts, self.settings = parts, parts.settings
        self.catalog.configure(parts.settings, parts.lock)
        for derived in ("dispatcher", "_search_mode"):
            vars(self).pop(derived, None)

    def with_settings(self, settings: ShelfSettings) -> Shelf:
        """The same running sources under other overlays, roles and limits."""
        other = Shelf.__new__(Shelf)
        parts = replace(self._parts, settings=settings)
        other._assemble(parts, self._location, self.approver, self.catalog.lifecycle)
        other.language, other._opener.remembers = self.language, False
        return other

    def unvetted_launches(self) -> dict[str, list[str]]:
        """What opening it would start or contact on the word of a client's config."""
        return self._parts.launches

    @cached_property
    def store(self) -> Store:

        chosen = self._location or tables.database.chosen_by_environment() or self._parts.store
        if not chosen and self.settings.store:
            chosen = expanded(self.settings.store, "store")
            if chosen and "://" not in chosen:
                chosen = self._parts.folder / user_path(chosen)
        return (
            chosen
            if isinstance(chosen, tables.database.Store)
            else tables.database.Store.at(chosen)
        )

    @overload
    def tool(self, function: F, /, **keys: Unpack[ToolKeys]) -> F: ...
    @overload
    def tool(self, /, **keys: Unpack[ToolKeys]) -> Callable[[F], F]: ...
    def tool(self, function: F | None = None, /, **keys: Unpack[ToolKeys]) -> F | Callable[[F], F]:
        """Make a function a tool. `keys` are those of `[tools.X]`, and `preview`."""

        def add(function: F) -> F:
            self._declarations.add_tool(function, dict(keys))
            return function

        return add if function is None else add(function)

    def add(self, tools: object, /, **keys: Unpack[ToolKeys]) -> None:
        """Add a framework's tool, a function, an MCP server object, or a list of these.

        `keys` are those of `tool`, and hold for each. If one can't be served, none is added.
        """
        self._declarations.add(tools, dict(keys))

    def guard(self, function: G, /) -> G:
        """Run `async def guard(call, proceed)` around every call. The first added is outermost."""
        self._parts.guards.append(checked_guard(function))
        return function

    def guards_of(self, tool: Tool) -> list[CustomGuard]:
        """The user's own guards that a call to this tool passes, outermost first."""
        return [
            guard
            for guard in self._parts.guards
            if not tool.builtin and (guard.sources is None or tool.source in guard.sources)
        ]

    def resource(
        self, uri: str, /, *, name: str | None = None, mime_type: str | None = None
    ) -> Callable[[F], F]:
        """Serve what a function returns as a resource. `{parts}` of the URI are its arguments."""

        def add(function: F) -> F:
            self._declarations.functions.add_resource(function, uri, name=name, mime_type=mime_type)
            return function

        return add

    @overload
    def prompt(self, function: F, /, *, name: str | None = None) -> F: ...
    @overload
    def prompt(self, /, *, name: str | None = None) -> Callable[[F], F]: ...
    def prompt(
        self, function: F | None = None, /, *, name: str | None = None
    ) -> F | Callable[[F], F]:
        """Serve what a function returns as a prompt."""

        def add(function: F) -> F:
            self._declarations.functions.add_prompt(function, name=name)
            return function

        return add if function is None else add(function)

    async def __aenter__(self) -> Self:
        """Start the servers and open the store. A server that won't start costs only itself."""
        await self._opener.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._opener.close()

    @asynccontextmanager
    async def serving(
        self,
        role: str | None = None,
        *,
        strict: bool = True,
        meanwhile: Callable[[], object] | None = None,
    ) -> AsyncIterator[Self]:
        """Open as soon as the tools are known, and follow edits. `role` must outlast them.

        Unless `strict`, it opens though no server starts or names clash. `meanwhile` is run once
        the servers have been launched, before the wait for them.
        """
        await self._opener.open(early=True, strict=strict, meanwhile=meanwhile)
        following = asyncio.create_task(self._follow_edits(role))
        try:
            yield self
        finally:
            following.cancel()
            await self._opener.close()

    async def _follow_edits(self, role: str | None) -> None:
        async for _ in edits(self._parts.stamps):
            try:
                edited = await asyncio.to_thread(self._loader.load, self._named)
                parts = merged(self._parts, edited, role)
            except SetupError as error:
                self._opener.warn([EDIT_REFUSED(why=error.message)], again=True)
                continue
            if parts.settings.language != self.settings.language:
                self.language = parts.settings.language
            self._configure(parts)
            self.catalog.lifecycle.replace(parts.sources)

    async def call(
        self,
        name: str,
        arguments: JsonObject | str | None = None,
        *,
        role: str | None = None,
        caller: str | None = None,
        claims: Mapping[str, Any] | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> Result:
        """One call through the guards. Its failure is returned, not raised.

        `arguments` may be the raw string that a model sent. An unknown `role` is the program's
        fault rather than the model's, and raises `SetupError`.
        """
        from dogudana.guards.pauses import raising_pauses

        work = self.dispatcher.call(
            name,
            arguments,
            role=role,
            dry_run=dry_run,
            idempotency_key=idempotency_key,
            client=NamedClient(caller, claims),
        )
        return await raising_pauses(work)

    def call_sync(
        self,
        name: str,
        arguments: JsonObject | str | None = None,
        *,
        role: str | None = None,
        caller: str | None = None,
        claims: Mapping[str, Any] | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> Result:
        """`call` for scripts. The servers start with the first call, and stop at exit."""
        from dogudana.shelf.lifecycle import wait_for

        self._hold_for_sync()
        return wait_for(
            self.call(
                name,
                arguments,
                role=role,
                caller=caller,
                claims=claims,
                dry_run=dry_run,
                idempotency_key=idempotency_key,
            )
        )

    def export(self, target: ExportTarget, *, role: str | None = None) -> Json:
        """The value of that API's `tools` field. What it can't take is logged as a warning."""
        from dogudana.providers.export import export

        if self.catalog.lifecycle.loop is None:
            self._hold_for_sync()
        definitions = [tool.definition for tool in self.catalog.listed(role)]
        exported = export(definitions, target, self.language)
        self._opener.warn(exported.refused)
        return exported.value

    def tools_for(
        self,
        framework: Framework,
        *,
        role: str | None = None,
        caller: str | None = None,
        claims: Mapping[str, Any] | None = None,
    ) -> list[Any]:
        """That framework's own tools, whose calls pass the guards and pause it for approval."""
        from dogudana.shelf.native_tools import ShelfRoute

        if self.catalog.lifecycle.loop is None:
            self._hold_for_sync()
        return ShelfRoute(self, role).native_tools(framework, caller, claims)

    async def decide(
        self, approval_id: str, *, approve: bool, by: str | None = None, reason: str | None = None
    ) -> Approval:
        """Record a person's answer to a request. Raises `SetupError` unless it is pending."""
        if not isinstance(approve, bool):
            raise SetupError(YES_OR_NO(given=repr(approve)))
        decision = (approval_id, approve, by or os_user(), reason)
        return await asyncio.to_thread(tables.approvals.decide, self.store, *decision)

    async def handle(
        self,
        call: object,
        *,
        role: str | None = None,
        caller: str | None = None,
        claims: Mapping[str, Any] | None = None,
    ) -> JsonObject:
        """Run a provider's tool call, and return the result in that provider's form."""
        from dogudana.providers.calls import read_call

        if self.catalog.lifecycle.loop is None and self.catalog.lifecycle.has_servers:
            async with self:
                return await self.handle(call, role=role, caller=caller, claims=claims)
        read = read_call(call, [tool.definition for tool in self.catalog.listed(role)])
        return read.reply(
            await self.call(read.name, read.arguments, role=role, caller=caller, claims=claims)
        )

    @cached_property
    def _declarations(self) -> Declarations:
        from dogudana.shelf.declaring import Declarations

        return Declarations(self.name, self.catalog.lifecycle, self.language)

    @cached_property
    def dispatcher(self) -> Dispatcher:
        from dogudana.guards.writes.approve import Gate
        from dogudana.shelf.dispatcher import Dispatcher

        settings = self.settings
        webhook = webhook_of(settings, lambda: self.served_at or settings.http.public_url)
        launches = {name: server.launch for name, server in settings.servers.items()}
        gate = Gate(lambda: self.approver, seconds(settings.approval_expires), webhook, launches)
        return Dispatcher(self, self.storage, gate, self._parts.guards, self._search_mode)

    @cached_property
    def storage(self) -> Storage:
        from dogudana.guards.storage import Storage

        keep = seconds(self.settings.keep_log)
        return Storage(self.name, lambda: self.store, keep, self.language)

    @cached_property
    def _search_mode(self) -> SearchMode | None:
        if self.settings.discovery == "list":
            return None
        from dogudana.shelf.search_mode import SearchMode

        return SearchMode(self.catalog.usable, self.settings, self.language)

    def _builtins(self) -> tuple[Sequence[Offer], Sequence[Offer]]:
        from dogudana.results import read_more_offer
        from dogudana.shelf.instructions import sections

        read_more = read_more_offer(
            lambda: self.store,
            self.name,
            self.language,
            lambda role: sections(self.catalog, role, self.language),
        )
        return [read_more], self._search_mode.offers if self._search_mode else []

    def _hold_for_sync(self) -> None:
        from dogudana.shelf.lifecycle import is_running_here, wait_for

        lifecycle = self.catalog.lifecycle
        if not lifecycle.has_servers or self._is_held_for_sync:
            return
        if lifecycle.loop is None:
            wait_for(self.__aenter__())
            self._is_held_for_sync = True
            atexit.register(lambda: wait_for(lifecycle.release()))
        elif is_running_here(lifecycle.loop):
            raise SetupError(WOULD_BLOCK())


def _shelf_at(reference: str, folder: Path) -> Shelf:
    """The shelf that `FILE.py:NAME` names, or a new one of the tools that it names."""
    found = python_modules.find(reference, folder, Shelf)
    if isinstance(found, Shelf):
        return found
    shelf = Shelf(python_modules.shelf_name(reference, folder))
    shelf._opener.warn(shelf._declarations.add_for_audit(found))
    return shelf

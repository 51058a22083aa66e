"""The tools that a program adds to a shelf, checked where they are written."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import count
from typing import Any

from dogudana.config.settings import Limits
from dogudana.core import JsonObject, Language, Offer, Source
from dogudana.mcp.content import is_sdk_server
from dogudana.shelf.lifecycle import Lifecycle
from dogudana.shelf.overlay import Overlay, SourceContext
from dogudana.shelf.toolset import authors_settings
from dogudana.sources import frameworks
from dogudana.sources.functions import Functions
from dogudana.sources.functions.tools import offer_of
from dogudana.text import Message, Phrase, SetupError

MISFIT = Phrase("@shelf.tool on {name}: {why}", "{name} の @shelf.tool: {why}")
TWICE = Phrase(
    "Two functions on this shelf are both the tool {name}. Give one another, with name=...",
    "このシェルフの二つの関数が同じツール {name} です。name=... で別の名前を付けてください。",
)
NOT_A_TOOL = Phrase(
    "Expected a function, a tool of LangChain, the OpenAI Agents SDK or pydantic-ai, an MCP server "
    "object, or a list of these, not {given}.",
    "関数、LangChain・OpenAI Agents SDK・pydantic-ai のツール、MCP サーバーのオブジェクト、"
    "またはそれらのリストが必要ですが、{given} が渡されました。",
)
KEYS_FOR_A_SERVER = Phrase(
    "A server's tools take their settings from Shelf(tools={{...}}), not from shelf.add.",
    "サーバーのツールの設定は、shelf.add ではなく Shelf(tools={{...}}) に書いてください。",
)
ALREADY_OPEN = Phrase(
    "Add a server before the shelf is opened or called.",
    "サーバーは、シェルフを開いたり呼び出したりする前に追加してください。",
)


class Declarations:
    def __init__(self, shelf: str, lifecycle: Lifecycle, language: Language) -> None:
        self._shelf, self._lifecycle, self._language = shelf, lifecycle, language
        self._names: set[str] = set()

    @cached_property
    def functions(self) -> Functions:
        self._add_source("python", functions := Functions())
        return functions

    def add_tool(self, function: Callable[..., Any], keys: JsonObject) -> None:
        self._add_offers([offer_of(function, keys)])

    def add(self, tools: object, keys: JsonObject) -> None:
        """All of them, or none."""
        servers, offers, refusals = _sorted_out(tools, keys)
        if refusals:
            raise refusals[0]
        self._add_all(servers, offers)

    def add_for_audit(self, tools: object) -> list[Message]:
        """A tool that can't be served is listed all the same, and its calls refused. Says why."""
        servers, offers, refusals = _sorted_out(tools, {})
        if refusals and not servers and not offers:
            raise refusals[0]
        self._add_all(servers, offers)
        return [refusal.message for refusal in refusals]

    def _add_all(self, servers: list[Any], offers: list[Offer]) -> None:
        if servers and self._lifecycle.loop:
            raise SetupError(ALREADY_OPEN())
        if offers:
            self._add_offers(offers)
        for server in servers:
            from dogudana.mcp.client.in_process import InProcess  # It imports the SDK.

            self._add_source(server.name, InProcess(server.name, server, self._language))

    def _add_offers(self, offers: list[Offer]) -> None:
        context = SourceContext(self.functions, "", None, Limits(), "en", shortens_ids=False)
        names: set[str] = set()
        for offer in offers:
            name = offer.definition.name
            if name in self._names or name in names:
                raise SetupError(TWICE(name=name))
            for why in Overlay(offer, name, authors_settings(offer), context).faults():
                raise SetupError(MISFIT(name=name, why=why))
            names.add(name)
        self.functions.offers += offers
        self._names |= names
        self._lifecycle.version += 1

    def _add_source(self, name: str, source: Source) -> None:
        sources = self._lifecycle.sources
        name = name if sources or not self._shelf else self._shelf
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        sources[next(name for name in names if name not in sources)] = source
        self._lifecycle.version += 1


def _sorted_out(tools: object, keys: JsonObject) -> tuple[list[Any], list[Offer], list[SetupError]]:
    servers, offers, refusals = [], [], []
    for thing in _flattened(tools):
        if is_sdk_server(thing):
            if keys:
                raise SetupError(KEYS_FOR_A_SERVER())
            servers.append(thing)
            continue
        try:
            if adopted := frameworks.adopt(thing):
                offers += [tool.offer(keys) for tool in adopted]
                refusals += [tool.error for tool in adopted if tool.error]
            elif callable(thing) and not isinstance(thing, type):
                offers.append(offer_of(thing, keys))
            else:
                raise SetupError(NOT_A_TOOL(given=type(thing).__name__))
        except SetupError as error:
            refusals.append(error)
    return servers, offers, refusals


def _flattened(tools: object) -> Iterator[Any]:
    if isinstance(tools, list | tuple):
        for inner in tools:
            yield from _flattened(inner)
    else:
        yield tools

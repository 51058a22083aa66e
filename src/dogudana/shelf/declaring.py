"""The functions that a shelf's decorators add, checked where they are written."""

from collections.abc import Callable
from typing import Any

from dogudana.config.settings import Limits
from dogudana.core import JsonObject
from dogudana.shelf.lifecycle import Lifecycle
from dogudana.shelf.overlay import Overlay, SourceContext
from dogudana.shelf.toolset import authors_settings
from dogudana.sources.functions import Functions
from dogudana.text import Phrase, SetupError

MISFIT = Phrase("@shelf.tool on {name}: {why}", "{name} の @shelf.tool: {why}")
TWICE = Phrase(
    "Two functions on this shelf are both the tool {name}. Give one another, with name=...",
    "このシェルフの二つの関数が同じツール {name} です。name=... で別の名前を付けてください。",
)


class Declarations:
    def __init__(self, shelf: str, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle
        self._names: set[str] = set()
        self.functions = Functions()
        lifecycle.sources["python" if lifecycle.sources or not shelf else shelf] = self.functions

    def add_tool(self, function: Callable[..., Any], keys: JsonObject) -> None:
        self.functions.add_tool(function, keys)
        offer = self.functions.offers.pop()
        name = offer.definition.name
        if name in self._names:
            raise SetupError(TWICE(name=name))
        context = SourceContext(self.functions, "", None, Limits(), "en", shortens_ids=False)
        for why in Overlay(offer, name, authors_settings(offer), context).faults():
            raise SetupError(MISFIT(name=name, why=why))
        self.functions.offers.append(offer)
        self._names.add(name)
        self._lifecycle.version += 1

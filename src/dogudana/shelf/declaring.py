"""The functions that a shelf's decorators add, checked where they are written."""

from collections.abc import Callable
from typing import Any

from dogudana.config.settings import Limits
from dogudana.core import JsonObject
from dogudana.shelf.arrangement import authors_settings
from dogudana.shelf.lifecycle import Running
from dogudana.shelf.overlay import Overlay, Setting
from dogudana.sources.functions import Functions
from dogudana.text import Phrase, SetupError

MISFIT = Phrase("@shelf.tool on {name}: {why}", "{name} の @shelf.tool: {why}")
TWICE = Phrase(
    "Two functions on this shelf are both the tool {name}. Give one another, with name=...",
    "このシェルフの二つの関数が同じツール {name} です。name=... で別の名前を付けてください。",
)


class Declarations:
    def __init__(self, shelf: str, running: Running) -> None:
        self._running = running
        self._names: set[str] = set()
        self.functions = Functions()
        running.sources["python" if running.sources or not shelf else shelf] = self.functions

    def add_tool(self, function: Callable[..., Any], keys: JsonObject) -> None:
        self.functions.add_tool(function, keys)
        offer = self.functions.offers.pop()
        name = offer.definition.name
        if name in self._names:
            raise SetupError(TWICE(name=name))
        setting = Setting(self.functions, "", None, Limits(), "en", shortens_ids=False)
        for why in Overlay(offer, name, authors_settings(offer), setting).faults():
            raise SetupError(MISFIT(name=name, why=why))
        self.functions.offers.append(offer)
        self._names.add(name)
        self._running.version += 1

"""A small shelf, whose file takes the changes that insights propose."""

import time
import tomllib

import tomlkit

from dogudana import Shelf
from dogudana.insights import study
from tests.support.logs import row, write

TOOLS = '''
import asyncio
from typing import Annotated
from pydantic import Field
from dogudana import Shelf, ToolError

shelf = Shelf("library")

@shelf.tool(risk="read")
def find_books(q: str, limit: Annotated[int, Field(ge=1, le=50)] = 10) -> str:
    """Find books."""
    return "A line about one of the books that were found.\\n" * 3 * limit

@shelf.tool(risk="read")
async def get_book(isbn: str) -> str:
    """Get a book."""
    if isbn == "hang":
        await asyncio.Event().wait()
    if isbn == "missing":
        raise ToolError("NO_BOOK", "No such book.", hint="Call find_books first.")
    if isbn.startswith("lent"):
        raise ToolError("LENT", "It is out.", hint=f"Ask the holder of {isbn}.")
    if isbn == "crash":
        raise KeyError(isbn)
    return isbn

@shelf.tool(risk="read")
def get_hours() -> str:
    """Opening hours."""
    return "9 to 5"

@shelf.tool(risk="destructive")
def charge_fine(amount: int) -> str:
    """Charge a fine."""
    return "charged"

async def no_books(call, proceed):
    if call.tool == "get_book":
        raise ToolError("CLOSED", "Not today.")
    return await proceed(call)
'''


class Library:
    def __init__(self, folder):
        (folder / "library.py").write_text(TOOLS)
        self.file = folder / "shelf.toml"
        self.keys = {"name": "library", "servers": {"desk": {"python": "library.py"}}}
        self.change("")

    def change(self, toml):
        def merge(old, new):
            for key, value in new.items():
                old[key] = merge(old.get(key, {}), value) if isinstance(value, dict) else value
            return old

        self.file.write_text(tomlkit.dumps(merge(self.keys, tomllib.loads(toml))), "utf-8")
        self.shelf = Shelf.load(self.file)

    async def call(self, *calls):
        async with self.shelf:
            return [await self.shelf.call(*call) for call in calls]

    async def report(self, **window):
        async with self.shelf.catalog:
            return study(self.shelf, **window)

    async def found(self, kind):
        return [one for one in (await self.report()).insights if one.kind == kind]

    async def follow(self, kind, name):
        """Makes the change of the only one of this kind that has any, and returns the tool."""
        [insight] = [one for one in await self.found(kind) if one.change]
        assert insight.message.say("ja") != insight.message.say("en")
        assert insight.advice.say("ja") != insight.advice.say("en")
        self.change(insight.toml)
        async with self.shelf.catalog:
            return {tool.name: tool for tool in self.shelf.catalog.tools()}.get(name)

    def log(self, *rows):
        """A second apart, unless they have their times."""
        start = time.time() - len(rows)
        write(self.shelf, (row(**{"at": start + n} | one) for n, one in enumerate(rows)))


def calls_of(*names, **columns):
    return [{"tool": name} | columns for name in names]

"""A shelf with one tool, which gives whatever result a test chooses."""

import asyncio
import inspect
import json
from typing import Any

from dogudana import Result, Shelf
from dogudana.core import compact, text_block
from dogudana.mcp.server.replies import tool_result
from dogudana.text import count_tokens


def texts(*blocks, structured=None):
    return Result(tuple(map(text_block, blocks)), structured)


def sent(result):
    """As an MCP client gets it."""
    return tool_result(result, stateless=False)


def joined(pages):
    return "".join(block.get("text", "") for page in pages for block in page.content)


def parsed(pages, **options):
    return [json.loads(page.content[0]["text"], **options) for page in pages]


class Rig:
    """`policy` is the tool's keys. Each of its `parameters` is optional, and takes anything."""

    def __init__(self, location=None, *, shelf="shop", language="en", parameters=(), **policy):
        self.shelf = Shelf(shelf, store=location, language=language, roles={"admin": {}})
        policy = {"risk": "read", "max_tokens": 800, "approval": "off"} | policy
        self.cap = policy["max_tokens"]
        self.received = []

        async def list_rows(**arguments):
            self.received.append({k: v for k, v in arguments.items() if v is not None})
            return self._result

        kind = inspect.Parameter.KEYWORD_ONLY
        list_rows.__signature__ = inspect.Signature(
            [inspect.Parameter(name, kind, default=None, annotation=Any) for name in parameters]
        )
        self.shelf.tool(list_rows, **policy)

    def call(self, result, arguments=None):
        self._result = result
        return self.run(lambda: self.shelf.call("list_rows", arguments))

    def call_with_store_down(self, result):
        """The shelf is not opened, since that would find the store unusable."""
        self._result = result
        return asyncio.run(self.shelf.call("list_rows"))

    def read_more(self, cursor, role=None, **arguments):
        arguments["cursor"] = cursor
        return self.run(lambda: self.shelf.call("read_more", arguments, role=role))

    def run(self, call):
        async def opened():
            async with self.shelf:
                return await call()

        return asyncio.run(opened())

    def cursor(self, result):
        return self.call(result).notices[-1]["next_cursor"]

    def pages(self, result):
        return self.follow(self.call(result))

    def follow(self, page):
        """Every page from this one on, each checked against the cap as it is sent."""
        pages = [page]
        while page.notices and page.notices[-1].get("has_more"):
            page = self.read_more(page.notices[-1]["next_cursor"])
            assert page.ok, page.text
            pages.append(page)
        for page in pages:
            assert count_tokens(page.text) <= self.cap
            assert count_tokens(compact(sent(page).get("structuredContent"))) <= self.cap
        return pages

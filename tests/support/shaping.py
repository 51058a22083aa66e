"""The shaping guards alone, round a tool that gives whatever result a test chooses."""

import asyncio
import json
from functools import partial

from dogudana.core import (
    Call,
    Caller,
    Client,
    Definition,
    Offer,
    Policy,
    Result,
    Risk,
    Source,
    Tool,
    compact,
    text_block,
)
from dogudana.guards.shape import shape
from dogudana.guards.short_ids import short_ids
from dogudana.mcp.server.replies import tool_result
from dogudana.results import read_more_offer
from dogudana.store.database import Store
from dogudana.text import count_tokens

ANN = Caller("ann")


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
    def __init__(self, location=None, *, shelf="shop", language="en", parameters=(), **policy):
        self.store = partial(Store.at, location)
        self.shelf, self.language = shelf, language
        self.policy = Policy(**{"risk": Risk.READ, "max_tokens": 800} | policy)
        self.schema = {"type": "object", "properties": {n: {"type": "string"} for n in parameters}}
        self.received = []

    def call(self, result, arguments=None, client=None):
        async def run(call):
            self.received.append(call.arguments)
            return result

        guards = {"store": self.store, "shelf": self.shelf}
        inner = partial(short_ids, proceed=run, **guards)
        call = self._call(
            Offer(Definition("list_rows", "", self.schema), run), arguments, ANN, client
        )
        self.trace = call.trace
        return asyncio.run(shape(call, inner, **guards))

    def read_more(self, cursor, caller=ANN, **arguments):
        offer = read_more_offer(self.store, self.shelf, self.language)
        return asyncio.run(offer.run(self._call(offer, arguments | {"cursor": cursor}, caller)))

    def cursor(self, result):
        return self.call(result).notices[-1]["next_cursor"]

    def pages(self, result):
        return self.follow(self.call(result))

    def follow(self, page):
        """Every page from this one on, each checked against the cap as it is sent."""
        pages = [page]
        while page.notices and page.notices[-1].get("has_more"):
            page = self.read_more(page.notices[-1]["next_cursor"])
            pages.append(page)
        for page in pages:
            assert count_tokens(page.text) <= self.policy.max_tokens
            assert (
                count_tokens(compact(sent(page).get("structuredContent"))) <= self.policy.max_tokens
            )
        return pages

    def _call(self, offer, arguments, caller, client=None):
        tool = Tool(offer.definition, self.policy, offer, Source())
        return Call("1", tool, arguments or {}, caller, client or Client(), None, self.language)

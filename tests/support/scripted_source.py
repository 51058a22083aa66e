"""A source whose tools, resources and prompts a test writes, and which notes what it is asked."""

import inspect

from dogudana.core import Definition, Offer, ProtocolError, Source

READ = {"readOnlyHint": True}
WRITE = {"readOnlyHint": False, "destructiveHint": False}
DESTRUCTIVE = {"readOnlyHint": False, "destructiveHint": True}


class Scripted(Source):
    """`answers` maps a method to its result, an exception, or a function of params and client."""

    def __init__(self, answers=None, instructions=None):
        self.offers = []
        self.answers = answers or {}
        self.instructions = instructions
        self.asked = []
        kinds = {"resources": "resources", "prompts": "prompts", "completion": "completions"}
        self.capabilities = {
            kinds[family]: {"subscribe": "resources/subscribe" in self.answers}
            for method in self.answers
            if (family := method.partition("/")[0]) in kinds
        }

    def tool(self, annotations=READ, **keys):
        def add(run):
            entry = {"name": run.__name__, "inputSchema": {"type": "object", "properties": {}}}
            definition = Definition.from_mcp(entry | {"annotations": annotations} | keys)
            self.offers = [*self.offers, Offer(definition, run)]

        return add

    async def start(self, notify):
        self.notify = notify

    async def request(self, method, params, client):
        self.asked.append((method, params))
        answer = self.answers.get(method, ProtocolError(-32601, "Method not found"))
        answer = answer(params, client) if callable(answer) else answer
        answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, Exception):
            raise answer
        return answer


def shelf_of(*sources, **settings):
    """A shelf of these sources, named s1, s2 and so on, with these keys of a shelf file."""
    from dogudana.config.settings import ShelfSettings
    from dogudana.shelf import Shelf

    shelf = Shelf(settings.get("name", "test"))
    shelf = shelf.with_settings(ShelfSettings.model_validate(settings))
    shelf.language = shelf.settings.language
    shelf.catalog.sources.update({f"s{n}": source for n, source in enumerate(sources, 1)})
    return shelf

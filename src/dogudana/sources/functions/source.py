"""The source that holds a Python shelf's functions."""

from collections.abc import Callable
from typing import Any

from dogudana.core import Client, JsonObject, Offer, ProtocolError, Source
from dogudana.sources.functions.resources import INVALID_PARAMS, Entry, Prompt, Resource
from dogudana.sources.functions.tools import offer_of
from dogudana.text import Phrase

_RESOURCE_NOT_FOUND = -32002
_MOST_COMPLETIONS = 100

TAKEN = Phrase(
    "{key} already belongs to {other}. Choose another.",
    "{key} は {other} がすでに使っています。別のものにしてください。",
)


class Functions(Source):
    def __init__(self) -> None:
        self.offers: list[Offer] = []
        self.capabilities: JsonObject = {}
        self._resources: dict[str, Resource] = {}
        self._prompts: dict[str, Prompt] = {}

    def add_tool(self, function: Callable[..., Any], settings: JsonObject) -> None:
        """`settings` holds keys of a `[tools.X]` table, and may hold a `preview` function."""
        self.offers.append(offer_of(function, settings))

    def add_resource(
        self,
        function: Callable[..., Any],
        uri: str,
        *,
        name: str | None = None,
        mime_type: str | None = None,
    ) -> None:
        _add(self._resources, uri, Resource(function, uri, name, mime_type))
        self.capabilities |= {"resources": {}, "completions": {}}

    def add_prompt(self, function: Callable[..., Any], *, name: str | None = None) -> None:
        prompt = Prompt(function, name)
        _add(self._prompts, prompt.name, prompt)
        self.capabilities |= {"prompts": {}, "completions": {}}

    async def request(self, method: str, params: JsonObject, client: Client) -> JsonObject:
        resources = self._resources.values()
        match method:
            case "resources/list":
                return {"resources": [r.listing for r in resources if not r.is_template]}
            case "resources/templates/list":
                return {"resourceTemplates": [r.listing for r in resources if r.is_template]}
            case "resources/read":
                return await self._read(params.get("uri", ""))
            case "prompts/list":
                return {"prompts": [prompt.listing for prompt in self._prompts.values()]}
            case "prompts/get":
                if not (prompt := self._prompts.get(params.get("name", ""))):
                    raise ProtocolError(INVALID_PARAMS, f"Unknown prompt: {params.get('name')}")
                return await prompt.get(params.get("arguments") or {})
            case "completion/complete":
                return self._complete(params.get("ref", {}), params.get("argument", {}))
        return await super().request(method, params, client)

    async def _read(self, uri: str) -> JsonObject:
        for resource in sorted(self._resources.values(), key=lambda each: each.is_template):
            if (arguments := resource.match(uri)) is not None:
                return await resource.read(uri, arguments)
        raise ProtocolError(_RESOURCE_NOT_FOUND, f"Resource not found: {uri}", {"uri": uri})

    def _complete(self, ref: JsonObject, argument: JsonObject) -> JsonObject:
        entry = self._resources.get(ref.get("uri", "")) or self._prompts.get(ref.get("name", ""))
        name, start = argument.get("name", ""), argument.get("value", "")
        values = entry.completions(name, start) if entry else []
        return {"completion": {"values": values[:_MOST_COMPLETIONS], "total": len(values)}}


def _add(entries: dict[str, Any], key: str, entry: Entry) -> None:
    if key in entries:
        raise entry.function.unusable(TAKEN(key=key, other=entries[key].function.name))
    entries[key] = entry

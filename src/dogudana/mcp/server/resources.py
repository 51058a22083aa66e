"""The resources and prompts of all sources as one collection, seen through a role."""

import asyncio
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate
from mcp_types import INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND

from dogudana.core import (
    Client,
    JsonObject,
    Language,
    Policy,
    ProtocolError,
    Role,
    UnreachableError,
)
from dogudana.guards.within import allows_resource
from dogudana.shelf.catalog import Catalog
from dogudana.text import Phrase

LIST_SECONDS = 5
"""How long one source may keep a merged list waiting."""

NO_RESOURCE = Phrase("Resource not found", "リソースが見つかりません")
NO_PROMPT = Phrase("Unknown prompt: {name}", "不明なプロンプトです: {name}")
TOO_SLOW = Phrase(
    "The server {server} did not answer within {seconds:g} s.",
    "サーバー {server} は {seconds:g} 秒以内に応答しませんでした。",
)
UNREACHABLE = Phrase(
    "The server {server} is unavailable: {reason}",
    "サーバー {server} を利用できません: {reason}",
)
LEFT_OUT = Phrase(
    "The server {server} is left out of {method}: {reason}",
    "サーバー {server} を {method} から除きました: {reason}",
)

logger = logging.getLogger("dogudana")


@dataclass(frozen=True, slots=True)
class Listing:
    method: str
    capability: str
    field: str
    """The key of the result that holds the entries."""
    identity: str
    """The key of an entry that names it."""


RESOURCES = Listing("resources/list", "resources", "resources", "uri")
TEMPLATES = Listing("resources/templates/list", "resources", "resourceTemplates", "uriTemplate")
PROMPTS = Listing("prompts/list", "prompts", "prompts", "name")


class Resources:
    """Raises `ProtocolError` alone. What a role may not have fails as if it did not exist."""

    def __init__(self, catalog: Catalog, language: Language) -> None:
        self._catalog = catalog
        self._language = language
        # Kept while a server is down, so that its URIs are not sent to another.
        self._listed: dict[tuple[Listing, str], list[str]] = {}

    def servers_with(self, capability: str) -> list[str]:
        known = self._catalog.review.snapshots
        return [name for name in known if capability in known[name].capabilities]

    def forget(self, server: str) -> None:
        """The server's lists have changed."""
        for listing in (RESOURCES, TEMPLATES, PROMPTS):
            self._listed.pop((listing, server), None)

    async def entries(self, listing: Listing, role: Role, client: Client) -> list[JsonObject]:
        """Where two servers list one name, the first in the shelf file has it."""
        allows = role.allows_prompt if listing is PROMPTS else role.allows_resource
        merged: dict[str, JsonObject] = {}
        for entries in await self._fetch(listing, client):
            for entry in entries:
                merged.setdefault(entry[listing.identity], entry)
        return [entry for identity, entry in merged.items() if allows(identity)]

    async def read(self, uri: str, role: Role, client: Client) -> JsonObject:
        server, result = await self._ask_holder("resources/read", uri, role, client)
        own = self._catalog.settings.servers.get(server)
        if is_unrestricted(role) and not (own and own.within):
            return result
        # Reading a folder may give its children.
        contents = [
            content
            for content in result.get("contents", [])
            if may_name(role, named := content.get("uri", uri)) and self._is_within(server, named)
        ]
        return result | {"contents": contents}

    async def subscribe(self, uri: str, role: Role, client: Client) -> str:
        """Returns the server that will report changes, if it reports any."""
        server, _ = await self._ask_holder("resources/subscribe", uri, role, client)
        return server

    async def unsubscribe(self, uri: str, server: str) -> None:
        await self._ask(server, "resources/unsubscribe", {"uri": uri}, Client())

    async def prompt(
        self, name: str, arguments: JsonObject | None, role: Role, client: Client
    ) -> JsonObject:
        server, own_name = await self._prompt_holder(name, role, client)
        params: JsonObject = {"name": own_name, "arguments": arguments or {}}
        return await self._ask(server, "prompts/get", params, client)

    async def complete(self, params: JsonObject, role: Role, client: Client) -> JsonObject:
        ref = params["ref"]
        if ref["type"] == "ref/prompt":
            server, own_name = await self._prompt_holder(ref["name"], role, client)
            ref = ref | {"name": own_name}
        else:
            typed = ((params.get("context") or {}).get("arguments") or {}).values()
            if not role.allows_resource(ref["uri"]) or (
                not is_unrestricted(role)
                and any(map(climbs, (ref["uri"], params["argument"]["value"], *typed)))
            ):
                raise self._no_resource(ref["uri"])
            server = (await self._holders(ref["uri"], client))[0]
        if server not in self.servers_with("completions"):
            return {"completion": {"values": []}}
        kept = {key: params[key] for key in ("argument", "context") if params.get(key)}
        return await self._ask(server, "completion/complete", kept | {"ref": ref}, client)

    async def _ask_holder(
        self, method: str, uri: str, role: Role, client: Client
    ) -> tuple[str, JsonObject]:
        if not may_name(role, uri):
            raise self._no_resource(uri)
        refusals: list[ProtocolError] = []
        for server in await self._holders(uri, client):
            if not self._is_within(server, uri):
                refusals.append(self._no_resource(uri))
                continue
            try:
                return server, await self._ask(server, method, {"uri": uri}, client)
            except ProtocolError as refusal:
                refusals.append(refusal)
        # A server that failed to look says more than those that found nothing.
        raise max(refusals, key=lambda refusal: refusal.code == INTERNAL_ERROR)

    async def _holders(self, uri: str, client: Client) -> list[str]:
        """The server that lists the URI. Else all: a tool may link to an unlisted resource."""
        servers = self.servers_with("resources")
        if not servers:
            raise self._no_resource(uri)

        def find() -> str | None:
            return self._lister(RESOURCES, servers, uri.__eq__) or self._lister(
                TEMPLATES, servers, lambda template: _expands_to(template, uri)
            )

        if len(servers) > 1 and not (self._knows(RESOURCES, TEMPLATES) and find()):
            await asyncio.gather(self._fetch(RESOURCES, client), self._fetch(TEMPLATES, client))
        return [holder] if (holder := find()) else servers

    async def _prompt_holder(self, name: str, role: Role, client: Client) -> tuple[str, str]:
        """The server that has the prompt, and its own name for it."""
        own_names = {}
        for server in self.servers_with("prompts"):
            prefix, suffix = self._affixes(server)
            if name.startswith(prefix) and name.removeprefix(prefix).endswith(suffix):
                own_names[server] = name.removeprefix(prefix).removesuffix(suffix)
        lock = self._catalog.lock
        reviewed = [s for s, own in own_names.items() if s not in lock or own in lock[s].prompts]
        servers = reviewed if role.allows_prompt(name) else []
        if len(servers) == 1:
            return servers[0], own_names[servers[0]]
        if servers and not (self._knows(PROMPTS) and self._lister(PROMPTS, servers, name.__eq__)):
            await self._fetch(PROMPTS, client)
        holder = self._lister(PROMPTS, servers, name.__eq__)
        if holder is None:
            raise ProtocolError(INVALID_PARAMS, NO_PROMPT.say(self._language, name=name))
        return holder, own_names[holder]

    def _knows(self, *listings: Listing) -> bool:
        return all(
            (listing, server) in self._listed
            for listing in listings
            for server in self.servers_with(listing.capability)
        )

    def _lister(
        self, listing: Listing, servers: list[str], fits: Callable[[str], bool]
    ) -> str | None:
        listers = (s for s in servers if any(map(fits, self._listed.get((listing, s), ()))))
        return next(listers, None)

    async def _fetch(self, listing: Listing, client: Client) -> list[list[JsonObject]]:
        servers = self.servers_with(listing.capability)
        return await asyncio.gather(*(self._fetch_from(s, listing, client) for s in servers))

    async def _fetch_from(self, server: str, listing: Listing, client: Client) -> list[JsonObject]:
        try:
            result = await self._ask(server, listing.method, {}, client, LIST_SECONDS)
        except ProtocolError as error:
            # Many servers have resources and no method for templates.
            if error.code != METHOD_NOT_FOUND:
                said = LEFT_OUT(server=server, method=listing.method, reason=error.message)
                logger.warning(said.say(self._language))
            self._listed.setdefault((listing, server), [])
            return []
        prefix, suffix = self._affixes(server) if listing is PROMPTS else ("", "")
        listed, key = result.get(listing.field), listing.identity
        if listing is PROMPTS and isinstance(listed, list) and server in self._catalog.lock:
            reviewed = self._catalog.lock[server].prompts
            names = (entry.get(key) for entry in listed if isinstance(entry, dict))
            listed = [
                reviewed[name] for name in names if isinstance(name, str) and name in reviewed
            ]
        entries = [
            entry | {key: prefix + entry[key] + suffix}
            for entry in (listed if isinstance(listed, list) else ())
            if isinstance(entry, dict) and isinstance(entry.get(key), str)
            if listing is not RESOURCES or self._is_within(server, entry[key])
        ]
        self._listed[listing, server] = [entry[key] for entry in entries]
        return entries

    async def _ask(
        self, server: str, method: str, params: JsonObject, client: Client, most: float = 0
    ) -> JsonObject:
        source = self._catalog.sources[server]
        own = self._catalog.settings.servers.get(server)
        seconds = (own and own.timeout) or self._catalog.settings.timeout or Policy().timeout
        seconds = min(seconds, most or seconds)
        try:
            async with asyncio.timeout(seconds):
                await self._catalog.lifecycle.started(server)
                offered = source.capabilities.get("resources", {})
                if method.endswith("subscribe") and not offered.get("subscribe"):
                    return {}
                return await source.request(method, params, client)
        except TimeoutError:
            failure = TOO_SLOW(server=server, seconds=seconds)
        except UnreachableError as error:
            failure = UNREACHABLE(server=server, reason=error)
        raise ProtocolError(INTERNAL_ERROR, failure.say(self._language))

    def _is_within(self, server: str, uri: str) -> bool:
        own = self._catalog.settings.servers.get(server)
        return not (own and own.within) or allows_resource(uri, own.within, own.deny)

    def _affixes(self, server: str) -> tuple[str, str]:
        own = self._catalog.settings.servers.get(server)
        return (own.prefix, own.suffix) if own else ("", "")

    def _no_resource(self, uri: str) -> ProtocolError:
        return ProtocolError(INVALID_PARAMS, NO_RESOURCE.say(self._language), {"uri": uri})


def _expands_to(template: str, uri: str) -> bool:
    """Completion names a template by its own text."""
    try:
        return template == uri or UriTemplate.parse(template).match(uri) is not None
    except InvalidUriTemplate:
        return False


# URL parsers drop tabs and line breaks, and Windows drops a name's trailing spaces.
_IGNORED = re.compile(r"[\x00-\x20]")
_PARENT = re.compile(r"(?:^|[/\\:=])\.\.(?:$|[/\\?#;&])")
_MOST_DECODINGS = 4


def may_name(role: Role, uri: str) -> bool:
    """Whether the role's patterns admit the URI, and also whatever it could resolve to."""
    if is_unrestricted(role):
        return True
    # `secret.env#.md` and `secret.env?.md` match `*.md`, yet name secret.env.
    resolved = uri.partition("#")[0]
    if not any("?" in pattern for pattern in role.resources):
        resolved = resolved.partition("?")[0]
    return role.allows_resource(uri) and role.allows_resource(resolved) and not climbs(uri)


def is_unrestricted(role: Role) -> bool:
    return "*" in role.resources


def climbs(text: str) -> bool:
    """Whether the text holds a `..` segment, under any layers of percent-encoding."""
    for _ in range(_MOST_DECODINGS):
        decoded = unquote(text)
        if decoded == text:
            return bool(_PARENT.search(_IGNORED.sub("", text)))
        text = decoded
    return True

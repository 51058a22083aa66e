"""What a client is told on connecting: the capabilities, and the sources' instructions."""

import re

from dogudana.core import JsonObject
from dogudana.shelf import Shelf
from dogudana.text import Phrase

RENAMED = Phrase(
    "Here, each of this server's tools is named {pattern}.",
    "ここでは、このサーバーの各ツールの名前は {pattern} です。",
)


def capabilities(shelf: Shelf) -> JsonObject:
    offered: JsonObject = {"tools": {"listChanged": True}, "logging": {}}
    for source in shelf.catalog.sources.values():
        if "prompts" in source.capabilities:
            offered["prompts"] = {"listChanged": True}
        if "resources" in source.capabilities:
            offered["resources"] = {"listChanged": True, "subscribe": True}
        if "completions" in source.capabilities:
            offered["completions"] = {}
    return offered


def instructions(shelf: Shelf, role: str | None) -> str:
    """Each source's, under its name if there are several, less what the role may not know of."""
    catalog = shelf.catalog
    everything, seen = catalog.tools(), set(catalog.tools(role))
    sections = []
    for server, source in catalog.sources.items():
        own = [tool for tool in everything if tool.server == server]
        allowed = {tool.offer.definition.name for tool in own if tool in seen}
        if not source.instructions or (own and not allowed):
            continue
        denied = {tool.offer.definition.name for tool in own} - allowed
        lines = [
            line
            for line in source.instructions.split("\n")
            if denied.isdisjoint(word.strip(".") for word in re.findall(r"[\w.-]+", line, re.ASCII))
        ]
        settings = shelf.settings.servers.get(server)
        if settings and (settings.prefix or settings.suffix):
            pattern = f"{settings.prefix}NAME{settings.suffix}"
            lines.insert(0, RENAMED.say(shelf.language, pattern=pattern))
        if len(catalog.sources) > 1:
            lines.insert(0, f"# {server}")
        sections.append("\n".join(lines))
    return "\n\n".join(sections)

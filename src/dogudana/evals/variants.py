"""The same shelf with one thing changed, to compare with."""

import re
from collections.abc import Mapping

from dogudana.config.settings import ToolSettings
from dogudana.core import JsonObject, Tool
from dogudana.shelf import Shelf

NAMINGS = ("prefix", "suffix")
FORMATS = ("json", "markdown", "xml")
DETAILS = ("concise", "detailed")
DISCOVERIES = ("list", "search")
VARIANTS = (*NAMINGS, *FORMATS, *DETAILS, *DISCOVERIES)


def variant_of(shelf: Shelf, variant: str) -> Shelf:
    """For use while `shelf` is open."""
    tools = shelf.catalog.tools()
    if variant in NAMINGS:
        return _renamed(shelf, {tool: _namespaced(shelf, tool, variant) for tool in tools})
    if variant in FORMATS:
        return with_overlays(shelf, {tool.key: {"format": variant} for tool in tools})
    if variant in DETAILS:
        return with_overlays(shelf, {tool.key: {"response_format": variant} for tool in tools})
    return shelf.with_settings(shelf.settings.model_copy(update={"discovery": variant}))


def with_overlays(shelf: Shelf, overlays: Mapping[str, JsonObject]) -> Shelf:
    """The shelf as it would be with these keys added to its `[tools.X]` tables."""
    tables = dict(shelf.settings.tools)
    for key, overlay in overlays.items():
        tables[key] = tables.get(key, ToolSettings()).under(ToolSettings.model_validate(overlay))
    return shelf.with_settings(shelf.settings.model_copy(update={"tools": tables}))


def _namespaced(shelf: Shelf, tool: Tool, variant: str) -> str:
    """Under its server's prefix or suffix, or else the server's name."""
    name, namespace = tool.name, tool.server
    if server := shelf.settings.servers.get(tool.server):
        name = name.removeprefix(server.prefix).removesuffix(server.suffix)
        namespace = server.prefix or server.suffix or namespace
    namespace = re.sub(r"[\W_]+", "_", namespace, flags=re.ASCII).strip("_") or "tools"
    return f"{namespace}_{name}" if variant == "prefix" else f"{name}_{namespace}"


def _renamed(shelf: Shelf, names: Mapping[Tool, str]) -> Shelf:
    """Roles go by the model's names, so each gets the new names of the tools that it had."""
    roles = {
        role: keys.model_copy(update={"tools": [names[t] for t in shelf.catalog.tools(role)]})
        for role, keys in shelf.settings.roles.items()
    }
    with_roles = shelf.with_settings(shelf.settings.model_copy(update={"roles": roles}))
    return with_overlays(with_roles, {tool.key: {"name": name} for tool, name in names.items()})

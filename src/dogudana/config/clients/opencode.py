"""OpenCode, whose rules are patterns of `server_tool`. The last one that matches decides."""

import re
from collections.abc import Iterator
from pathlib import Path

from dogudana.config.clients.base import (
    CANNOT_KEEP,
    SWITCHED_OFF,
    Client,
    Needs,
    field,
    home_folder,
    is_enabled,
)
from dogudana.config.clients.restrictions import Restrictions, after
from dogudana.core import Json, JsonObject
from dogudana.text import SetupError


class OpenCode(Client):
    timeout_unit = 0.001

    def settings_files(self) -> list[Path]:
        folders = [home_folder("XDG_CONFIG_HOME", ".config") / "opencode", self.project]
        return [folder / f"opencode.{kind}" for folder in folders for kind in ("json", "jsonc")]

    def restrictions(self, name: str, entry: JsonObject) -> Restrictions:
        found, rules = super().restrictions(name, entry), []
        prefix = re.sub(r"[^A-Za-z0-9_-]", "_", name) + "_"
        switch = self.path, entry
        for file, settings in self.settings.items():
            if "enabled" in field(other := field(settings, dict, "mcp"), dict, name):
                switch = file, other[name]
            for agent, own in field(settings, dict, "agent").items():
                if any(key != "*" and after(prefix, key) for key, _ in _rules(own)):
                    raise SetupError(CANNOT_KEEP(key=f"agent.{agent}", file=file))
            for key, decision in _rules(settings):
                if after(prefix, key) and decision not in ("allow", "ask", "deny"):
                    raise SetupError(CANNOT_KEEP(key=f"permission.{key}", file=file))
                rules += [(pattern, decision) for pattern in after(prefix, key)]
        if not is_enabled(switch[1]):
            raise SetupError(SWITCHED_OFF(file=switch[0]))
        found.tighten(Restrictions.from_rules(rules))
        return found

    def entry(self, needs: Needs) -> JsonObject:
        return {"type": "local", "command": needs.words, "timeout": round(needs.timeout * 1000)}


def _rules(settings: Json) -> Iterator[tuple[str, Json]]:
    for key, is_on in field(settings, dict, "tools").items():
        yield key, "allow" if is_on else "deny"
    if isinstance(settings, dict) and isinstance(settings.get("permission"), str):
        yield "*", settings["permission"]
    else:
        yield from field(settings, dict, "permission").items()

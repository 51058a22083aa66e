"""The clients that differ in little."""

import re
from pathlib import Path

from dogudana.config.clients.base import (
    CANNOT_KEEP,
    SWITCHED_OFF,
    Client,
    Needs,
    field,
    home_folder,
    is_enabled,
    texts,
)
from dogudana.config.clients.restrictions import Restrictions, after
from dogudana.core import JsonObject
from dogudana.text import SetupError


class ClaudeDesktop(Client):
    inherits = ()
    timeout = 240

    def reference(self, variable: str) -> str:
        """It is not known to expand variables, and sees none that a shell sets."""
        return "PUT ITS VALUE HERE"


class Copilot(Client):
    inherits = ()
    timeout_unit = 0.001

    def entry(self, needs: Needs) -> JsonObject:
        return {"type": "local"} | super().entry(needs) | {"tools": ["*"]}


class Cline(Client):
    """Also Roo Code, which has its config from Cline."""

    timeout_unit = 1

    def reference(self, variable: str) -> str:
        return f"${{env:{variable}}}"


class VsCode(Client):
    timeout = 1800

    def reference(self, variable: str) -> str:
        """What it prompted for, it goes on prompting for."""
        return self.prompted().get(variable, f"${{env:{variable}}}")


class Cursor(VsCode):
    def settings_files(self) -> list[Path]:
        return [Path.home() / ".cursor/cli-config.json", self.project / ".cursor/cli.json"]

    def restrictions(self, name: str, entry: JsonObject) -> Restrictions:
        found = super().restrictions(name, entry)
        for settings in self.settings.values():
            for rule in texts(settings, "permissions.deny"):
                if named := re.fullmatch(r"Mcp\((.*)\)", rule):
                    found.exclude += after(f"{name}:", named[1])
        return found


class Zed(Client):
    def settings_files(self) -> list[Path]:
        user = home_folder("XDG_CONFIG_HOME", ".config") / "zed"
        return [user / "settings.json", self.project / ".zed/settings.json"]

    def restrictions(self, name: str, entry: JsonObject) -> Restrictions:
        found = super().restrictions(name, entry)
        for file, settings in self.settings.items():
            if not is_enabled(field(settings, dict, "context_servers").get(name)):
                raise SetupError(SWITCHED_OFF(file=file))
            for profile, own in field(settings, dict, "agent.profiles").items():
                if field(field(own, dict, "context_servers").get(name), dict, "tools"):
                    raise SetupError(CANNOT_KEEP(key=f"agent.profiles.{profile}", file=file))
            for key, rule in field(settings, dict, "agent.tool_permissions.tools").items():
                decision = field(rule, str, "default")
                found.exclude += after(f"mcp:{name}:", key) if decision == "deny" else []
                found.ask += after(f"mcp:{name}:", key) if decision == "confirm" else []
        return found

    def entry(self, needs: Needs) -> JsonObject:
        """It expands no variables, and passes on those of the user's shell."""
        return {"command": needs.words[0], "args": needs.words[1:]}

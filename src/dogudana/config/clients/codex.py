"""Codex, which gives a server only the variables that its entry names."""

import os
import re
from pathlib import Path

from dogudana.config.clients.base import (
    CANNOT_KEEP,
    ENTRY_NAME,
    SWITCHED_OFF,
    Client,
    Needs,
    field,
    home_folder,
    is_enabled,
    read_settings,
)
from dogudana.config.clients.restrictions import Restrictions
from dogudana.core import Json, JsonObject
from dogudana.text import SetupError

_REQUIREMENTS = Path("/etc/codex/requirements.toml")


class Codex(Client):
    inherits = ()
    timeout = 300

    def settings_files(self) -> list[Path]:
        folders = [home_folder("CODEX_HOME", ".codex"), self.project / ".codex"]
        return [folder / name for name in ("config.toml", "hooks.json") for folder in folders]

    def entries(self) -> JsonObject:
        """A project's entry lies over the user's. The reverse needs trust, which we can't see."""
        is_projects = self.path == self.project / ".codex/config.toml"
        users = self.settings[self.settings_files()[0]] if is_projects else {}
        below = field(users, dict, "mcp_servers")
        return {name: _merged(below.get(name), entry) for name, entry in super().entries().items()}

    def restrictions(self, name: str, entry: JsonObject) -> Restrictions:
        if "mcp_servers" in read_settings(_REQUIREMENTS):
            raise SetupError(CANNOT_KEEP(key="mcp_servers", file=_REQUIREMENTS))
        self.refuse_hooks("mcp__" + re.sub(r"\W", "_", name) + "__")
        found = self._of(name, entry)
        file = self.project / ".codex/config.toml"
        if file != self.path and (
            above := field(self.settings[file], dict, "mcp_servers").get(name)
        ):
            if not is_enabled(above):
                raise SetupError(SWITCHED_OFF(file=file))
            tighter = self._of(name, _merged(entry, above))
            tighter.allowed = []
            found.tighten(tighter)
        return found

    def entry(self, needs: Needs) -> JsonObject:
        """Without `required`, it waits one second and then goes on without our tools."""
        entry: JsonObject = {"command": needs.words[0], "args": needs.words[1:]}
        # These two move the store, in which the user's commands must find our requests.
        ours = filter(os.environ.get, ("DOGUDANA_STORE", "XDG_DATA_HOME"))
        if variables := list(dict.fromkeys([*needs.required, *needs.optional, *ours])):
            entry["env_vars"] = variables
        entry |= {"required": True, "startup_timeout_sec": 60}
        return entry | {"tool_timeout_sec": round(needs.timeout)}

    def entry_text(self, needs: Needs) -> str:
        import tomlkit  # Slow to import, and only `init` writes TOML.

        text = tomlkit.dumps({self.root: {ENTRY_NAME: self.entry(needs)}})
        keys = (tomlkit.key(["tools", name, "approval_mode"]) for name in needs.allowed)
        return (text + "".join(f'{key.as_string()} = "approve"\n' for key in keys)).rstrip()

    def _of(self, name: str, entry: JsonObject) -> Restrictions:
        found = super().restrictions(name, entry)
        default = field(entry, str, "default_tools_approval_mode") or "auto"
        tools = field(entry, dict, "tools")
        modes = {tool: field(table, str, "approval_mode") for tool, table in tools.items()}
        modes = {"*": default} | {tool: mode for tool, mode in modes.items() if mode}
        found.asks_for_writes = default == "writes"
        for tool, mode in modes.items():
            if mode not in ("auto", "approve") and (tool, mode) != ("*", "writes"):
                found.ask.append(tool)
            elif found.ask[:1] == ["*"] and tool != "*":
                found.ask.append(f"!{tool}")
            found.allowed.append(tool if mode == "approve" else f"!{tool}")
        found.exclude += (tool for tool, table in tools.items() if not is_enabled(table))
        return found


def _merged(below: Json, above: Json) -> Json:
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _merged(below.get(key), value) for key, value in above.items()}

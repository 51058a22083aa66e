"""Gemini CLI, with its settings, its switches for servers and its policy files."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from dogudana.config.clients.base import (
    ADMIT_THE_SHELF,
    CANNOT_KEEP,
    SWITCHED_OFF,
    Client,
    field,
    home_folder,
    is_enabled,
    read_settings,
    texts,
)
from dogudana.config.clients.restrictions import Restrictions, after
from dogudana.core import JsonObject
from dogudana.text import Message, SetupError

_SYSTEM = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli")
_SECRET_WORDS = ("TOKEN", "SECRET", "PASSW", "KEY", "AUTH", "CREDENTIAL", "PRIVATE")
_CONDITIONS = ("argsPattern", "toolAnnotations", "modes", "subagent", "interactive")
_DECISIONS = {"allow": "allow", "ask_user": "ask"}


class Gemini(Client):
    inherits = ("*", *(f"!*{word}*" for word in _SECRET_WORDS))
    timeout = 600
    timeout_unit = 0.001

    def settings_files(self) -> list[Path]:
        return [folder / "settings.json" for folder in self._folders]

    def restrictions(self, name: str, entry: JsonObject) -> Restrictions:
        found = super().restrictions(name, entry)
        self._refuse_if_off(name)
        self.refuse_hooks(f"mcp_{name}_")
        for settings in self.settings.values():
            for tool in texts(settings, "tools.exclude", "excludeTools"):
                is_anothers = "__" in tool or tool.startswith("mcp_") or "(" in tool
                found.exclude += _covered(name, tool) or ([] if is_anothers else [tool])
        found.tighten(Restrictions.from_rules(self._policy(name)))
        return found

    def further_steps(self) -> Iterator[Message]:
        for file, settings in self.settings.items():
            if texts(settings, "mcp.allowed", "allowMCPServers"):
                yield ADMIT_THE_SHELF(file=file, key="mcp.allowed")

    @cached_property
    def _folders(self) -> list[Path]:
        """In the order of their rank."""
        user = home_folder("GEMINI_CLI_HOME", "") / ".gemini"
        return [self.project / ".gemini", user, *map(Path, _SYSTEM)]

    def _refuse_if_off(self, name: str) -> None:
        for file, settings in self.settings.items():
            off = texts(settings, "mcp.excluded", "excludeMCPServers")
            on = texts(settings, "mcp.allowed", "allowMCPServers") or [name]
            if name.lower() in map(str.lower, off) or name.lower() not in map(str.lower, on):
                raise SetupError(SWITCHED_OFF(file=file))
        for file in (
            f / "mcp-server-enablement.json" for f in (self.path.parent, self._folders[1])
        ):
            switches = {key.lower(): value for key, value in read_settings(file).items()}
            if not is_enabled(switches.get(name.strip().lower())):
                raise SetupError(SWITCHED_OFF(file=file))

    def _policy(self, name: str) -> Iterator[tuple[str, str]]:
        for folder in filter(None, [self.plugin, *self._folders]):
            files = sorted(folder.glob("policies/*.toml"))
            rules = [(f, rule) for f in files for rule in field(read_settings(f), list, "rule")]
            for file, rule in sorted(rules, key=lambda pair: field(pair[1], int, "priority")):
                written, server = rule.get("toolName") or "*", field(rule, str, "mcpName")
                tools = list(map(str, written if isinstance(written, list) else [written]))
                if not server:
                    tools = [pattern for tool in tools for pattern in _covered(name, tool)]
                elif server not in (name, "*"):
                    continue
                decision = _DECISIONS.get(str(rule.get("decision")), "deny")
                if not (condition := next((key for key in _CONDITIONS if key in rule), None)):
                    yield from ((tool, decision) for tool in tools)
                # A rule that names no server or tool goes on holding for the shelf's.
                elif tools and decision != "allow" and (written != "*" or server == name):
                    raise SetupError(CANNOT_KEEP(key=condition, file=file))


def _covered(server: str, pattern: str) -> list[str]:
    """It has had two ways to name a server's tool."""
    return after(f"mcp_{server}_", pattern) or after(f"{server}__", pattern)

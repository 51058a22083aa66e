"""Claude Code, whose `.mcp.json` is also the form that a config has when nothing else tells."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from dogudana.config.clients.base import (
    ADMIT_THE_SHELF,
    CANNOT_KEEP,
    ENTRY_NAME,
    SWITCHED_OFF,
    Client,
    Needs,
    field,
    home_folder,
    read_settings,
    texts,
)
from dogudana.config.clients.restrictions import Restrictions, after
from dogudana.core import Json, JsonObject
from dogudana.text import Message, Phrase, SetupError, read_text

OVERRIDDEN = Phrase(
    "{file} has a server of this name for the project, which Claude Code runs instead.",
    "{file} にこのプロジェクト用の同名のサーバーがあり、Claude Code はそちらを実行します。",
)

_ITS_OWN = ("ANTHROPIC_", "CLAUDE_", "MCP_", "BASH_", "MAX_", "OTEL_", "DISABLE_", "ENABLE_")
_MANAGED = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:/Program Files/ClaudeCode",
)


class ClaudeCode(Client):
    @cached_property
    def timeout(self) -> float:  # type: ignore[override]
        """By default, it gives up on a call that is silent for half an hour."""
        return self._seconds("MCP_TOOL_TIMEOUT") or 1800

    @cached_property
    def start_timeout(self) -> float | None:  # type: ignore[override]
        return self._seconds("MCP_TIMEOUT")

    def settings_files(self) -> list[Path]:
        managed = [Path(folder) for folder in _MANAGED]
        return [
            home_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json",
            self.project / ".claude/settings.json",
            self.project / ".claude/settings.local.json",
            *(folder / "managed-settings.json" for folder in managed),
            *(file for f in managed for file in sorted(f.glob("managed-settings.d/*.json"))),
            *([self.plugin / "hooks/hooks.json"] if self.plugin else []),
        ]

    def entries(self) -> JsonObject:
        own = field(this_project(self.document, self.project), dict, "mcpServers")
        return {**super().entries(), **own}

    def restrictions(self, name: str, entry: JsonObject) -> Restrictions:
        found = super().restrictions(name, entry)
        name = f"plugin:{self._plugin_name}:{name}" if self.plugin else name
        self._refuse_if_off(name, entry)
        server = "mcp__" + re.sub(r"[^A-Za-z0-9_-]", "_", name)
        self.refuse_hooks(f"{server}__")
        for file, header in self._subagents.items():
            if re.search(rf"{server}(__|(?![\w-]))", header):
                raise SetupError(CANNOT_KEEP(key="tools", file=file))
        for file, settings in self.settings.items():
            for key, patterns in (("deny", found.exclude), ("ask", found.ask)):
                for rule in texts(settings, f"permissions.{key}"):
                    tool, has_arguments, _ = rule.partition("(")
                    covered = ["*"] if tool == server else after(f"{server}__", tool)
                    if covered and has_arguments:
                        raise SetupError(CANNOT_KEEP(key=f"permissions.{key}", file=file))
                    patterns += covered
            for rule in texts(settings, "permissions.allow"):
                if f"{rule}__".startswith(f"{server}__"):
                    found.allowed.append(rule.removeprefix(server).removeprefix("__") or "*")
        return found

    def environment(self) -> JsonObject:
        return {
            name: str(value)
            for settings in self.settings.values()
            for name, value in field(settings, dict, "env").items()
            if not name.startswith(_ITS_OWN)
        }

    def entry(self, needs: Needs) -> JsonObject:
        """Without `alwaysLoad`, the first turn may start before we have listed our tools."""
        return super().entry(needs) | {"alwaysLoad": True}

    def allow_rules(self, needs: Needs) -> list[str]:
        names = [*needs.allowed, "read_more"] if needs.allowed else []
        return [f"mcp__{ENTRY_NAME}__" + re.sub(r"[^A-Za-z0-9_*-]", "_", name) for name in names]

    def further_steps(self) -> Iterator[Message]:
        for file, settings in self.settings.items():
            if "allowedMcpServers" in settings:
                yield ADMIT_THE_SHELF(file=file, key="allowedMcpServers")

    def _refuse_if_off(self, name: str, entry: JsonObject) -> None:
        state_file, state = self._state
        is_shared = not self.plugin and self.path.name != state_file.name
        for file, settings in [*self.settings.items(), self._state]:
            off = texts(settings, "disabledMcpServers")
            off += texts(settings, "disabledMcpjsonServers") if is_shared else []
            denied = field(settings, list, "deniedMcpServers")
            if name in off or any(_is_named(rule, name, entry) for rule in denied):
                raise SetupError(SWITCHED_OFF(file=file))
        lists = {f: s for f, s in self.settings.items() if "allowedMcpServers" in s}
        for file, settings in lists.items():
            if not _is_admitted(field(settings, list, "allowedMcpServers"), name, entry):
                raise SetupError(SWITCHED_OFF(file=file))
        plugins = {
            key: (file, is_on)
            for file, settings in self.settings.items()
            for key, is_on in field(settings, dict, "enabledPlugins").items()
            if self.plugin and key.partition("@")[0] == self._plugin_name
        }
        if plugins and not any(is_on for _, is_on in plugins.values()):
            raise SetupError(SWITCHED_OFF(file=next(iter(plugins.values()))[0]))
        if is_shared and field(state, dict, "mcpServers").get(name, entry) != entry:
            raise SetupError(OVERRIDDEN(file=state_file))

    @cached_property
    def _state(self) -> tuple[Path, JsonObject]:
        """`~/.claude.json`, and what it holds for this project."""
        if self.path.name == ".claude.json":
            return self.path, this_project(self.document, self.project)
        file = home_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"
        return file, this_project(read_settings(file), self.project)

    @cached_property
    def _plugin_name(self) -> str:
        assert self.plugin
        manifest = read_settings(self.plugin / ".claude-plugin/plugin.json")
        return field(manifest, str, "name") or self.plugin.name

    @cached_property
    def _subagents(self) -> dict[Path, str]:
        """Their front matter, which grants and denies tools by the client's names."""
        folders = [home_folder("CLAUDE_CONFIG_DIR", ".claude"), self.project / ".claude"]
        files = (f for p in (*folders, self.plugin) if p for f in sorted(p.glob("agents/**/*.md")))
        headers = {file: re.match(r"---(.*?)\n---", read_text(file), re.DOTALL) for file in files}
        return {file: header[1] for file, header in headers.items() if header}

    def _seconds(self, variable: str) -> float | None:
        places = [
            os.environ,
            *(field(settings, dict, "env") for settings in self.settings.values()),
        ]
        written = next((str(env[variable]) for env in reversed(places) if variable in env), "")
        return int(written) / 1000 if written.isdecimal() else None


def this_project(document: JsonObject, project: Path) -> JsonObject:
    """Each project's own servers and switches are in the user's file, under its folder."""
    projects = document.get("projects")
    if not isinstance(projects, dict):
        return {}
    by_folder = {Path(key): entry for key, entry in projects.items() if isinstance(entry, dict)}
    folders = (project, project.resolve(), *project.parents)
    return next((by_folder[folder] for folder in folders if folder in by_folder), {})


def _is_named(rule: Json, name: str, entry: JsonObject) -> bool:
    pattern = field(rule, str, "serverUrl")
    return (
        field(rule, str, "serverName") == name
        or field(rule, list, "serverCommand") == [entry.get("command"), *texts(entry, "args")]
        or bool(pattern and fnmatchcase(str(entry.get("url")), pattern))
    )


def _is_admitted(rules: list[Json], name: str, entry: JsonObject) -> bool:
    """Once a list has commands or URLs, a name alone admits no server of that kind."""
    key = "serverCommand" if entry.get("command") else "serverUrl"
    exact = [rule for rule in rules if isinstance(rule, dict) and key in rule]
    return any(_is_named(rule, name, entry) for rule in exact or rules)

"""The servers in an MCP client's config. They are read here, never launched."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from pydantic import ValidationError

from dogudana.config.clients import client_of
from dogudana.config.clients.base import MALFORMED, Client, field, is_enabled, read_settings
from dogudana.config.clients.claude_code import this_project
from dogudana.config.clients.gemini import Gemini
from dogudana.config.settings import ServerSettings
from dogudana.config.variables import variable_name
from dogudana.core import Json, JsonObject
from dogudana.providers.parse import SERVER_KEYS
from dogudana.text import Message, Phrase, SetupError, read_text, remark, user_path

Lookup: TypeAlias = Callable[[str, str | None], str]
"""Gives the text for a variable, from its name and its default."""

LEFT_OUT = Phrase(
    "{file}: the server {name} is left out: {reason}",
    "{file}: サーバー {name} は除外します: {reason}",
)
TRANSPORT = Phrase(
    'its transport, "{kind}", is not supported. Use its Streamable HTTP address, often /mcp.',
    'トランスポート "{kind}" には対応していません。Streamable HTTP のアドレスを使ってください。',
)
NO_TRANSPORT = Phrase("it needs one command or one url.", "command か url が一つ必要です。")
SERVES_ITSELF = Phrase("it serves this very file.", "このファイル自体を配信する設定です。")
UNSET = Phrase(
    "{file}: the environment variable {variable} is not set.",
    "{file}: 環境変数 {variable} が設定されていません。",
)
NOT_CARRIED = Phrase(
    "{file}: these keys of {name} are not carried over: {keys}.",
    "{file}: {name} の次のキーは引き継ぎません: {keys}。",
)

START_SECONDS = 30
"""Given beside a client's long default for calls, which would otherwise cover the start too."""

_URL_KEYS = ("httpUrl", "url", "serverUrl")
_CARRIED = {
    *("type", "transport", "transportType", "command", "args", "cwd", *_URL_KEYS),
    *("env", "environment", "envFile", "env_vars", "disabled", "enabled", "alwaysLoad", "required"),
    *("headers", "http_headers", "env_http_headers", "bearer_token_env_var"),
    *("timeout", "tool_timeout_sec", "startup_timeout_sec", "startup_timeout_ms"),
    *("tools", "enabled_tools", "includeTools", "disabled_tools", "excludeTools", "disabledTools"),
}
_PLUGIN_FOLDERS = (
    "CLAUDE_PLUGIN_ROOT",
    "CURSOR_PLUGIN_ROOT",
    "PLUGIN_ROOT",
    "extensionPath",
    "__dirname",
)
_VARIABLE = re.compile(
    r"\$\{(?:(?P<scope>env|input):)?(?P<name>[^{}:]+)(?::-(?P<default>[^{}]*))?\}"
    r"|\{env:(?P<opencode>\w+)\}|\$(?P<bare>[A-Za-z_]\w*)"
)
_ENV_LINE = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*"""
    r"""(?:"([^"]*)"|'([^']*)'|(.*?))(?:[ \t]+#.*)?\s*?$""",
    re.MULTILINE,
)


@dataclass(frozen=True)
class ClientServer:
    table: JsonObject
    """As a shelf file's `[servers.X]` would have it."""
    allowed: list[str]
    """Patterns of the tools that the client ran without asking. "!NAME" takes one out."""


class ClientConfig:
    def __init__(self, client: Client, path: Path) -> None:
        self.client, self.path = client, path
        self.remarks: list[Message] = []

    def servers(self, lookup: Lookup) -> dict[str, ClientServer]:
        """The enabled ones. An entry that can't be used gets a remark, and costs only itself."""
        found = {}
        for name, entry in self.client.entries().items():
            try:
                if not isinstance(entry, dict):
                    raise SetupError(NO_TRANSPORT())
                if is_enabled(entry):
                    found[name] = self._server(name, entry, lookup)
            except SetupError as error:
                self.remarks.append(LEFT_OUT(file=self.path, name=name, reason=error.message))
        return found

    def _server(self, name: str, entry: JsonObject, lookup: Lookup) -> ClientServer:
        kind = str(entry.get("type") or entry.get("transport") or entry.get("transportType") or "")
        if kind in ("sse", "ws", "websocket", "sdk"):
            raise SetupError(TRANSPORT(kind=kind))
        url = next((entry[key] for key in _URL_KEYS if entry.get(key)), None)
        if not url and not entry.get("command"):
            raise SetupError(NO_TRANSPORT())
        restrictions = self.client.restrictions(name, entry)
        remote = url and (kind != "stdio" or not entry.get("command"))
        table = self._remote(entry, url, lookup) if remote else self._local(entry, lookup)
        table |= {"prefix": prefix_of(name)} | self.client.timeouts(entry)
        table = {key: value for key, value in table.items() if value} | restrictions.keys()
        try:
            ServerSettings.model_validate(table)
        except ValidationError as error:
            place = error.errors()[0]["loc"]
            raise SetupError(MALFORMED(key=place[0]) if place else NO_TRANSPORT()) from None
        if keys := self._not_carried(entry):
            self.remarks.append(NOT_CARRIED(file=self.path, name=name, keys=", ".join(keys)))
        return ClientServer(table, restrictions.allowed)

    def _not_carried(self, entry: JsonObject) -> list[str]:
        is_codex = self.client.root == "mcp_servers"
        carried = _CARRIED | ({"default_tools_approval_mode"} if is_codex else set())
        return [key for key, value in entry.items() if value and key not in carried] + [
            f"tools.{tool}.{key}"
            for tool, table in (field(entry, dict, "tools") if is_codex else {}).items()
            for key in (table if isinstance(table, dict) else ())
            if key not in ("approval_mode", "enabled")
        ]

    def _remote(self, entry: JsonObject, url: Json, lookup: Lookup) -> JsonObject:
        written = field(entry, dict, "headers", "http_headers")
        headers = {key: self._expanded(value, lookup) for key, value in written.items()}
        for header, variable in field(entry, dict, "env_http_headers").items():
            headers[header] = lookup(str(variable), "")
        if variable := field(entry, str, "bearer_token_env_var"):
            headers["Authorization"] = f"Bearer {lookup(variable, None)}"
        return {"url": self._expanded(url, lookup), "headers": headers}

    def _local(self, entry: JsonObject, lookup: Lookup) -> JsonObject:
        command = entry["command"] if isinstance(entry["command"], list) else [entry["command"]]
        words = [self._expanded(word, lookup) for word in command + field(entry, list, "args")]
        if serves(words, self.path.name):
            raise SetupError(SERVES_ITSELF())
        project, plugin, env = self.client.project, self.client.plugin, self.client.environment()
        if plugin and self.path.name not in ("gemini-extension.json", "manifest.json"):
            env["CLAUDE_PLUGIN_ROOT"] = str(plugin)
        if env_file := field(entry, str, "envFile"):
            env |= self._read_env(project / self._expanded(env_file, lookup))
        written = field(entry, dict, "env", "environment")
        env |= {key: self._expanded(v, lookup) for key, v in written.items() if v is not None}
        named = (
            v.get("name") if isinstance(v, dict) else v for v in field(entry, list, "env_vars")
        )
        cwd = self._expanded(field(entry, str, "cwd"), lookup)
        return {
            "command": words[0],
            "args": words[1:],
            "env": env,
            "inherit_env": [*self.client.inherits, *named],
            "cwd": str((plugin if plugin and cwd else project) / user_path(cwd)),
        }

    def _expanded(self, value: Json, lookup: Lookup) -> Json:
        if isinstance(value, int | float):
            return str(value).lower()
        if not isinstance(value, str) or self.client.root == "mcp_servers":
            return value  # Codex expands nothing.
        project, plugin = self.client.project, self.client.plugin
        places = {
            **dict.fromkeys(("workspaceFolder", "workspaceRoot", "workspacePath"), project),
            **dict.fromkeys(_PLUGIN_FOLDERS if plugin else (), plugin),
            **({"CLAUDE_PROJECT_DIR": project} if plugin else {}),
            "workspaceFolderBasename": project.name,
            "userHome": Path.home(),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

        def replace(match: re.Match[str]) -> str:
            if match["bare"]:
                return lookup(match["bare"], None) if isinstance(self.client, Gemini) else match[0]
            if match["scope"] == "input" or "." in (match["name"] or ""):
                # The client would prompt, as for `user_config.key`; we read the environment.
                return lookup(variable_name(match["name"]), None)
            if match["scope"] or match["opencode"]:
                return lookup(match["name"] or match["opencode"], match["default"] or "")
            if match["name"] in places:
                return str(places[match["name"]])
            return lookup(match["name"], match["default"])

        return _VARIABLE.sub(replace, value)

    def _read_env(self, path: Path) -> dict[str, str]:
        """Such a file is rarely checked in, and the server may do without it."""
        try:
            return {key: "".join(values) for key, *values in _ENV_LINE.findall(read_text(path))}
        except SetupError as error:
            self.remarks.append(error.message)
            return {}


def client_config(value: Json, path: Path) -> ClientConfig | None:
    """None if the parsed document is no client's config."""
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("mcp"), dict) and isinstance(value["mcp"].get("servers"), dict):
        value = value["mcp"]  # VS Code's settings.json.
    plugin = _plugin_folder(value, path.absolute())
    if plugin:
        value = value | {"mcpServers": _plugin_servers(value, path, plugin)}
    # In TOML, `servers` is a shelf file's own key.
    roots = ("mcp_servers",) if path.suffix.lower() == ".toml" else SERVER_KEYS
    root = next((key for key in roots if isinstance(value.get(key), dict)), None)
    if root is None and "mcpServers" not in this_project(value, Path.cwd()):
        return None
    root = root or SERVER_KEYS[0]
    return ClientConfig(client_of(path, root)(path, root, value, plugin), path)


def client_servers(value: Json, path: Path) -> dict[str, ServerSettings] | None:
    """A client config's servers, each with its name as prefix, and variables expanded."""
    if (config := client_config(value, path)) is None:
        return None
    unset = {}

    def from_environment(variable: str, default: str | None) -> str:
        environment = os.environ | config.client.environment()
        if default is None and variable not in environment:
            unset[variable] = UNSET(file=path, variable=variable)
            return f"${{{variable}}}"
        return environment.get(variable) or default or ""

    servers, client = config.servers(from_environment), config.client
    for message in (*config.remarks, *unset.values()):
        remark(message)
    if not servers:
        return {}
    usual = {"timeout": client.timeout, "start_timeout": client.start_timeout or START_SECONDS}
    return {name: ServerSettings.model_validate(usual | s.table) for name, s in servers.items()}


def prefix_of(server: str) -> str:
    return re.sub(r"[^\w-]+", "_", server).strip("_") + "_"


def serves(words: list[Json], file: str) -> bool:
    """Whether this command line is `dogudana serve` of a file of that name."""
    names = {Path(word).name for word in words if isinstance(word, str)}
    return {"serve", file} <= names and bool(names & {"dogudana", "dogudana.exe"})


def _plugin_folder(value: JsonObject, path: Path) -> Path | None:
    """The folder of the plugin or extension that this file is part of."""
    if path.name == "plugin.json":
        return path.parent.parent if path.parent.name.endswith("-plugin") else path.parent
    is_bundle = path.name == "manifest.json" and field(value, dict, "server.mcp_config")
    is_part = path.name.endswith("mcp.json") and (
        _is_bare(value)
        or "PLUGIN_ROOT}" in str(value)
        or (".claude", "plugins") in pairwise(path.parts)
    )
    return path.parent if is_bundle or is_part or path.name == "gemini-extension.json" else None


def _plugin_servers(value: JsonObject, path: Path, folder: Path) -> Json:
    if path.name == "manifest.json":
        return {str(value.get("name")): value["server"]["mcp_config"]}
    if path.name != "plugin.json":
        return value if _is_bare(value) else value.get("mcpServers")
    # A manifest holds servers, or names files that do, besides the usual one.
    named = value.get("mcpServers") or []
    servers: JsonObject = {}
    for part in [".mcp.json", *(named if isinstance(named, list) else [named])]:
        held = read_settings(folder / part) if isinstance(part, str) else part
        if isinstance(held, dict):
            servers |= field(held, dict, "mcpServers") or held
    return servers or None


def _is_bare(value: JsonObject) -> bool:
    """Whether the servers stand at the top level, as a plugin's may."""
    return value.keys().isdisjoint(SERVER_KEYS) and any(
        isinstance(entry, dict) and isinstance(entry.get("command") or entry.get("url"), str)
        for entry in value.values()
    )

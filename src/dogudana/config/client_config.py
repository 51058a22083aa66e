"""The servers in an MCP client's config. They are read here, never launched."""

import logging
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from pydantic import ValidationError

from dogudana.config.settings import ServerSettings
from dogudana.core import Json, JsonObject
from dogudana.providers.parse import SERVER_KEYS
from dogudana.text import Message, Phrase, SetupError, read_text, user_path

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
MALFORMED = Phrase("its `{key}` can't be used.", "`{key}` の値を使えません。")
NO_TRANSPORT = Phrase("it needs one command or one url.", "command か url が一つ必要です。")
SERVES_ITSELF = Phrase("it serves this very file.", "このファイル自体を配信する設定です。")
UNSET = Phrase(
    "{file}: the environment variable {variable} is not set.",
    "{file}: 環境変数 {variable} が設定されていません。",
)
UNFILTERED = Phrase(
    "{file}: the tool filter of {name} is not applied. `dogudana init` carries it over.",
    "{file}: {name} のツールの絞り込みは適用されません。`dogudana init` で引き継げます。",
)

_URL_KEYS = ("httpUrl", "url", "serverUrl")
_CLIENT_FOLDERS = (".vscode", ".cursor", ".codex", ".gemini", ".copilot", ".opencode", ".zed")
_USER_FOLDERS = (".config", ".codeium", ".vscode-server", "AppData", "Library/Application Support")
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
    only: list[str] | None
    excluded: list[str]

    def offers(self, tool: str) -> bool:
        """Whether the client shows its model this tool, named as the server names it."""
        return tool not in self.excluded and (self.only is None or tool in self.only)


@dataclass(frozen=True)
class ClientConfig:
    path: Path
    root: str
    """The key that holds the servers, which tells the clients apart."""
    entries: JsonObject

    @property
    def project(self) -> Path:
        """A user's own config, as under `~/.config`, is for whichever project is at hand."""
        folder = self.path.absolute().parent
        folder = folder.parent if folder.name in _CLIENT_FOLDERS else folder
        is_users = folder == Path.home() or any(
            folder.is_relative_to(Path.home() / name) for name in _USER_FOLDERS
        )
        return Path.cwd() if is_users else folder

    def servers(self, lookup: Lookup, *, quiet: bool = False) -> dict[str, ClientServer]:
        """The enabled ones. An entry that can't be used is named, and costs only itself."""
        found = {}
        for name, entry in self.entries.items():
            try:
                if not isinstance(entry, dict):
                    raise SetupError(NO_TRANSPORT())
                if _is_enabled(entry):
                    found[name] = self._server(name, entry, lookup)
            except SetupError as error:
                if not quiet:
                    _warn(LEFT_OUT(file=self.path, name=name, reason=error.message))
        return found

    def _server(self, name: str, entry: JsonObject, lookup: Lookup) -> ClientServer:
        kind = str(entry.get("type") or entry.get("transport") or "")
        if kind in ("sse", "ws", "websocket", "sdk"):
            raise SetupError(TRANSPORT(kind=kind))
        url = next((entry[key] for key in _URL_KEYS if entry.get(key)), None)
        if not url and not entry.get("command"):
            raise SetupError(NO_TRANSPORT())
        remote = url and (kind != "stdio" or not entry.get("command"))
        table = self._remote(entry, url, lookup) if remote else self._local(entry, lookup)
        table["prefix"] = re.sub(r"[^\w-]+", "_", name).strip("_") + "_"
        if "tool_timeout_sec" in entry:
            table["timeout"] = entry["tool_timeout_sec"]
        table = {key: value for key, value in table.items() if value}
        try:
            ServerSettings.model_validate(table)
        except ValidationError as error:
            place = error.errors()[0]["loc"]
            raise SetupError(MALFORMED(key=place[0]) if place else NO_TRANSPORT()) from None
        only = _field(entry, list, "enabled_tools", "includeTools") or None
        excluded = _field(entry, list, "disabled_tools", "excludeTools", "disabledTools")
        return ClientServer(table, only, excluded)

    def _remote(self, entry: JsonObject, url: Json, lookup: Lookup) -> JsonObject:
        written = _field(entry, dict, "headers", "http_headers")
        headers = {key: self._expanded(value, lookup) for key, value in written.items()}
        for header, variable in _field(entry, dict, "env_http_headers").items():
            headers[header] = lookup(str(variable), "")
        if variable := _field(entry, str, "bearer_token_env_var"):
            headers["Authorization"] = f"Bearer {lookup(variable, None)}"
        return {"url": self._expanded(url, lookup), "headers": headers}

    def _local(self, entry: JsonObject, lookup: Lookup) -> JsonObject:
        command = entry["command"] if isinstance(entry["command"], list) else [entry["command"]]
        words = [self._expanded(word, lookup) for word in command + _field(entry, list, "args")]
        launched = {Path(word).name for word in words if isinstance(word, str)}
        if {"serve", self.path.name} <= launched and launched & {"dogudana", "dogudana.exe"}:
            raise SetupError(SERVES_ITSELF())
        env = {}
        if env_file := _field(entry, str, "envFile"):
            env = _read_env(self.project / self._expanded(env_file, lookup))
        for variable in _field(entry, list, "env_vars"):
            if isinstance(variable, str) and (value := lookup(variable, "")):
                env[variable] = value
        written = _field(entry, dict, "env", "environment")
        env |= {key: self._expanded(v, lookup) for key, v in written.items() if v is not None}
        cwd = self.project / user_path(self._expanded(_field(entry, str, "cwd"), lookup))
        return {"command": words[0], "args": words[1:], "env": env, "cwd": str(cwd)}

    def _expanded(self, value: Json, lookup: Lookup) -> Json:
        if isinstance(value, int | float):
            return str(value).lower()
        if not isinstance(value, str) or self.root == "mcp_servers":  # Codex expands nothing.
            return value
        places = {
            "workspaceFolder": self.project,
            "workspaceRoot": self.project,
            "workspaceFolderBasename": self.project.name,
            "userHome": Path.home(),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

        def replace(match: re.Match[str]) -> str:
            if match["bare"]:
                is_gemini = self.path.name == "settings.json" and self.root == "mcpServers"
                return lookup(match["bare"], None) if is_gemini else match[0]
            if match["scope"] == "input":  # The client would prompt; we read the environment.
                return lookup(variable_name(match["name"]), None)
            if match["scope"] or match["opencode"]:
                return lookup(match["name"] or match["opencode"], match["default"] or "")
            if match["name"] in places:
                return str(places[match["name"]])
            return lookup(match["name"], match["default"])

        return _VARIABLE.sub(replace, value)


def client_config(value: Json, path: Path) -> ClientConfig | None:
    """None if the parsed document is no client's config."""
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("mcp"), dict) and isinstance(value["mcp"].get("servers"), dict):
        value = value["mcp"]  # VS Code's settings.json.
    # In TOML, `servers` is a shelf file's own key.
    roots = ("mcp_servers",) if path.suffix.lower() == ".toml" else SERVER_KEYS
    root = next((key for key in roots if isinstance(value.get(key), dict)), None)
    project = _this_project(value)
    if root is None and "mcpServers" not in project:
        return None
    entries = value.get(root, {}) | _field(project, dict, "mcpServers")
    gemini = _field(value, dict, "mcp") if root == "mcpServers" else {}
    off = _field(project, list, "disabledMcpServers") + _field(gemini, list, "excluded")
    on = _field(gemini, list, "allowed") or entries
    entries = {name: entry for name, entry in entries.items() if name in on and name not in off}
    return ClientConfig(path, root or SERVER_KEYS[0], entries)


def client_servers(value: Json, path: Path) -> dict[str, ServerSettings] | None:
    """A client config's servers, each with its name as prefix, and variables expanded."""

    def from_environment(variable: str, default: str | None) -> str:
        if default is None and variable not in os.environ:
            _warn(UNSET(file=path, variable=variable))
            return f"${{{variable}}}"
        return os.environ.get(variable) or default or ""

    if (config := client_config(value, path)) is None:
        return None
    servers = config.servers(from_environment)
    for name, server in servers.items():
        if server.only or server.excluded:
            _warn(UNFILTERED(file=path, name=name))
    return {name: ServerSettings.model_validate(server.table) for name, server in servers.items()}


def variable_name(words: str) -> str:
    return re.sub(r"^(?=\d|$)", "VAR_", re.sub(r"[^A-Z0-9]+", "_", words.upper()).strip("_"))


def _is_enabled(entry: JsonObject) -> bool:
    """People also write the flag in quotes."""
    disabled, enabled = (str(entry.get(key)).lower() for key in ("disabled", "enabled"))
    return disabled != "true" and enabled != "false"


def _this_project(value: JsonObject) -> JsonObject:
    """Claude Code keeps each project's own servers in the user's file, under its folder."""
    projects = value.get("projects")
    if not isinstance(projects, dict):
        return {}
    by_folder = {Path(key): entry for key, entry in projects.items() if isinstance(entry, dict)}
    here = Path.cwd()
    return next((by_folder[folder] for folder in (here, *here.parents) if folder in by_folder), {})


def _read_env(path: Path) -> dict[str, str]:
    """Such a file is rarely checked in, and the server may do without it."""
    try:
        return {key: "".join(values) for key, *values in _ENV_LINE.findall(read_text(path))}
    except SetupError as error:
        _warn(error.message)
        return {}


def _field(entry: JsonObject, kind: type, *keys: str) -> Json:
    """The value under whichever of the clients' keys is there; else an empty one."""
    for key in keys:
        if entry.get(key) is not None:
            if not isinstance(entry[key], kind):
                raise SetupError(MALFORMED(key=key))
            return entry[key]
    return kind()


def _warn(message: Message) -> None:
    logging.getLogger("dogudana").warning("%s", message.say("en"))

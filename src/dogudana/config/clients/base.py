"""What most MCP clients have in common. Each client's class says where it differs."""

import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dogudana.config.clients.restrictions import Restrictions
from dogudana.config.variables import variable_name
from dogudana.core import Json, JsonObject, compact
from dogudana.documents.document import parse_document
from dogudana.text import Message, Phrase, SetupError, read_text

ENTRY_NAME = "shelf"

MALFORMED = Phrase("its `{key}` can't be used.", "`{key}` の値を使えません。")
SWITCHED_OFF = Phrase("{file} switches it off.", "{file} で無効になっています。")
CANNOT_KEEP = Phrase(
    "a shelf can't keep its `{key}` ({file}), so it stays in the client's config.",
    "`{key}` ({file}) をシェルフでは保てないため、クライアントの設定に残してください。",
)
ADMIT_THE_SHELF = Phrase(
    "{file} lists the servers that may run. Add the new entry to its `{key}`.",
    "{file} は実行できるサーバーを限定しています。`{key}` に新しいエントリーを追加してください。",
)

_CLIENT_FOLDERS = (
    *(".vscode", ".cursor", ".codex", ".gemini", ".copilot", ".opencode", ".zed", ".roo"),
    ".claude",
)
_USER_FOLDERS = (".config", ".codeium", ".vscode-server", "AppData", "Library/Application Support")
_PROTECTIONS = (
    *("sandboxEnabled", "sandbox", "experimental_environment", "environment_id"),
    *("oauth", "auth", "scopes", "authProviderType", "headersHelper", "http_headers_helper"),
)
_ANY_MCP_TOOL = re.compile(r"mcp__?(?:\.?[*+](?:__\.?[*+])?)?(?=$|[|)$])")


@dataclass(frozen=True)
class Needs:
    """What the entry that serves a shelf must give it."""

    words: list[str]
    required: list[str]
    """Variables without which a server won't start."""
    optional: list[str]
    timeout: float
    allowed: list[str]
    """The shelf's names for the tools that the client ran without asking."""


class Client:
    inherits: Sequence[str] = ("*",)
    """The `inherit_env` that gives a server what this client gave it."""
    timeout: float | None = None
    """Its default for a call, in seconds, where that is known to differ from ours."""
    start_timeout: float | None = None
    timeout_unit: float | None = None
    """The seconds in one unit of an entry's `timeout`."""

    def __init__(self, path: Path, root: str, document: JsonObject, plugin: Path | None) -> None:
        """`root` is the key of the servers. `plugin` is a plugin's or extension's folder."""
        self.path, self.root, self.document, self.plugin = path.absolute(), root, document, plugin

    @cached_property
    def project(self) -> Path:
        """A user's own config, as under `~/.config`, is for whichever project is at hand."""
        folder = self.path.parent
        folder = folder.parent if folder.name in _CLIENT_FOLDERS else folder
        is_users = folder == Path.home() or any(
            folder.is_relative_to(Path.home() / name) for name in _USER_FOLDERS
        )
        return Path.cwd() if is_users or self.plugin else folder

    def settings_files(self) -> list[Path]:
        """The files that may restrict a server, lowest rank first."""
        return []

    @cached_property
    def settings(self) -> dict[Path, JsonObject]:
        """A file that can't be read is an error, since it may forbid something."""
        files = dict.fromkeys([*self.settings_files(), self.path])
        return {f: self.document if f == self.path else read_settings(f) for f in files}

    def entries(self) -> JsonObject:
        return dict(field(self.document, dict, self.root))

    def restrictions(self, name: str, entry: JsonObject) -> Restrictions:
        """Raises SetupError, with the reason, if the server must not be served."""
        for key in _PROTECTIONS:
            if entry.get(key) and entry[key] != "local":
                raise SetupError(CANNOT_KEEP(key=key, file=self.path))
        found = Restrictions()
        for key in ("enabled_tools", "includeTools"):
            if entry.get(key) is not None:
                found.tighten(Restrictions(only=[glob.escape(n) for n in _names(entry, key)]))
        is_list = entry.get("tools") is not None and self.root != "mcp_servers"
        if is_list and "*" not in _names(entry, "tools"):
            found.tighten(Restrictions(only=_names(entry, "tools")))
        for key in ("disabled_tools", "excludeTools", "disabledTools"):
            found.exclude += _names(entry, key)
        return found

    def environment(self) -> JsonObject:
        """The variables that its settings give to every server."""
        return {}

    def timeouts(self, entry: JsonObject) -> JsonObject:
        """Those that the entry itself sets, as a shelf file's keys."""
        written = entry.get("timeout")
        if isinstance(written, int | float):
            written *= self.timeout_unit or (0.001 if written >= 1000 else 1)
        return {
            "timeout": entry.get("tool_timeout_sec", written),
            "start_timeout": entry.get("startup_timeout_sec")
            or field(entry, int, "startup_timeout_ms") / 1000,
        }

    def prompted(self) -> dict[str, str]:
        """The variables that stand for what the client asks its user, with its words for each."""
        inputs = re.findall(r"\$\{input:([^{}:]+)\}", compact(self.document.get(self.root)))
        return {variable_name(name): f"${{input:{name}}}" for name in inputs}

    def reference(self, variable: str) -> str:
        """How an entry's `env` passes a variable on."""
        return f"${{{variable}}}"

    def entry(self, needs: Needs) -> JsonObject:
        """A client that passes its whole environment on needs no word of the optional ones."""
        names = needs.required if self.inherits == ("*",) else needs.required + needs.optional
        entry: JsonObject = {"command": needs.words[0], "args": needs.words[1:]}
        if names:
            entry["env"] = {name: self.reference(name) for name in names}
        if self.timeout_unit:
            entry["timeout"] = round(needs.timeout / self.timeout_unit)
        return entry

    def entry_text(self, needs: Needs) -> str:
        config = {self.root: {ENTRY_NAME: self.entry(needs)}}
        return json.dumps(config, indent=2, ensure_ascii=False)

    def allow_rules(self, needs: Needs) -> list[str]:
        """Rules for the client's settings, where the entry itself can't hold them."""
        return []

    def further_steps(self) -> Iterator[Message]:
        """What else the user must do before the client runs the entry."""
        return iter(())

    def refuse_hooks(self, prefix: str) -> None:
        """A hook that picks tools by the client's names would no longer run under the shelf's."""
        for file, settings in self.settings.items():
            for matcher in _matchers(settings.get("hooks")):
                leads = re.findall(r"mcp_[\w-]*", _ANY_MCP_TOOL.sub("", matcher))
                if any(prefix.startswith(lead) or lead.startswith(prefix) for lead in leads):
                    raise SetupError(CANNOT_KEEP(key="hooks", file=file))


def field(table: Json, kind: type, *keys: str) -> Json:
    """The value under the first key that is there, or an empty one. A dot goes one level down."""
    for key in keys:
        value = table
        for step in key.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if value is not None:
            if not isinstance(value, kind):
                raise SetupError(MALFORMED(key=key))
            return value
    return kind()


def texts(table: Json, *keys: str) -> list[str]:
    return [str(item) for key in keys for item in field(table, list, key)]


def read_settings(path: Path) -> JsonObject:
    if not os.path.isfile(path) or not (text := read_text(path)).strip():  # noqa: PTH113 (no error for a closed folder)
        return {}
    value = parse_document(text, str(path)).value
    return value if isinstance(value, dict) else {}


def home_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def is_enabled(entry: Json) -> bool:
    """People also write the flag in quotes."""
    flags = entry if isinstance(entry, dict) else {}
    disabled, enabled = (str(flags.get(key)).lower() for key in ("disabled", "enabled"))
    return disabled != "true" and enabled != "false"


def _names(entry: JsonObject, key: str) -> list[str]:
    """Gemini CLI lets a name carry arguments in parentheses, and ignores them."""
    return [name.partition("(")[0] for name in texts(entry, key)]


def _matchers(hooks: Json) -> Iterator[str]:
    for groups in hooks.values() if isinstance(hooks, dict) else ():
        for group in groups if isinstance(groups, list) else ():
            yield field(group, str, "matcher")

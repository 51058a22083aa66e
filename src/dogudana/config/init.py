"""A first shelf file, and the client entry that serves it."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import tomlkit

from dogudana.config.client_config import ClientConfig, ClientServer, client_config
from dogudana.config.credentials import REFERENCE, Credentials
from dogudana.config.settings import ServerSettings
from dogudana.core import JsonObject, Language, Tool, compact
from dogudana.documents.document import read_document
from dogudana.inference.paths import paths_at_any_depth
from dogudana.text import Phrase, user_path

SERVERS = Phrase(
    "Where the tools come from. ${{NAME}} is read from the environment.\n"
    "A command inherits only basic variables, such as PATH. Give it others under `env`.",
    "ツールの提供元です。${{NAME}} は環境変数から読み込みます。\n"
    "コマンドが引き継ぐのは PATH などの基本の変数だけです。ほかは `env` で渡してください。",
)
WITHIN = Phrase(
    'within = "./folder"  # Keeps the paths in every call inside one folder.',
    'within = "./folder"  # すべての呼び出しのパスを一つのフォルダー内に限ります。',
)
RISKS = Phrase(
    "Each comment shows a tool's risk for now. To declare one yourself, remove its #.\n"
    '"read" changes nothing; "write" can be put back;\n'
    '"destructive" deletes, overwrites, pays, sends or runs code, and needs a person\'s yes.',
    "コメントは各ツールの現在のリスクです。自分で指定するには、行頭の # を外してください。\n"
    '"read" は何も変えず、"write" は元に戻せます。\n'
    '"destructive" は削除、上書き、支払い、送信、コード実行で、人の承認が必要です。',
)
READER = Phrase(
    "`dogudana serve --role reader` serves only the tools that read.",
    "`dogudana serve --role reader` は読み取りのツールだけを配信します。",
)
_BASES = {
    "declared": Phrase("set by its author", "作者の指定"),
    "annotations": Phrase("says the server", "サーバーの申告"),
    "inferred": Phrase("inferred", "推定"),
    "assumed": Phrase("can't be told, so it needs approval", "判断できないため承認が必要"),
}


class FirstShelf:
    """`servers` are those of the shelf that `sources` were loaded as."""

    def __init__(
        self,
        sources: Sequence[str],
        servers: dict[str, ServerSettings],
        path: Path,
        store: str | None,
    ) -> None:
        self._path = path.absolute()
        self._configs = list(filter(None, map(_config_at, sources)))
        # A config is read afresh, since the loaded servers hold its variables' values.
        self._from_clients: dict[str, ClientServer] = {}
        for config in self._configs:
            self._from_clients |= config.servers(_reference, quiet=True)
        tables = {
            name: s.model_dump(mode="json", exclude_defaults=True) for name, s in servers.items()
        }
        tables |= {name: server.table for name, server in self._from_clients.items()}
        credentials = Credentials()
        self.tables = {
            name: credentials.removed_from(name, self._relative(table))
            for name, table in tables.items()
        }
        self.secrets = credentials.places
        """The variables that replace secrets, with where each value stood."""
        # The client's server and the user's commands must meet in one store.
        self._store = store and str(user_path(store).absolute())
        if store and "://" in store:
            self._store = _reference("DOGUDANA_STORE", None)
            self.secrets["DOGUDANA_STORE"] = "store"

    def text(self, tools: Sequence[Tool], language: Language) -> str:
        document = tomlkit.document()
        if language != "en":
            document["language"] = language
        if self._store:
            document["store"] = self._store
        servers = {name: _server_table(table) for name, table in self.tables.items()}
        for name in {tool.server for tool in tools if paths_at_any_depth(tool.definition)}:
            if name in servers:
                servers[name].add(tomlkit.comment(WITHIN.say(language)))
        overlays = {tool.key: self._overlay(tool, language) for tool in tools if tool.key}
        sections = [
            (SERVERS, {"servers": servers}),
            (RISKS, {"tools": overlays} if overlays else None),
            (READER, {"roles": {"reader": {"max_risk": "read"}}}),
        ]
        blocks = [
            "".join(f"# {line}\n" for line in comment.say(language).splitlines())
            + tomlkit.dumps(content)
            for comment, content in sections
            if content
        ]
        return "\n".join(filter(None, [tomlkit.dumps(document), *blocks]))

    def client_entry(self) -> str:
        """In the form of the client whose config was read."""
        root = self._configs[0].root if self._configs else "mcpServers"
        config = self._configs[0].path.absolute() if self._configs else Path()
        defaults = dict(REFERENCE.findall(compact([self.tables, self._store])))
        # A client starts its servers with a short PATH, and from any folder.
        words = [sys.executable, "-m", "dogudana", "serve", str(self._path)]
        entry: JsonObject = {"command": words[0], "args": words[1:]}
        if root == "mcp_servers":
            entry |= {"env_vars": list(defaults)} if defaults else {}
            return tomlkit.dumps({root: {"shelf": entry}}).rstrip()
        if root == "mcp":
            entry = {"type": "local", "command": words}
        elif defaults and config.name == "claude_desktop_config.json":
            # It is not known to expand variables, and sees none that a shell sets.
            entry["env"] = dict.fromkeys(defaults, "PUT ITS VALUE HERE")
        elif defaults:
            scoped = root == "servers" or config.parent.name == ".cursor"
            entry["env"] = {
                name: f"${{env:{name}}}" if scoped else _reference(name, "" if default else None)
                for name, default in defaults.items()
            }
        return json.dumps({root: {"shelf": entry}}, indent=2, ensure_ascii=False)

    def _relative(self, table: JsonObject) -> JsonObject:
        """A server starts in the shelf file's folder unless it says otherwise."""
        table, folder = dict(table), self._path.parent.resolve()
        cwd = Path(table.pop("cwd", folder)).resolve()
        if cwd != folder:
            table["cwd"] = os.path.relpath(cwd, folder) if folder in cwd.parents else str(cwd)
        return table

    def _overlay(self, tool: Tool, language: Language) -> tomlkit.items.Table:
        table = tomlkit.table()
        # A risk in the file is the user's word, and outranks what the server says later.
        basis = _BASES[tool.policy.risk_basis].say(language)
        table.add(tomlkit.comment(f'risk = "{tool.policy.risk.value}"  # {basis}'))
        server = self._from_clients.get(tool.server)
        if server and not server.offers(tool.offer.definition.name):
            table["hidden"] = True
        return table


def _config_at(source: str) -> ClientConfig | None:
    path = user_path(source)
    if path.suffix.lower() == ".py" or not os.path.isfile(path):  # noqa: PTH113 (a long URL must not raise)
        return None
    return client_config(read_document(path).value, path)


def _reference(variable: str, default: str | None) -> str:
    return f"${{{variable}}}" if default is None else f"${{{variable}:-{default}}}"


def _server_table(settings: JsonObject) -> tomlkit.items.Table:
    table = tomlkit.table()
    for key, value in settings.items():
        if isinstance(value, dict):
            table[key] = tomlkit.inline_table()
            table[key].update(value)
        else:
            table[key] = value
    return table

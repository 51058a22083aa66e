"""From what a user names as sources to the parts of one shelf."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from dogudana.config import python_modules
from dogudana.config.client_config import client_servers
from dogudana.config.credentials import Credentials
from dogudana.config.lock_file import lock_path, read_lock
from dogudana.config.settings import Limits, ServerSettings, ShelfSettings
from dogudana.config.shelf_file import DEFAULT_FILE, checked
from dogudana.config.variables import expanded
from dogudana.core import Approver, JsonObject, Language, Snapshot, Source, digest
from dogudana.core.custom_guard import CustomGuard
from dogudana.documents.document import Document, read_document
from dogudana.providers.parse import definitions_in
from dogudana.sources.definitions import Definitions
from dogudana.sources.openapi.address import is_url
from dogudana.sources.openapi.source import Api
from dogudana.sources.openapi.spec import is_spec
from dogudana.text import Phrase, SetupError, user_path
from dogudana.text.files import Stamp, stamp_of

if TYPE_CHECKING:
    from dogudana.store.database import Store

Named: TypeAlias = str | os.PathLike[str] | Sequence[str]

NO_DEFAULT = Phrase(
    "There is no shelf.toml here. Write one with `dogudana init`, or name a source: a file or a "
    "URL (after --shelf, for commands that have it), or `-- COMMAND`.",
    "ここに shelf.toml はありません。`dogudana init` で作成するか、ソースを指定してください: "
    "ファイルか URL (--shelf のあるコマンドではその後に)、または `-- コマンド`。",
)
NO_COMMAND = Phrase("The server's command is empty.", "サーバーのコマンドが空です。")
NO_SERVERS = Phrase(
    "{file}: has no server that can be used.", "{file}: 使えるサーバーがありません。"
)
NOT_ONLY_FUNCTIONS = Phrase(
    "{reference} was itself loaded from other sources. List those under [servers] instead.",
    "{reference} はほかのソースから読み込んだシェルフです。それらを [servers] に書いてください。",
)
NOT_A_GUARD = Phrase(
    "{name} is no guard. Write it as `async def guard(call, proceed)`.",
    "{name} はガードではありません。`async def guard(call, proceed)` の形で書いてください。",
)
SET_TWICE = Phrase(
    "Two of the sources set `{key}` differently. Put them in one shelf file.",
    "二つのソースで `{key}` の設定が異なります。一つのシェルフファイルにまとめてください。",
)

_TABLES = ("tools", "roles", "models", "agents")
_SPEC_URL = re.compile(
    r"[^/]*//[^/?#]*/[^?#]*?(\.json|\.ya?ml|(openapi|swagger|api-docs)/?)([?#]|$)", re.I
)
_LAUNCHERS = ("npx", "uvx", "uv", "run", "node", "python", "python3", "docker", "bunx", "pipx")


@dataclass(slots=True)
class Parts:
    name: str
    settings: ShelfSettings
    sources: dict[str, Source] = field(default_factory=dict)
    file: Path | None = None
    stamps: dict[Path, Stamp] = field(default_factory=dict)
    """Of the shelf and lock files as they were read, so that an edit is noticed."""
    folder: Path = field(default_factory=Path.cwd)
    """Where the settings' relative paths start."""
    launches: dict[str, list[str]] = field(default_factory=dict)
    """What a client config would start or contact, which its reader may not expect."""
    lock: dict[str, Snapshot] = field(default_factory=dict)
    """What was reviewed of each server that a lock file governs."""
    approver: Approver | None = None
    guards: list[CustomGuard] = field(default_factory=list)
    store: str | os.PathLike[str] | Store | None = None


@dataclass(frozen=True, slots=True)
class Loader:
    python_shelf: Callable[[str, Path], Parts]
    store: Callable[[], Store]
    """Of the shelf that is being loaded, for servers' logins."""

    def load(self, named: Sequence[Named]) -> Parts:
        if not named and not DEFAULT_FILE.exists():
            raise SetupError(NO_DEFAULT())
        parts = [self._one(source) for source in named or [DEFAULT_FILE]]
        return parts[0] if len(parts) == 1 else _together(parts)

    def _one(self, source: Named) -> Parts:
        if not isinstance(source, str | os.PathLike):
            return self._command([os.fspath(word) for word in source])
        text = os.fspath(source)
        if is_url(text):
            host = re.split(r"[/?#]", text.partition("://")[2])[0].rpartition("@")[2]
            server = (
                ServerSettings(openapi=text) if _SPEC_URL.match(text) else ServerSettings(url=text)
            )
            return self._server(host, server, text, {})
        if python_modules.is_python(text):
            return self._python(text)
        path = user_path(text)
        document = read_document(path / DEFAULT_FILE if os.path.isdir(path) else path)  # noqa: PTH112
        path = Path(document.name)
        if is_spec(document.value):
            settings = ShelfSettings(servers={path.stem: ServerSettings(openapi=str(path))})
            return Parts(str(path.resolve()), settings, {path.stem: Api(path.stem, document)})
        if (servers := client_servers(document.value, path)) is not None:
            return self._client_config(servers, path)
        if document.syntax == "TOML":
            return self._shelf_file(document)
        sources: dict[str, Source] = {path.stem: Definitions(definitions_in(document))}
        return Parts(str(path.resolve()), ShelfSettings(), sources)

    def _command(self, words: list[str]) -> Parts:
        if not words or not words[0]:
            raise SetupError(NO_COMMAND())
        server = ServerSettings(command=words[0], args=words[1:], cwd=Path.cwd())
        # There is no `env` to write, so it gets what it would get if it were run by itself.
        inherited = {key: value for key, value in os.environ.items() if key != "DOGUDANA_STORE"}
        return self._server(_name_of(words), server, [*words, str(Path.cwd())], inherited)

    def _server(
        self, name: str, server: ServerSettings, identity: object, env: dict[str, str]
    ) -> Parts:
        """A command or URL may hold a secret, so the shelf goes by a digest of it."""
        launched = server.model_copy(update={"env": env})
        sources = {name: self.upstream(name, launched, "en", expands=False)}
        settings = ShelfSettings(servers={name: server})
        return Parts(f"{name}-{digest(identity)[:8]}", settings, sources)

    def _client_config(self, servers: dict[str, ServerSettings], path: Path) -> Parts:
        if not servers:
            raise SetupError(NO_SERVERS(file=path))
        parts = Parts(str(path.resolve()), ShelfSettings(servers=servers))
        for name, server in servers.items():
            parts.sources[name] = self.upstream(name, server, "en", expands=False)
            shown = Credentials().removed_from(name, server.model_dump(exclude_defaults=True))
            variables = (f"{key}={value}" for key, value in shown.get("env", {}).items())
            program = shown.get("command") or shown["url"]
            parts.launches[name] = [*variables, program, *shown.get("args", ())]
        return parts

    def _python(self, reference: str) -> Parts:
        parts = self.python_shelf(reference, Path.cwd())
        unlisted = parts.sources.keys() - parts.settings.servers.keys()
        servers = parts.settings.servers | dict.fromkeys(unlisted, ServerSettings(python=reference))
        return replace(parts, settings=parts.settings.model_copy(update={"servers": servers}))

    def _shelf_file(self, document: Document) -> Parts:
        file = Path(document.name)
        keys = _with_places_expanded(document.value, file)
        folder = file.resolve().parent
        settings = checked(ShelfSettings, keys, str(file), folder, document.text)
        parts = Parts(settings.name or str(file.resolve()), settings, file=file, folder=folder)
        parts.stamps = {each: stamp_of(each) for each in (file, lock_path(file))}
        if (lock := read_lock(lock_path(file))) is not None:
            parts.lock = {name: lock.get(name, Snapshot()) for name in settings.servers}
        self.resolve(parts)
        return parts

    def resolve(self, parts: Parts) -> None:
        """Add the guards and sources that the settings name."""
        folder = parts.folder
        parts.guards += map(checked_guard, python_modules.members(parts.settings.guards, folder))
        for name, server in list(parts.settings.servers.items()):
            if server.python:
                _adopt(parts, name, self.python_shelf(server.python, folder))
            else:
                server = server.model_copy(update={"cwd": server.cwd or folder})
                parts.sources[name] = self.upstream(name, server, parts.settings.language)

    def upstream(
        self, name: str, server: ServerSettings, language: Language, *, expands: bool = True
    ) -> Source:
        own = (
            ("openapi", "base_url")
            if server.openapi
            else ("command", "args", "env", "url", "oauth")
        )
        keys = server.model_dump(include={*own, "headers"})
        try:
            keys = expanded(keys, f"servers.{name}") if expands else keys
        except SetupError as error:
            # Commands that start no server, such as `log`, need none of their secrets.
            return _Unusable(error)
        if (spec := keys.pop("openapi", None)) is not None:
            spec = spec if is_url(spec) else str((server.cwd or Path()) / user_path(spec))
            return Api(name, spec, **keys, language=language)
        from dogudana.mcp.client import Upstream

        keys["env"] = server.inherited() | keys["env"]
        login_store = self.store if server.oauth else None
        return Upstream(
            name,
            **keys,
            cwd=server.cwd,
            timeout=server.timeout,
            start_timeout=server.start_timeout,
            language=language,
            login_store=login_store,
        )


def checked_guard(function: Any) -> CustomGuard:
    try:
        inspect.signature(function).bind("call", "proceed")
        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    except (TypeError, ValueError):
        is_async = False
    if not is_async:
        raise SetupError(NOT_A_GUARD(name=getattr(function, "__name__", type(function).__name__)))
    return CustomGuard(function)


class _Unusable(Source):
    needs_start = True

    def __init__(self, error: SetupError) -> None:
        self._message = error.message

    async def start(self, notify: Callable[[str, JsonObject], None]) -> None:
        raise SetupError(self._message)


def _with_places_expanded(keys: JsonObject, file: Path) -> JsonObject:
    """Expands what loading needs. Secrets stay out of the settings until they are used."""

    def with_expanded(table: object, place: str, *names: str) -> object:
        if not isinstance(table, dict):
            return table
        return table | {n: expanded(table[n], f"{place}{n}") for n in names if n in table}

    if isinstance(servers := keys.get("servers"), dict):
        keys = keys | {
            "servers": {
                name: with_expanded(table, f"{file}: servers.{name}.", "cwd", "within", "python")
                for name, table in servers.items()
            }
        }
    return keys


def _adopt(parts: Parts, name: str, inner: Parts) -> None:
    """A Python shelf as a server. Its own keys hold wherever the file sets none."""
    server = parts.settings.servers[name]
    if inner.settings.servers or len(inner.sources) > 1:
        raise SetupError(NOT_ONLY_FUNCTIONS(reference=server.python))
    parts.sources[name] = next(iter(inner.sources.values()), Source())
    parts.approver = parts.approver or inner.approver
    parts.guards += (CustomGuard(g.function, [parts.sources[name]], True) for g in inner.guards)
    limits = {
        key: getattr(server, key) or getattr(parts.settings, key) or getattr(inner.settings, key)
        for key in Limits.model_fields
    }
    own, update = parts.settings, {"servers": dict(parts.settings.servers)}
    update["servers"][name] = server.model_copy(update=limits)
    for key in inner.settings.model_fields_set - own.model_fields_set - {"guards", *limits}:
        update[key] = getattr(inner.settings, key)
    for key in _TABLES:
        update[key] = dict(getattr(own, key))
        for entry, below in getattr(inner.settings, key).items():
            entry = server.prefix + entry + server.suffix if key == "tools" else entry
            if key == "tools" and below.from_:
                below = below.model_copy(
                    update={"from_": server.prefix + below.from_ + server.suffix}
                )
            update[key][entry] = below.under(update[key].get(entry))
    parts.store = parts.store or (None if own.store else inner.store)
    parts.settings = own.model_copy(update=update)


def _together(several: list[Parts]) -> Parts:
    """Each source keeps its own limits. Other keys must agree."""
    whole = Parts(" + ".join(parts.name for parts in several), ShelfSettings())
    keys: JsonObject = {table: {} for table in ("servers", *_TABLES)}
    for parts in several:
        settings = parts.settings
        for old, source in parts.sources.items():
            names = (old if number == 1 else f"{old}-{number}" for number in count(1))
            name = next(name for name in names if name not in whole.sources)
            whole.sources[name] = source
            if old in parts.lock:
                whole.lock[name] = parts.lock[old]
            if old in parts.launches:
                whole.launches[name] = parts.launches[old]
            if server := settings.servers.get(old):
                own = {k: getattr(server, k) or getattr(settings, k) for k in Limits.model_fields}
                keys["servers"][name] = server.model_copy(update=own)
        for key in settings.model_fields_set - {"name", "servers", "guards", *Limits.model_fields}:
            value = getattr(settings, key)
            entries = value.items() if key in _TABLES else [(key, value)]
            for entry, inner in entries:
                if (keys[key] if key in _TABLES else keys).setdefault(entry, inner) != inner:
                    raise SetupError(SET_TWICE(key=f"{key}.{entry}" if key in _TABLES else key))
        if parts.file and not whole.file:
            whole.file, whole.folder = parts.file, parts.folder
        whole.stamps |= parts.stamps
        whole.approver = whole.approver or parts.approver
        sources = list(parts.sources.values())
        whole.guards += (replace(g, sources=g.sources or sources) for g in parts.guards)
        whole.store = whole.store or parts.store
    whole.settings = ShelfSettings().model_copy(update=keys)
    return whole


def _name_of(words: list[str]) -> str:
    """The first word that is the server's own, as `filesystem` in `npx -y @x/server-filesystem`."""
    stems = (
        re.split(r"[@.=]", Path(word).name.lstrip("@"))[0] for word in words if word[:1] != "-"
    )
    own = next((stem for stem in stems if stem and stem not in _LAUNCHERS), "server")
    name = re.sub(r"^(mcp[-_])?(server[-_])?|([-_]mcp)?([-_]server)?$", "", own)
    return re.sub(r"[^\w-]", "_", name or own)[:40]

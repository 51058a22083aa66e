"""A spec's documents, and the references within and between them. Nothing is ever fetched."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from dogudana.core import Json, Origin
from dogudana.core.pointers import below, keys_of, value_at
from dogudana.documents.document import Document, read_document
from dogudana.text import Message, Phrase, SetupError, shorten

NOT_A_SPEC = Phrase(
    "{file}: is no Swagger 2.0 or OpenAPI 3 spec, which starts with `swagger` or `openapi` and "
    "its version.",
    "{file}: Swagger 2.0 や OpenAPI 3 の仕様書ではありません。"
    "`swagger` か `openapi` とそのバージョンが必要です。",
)
NOWHERE = Phrase("`{reference}` leads nowhere.", "`{reference}` の参照先がありません。")
REMOTE = Phrase(
    "`{reference}` is not in the spec or in its folder, so it is not read.",
    "`{reference}` は仕様書の中にもそのフォルダー内にもないため、読み込みません。",
)
UNREADABLE = Phrase("`{reference}` can't be read. {why}", "`{reference}` を読めません。{why}")
LOOP = Phrase("`{reference}` leads only to itself.", "`{reference}` は自分自身しか指していません。")


class Node(NamedTuple):
    """A value and its place. Whatever is missing or of the wrong type reads as empty."""

    value: Json
    document: Document
    path: tuple[str | int, ...] = ()

    def at(self, key: str) -> Node:
        return Node(self.get(key), self.document, (*self.path, key))

    def get(self, key: str) -> Json:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def text(self, key: str) -> str:
        return value if isinstance(value := self.get(key), str) else ""

    def members(self) -> dict[str, Node]:
        return {key: self.at(key) for key in self.value} if isinstance(self.value, dict) else {}

    def items(self) -> list[Node]:
        values = self.value if isinstance(self.value, list) else ()
        return [Node(one, self.document, (*self.path, at)) for at, one in enumerate(values)]

    def texts(self) -> list[str]:
        return [item.value for item in self.items() if isinstance(item.value, str)]

    def origin(self) -> Origin:
        pointer = below("", *self.path)
        return Origin(self.document.name, self.document.line_of(pointer), pointer, "openapi")


Flaws = list[tuple[Node, Message]]
"""As they are met, before their lines are looked up."""


class Flaw(NamedTuple):
    origin: Origin
    message: Message
    tool: str | None
    """None if it cost the operation."""


def is_spec(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    return bool(re.match(r"[23](\.|$)", str(value.get("openapi") or value.get("swagger"))))


class Spec:
    def __init__(self, document: Document, folder: Path | None) -> None:
        """References may lead to files in `folder`. A spec from a URL has none."""
        if not is_spec(document.value):
            raise SetupError(NOT_A_SPEC(file=document.name))
        self.root = Node(document.value, document)
        self.is_swagger = "openapi" not in document.value
        self._folder = folder and os.path.realpath(folder)
        self._files: dict[str, Document | Message] = {os.path.realpath(document.name): document}
        self._targets: dict[tuple[Document, str], Node | Message] = {}

    @cached_property
    def schemas(self) -> dict[str, Node]:
        named = self.root.at("components").at("schemas")
        return (self.root.at("definitions") if self.is_swagger else named).members()

    def resolve(self, node: Node, flaws: Flaws) -> Node | None:
        """What a chain of `$ref` ends at, or the node itself."""
        seen = set()
        while node.get("$ref") is not None:
            if id(node.value) in seen:
                flaws.append((node.at("$ref"), LOOP(reference=node.get("$ref"))))
                return None
            seen.add(id(node.value))
            if (target := self.target(node.at("$ref"), flaws)) is None:
                return None
            node = target
        return node

    def target(self, reference: Node, flaws: Flaws) -> Node | None:
        key = reference.document, str(reference.value)
        if key not in self._targets:
            self._targets[key] = self._find(*key)
        if isinstance(found := self._targets[key], Node):
            return found
        flaws.append((reference, found))
        return None

    def _find(self, holder: Document, reference: str) -> Node | Message:
        if reference in self._identified:
            return self._identified[reference]
        address, _, fragment = reference.partition("#")
        document = self._beside(holder, address) if address else holder
        if isinstance(document, Message):
            return document
        pointer = unquote(fragment)
        if pointer[:1] not in ("", "/") or (value := value_at(document.value, pointer)) is None:
            return NOWHERE(reference=shorten(reference, 200))
        return Node(value, document, tuple(keys_of(pointer)))

    @cached_property
    def _identified(self) -> dict[str, Node]:
        """OpenAPI 3.1 also lets a schema be named by its `$id` or `$anchor`."""
        return {
            prefix + name: node
            for node in self.schemas.values()
            for prefix, keyword in (("", "$id"), ("#", "$anchor"))
            if (name := node.text(keyword))
        }

    def _beside(self, holder: Document, address: str) -> Document | Message:
        """Only within the spec's folder, or a spec could show a model any file of the user's."""
        shown, name = shorten(address, 200), unquote(address)
        if not self._folder or re.match(r"[A-Za-z][\w+.-]*:|[/\\]{2}", name) or "\0" in name:
            return REMOTE(reference=shown)
        path = Path(holder.name).parent / name
        real = os.path.realpath(path)
        if not Path(real).is_relative_to(self._folder):
            return REMOTE(reference=shown)
        if not os.path.isfile(real):  # noqa: PTH113 (a long name must not raise)
            return NOWHERE(reference=shown)
        if real not in self._files:
            try:
                self._files[real] = read_document(path)
            except SetupError as error:
                self._files[real] = UNREADABLE(reference=shown, why=error.message)
        return self._files[real]

    def server(self, *levels: Node) -> str:
        """The address that the first of `levels` to name one gives, else the spec's own."""
        root = self.root
        if self.is_swagger:
            schemes = root.at("schemes").texts()
            scheme = "http://" if "http" in schemes and "https" not in schemes else "https://"
            return (root.text("host") and scheme + root.text("host")) + root.text("basePath")
        servers = (one for level in (*levels, root) for one in level.at("servers").items())
        if (server := next(servers, None)) is None:
            return ""
        url = server.text("url")
        for name, variable in server.at("variables").members().items():
            url = url.replace(f"{{{name}}}", str(variable.get("default") or ""))
        return url

    def security_schemes(self) -> list[Node]:
        schemes = self.root.at("components").at("securitySchemes")
        named = (self.root.at("securityDefinitions") if self.is_swagger else schemes).members()
        return [self.resolve(node, []) or node for node in named.values()]

    def credentials(self) -> set[tuple[str, str]]:
        """The place and lower-case name of each API key."""
        return {(one.text("in"), one.text("name").lower()) for one in self.security_schemes()}

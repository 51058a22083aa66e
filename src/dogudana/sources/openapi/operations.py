"""A spec's operations, each with the definition of its tool."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import chain, count

from dogudana.core import Definition, JsonObject, Language
from dogudana.inference.operations import ROUTE, TAGS
from dogudana.sources.openapi.descriptions import plain
from dogudana.sources.openapi.inlining import self_contained
from dogudana.sources.openapi.parameters import (
    Body,
    Parameter,
    ParameterReader,
    best_media_type,
    is_json,
)
from dogudana.sources.openapi.spec import Flaw, Flaws, Node, Spec
from dogudana.text import Phrase

NOT_AN_OBJECT = Phrase(
    "`{key}` must be an object. It is left out.", "`{key}` はオブジェクトでないため省きます。"
)
NAME_TAKEN = Phrase(
    "An earlier operation is also called `{name}`, so this one is `{new}`.",
    "`{name}` という操作が先にあるため、この操作は `{new}` とします。",
)
UNDECLARED = Phrase(
    "The path holds `{name}`, which no parameter declares. It is taken to be text.",
    "パスの `{name}` を宣言するパラメーターがありません。文字列として扱います。",
)
NOT_IN_PATH = Phrase(
    "The path has no place for the parameter `{name}`. It is left out.",
    "パスにパラメーター `{name}` の場所がないため省きます。",
)
BAD_HEADER = Phrase(
    "`{name}` can't be the name of a header. It is left out.",
    "`{name}` はヘッダー名に使えないため省きます。",
)
DEPRECATED = Phrase("Deprecated.", "非推奨です。")
WITH_A_BODY = Phrase("Required in a body.", "本文を送る場合は必須。")

METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace", "query")
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

# These carry credentials, frame the message, or would make it another request.
_NOT_THE_MODELS = re.compile(
    r"(proxy-)?authorization|cookie|host|accept(-encoding)?|content-(type|length)|connection"
    r"|transfer-encoding|upgrade|x-(http-)?method(-override)?"
)
_ANY_METHOD = "|".join(METHODS)
_SPRINGFOX_TAIL = re.compile(rf"(?<=.)Using({_ANY_METHOD.upper()})(_\d+)?$")


@dataclass(frozen=True, slots=True)
class Operation:
    definition: Definition
    method: str
    path: str
    server: str
    parameters: dict[str, Parameter]
    """By the tool's name for each. The body's fields are among them."""
    body: Body | None
    accept: str
    node: Node


def snake_case(text: str) -> str:
    text = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b|s[A-Z_])[a-z])", "_", text)
    return re.sub(r"[\W_]+", "_", text).strip("_").lower()


def _short_id(path: str, node: Node) -> str:
    """The id in snake case, without the path and method that a framework added to it."""
    written = node.text("operationId")
    # FastAPI's tail. A function that serves several methods has one of them in every id.
    start, _, method = written.rpartition("_")
    head = start.removesuffix(re.sub(r"\W", "_", path))
    if head != start and method in METHODS:
        name = snake_case(head)
        # A lone word may only be a group, as in `admin_users_delete`.
        if "_" in name or name in (snake_case(node.text("summary")), *snake_case(path).split("_")):
            return name or snake_case(written)
    return snake_case(_SPRINGFOX_TAIL.sub("", written))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


class OperationReader:
    def __init__(self, spec: Spec, supplied: Set[tuple[str, str]], language: Language) -> None:
        """`supplied` has the place and lower-case name of each value that is not the model's."""
        self.flaws: list[Flaw] = []
        self._spec, self._supplied, self._language = spec, supplied, language
        self._parameters = ParameterReader(spec, language)
        self._names: set[str] = set()

    def read(self) -> Iterator[Operation]:
        written = [*self._written()]
        ids = [
            (_short_id(path, node), snake_case(node.text("operationId") or f"{method} {path}"))
            for path, method, _, node in written
        ]
        uses = Counter(name for both in ids for name in {*both})
        for (path, method, item, node), (short, whole) in zip(written, ids, strict=True):
            flaws: Flaws = []
            wanted = short if short and uses[short] == 1 else whole
            name = self._name(wanted, f"{method} {path}", node, flaws)
            yield self._operation(name, path, method, item, node, flaws)
            self._note(flaws, name)

    def _written(self) -> Iterator[tuple[str, str, Node, Node]]:
        lost: Flaws = []

        def usable(written: Node) -> Node | None:
            node = self._spec.resolve(written, lost)
            if node and not isinstance(node.value, dict):
                lost.append((written, NOT_AN_OBJECT(key=written.path[-1])))
                return None
            return node

        paths = self._spec.root.at("paths")
        for path, written in ((usable(paths) if paths.value else None) or paths).members().items():
            if not path.startswith(("x-", "$")) and (item := usable(written)):
                for method, member in (item.members() | written.members()).items():
                    if method.lower() in METHODS and (node := usable(member)):
                        yield path, method.upper(), item, node
        self._note(lost, None)

    def _note(self, flaws: Flaws, tool: str | None) -> None:
        self.flaws += (Flaw(node.origin(), message, tool) for node, message in flaws)

    def _operation(
        self, name: str, path: str, method: str, item: Node, node: Node, flaws: Flaws
    ) -> Operation:
        names = name, _short_id(path, node)
        # A fragment only tells apart two operations that have one address.
        path = "/" + path.partition("#")[0].removeprefix("/")
        declared, body = self._parameters.read(item, node, flaws)
        outside = [*self._usable(declared, path, node, flaws)]
        parameters = _named(outside, body.fields if body else [])
        schema = self_contained(self._input_schema(parameters, body), flaws)
        description = self._description(item, node, names) or f"{method} {path}"
        tags = {TAGS: node.at("tags").texts()} if node.get("tags") else {}
        extra = {"_meta": {ROUTE: f"{method} {path}", **tags}}
        definition = Definition(
            name, description, schema, None, _hints(method), extra, node.origin()
        )
        server = self._spec.server(node, item)
        return Operation(
            definition, method, path, server, parameters, body, self._accept(node), node
        )

    def _name(self, wanted: str, route: str, node: Node, flaws: Flaws) -> str:
        by_route = snake_case(route)
        wanted = wanted or by_route
        names = chain([wanted, by_route], (f"{by_route}_{number}" for number in count(2)))
        name = next(name for name in names if name not in self._names)
        self._names.add(name)
        if name != wanted and node.text("operationId"):
            flaws.append((node.at("operationId"), NAME_TAKEN(name=wanted, new=name)))
        return name

    def _usable(
        self, declared: list[Parameter], path: str, node: Node, flaws: Flaws
    ) -> Iterator[Parameter]:
        placeholders = dict.fromkeys(PLACEHOLDER.findall(path))
        for name in placeholders:
            if not any(one.place == "path" and one.name == name for one in declared):
                flaws.append((node, UNDECLARED(name=name)))
                yield Parameter(name, "path", {"type": "string"}, True, "simple", False)
        for one in declared:
            is_header, folded = one.place == "header", one.name.lower()
            if one.place == "path" and one.name not in placeholders:
                flaws.append((node, NOT_IN_PATH(name=one.name)))
            elif is_header and not HEADER_NAME.fullmatch(one.name):
                flaws.append((node, BAD_HEADER(name=one.name)))
            elif (one.place, folded) not in self._supplied and not (
                is_header and _NOT_THE_MODELS.fullmatch(folded)
            ):
                yield one

    def _input_schema(self, parameters: dict[str, Parameter], body: Body | None) -> JsonObject:
        properties, required = {}, []
        for name, one in parameters.items():
            properties[name] = one.schema
            if one.is_required and one.place == "body" and body and not body.is_required:
                said = f"{WITH_A_BODY.say(self._language)} {one.schema.get('description', '')}"
                properties[name] = one.schema | {"description": said.strip()}
            elif one.is_required:
                required.append(name)
        schema: JsonObject = {"type": "object", "properties": properties}
        schema |= {"required": required} if required else {}
        return schema | {"additionalProperties": body.other_fields if body else False}

    def _description(self, item: Node, node: Node, names: tuple[str, str]) -> str:
        summary, details = node.text("summary").strip(), node.text("description").strip()
        is_the_name = _letters(summary) in map(_letters, names)
        if (is_the_name and plain(details)) or summary.lower().rstrip(".。") in details[
            :200
        ].lower():
            summary = ""
        texts = [summary, details] if summary or details else [item.text("summary")]
        notice = DEPRECATED.say(self._language) if node.get("deprecated") is True else ""
        # A full stop keeps the summary a sentence of its own.
        stop = "." if details and summary.isascii() and summary[-1:].isalnum() else ""
        return plain(f"{stop}\n".join(texts) + f"\n\n{notice}")

    def _accept(self, node: Node) -> str:
        offered = node.at("produces").texts() or self._spec.root.at("produces").texts()
        for response in successes(self._spec, node):
            offered += response.at("content").members()
        best = (best_media_type(offered) or "*/*").strip()
        return f"{best}, */*;q=0.1" if is_json(best) else "*/*"


def successes(spec: Spec, operation: Node) -> list[Node]:
    responses = operation.at("responses").members().items()
    return [spec.resolve(node, []) or node for status, node in responses if status[:1] == "2"]


def _named(outside: list[Parameter], fields: list[Parameter]) -> dict[str, Parameter]:
    """Where two share a name, the body's keeps it, and any other gains its place."""
    uses = Counter(one.name for one in (*outside, *fields))
    named = {}
    for one in outside:
        name = one.name
        while (name == one.name and uses[name] > 1) or (name != one.name and name in uses):
            name = f"{name}_{one.place}"
        named[name] = one
    return named | {one.name: one for one in fields}


def _hints(method: str) -> JsonObject:
    """What the method says of the risk. Inference may raise it."""
    if method == "DELETE":
        return {"readOnlyHint": False, "destructiveHint": True}
    return {"readOnlyHint": method in ("GET", "HEAD")}

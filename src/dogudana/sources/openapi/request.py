"""From a call's arguments to the request that its operation describes.

Each argument stays in its own place: it can't reach another path, parameter or header.
"""

import mimetypes
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import NamedTuple
from urllib.parse import quote, unquote

from dogudana.core import Json, JsonObject, compact
from dogudana.sources.openapi.operations import PLACEHOLDER, Operation
from dogudana.sources.openapi.parameters import BYTES, FORM, JSON, Body, Parameter, is_json
from dogudana.text import Message, Phrase

NO_SEGMENT = Phrase(
    "`{name}` is part of a path, so it can't be empty, end in a slash or hold a `.` or `..` step.",
    "`{name}` はパスの一部のため、空の値、末尾のスラッシュ、`.` や `..` の階層は使えません。",
)
OTHER_OPERATION = Phrase(
    "With these values, the path would be that of another operation, {route}.",
    "この値では、パスが別の操作 {route} のものになります。",
)
NO_HEADER = Phrase(
    "`{name}` is sent as a header, so it must be one line of ASCII with no space at either end.",
    "`{name}` はヘッダーで送るため、前後に空白のない 1 行の ASCII にしてください。",
)
HOLDS_DELIMITER = Phrase(
    "The items of `{name}` are sent with {delimiter!r} between them, so none may hold one.",
    "`{name}` の項目は {delimiter!r} で区切って送るため、この文字を含められません。",
)
OTHER_PARAMETER = Phrase(
    "`{name}` can't hold `{key}`, which is another parameter of the request.",
    "`{key}` はリクエストの別のパラメーターのため、`{name}` に含められません。",
)
NEEDED_IN_BODY = Phrase(
    "`{name}` is required when any field of the body is given.",
    "本文のフィールドを指定する場合、`{name}` は必須です。",
)
NO_FILE = Phrase(
    "`{name}` needs exactly one of `text` and valid `base64`.",
    "`{name}` には、`text` か正しい `base64` のどちらか一方を指定してください。",
)

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_RESERVED = ":/?@!$'()*,"
"""For `allowReserved`: all but those that would end or change the value."""
_COOKIE_OCTETS = "!#$%&'()*+/:<=>?@[]^`{|}"


class ArgumentError(Exception):
    def __init__(self, message: Message) -> None:
        self.message = message


class Part(NamedTuple):
    file_name: str | None
    content: bytes
    media_type: str | None


@dataclass(slots=True)
class Request:
    """The path, query and cookies are already percent-encoded."""

    path: str
    query: list[str] = field(default_factory=list)
    cookies: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    content: bytes | None = None
    parts: list[tuple[str, Part]] | None = None


class Routes:
    """An API's paths by their fixed words, so that a call is checked against only a few."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self._shapes: dict[tuple[str, tuple[bool, ...]], dict[tuple[str, ...], list[str]]] = {}
        for operation in operations:
            steps = operation.path.split("/")
            is_fixed = tuple("{" not in step for step in steps)
            by_words = self._shapes.setdefault((operation.method, is_fixed), {})
            by_words.setdefault(tuple(compress(steps, is_fixed)), []).append(operation.path)

    def near(self, method: str, steps: list[str]) -> Iterator[str]:
        """The method's paths that have as many steps, and whose fixed words are these."""
        for (own, is_fixed), by_words in self._shapes.items():
            if own == method and len(is_fixed) == len(steps):
                yield from by_words.get(tuple(compress(steps, is_fixed)), ())


def build_request(
    operation: Operation,
    arguments: JsonObject,
    routes: Routes,
    supplied: Set[tuple[str, str]],
) -> Request:
    """Raises `ArgumentError`."""
    given = [
        (one, arguments[name])
        for name, one in operation.parameters.items()
        if one.place != "body" and arguments.get(name) is not None
    ]
    taken = supplied | {(one.place, one.name.lower()) for one in operation.parameters.values()}
    request = _with_path(
        operation.path, {one.name: (one, v) for one, v in given if one.place == "path"}
    )
    _stay_on_route(operation, unquote(request.path), routes)
    request.headers["Accept"] = operation.accept
    for one, value in given:
        if one.place == "header":
            request.headers[one.name] = _header(one, value)
        elif one.place != "path":
            (request.query if one.place == "query" else request.cookies).extend(
                _encoded_pairs(one, value, taken)
            )
    if operation.body:
        outside = {name for name, one in operation.parameters.items() if one.place != "body"}
        fields = {name: value for name, value in arguments.items() if name not in outside}
        _add_body(request, operation.body, fields, taken)
    return request


# Paths.


def _with_path(template: str, values: dict[str, tuple[Parameter, Json]]) -> Request:
    def filled(text: str, safe: str) -> str:
        pieces = PLACEHOLDER.split(text)
        return "".join(
            _segment(*values.get(piece, (Parameter(piece, "path", {}), None)))
            if at % 2
            else quote(piece, safe + "%!$'()*+,;=:@")
            for at, piece in enumerate(pieces)
        )

    path, _, query = template.partition("?")
    return Request(filled(path, "/"), [filled(query, "/&")] if query else [])


def _segment(one: Parameter, value: Json) -> str:
    if one.style == "matrix":
        pairs = _pairs(one, value, "")
        text = "".join(f";{key}={inner}" if inner else f";{key}" for key, inner in pairs)
    elif one.style == "label":
        text = "." + _joined(one, value, "." if one.explode else ",", "")
    else:
        text = _joined(one, value, ",", "")
    # Some servers and proxies decode a path, or drop what follows a semicolon, before they route.
    steps = re.split(r"[/\\]", unquote(unquote(text)))
    if value is None or not steps[-1] or any(re.match(r"\.\.?(;|\Z)", step) for step in steps):
        raise ArgumentError(NO_SEGMENT(name=one.name))
    return text


def _stay_on_route(operation: Operation, decoded: str, routes: Routes) -> None:
    """A slash, even encoded, or a word such as `all` may select an operation with other rules."""
    steps, own = decoded.split("/"), operation.path.partition("?")[0].split("/")
    if steps == own:
        return
    for path in routes.near(operation.method, steps):
        other = path.split("/")
        if not all(map(_fits, other, steps)):
            continue
        # Of two templates, servers choose the one whose first difference is a fixed word.
        if len(other) != len(own) or _openness(other) < _openness(own):
            raise ArgumentError(OTHER_OPERATION(route=f"{operation.method} {path}"))


def _fits(template: str, step: str) -> bool:
    if "{" not in template:
        return template == step
    first, last = template.partition("{")[0], template.rpartition("}")[2]
    return step.startswith(first) and step.endswith(last) and len(step) > len(first + last)


def _openness(template: list[str]) -> list[int]:
    return [("{" in step) + (step[:1] + step[-1:] == "{}") for step in template]


# Styles.


def _text(value: Json) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return value if isinstance(value, str) else "" if value is None else compact(value)


def _joined(one: Parameter, value: Json, delimiter: str, safe: str | None) -> str:
    """One text for a value. `safe` is what percent-encoding leaves; None encodes nothing."""
    delimiter = _DELIMITERS.get(one.style, delimiter)
    if is_json(one.media_type) or not isinstance(value, dict | list):
        text = compact(value) if is_json(one.media_type) else _text(value)
        return text if safe is None else quote(text, safe)

    def item(inner: Json) -> str:
        text = _text(inner)
        if delimiter in text and (safe is None or delimiter not in ",."):
            raise ArgumentError(HOLDS_DELIMITER(name=one.name, delimiter=delimiter))
        return text if safe is None else quote(text, safe.replace(",", ""))

    between = delimiter if safe is None else quote(delimiter, ",")
    if isinstance(value, list):
        return between.join(map(item, value))
    sign = "=" if one.explode else between
    return between.join(item(key) + sign + item(inner) for key, inner in value.items())


def _pairs(one: Parameter, value: Json, safe: str | None) -> list[tuple[str, str]]:
    """The names and values that the form, matrix and deepObject styles make of a value."""
    members: Iterable[tuple[str, Json]]
    if is_json(one.media_type) or not isinstance(value, dict | list):
        members = [(one.name, compact(value) if is_json(one.media_type) else value)]
    elif one.style == "deepObject":
        members = _bracketed(one.name, value)
    elif one.explode:
        members = value.items() if isinstance(value, dict) else [(one.name, v) for v in value]
        members = [(k, v) for k, some in members for v in _each(some) if v is not None]
    else:
        name = one.name if safe is None else quote(one.name, "$")
        return [(name, _joined(one, value, ",", safe))] if value else []
    if safe is None:
        return [(key, _text(inner)) for key, inner in members]
    return [(quote(key, "$"), quote(_text(inner), safe)) for key, inner in members]


def _each(value: Json) -> Sequence[Json]:
    return value if isinstance(value, list) else [value]


def _has_objects(value: Json) -> bool:
    return any(isinstance(inner, dict) for inner in _each(value))


def _bracketed(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _bracketed(f"{name}[{key}]", inner)
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield from _bracketed(f"{name}[{at if isinstance(inner, dict | list) else ''}]", inner)
    elif value is not None:
        yield name, value


def _own_pairs(
    one: Parameter, value: Json, safe: str | None, taken: Set[tuple[str, str]]
) -> list[tuple[str, str]]:
    """An exploded object's keys become parameters, and must not stand in for any other."""
    if not (one.style or is_json(one.media_type)) and _has_objects(value):
        value = [*map(compact, _each(value))]
    pairs = _pairs(one, value, safe)
    for key in (key if safe is None else unquote(key) for key, _ in pairs):
        if key != one.name and (one.place, key.lower()) in taken:
            raise ArgumentError(OTHER_PARAMETER(name=one.name, key=key))
    return pairs


def _encoded_pairs(one: Parameter, value: Json, taken: Set[tuple[str, str]]) -> list[str]:
    safe = _COOKIE_OCTETS if one.place == "cookie" else _RESERVED if one.allows_reserved else ""
    return [f"{key}={inner}" for key, inner in _own_pairs(one, value, safe, taken)]


def _header(one: Parameter, value: Json) -> str:
    text = _joined(one, value, ",", None)
    if not (text.isascii() and text.isprintable()) or text != text.strip():
        raise ArgumentError(NO_HEADER(name=one.name))
    return text


# Bodies.


def _add_body(
    request: Request, body: Body, fields: JsonObject, taken: Set[tuple[str, str]]
) -> None:
    if not (fields or body.is_required):
        return
    for one in body.fields:
        if one.is_required and one.name not in fields:
            raise ArgumentError(NEEDED_IN_BODY(name=one.name))
    request.headers["Content-Type"] = body.media_type
    value = fields["body"] if body.is_whole else fields
    if is_json(body.media_type):
        request.content = compact(value).encode()
    elif body.media_type.startswith((FORM, "multipart/")):
        known = {} if body.is_whole else {one.name: one for one in body.fields}
        # In the spec's order, since an API may want a file to come last.
        members = [
            (known.get(name) or Parameter(name, "body", {}), value[name])
            for name in known | value
            if value.get(name) is not None
        ]
        if body.media_type.startswith(FORM):
            pairs = (pair for one, inner in members for pair in _encoded_pairs(one, inner, taken))
            request.content = "&".join(pairs).encode()
        else:
            request.parts = [part for one, inner in members for part in _parts(one, inner, taken)]
    elif body.fields[0].is_file:
        file = _file(body.fields[0], value)
        request.content = file.content
        if "*" in body.media_type:
            request.headers["Content-Type"] = file.media_type or BYTES
    else:
        request.content = _text(value).encode()


def _parts(one: Parameter, value: Json, taken: Set[tuple[str, str]]) -> list[tuple[str, Part]]:
    if one.is_file:
        return [(one.name, file) for file in map(partial(_file, one), _each(value))]
    media_type = one.media_type or (JSON if _has_objects(value) and not one.style else None)
    pairs = _own_pairs(one, value, None, taken)
    return [(name, Part(None, text.encode(), media_type)) for name, text in pairs]


def _file(one: Parameter, file: JsonObject) -> Part:
    text, encoded = file.get("text"), file.get("base64")
    try:
        if (text is None) == (encoded is None):
            raise ValueError
        content = _text(text).encode() or b64decode("".join(_text(encoded).split()), validate=True)
    except ValueError:
        raise ArgumentError(NO_FILE(name=one.name)) from None
    name = file.get("name") or one.name
    declared = "" if "*" in one.media_type else one.media_type
    return Part(name, content, declared or mimetypes.guess_type(name)[0] or BYTES)

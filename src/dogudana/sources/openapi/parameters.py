"""An operation's parameters and body, in one form for Swagger 2.0 and OpenAPI 3."""

import re
from dataclasses import dataclass, replace

from dogudana.core import JsonObject, Language
from dogudana.schema.merge import any_object
from dogudana.schema.walk import listed, properties_of, required_of, types_of, without
from dogudana.sources.openapi.descriptions import plain
from dogudana.sources.openapi.schemas import Schemas, opened
from dogudana.sources.openapi.spec import Flaws, Node, Spec
from dogudana.text import Phrase

NO_PLACE = Phrase(
    "A parameter needs a `name`, and an `in` of path, query, header or cookie. It is left out.",
    "パラメーターには `name` と、path、query、header、cookie のいずれかの `in` が必要です。"
    "このパラメーターは省きます。",
)
FILE = Phrase(
    "A file: give its `text`, or its bytes as `base64`.",
    "ファイルです。内容を `text` か `base64` で指定します。",
)

JSON, FORM, MULTIPART = (
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data",
)
BYTES = "application/octet-stream"
PLACES = ("path", "query", "header", "cookie")

_COLLECTION_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_MEDIA_TYPE = re.compile(r"[\w.+*-]+/[\w.+*-]+(;[ -~]*)?", re.ASCII)
_BEST_FIRST = (JSON, "merge-patch+json", "json", "*/*", FORM, "multipart/", "text/", "")


@dataclass(frozen=True, slots=True)
class Parameter:
    """One value of a request. A body's top-level fields have the place `body`."""

    name: str
    place: str
    schema: JsonObject
    is_required: bool = False
    style: str = ""
    explode: bool = True
    media_type: str = ""
    """What it is written as, in place of a style."""
    allows_reserved: bool = False
    is_file: bool = False


@dataclass(frozen=True, slots=True)
class Body:
    media_type: str
    is_required: bool
    fields: list[Parameter]
    is_whole: bool = False
    """Whether its one field is the body itself, as a list, a text or a file is."""
    other_fields: JsonObject | bool = False


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower().endswith(("/json", "+json"))


def best_media_type(offered: list[str]) -> str | None:
    valid = [one for one in offered if _MEDIA_TYPE.fullmatch(one.strip())]
    ranked = (one for sign in _BEST_FIRST for one in valid if sign in f"{one.lower()};")
    return next(
        (one for one in ranked if "json" not in one or is_json(one)), next(iter(valid), None)
    )


class ParameterReader:
    def __init__(self, spec: Spec, language: Language) -> None:
        self._spec, self._language = spec, language
        self._schemas = Schemas(spec, "readOnly")
        self._read: dict[int, tuple[Parameter, Flaws]] = {}

    def read(
        self, item: Node, operation: Node, flaws: Flaws
    ) -> tuple[list[Parameter], Body | None]:
        """An operation's own parameter replaces its path's of the same name and place."""
        nodes: dict[tuple[str, str], Node] = {}
        for written in (*item.at("parameters").items(), *operation.at("parameters").items()):
            if node := self._spec.resolve(written, flaws):
                place, name = node.text("in"), node.text("name")
                if place == "body" or (name and place in (*PLACES, "formData")):
                    nodes[place, name.lower() if place == "header" else name] = node
                else:
                    flaws.append((node, NO_PLACE()))
        read = [self._parameter(node, flaws) for (at, _), node in nodes.items() if at != "body"]
        if operation.get("requestBody") is not None:
            body: Body | None = self._request_body(operation.at("requestBody"), flaws)
        else:
            whole = next((node for (place, _), node in nodes.items() if place == "body"), None)
            fields = [one for one in read if one.place == "formData"]
            body = self._swagger_body(operation, whole, fields, flaws)
        return [one for one in read if one.place in PLACES], body

    def _parameter(self, node: Node, flaws: Flaws) -> Parameter:
        """Read once, however many operations share it."""
        if id(node.value) not in self._read:
            own: Flaws = []
            self._read[id(node.value)] = self._new_parameter(node, own), own
        parameter, own = self._read[id(node.value)]
        flaws += own
        return parameter

    def _new_parameter(self, node: Node, flaws: Flaws) -> Parameter:
        place = node.text("in")
        media_type, holder = next(iter(node.at("content").members().items()), ("", node))
        # Swagger writes a parameter's keywords on the parameter itself.
        schema = self._schemas.read(holder.at("schema") if holder.get("schema") else node, flaws)
        style = node.text("style") or ("simple" if place in ("path", "header") else "form")
        explode = node.get("explode") is True or (style == "form" and node.get("explode") is None)
        if self._spec.is_swagger:
            style = _COLLECTION_STYLES.get(node.text("collectionFormat"), style)
            explode = node.text("collectionFormat") == "multi"
        return Parameter(
            node.text("name"),
            place,
            _described(schema, node) | ({"deprecated": True} if node.get("deprecated") else {}),
            place == "path" or node.get("required") is True,
            style,
            explode,
            media_type,
            node.get("allowReserved") is True,
        )

    def _swagger_body(
        self, operation: Node, whole: Node | None, fields: list[Parameter], flaws: Flaws
    ) -> Body | None:
        consumes = operation.at("consumes").texts() or self._spec.root.at("consumes").texts()
        if whole:
            schema = self._schemas.read(whole.at("schema"), flaws)
            return self._body(best_media_type(consumes) or JSON, schema, whole, whole, flaws)
        if not fields:
            return None
        fields = [self._with_files(replace(one, place="body")) for one in fields]
        has_parts = any(one.is_file for one in fields) or {*consumes} & {FORM, MULTIPART} == {
            MULTIPART
        }
        return Body(MULTIPART if has_parts else FORM, any(f.is_required for f in fields), fields)

    def _request_body(self, written: Node, flaws: Flaws) -> Body:
        """One that can't be found is taken to be any JSON."""
        node = self._spec.resolve(written, flaws) or written
        media_type = best_media_type([*node.at("content").members()]) or JSON
        content = node.at("content").at(media_type)
        schema = self._schemas.read(content.at("schema"), flaws)
        return self._body(media_type, schema, node, content.at("encoding"), flaws)

    def _body(
        self, media_type: str, schema: JsonObject, node: Node, encoding: Node, flaws: Flaws
    ) -> Body:
        is_required, flat = node.get("required") is True, _as_one_object(schema, flaws)
        media_type, is_binary = media_type.strip(), flat.get("format") == "binary"
        if re.match(r"(\*|application)/\*", media_type) and flat and not is_binary:
            media_type = JSON
        elif media_type.startswith("text/*"):
            media_type = "text/plain"
        has_parts = media_type.startswith("multipart/")
        has_fields = has_parts or media_type.startswith(FORM) or is_json(media_type)
        if has_fields and "properties" in flat and (flat["properties"] or _is_closed(flat)):
            required = required_of(flat)
            # Few specs mark a body as required, even one whose fields they require.
            is_optional = node.get("required") is False or _allows_null(opened(schema))
            is_required |= bool(required) and not is_optional
            schemas: JsonObject = properties_of(flat) | {
                n: {} for n in required if n not in flat["properties"]
            }
            fields = [
                _field(name, inner, name in required, encoding.at(name))
                for name, inner in schemas.items()
            ]
            fields = [*map(self._with_files, fields)] if has_parts else fields
            return Body(
                media_type, is_required, fields, False, flat.get("additionalProperties", False)
            )
        if not has_fields:
            is_text = not is_binary and re.search("^text/|xml|yaml|json|graphql", media_type)
            text = schema if types_of(flat) == ["string"] else {"type": "string"}
            schema = text if is_text else {"format": "binary"}
        elif not is_json(media_type):
            schema = {"type": "object"}
        whole = Parameter("body", "body", _described(schema, node), is_required)
        return Body(
            media_type, is_required, [whole if has_fields else self._with_files(whole)], True
        )

    def _with_files(self, parameter: Parameter) -> Parameter:
        """Bytes have no JSON form, so a file is given as an object."""
        schema = _not_null(parameter.schema)
        is_list = "items" in schema
        if (_not_null(schema["items"]) if is_list else schema).get("format") != "binary":
            return parameter
        text = {"type": "string"}
        file: JsonObject = {
            "type": "object",
            "properties": {"name": text, "text": text, "base64": text},
            "additionalProperties": False,
        }
        description = f"{schema.get('description', '')}\n{FILE.say(self._language)}".lstrip()
        schema = {"type": "array", "items": file} if is_list else file
        return replace(parameter, schema=schema | {"description": description}, is_file=True)


def _field(name: str, schema: JsonObject, is_required: bool, encoding: Node) -> Parameter:
    style, explode = encoding.text("style"), encoding.get("explode")
    style = style or ("" if explode is None else "form")
    explode = style in ("", "form") if explode is None else explode is True
    media_type = best_media_type(encoding.text("contentType").split(",")[:1]) or ""
    return Parameter(name, "body", schema, is_required, style, explode, media_type.strip())


def _described(schema: JsonObject, node: Node) -> JsonObject:
    description = plain(node.text("description"))
    return schema | {"description": description} if description else schema


def _is_closed(schema: JsonObject) -> bool:
    return schema.get("additionalProperties") is False


def _allows_null(schema: JsonObject) -> bool:
    forms = schema, *listed(schema, "anyOf")
    return any(one.get("nullable") or "null" in types_of(one) for one in forms)


def _not_null(schema: JsonObject) -> JsonObject:
    """Of a choice between one thing and null, that thing."""
    schema = opened(schema)
    others = [one for one in listed(schema, "anyOf") if one.get("type") != "null"]
    return opened(others[0]) | without(schema, "anyOf") if len(others) == 1 else schema


def _as_one_object(schema: JsonObject, flaws: Flaws, depth: int = 0) -> JsonObject:
    """A choice between objects as one that has the fields of all."""
    flat = opened(schema)
    if "$ref" in schema:
        flaws += schema["$ref"].flaws
    choices = [one for one in listed(flat, "anyOf") if one.get("type") != "null"]
    if not choices or depth > 1:
        return flat
    branches = [_as_one_object(one, flaws, depth + 1) for one in choices]
    if "properties" in flat or all(map(properties_of, branches)):
        return any_object(without(flat, "anyOf"), branches)
    return branches[0] if len(branches) == 1 else flat

"""Finding the tool definitions in a document, whichever provider it was written for."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

from dogudana.core import Definition, Json, JsonObject, Language, Origin
from dogudana.core.pointers import below
from dogudana.documents.document import Document
from dogudana.schema.walk import COMBINATORS, TYPES, with_subschemas, without
from dogudana.text import Message, Phrase, SetupError

NO_TOOLS = Phrase(
    "{file}:{line}: no tool definitions here. Expected a tool, a list of tools, or an object "
    'with "tools" or "functions".',
    "{file}:{line}: ツール定義がありません。ツール、ツールのリスト、または "
    '"tools" か "functions" を持つオブジェクトが必要です。',
)
EMPTY_LIST = Phrase("{file}: the list of tools is empty.", "{file}: ツールのリストが空です。")
HOSTED = Phrase(
    "{file}:{line}: passed over {kind}, which is not a function with a schema of its own.",
    "{file}:{line}: {kind} は独自のスキーマを持つ関数ではないため、読み飛ばしました。",
)

SERVER_KEYS = ("mcpServers", "mcp_servers", "servers", "mcp", "context_servers")
"""A document with one of these may be a client's config, which lists servers and not tools."""

_LIST_DIALECTS = {
    "tools": None,
    "functions": "openai",
    "functionDeclarations": "gemini",
    "function_declarations": "gemini",
}
_ENVELOPES = ("result", "toolConfig", "tool_config", "config", "body", "params", "request")
_WRAPPER_DIALECTS = {"function": "openai", "toolSpec": "bedrock"}
_SCHEMA_DIALECTS = {
    "inputSchema": "mcp",
    "input_schema": "anthropic",
    "parametersJsonSchema": "gemini-json",
    "parameters_json_schema": "gemini-json",
    "parameters": "openai",
    "arguments": "docker",
}
_SCHEMA_PLACES = {
    "mcp": "/inputSchema",
    "anthropic": "/input_schema",
    "bedrock": "/inputSchema/json",
}
"""For the dialects in which a tool can't leave its schema out."""
_OUTPUT_KEYS = ("outputSchema", "output_schema", "responseJsonSchema", "response_json_schema")
_STRICT_DIALECTS = {
    "openai": "openai-strict",
    "openai-responses": "openai-strict",
    "anthropic": "anthropic-strict",
}
_GEMINI_COUNTS = {
    f"{bound}_{thing}": bound + thing.title()
    for bound in ("min", "max")
    for thing in ("items", "length", "properties")
}
_GEMINI_SNAKE_CASE = _GEMINI_COUNTS | {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "property_ordering": "propertyOrdering",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Written(Origin):
    """The origin of a definition that was read from a document."""

    document: Document = field(compare=False, repr=False)
    moved: dict[str, str] = field(compare=False, repr=False)
    """Where the parts of the MCP form are in this dialect, longest pointer first."""

    @property
    def is_shorthand(self) -> bool:
        return "/inputSchema/properties" in self.moved

    def locate(self, pointer: str) -> str:
        """Turn a pointer into the definition's MCP form into one into the document."""
        for part, place in self.moved.items():
            if f"{pointer}/".startswith(f"{part}/"):
                return self.pointer + place + pointer.removeprefix(part)
        return self.pointer + pointer

    def line_of(self, pointer: str) -> int:
        return self.document.line_of(self.locate(pointer))


@dataclass(frozen=True, slots=True)
class _Entry:
    pointer: str
    value: Json
    dialect: str | None
    """As far as the list or wrapper around it tells."""


def definitions_in(document: Document, language: Language = "en") -> list[Definition]:
    """Broken and duplicate definitions are kept, for the audit to report."""
    definitions, remarks = definitions_and_remarks(document)
    for remark in remarks:
        logging.getLogger("dogudana").warning(remark.say(language))
    return definitions


def definitions_and_remarks(document: Document) -> tuple[list[Definition], list[Message]]:
    entries = list(_entries(document.value, "", None))
    if not any(_is_tool(entry.value) or _hosted_kind(entry.value) for entry in entries):
        if entries or not _has_list(document.value):
            line = document.line_of(entries[0].pointer if entries else "")
            raise SetupError(NO_TOOLS(file=document.name, line=line))
        return [], [EMPTY_LIST(file=document.name)]
    # Only some dialects let a tool leave its schema out, so such a tool takes its neighbours'.
    usual = next((_SCHEMA_DIALECTS[key] for e in entries if (key := _schema_key(e.value))), "mcp")
    definitions, remarks = [], []
    for entry in entries:
        if kind := _hosted_kind(entry.value):
            line = document.line_of(entry.pointer)
            remarks.append(HOSTED(file=document.name, line=line, kind=kind))
        else:
            definitions.append(_definition(document, entry, usual))
    return definitions, remarks


def _entries(value: Json, pointer: str, dialect: str | None) -> Iterator[_Entry]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _entries(item, below(pointer, index), dialect)
        return
    if isinstance(value, dict) and not _schema_key(value):
        for key, wrapped in _WRAPPER_DIALECTS.items():
            if isinstance(value.get(key), dict):
                yield _Entry(below(pointer, key), value[key], wrapped)
                return
        if holders := _holders(value):
            for key in holders:
                yield from _entries(value[key], below(pointer, key), _LIST_DIALECTS.get(key))
            return
    # Outside a list, a name alone does not make a tool: package.json has one too.
    if pointer or _schema_key(value) or _is_bare_tool(value):
        yield _Entry(pointer, value, dialect)


def _holders(value: JsonObject) -> list[str]:
    """The keys under which an object holds tools."""
    return [key for key in _LIST_DIALECTS if isinstance(value.get(key), list | dict)] + [
        key for key in _ENVELOPES if isinstance(value.get(key), dict) and _holders(value[key])
    ]


def _has_list(value: Json) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and bool(_holders(value)))


def _schema_key(value: Json) -> str | None:
    if not isinstance(value, dict):
        return None
    for key in _SCHEMA_DIALECTS:
        if value.get(key) is not None:
            return key
    return None


def _is_tool(value: Json) -> bool:
    return isinstance(value, dict) and ("name" in value or bool(_schema_key(value)))


def _is_bare_tool(value: Json) -> bool:
    usual_keys = {"name", "description", "title", "annotations", "type", *_SCHEMA_DIALECTS}
    return _is_tool(value) and value.keys() <= usual_keys


def _hosted_kind(value: Json) -> str | None:
    """Such as `{"type": "web_search"}` or `{"googleSearch": {}}`."""
    if not isinstance(value, dict) or _schema_key(value):
        return None
    if isinstance(kind := value.get("type"), str):
        return None if kind == "function" else kind
    present = [key for key, setting in value.items() if setting is not None]
    alone = len(present) == 1 and isinstance(value[present[0]], dict)
    return present[0] if alone and present[0].isidentifier() else None


def _definition(document: Document, entry: _Entry, usual: str) -> Definition:
    fields: JsonObject = entry.value if isinstance(entry.value, dict) else {}
    key = _schema_key(fields)
    dialect = _dialect(entry, key, usual)
    schema, moved = _input_schema(fields, key, dialect)
    if fields.get("strict") is True:
        dialect = _STRICT_DIALECTS.get(dialect, dialect)
    if dialect != "mcp":
        output_key = next((key for key in _OUTPUT_KEYS if fields.get(key)), "outputSchema")
        moved["/outputSchema"] = f"/{output_key}"
        fields = without(fields, "type", "strict", "required", *_SCHEMA_DIALECTS, *_OUTPUT_KEYS) | {
            "outputSchema": fields.get(output_key)
        }
    line = document.line_of(entry.pointer)
    origin = Written(document.name, line, entry.pointer, dialect, document=document, moved=moved)
    return Definition.from_mcp(fields | {"inputSchema": schema}, origin)


def _dialect(entry: _Entry, key: str | None, usual: str) -> str:
    if key not in (None, "parameters"):
        return "bedrock" if entry.dialect == "bedrock" else _SCHEMA_DIALECTS[key]
    fields = entry.value if isinstance(entry.value, dict) else {}
    if key and isinstance(fields[key], dict) and fields[key].get("type") == "OBJECT":
        return "gemini"
    if fields.get("type") == "function":
        return "openai-responses"
    return entry.dialect or ("openai" if key else usual)


def _input_schema(fields: JsonObject, key: str | None, dialect: str) -> tuple[Json, dict[str, str]]:
    """The JSON Schema, and where its parts are written."""
    if key is None:
        if dialect not in _SCHEMA_PLACES:
            return _from_map({}, None), {}
        return None, {"/inputSchema": _SCHEMA_PLACES[dialect]}
    written = fields[key]
    if key in ("parameters", "arguments") and (isinstance(written, list) or _is_shorthand(written)):
        convert = _from_list if isinstance(written, list) else _from_map
        return convert(written, fields.get("required")), {
            "/inputSchema/properties": f"/{key}",
            "/inputSchema/required": "/required",
            "/inputSchema": f"/{key}",
        }
    if dialect == "bedrock" and isinstance(written, dict) and "json" in written:
        return written["json"], {"/inputSchema": f"/{key}/json"}
    if dialect == "gemini" and isinstance(written, dict):
        written = _from_gemini(written)
    return written, {"/inputSchema": f"/{key}"}


def _is_shorthand(parameters: Json) -> bool:
    """Whether this maps names to descriptions or schemas. A parameter may be named `type`."""
    if not isinstance(parameters, dict):
        return False
    kind, properties = parameters.get("type"), parameters.get("properties")
    return not (
        str(kind).lower() in ("object", "dict")
        or (kind == "array" and "items" in parameters)
        or (kind in TYPES and len(parameters) == 1)
        or isinstance(kind, list)
        or (isinstance(properties, dict) and not _is_one_parameter(properties))
        or any(isinstance(parameters.get(keyword), list) for keyword in COMBINATORS)
        or {"$schema", "$ref"} & parameters.keys()
    )


def _is_one_parameter(value: JsonObject) -> bool:
    return isinstance(value.get("type", value.get("description")), str)


def _from_map(parameters: JsonObject, required: Json) -> JsonObject:
    """From names mapped to schemas, type names, or the descriptions of strings."""
    if isinstance(parameters.get("required"), list):
        parameters, required = without(parameters, "required"), parameters["required"]
    names = list(required) if isinstance(required, list) else []
    properties: JsonObject = {}
    for name, given in parameters.items():
        if isinstance(given, str):
            given = {"type": given} if given in TYPES else {"type": "string", "description": given}
        elif isinstance(given, dict) and isinstance(given.get("required"), bool):
            names += [name] if given["required"] and name not in names else []
            given = without(given, "required")
        properties[name] = {} if given is None else given
    return {"type": "object", "properties": properties} | ({"required": names} if names else {})


def _from_list(parameters: list[Json], required: Json) -> Json:
    """From objects that each have a `name`, as in Docker's MCP registry."""
    if not all(isinstance(one, dict) and isinstance(one.get("name"), str) for one in parameters):
        return parameters
    by_name = {}
    for one in parameters:
        schema = {"description" if key == "desc" else key: value for key, value in one.items()}
        if "desc" in one or "optional" in one:
            schema.setdefault("required", not one.get("optional"))
        by_name[one["name"]] = without(schema, "name", "optional")
    return _from_map(by_name, required)


def _from_gemini(schema: JsonObject) -> JsonObject:
    """From Gemini's Schema: types in capitals, counts as text, and keys in either case."""
    plain = {_GEMINI_SNAKE_CASE.get(k, k): v for k, v in schema.items() if v is not None}
    if isinstance(plain.get("type"), str):
        plain["type"] = plain["type"].lower()
    for keyword in _GEMINI_COUNTS.values():
        if isinstance(count := plain.get(keyword), str) and count.isdecimal() and len(count) < 20:
            plain[keyword] = int(count)
    return with_subschemas(plain, _from_gemini)

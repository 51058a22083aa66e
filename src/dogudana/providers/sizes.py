"""Measuring a definition in the units that the limits table uses."""

from collections.abc import Callable, Iterator

from dogudana.core import Definition, Json, JsonObject, compact
from dogudana.providers.limits import LONG_ENUM_VALUES, Size
from dogudana.schema.walk import (
    DEFINITIONS,
    listed,
    properties_of,
    required_of,
    subschemas,
    walk,
    without,
)
from dogudana.text import Phrase

UNITS = {
    Size.DESCRIPTION: Phrase("characters of description", "説明の文字数"),
    Size.PARAMETER_DESCRIPTION: Phrase(
        "characters in one parameter's description", "パラメーター 1 つの説明の文字数"
    ),
    Size.SCHEMA_BYTES: Phrase("bytes of schema", "スキーマのバイト数"),
    Size.DEPTH: Phrase("levels of nested objects", "オブジェクトの入れ子の段数"),
    Size.PROPERTIES: Phrase("properties", "プロパティの数"),
    Size.ENUM_VALUES: Phrase("enum values", "enum の値の数"),
    Size.NAMES_AND_VALUES: Phrase(
        "characters of property names and values", "プロパティ名と値の文字数"
    ),
    Size.LONG_ENUM: Phrase("characters in one long enum", "長い enum 1 つの文字数"),
    Size.TOOLS: Phrase("tools in one request", "1 リクエストのツール数"),
    Size.OPTIONAL_PARAMETERS: Phrase(
        "optional parameters in one request", "1 リクエストの省略可能なパラメーター数"
    ),
    Size.UNION_PARAMETERS: Phrase(
        "parameters of several types in one request", "1 リクエストの複数型のパラメーター数"
    ),
    Size.REQUEST_BYTES: Phrase("bytes in one request", "1 リクエストのバイト数"),
    Size.RESULT_TOKENS: Phrase("tokens allowed in a result", "結果に許すトークン数"),
    Size.SECONDS: Phrase("seconds allowed for a call", "呼び出しに許す秒数"),
}


def _bytes(value: Json) -> int:
    return len(compact(value).encode(errors="replace"))


def _each(definition: Definition, measure: Callable[[JsonObject], int]) -> list[int]:
    return [0, *(measure(schema) for _, schema in walk(definition.input_schema))]


def _depth(schema: Json) -> int:
    """OpenAI measures each of the `$defs` on its own, and follows no `$ref`."""
    if not isinstance(schema, dict):
        return 0
    body = without(schema, *DEFINITIONS)
    inside = max((_depth(inner) for _, inner in subschemas(body)), default=0)
    beside = [_depth(inner) for _, inner in subschemas(without(schema, *body))]
    return max([inside + ("properties" in schema), *beside])


def _characters(values: list[Json]) -> int:
    return sum(len(str(value)) for value in values)


def _names_and_values(schema: JsonObject) -> int:
    return _characters([*properties_of(schema), *listed(schema, "enum"), schema.get("const", "")])


def _long_enum(schema: JsonObject) -> int:
    values = listed(schema, "enum")
    return _characters(values) if len(values) > LONG_ENUM_VALUES else 0


def _parameters(definition: Definition) -> Iterator[tuple[Json, bool]]:
    """Each with whether it is required. Anthropic does not count those under `$defs`."""
    if isinstance(definition.input_schema, dict):
        for _, schema in walk(without(definition.input_schema, *DEFINITIONS)):
            required = set(required_of(schema))
            yield from ((inner, name in required) for name, inner in properties_of(schema).items())


def _is_union(schema: Json) -> bool:
    return bool(listed(schema, "anyOf") or listed(schema, "type"))


OF_A_TOOL: dict[Size, Callable[[Definition], int]] = {
    Size.DESCRIPTION: lambda tool: len(tool.description),
    Size.PARAMETER_DESCRIPTION: lambda tool: max(
        _each(tool, lambda schema: len(str(schema.get("description", ""))))
    ),
    Size.SCHEMA_BYTES: lambda tool: _bytes(tool.input_schema),
    Size.DEPTH: lambda tool: _depth(tool.input_schema),
    Size.PROPERTIES: lambda tool: sum(_each(tool, lambda schema: len(properties_of(schema)))),
    Size.ENUM_VALUES: lambda tool: sum(_each(tool, lambda schema: len(listed(schema, "enum")))),
    Size.NAMES_AND_VALUES: lambda tool: sum(_each(tool, _names_and_values)),
    Size.LONG_ENUM: lambda tool: max(_each(tool, _long_enum)),
}
OF_A_REQUEST: dict[Size, Callable[[Definition], int]] = {
    Size.TOOLS: lambda _: 1,
    Size.OPTIONAL_PARAMETERS: lambda tool: sum(not required for _, required in _parameters(tool)),
    Size.UNION_PARAMETERS: lambda tool: sum(_is_union(schema) for schema, _ in _parameters(tool)),
    Size.REQUEST_BYTES: lambda tool: _bytes([tool.name, tool.description, tool.input_schema]),
}
"""One tool's share of each total."""

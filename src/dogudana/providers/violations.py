"""Where a definition breaks the limits table. The audit reports these, and export clears them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any

from dogudana.core import Definition, Json, JsonObject, compact
from dogudana.core.pointers import below, keys_of
from dogudana.providers.limits import LONG_ENUM_VALUES, Ban, Evidence, Limit, Need, Size, Spelling
from dogudana.providers.targets import Bans, Limits
from dogudana.schema.walk import (
    COMBINATORS,
    DEFINITIONS,
    listed,
    properties_of,
    referent,
    required_of,
    subschemas,
    types_of,
    walk,
    without,
)
from dogudana.text import Message, Phrase, shorten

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


ROOT = "/inputSchema"

SECOND_HAND = Phrase("{target} (reportedly)", "{target} (未確認の報告)")
AT_MOST = Phrase("{most:,} for {target}", "{target} は {most:,}")
AFTER_PREFIX = Phrase("{target} after `{prefix}`", "`{prefix}` を前に付ける {target}")
AND = Phrase("{first}, {second}", "{first}、{second}")
THE_SCHEMA = Phrase("The input schema", "入力スキーマ")

MISSPELT = Phrase(
    "`{name}` has characters, or a first character, not accepted by {who}.",
    "`{name}` には {who} が受け付けない文字 (または先頭の文字) があります。",
)
TOO_LONG = Phrase(
    "`{name}` has {length} characters; the limit is {who}.",
    "`{name}` は {length} 文字あります。上限: {who}。",
)
TOO_BIG = Phrase(
    "{amount:,} {unit}; the limit is {who}.", "{unit}が {amount:,} です。上限: {who}。"
)
BANNED = Phrase("`{what}` is not accepted by {who}.", "`{what}` は {who} に受け付けられません。")
BANNED_AT_ROOT = Phrase(
    "`{what}` at the root of the input schema is not accepted by {who}.",
    "入力スキーマ直下の `{what}` は {who} に受け付けられません。",
)
UNSEEN = Phrase(
    "`{what}` does not reach the model as written in {who}.",
    "`{what}` は {who} ではそのままモデルに届きません。",
)
UNMET = Phrase("{fact}, which is not accepted by {who}.", "{fact}。{who} は受け付けません。")
FACTS = {
    Need.ITEMS: Phrase("{what} is an array without `items`", "{what} は `items` のない配列です"),
    Need.ROOT_PROPERTIES: Phrase(
        "{what} has no `properties`", "{what}に `properties` がありません"
    ),
    Need.NESTED_PROPERTIES: Phrase(
        "{what} is an object without properties", "{what} はプロパティのないオブジェクトです"
    ),
    Need.TYPES: Phrase("{what} has no `type`", "{what} に `type` がありません"),
    Need.CLOSED_OBJECTS: Phrase(
        "{what} lacks `additionalProperties: false`",
        "{what} に `additionalProperties: false` がありません",
    ),
    Need.ALL_REQUIRED: Phrase(
        "`required` leaves out {what}", "`required` に {what} が含まれていません"
    ),
    Need.NO_RECURSION: Phrase("{what} is recursive", "{what}が再帰しています"),
    Need.DESCRIPTION: Phrase("The description is empty", "説明が空です"),
    Need.OBJECT_OUTPUT: Phrase(
        "The root of the output schema is not an object",
        "出力スキーマのルートが object ではありません",
    ),
}

_SCALARS = ("string", "number", "integer", "boolean")
_TYPED_BY = frozenset({"type", "$ref", "enum", "const", *COMBINATORS})


@dataclass(frozen=True, slots=True)
class Violation:
    kind: Need | Size | str
    """Else "name", "key", "keyword", "root keyword" or "unseen"."""
    pointer: str
    rows: Sequence[Limit[Any]]
    message: Message

    @property
    def certain(self) -> bool:
        return any(row.evidence is Evidence.STATED for row in self.rows)


def violations(
    definition: Definition,
    limits: Limits,
    server: str = "",
    schemas: Sequence[tuple[str, JsonObject]] = (),
) -> Iterator[Violation]:
    """One for each fault, whichever of the targets share it.

    `server` is for clients' prefixes. `schemas` is the input schema's `walk`, if that is at hand.
    """
    if definition.name and not limits.names.surely_allow(definition.name):
        yield from _misspelt("name", "/name", definition.name, limits.names.rows, server)
    for size in limits.sizes:
        if size in OF_A_TOOL:
            pointer = "/description" if size is Size.DESCRIPTION else ROOT
            yield from oversize(size, OF_A_TOOL[size](definition), limits, pointer)
    if not definition.description:
        yield from _unmet(Need.DESCRIPTION, "/description", limits)
    output = definition.output_schema
    if isinstance(output, dict) and output.get("type") != "object":
        yield from _unmet(Need.OBJECT_OUTPUT, "/outputSchema", limits)
    schemas = schemas or list(walk(definition.input_schema, ROOT))
    yield from _banned("keyword", schemas, limits.bans)
    if limits.unseen.rows:
        yield from _banned("unseen", schemas, limits.unseen)
    for pointer, schema in schemas:
        for need in _lacking(pointer, schema):
            if limits.need(need):
                yield from _unmet(need, pointer, limits)
        if properties := properties_of(schema):
            keys = limits.keys if pointer == ROOT else limits.nested_keys
            for key in properties if keys.rows else ():
                if not keys.surely_allow(key):
                    yield from _misspelt("key", below(pointer, "properties", key), key, keys.rows)
            if limits.need(Need.ALL_REQUIRED):
                optional = without(properties, *required_of(schema))
                if names := ", ".join(f"`{name}`" for name in optional):
                    yield from _unmet(Need.ALL_REQUIRED, pointer, limits, shorten(names, 200))
    if schemas and limits.need(Need.NO_RECURSION) and _is_recursive(definition.input_schema):
        yield from _unmet(Need.NO_RECURSION, ROOT, limits)


def oversize(size: Size, amount: float, limits: Limits, pointer: str = "") -> Iterator[Violation]:
    if rows := [row for row in limits.sizes.get(size, ()) if amount > row.value]:
        who = _who(rows, lambda row, target: AT_MOST(most=row.value, target=target))
        yield Violation(
            size, pointer, rows, TOO_BIG(amount=round(amount), unit=UNITS[size], who=who)
        )


def _who(
    rows: Sequence[Limit[Any]], label: Callable[[Limit[Any], object], object] = lambda _, name: name
) -> object:
    """Each target once, under its firmest row."""
    firmest = {row.target: row for row in sorted(rows, key=lambda row: row.evidence)}
    labels = [
        label(row, name if row.evidence is Evidence.STATED else SECOND_HAND(target=name))
        for name, row in sorted(firmest.items())
    ]
    return reduce(lambda first, second: AND(first=first, second=second), labels)


def _misspelt(
    kind: str, pointer: str, name: str, rows: Sequence[Limit[Spelling]], server: str = ""
) -> Iterator[Violation]:
    def prefix(spelling: Spelling) -> str:
        return spelling.prefix.format(server=server)[: spelling.longest_prefix]

    def room(row: Limit[Spelling]) -> int:
        return row.value.longest - len(prefix(row.value))

    def with_room(row: Limit[Spelling], target: object) -> Message:
        if row.value.prefix:
            target = AFTER_PREFIX(target=target, prefix=prefix(row.value))
        return AT_MOST(most=room(row), target=target)

    shown = shorten(name, 80)
    if wrong := [row for row in rows if not row.value.spells(name)]:
        yield Violation(kind, pointer, wrong, MISSPELT(name=shown, who=_who(wrong)))
    if over := [row for row in rows if len(name) > room(row)]:
        message = TOO_LONG(name=shown, length=len(name), who=_who(over, with_room))
        yield Violation(kind, pointer, over, message)


def _banned(
    kind: str, schemas: Sequence[tuple[str, JsonObject]], bans: Bans
) -> Iterator[Violation]:
    """The same use of a keyword is one fault, however often a schema repeats it."""
    found: dict[str, Violation] = {}
    for pointer, schema in schemas:
        for keyword in schema if bans.concern(schema) else ():
            if rows := bans.against(keyword, schema, is_root=pointer == ROOT):
                at_root = kind == "keyword" and any(row.value.at_root for row in rows)
                says = BANNED_AT_ROOT if at_root else BANNED if kind == "keyword" else UNSEEN
                what = _shown(keyword, schema, rows)
                message = says(what=what, who=_who(rows))
                violation = Violation(
                    "root keyword" if at_root else kind, below(pointer, keyword), rows, message
                )
                found.setdefault(what, violation)
    # Definitions go once the references to them have.
    return iter((without(found, *DEFINITIONS) if "$ref" in found else found).values())


def _shown(keyword: str, schema: JsonObject, rows: Sequence[Limit[Ban]]) -> str:
    """With its value or its neighbours, where those are the trouble."""
    if not all(row.value.when for row in rows):
        return keyword
    if keyword in ("$ref", "anyOf") and len(schema) > 1:
        return " + ".join([keyword, *without(schema, keyword)])
    return f"{keyword}: {shorten(compact(schema[keyword]), 60)}"


def _lacking(pointer: str, schema: JsonObject) -> Iterator[Need]:
    if schema.get("type") in _SCALARS and "properties" not in schema:
        return
    types = types_of(schema)
    if "array" in types and "items" not in schema:
        yield Need.ITEMS
    if "object" in types or "properties" in schema:
        if schema.get("additionalProperties") is not False:
            yield Need.CLOSED_OBJECTS
        if not schema.get("properties") and schema.keys().isdisjoint(("$ref", *COMBINATORS)):
            if pointer != ROOT:
                yield Need.NESTED_PROPERTIES
            elif "properties" not in schema:
                yield Need.ROOT_PROPERTIES
    if _TYPED_BY.isdisjoint(schema):
        *_, parent, last = pointer.split("/")
        if parent == "properties" or last == "items":
            yield Need.TYPES


def _unmet(need: Need, pointer: str, limits: Limits, what: object = None) -> Iterator[Violation]:
    if rows := limits.needs[need]:
        fact = FACTS[need](what=what or parameter_at(pointer))
        yield Violation(need, pointer, rows, UNMET(fact=fact, who=_who(rows)))


def parameter_at(pointer: str) -> str | Phrase:
    """Such as `orders[].id`, in backticks."""
    path, keys = "", iter(keys_of(pointer))
    for key in keys:
        if key in ("properties", *DEFINITIONS):
            path += "." + next(keys, "")
        elif key == "items":
            path += "[]"
    return f"`{shorten(path.removeprefix('.'), 80)}`" if path else THE_SCHEMA


def _is_recursive(root: JsonObject) -> bool:
    def references(schema: object) -> set[str]:
        body = without(schema, *DEFINITIONS) if isinstance(schema, dict) else None
        return {str(inner["$ref"]) for _, inner in walk(body) if "$ref" in inner}

    used = {str(schema["$ref"]) for _, schema in walk(root) if "$ref" in schema}
    try:
        TopologicalSorter({ref: references(referent(ref, root)) for ref in used}).prepare()
    except CycleError:
        return True
    return False

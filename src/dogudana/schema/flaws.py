"""What makes a schema invalid for everyone, and the edits that fix it and keep its meaning.

The metaschema would say only that a schema is invalid. The table below also says what each
keyword should have been, and `normalize`, `export`, the audit and `--fix` all work from it.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from dogudana.core import Json, JsonObject
from dogudana.core.pointers import below, keys_of, value_at
from dogudana.schema.edits import REMOVE, Edit
from dogudana.schema.walk import (
    COMBINATORS,
    INNER_SCHEMAS,
    NAMED_SCHEMAS,
    TYPES,
    properties_of,
    referent,
    required_of,
    walk,
)
from dogudana.text import Phrase

TEXT = Phrase("text", "文字列")
NUMBER = Phrase("a number", "数値")
POSITIVE = Phrase("a number above 0", "0 より大きい数値")
COUNT = Phrase("a whole number, 0 or more", "0 以上の整数")
FLAG = Phrase("true or false", "true か false")
LIST = Phrase("a list", "リスト")
NAMES = Phrase("a list of distinct property names", "重複のないプロパティ名のリスト")
NAMED_LISTS = Phrase("an object of lists of names", "名前のリストを値とするオブジェクト")
TYPE = Phrase(f"one of {', '.join(TYPES)}", f"{'、'.join(TYPES)} のいずれか")
SCHEMA = Phrase("a schema object", "スキーマのオブジェクト")
SCHEMAS = Phrase("a list of one or more schemas", "1 つ以上のスキーマのリスト")
NAMED = Phrase("an object of schemas", "スキーマを値とするオブジェクト")
PATTERN = Phrase("a valid regular expression", "正しい正規表現")
REFERENCE = Phrase(
    "a pointer to a schema within this one", "このスキーマ内のスキーマへのポインター"
)

_TYPE_SYNONYMS = {name: name for name in TYPES} | {
    "str": "string",
    "int": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "list": "array",
    "tuple": "array",
    "dict": "object",
}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Flaw:
    pointer: str
    keyword: str
    expected: Phrase
    repair: tuple[Edit, ...] = ()
    """Empty where only the author can know what was meant."""


def flaws(root: Json, pointer: str = "") -> Iterator[Flaw]:
    """Judged by the draft that the schema declares, else by 2020-12."""
    return flaws_among(walk(root, pointer), root, pointer)


def flaws_among(
    schemas: Iterable[tuple[str, JsonObject]], root: Json, pointer: str
) -> Iterator[Flaw]:
    """For a caller that already has `walk(root, pointer)`."""
    for place, schema in schemas:
        for keyword, value in schema.items():
            if keyword == "$ref":
                if referent(value, root) is None:
                    yield Flaw(below(place, keyword), keyword, REFERENCE)
            elif keyword in NAMED_SCHEMAS and isinstance(value, dict):
                yield from _flawed_members(place, schema, keyword)
            elif keyword in _SHAPES:
                is_valid, expected = _SHAPES[keyword]
                if not is_valid(value) and not _valid_in_old_draft(keyword, value, root):
                    repair = _repair(place, schema, keyword)
                    if keyword == "required" and value is True:
                        repair = _lift_required(place, root, pointer)
                    yield Flaw(below(place, keyword), keyword, expected, repair)


def _flawed_members(place: str, schema: JsonObject, keyword: str) -> Iterator[Flaw]:
    for name, member in schema[keyword].items():
        if not _is_schema(member) and not (keyword == "dependencies" and _is_names(member)):
            pointer = below(place, keyword, name)
            repair = (Edit(pointer, {"type": member}),) if member in TYPES else ()
            yield Flaw(pointer, name, SCHEMA, repair)


def _valid_in_old_draft(keyword: str, value: Json, root: JsonObject) -> bool:
    draft = str(root.get("$schema"))
    if keyword == "items":
        return _is_schemas(value) and ("draft-0" in draft or "2019-09" in draft)
    return keyword.startswith("exclusive") and isinstance(value, bool) and "draft-04" in draft


def _repair(place: str, schema: JsonObject, keyword: str) -> tuple[Edit, ...]:
    value, pointer = schema[keyword], below(place, keyword)
    if keyword == "type":
        if value == "any":
            return (Edit(pointer, REMOVE),)
        # In YAML, an unquoted null among the types is the value, not the name.
        written = (
            ["null" if v is None else v for v in value] if isinstance(value, list) else [value]
        )
        names = list(dict.fromkeys(_TYPE_SYNONYMS.get(str(name).lower()) for name in written))
        if names and all(names):
            return (Edit(pointer, names if isinstance(value, list) else names[0]),)
    if value is None or (keyword == "required" and value is False):
        return (Edit(pointer, REMOVE),)
    if keyword == "required" and isinstance(value, list) and value == required_of(schema):
        return (Edit(pointer, list(dict.fromkeys(value))),)
    if keyword == "required" and isinstance(value, str) and value in properties_of(schema):
        return (Edit(pointer, [value]),)
    if keyword == "properties" and value == []:
        return (Edit(pointer, {}),)  # As PHP writes an empty object.
    if keyword == "examples" and isinstance(value, str | int | float):
        return (Edit(pointer, [value]),)
    if keyword.startswith("exclusive") and isinstance(value, bool):
        return newer_bound(place, schema, keyword)
    if keyword == "items" and _is_schemas(value) and "prefixItems" not in schema:
        return newer_tuple(place, schema)
    quoted = isinstance(value, str) and (
        value in ("true", "false") or _PLAIN_NUMBER.fullmatch(value)
    )
    if quoted and _SHAPES[keyword][0](json.loads(value)):
        return (Edit(pointer, json.loads(value)),)
    return ()


def _lift_required(place: str, root: JsonObject, root_pointer: str) -> tuple[Edit, ...]:
    """A property's `required: true` becomes its name in the parent's list."""
    parent_place, _, _ = place.rpartition("/properties/")
    parent = value_at(root, parent_place.removeprefix(root_pointer))
    name = keys_of(place)[-1] if place else ""
    if below(parent_place, "properties", name) != place or not isinstance(parent, dict):
        return ()
    if not isinstance(parent.get("required", []), list):
        return ()
    listing = Edit(below(parent_place, "required"), [*required_of(parent), name])
    removal = Edit(below(place, "required"), REMOVE)
    return (removal,) if name in required_of(parent) else (listing, removal)


def newer_bound(place: str, schema: JsonObject, keyword: str) -> tuple[Edit, ...]:
    """Draft 4's `exclusiveMinimum: true`, as later drafts say it."""
    bound = keyword.removeprefix("exclusive").lower()
    if schema[keyword] and bound in schema:
        return Edit(below(place, keyword), schema[bound]), Edit(below(place, bound), REMOVE)
    return (Edit(below(place, keyword), REMOVE),)


def newer_tuple(place: str, schema: JsonObject) -> tuple[Edit, ...]:
    """Draft 7's list of `items`, as 2020-12 says it."""
    return (
        Edit(below(place, "prefixItems"), schema["items"]),
        Edit(below(place, "items"), schema.get("additionalItems", {})),
        Edit(below(place, "additionalItems"), REMOVE),
    )


def _is_schema(value: Json) -> bool:
    return isinstance(value, dict | bool)


def _is_schemas(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_schema, value))


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _is_names(value: Json) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(name, str) for name in value)
        and len(set(value)) == len(value)
    )


def _is_type(value: Json) -> bool:
    return value in TYPES or (_is_names(value) and bool(value) and set(value) <= set(TYPES))


@lru_cache(maxsize=1024)
def _compiles(pattern: str) -> bool:
    import jsonschema_rs  # Few schemas have a pattern, and the import takes a while.

    try:
        jsonschema_rs.validator_for({"pattern": pattern})
    except ValueError:
        return False
    return True


def _shape(
    keywords: str, is_valid: Callable[[Json], bool], expected: Phrase
) -> dict[str, tuple[Callable[[Json], bool], Phrase]]:
    return dict.fromkeys(keywords.split(), (is_valid, expected))


_SHAPES = (
    _shape(" ".join(INNER_SCHEMAS), _is_schema, SCHEMA)
    | _shape(" ".join(NAMED_SCHEMAS), lambda v: isinstance(v, dict), NAMED)
    | _shape(" ".join(("prefixItems", *COMBINATORS)), _is_schemas, SCHEMAS)
    | _shape("type", _is_type, TYPE)
    | _shape("required", _is_names, NAMES)
    | _shape("enum examples", lambda v: isinstance(v, list), LIST)
    | _shape("title description format $schema $id $comment", lambda v: isinstance(v, str), TEXT)
    | _shape("$anchor contentEncoding contentMediaType", lambda v: isinstance(v, str), TEXT)
    | _shape("pattern", lambda v: isinstance(v, str) and _compiles(v), PATTERN)
    | _shape("minimum maximum exclusiveMinimum exclusiveMaximum", _is_number, NUMBER)
    | _shape("multipleOf", lambda v: _is_number(v) and v > 0, POSITIVE)
    | _shape("uniqueItems deprecated readOnly writeOnly", lambda v: isinstance(v, bool), FLAG)
    | _shape(
        "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains",
        lambda v: _is_number(v) and v >= 0 and v == int(v),
        COUNT,
    )
    | _shape(
        "dependentRequired",
        lambda v: isinstance(v, dict) and all(map(_is_names, v.values())),
        NAMED_LISTS,
    )
)

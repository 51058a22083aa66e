"""Converting a schema for the targets that take only a small, fully typed subset of JSON Schema."""

from decimal import Decimal

from dogudana.core import Json, JsonObject, Language, compact
from dogudana.providers.aliases import JSON_TEXT
from dogudana.providers.convert import CHARACTERS_A_SCHEMA, Converter, as_object, bare, described
from dogudana.providers.limits import Need
from dogudana.providers.targets import Limits
from dogudana.schema.drafts import in_current_draft
from dogudana.schema.merge import all_of, choices_of
from dogudana.schema.walk import (
    COMBINATORS,
    listed,
    properties_of,
    required_of,
    resolve,
    types_of,
    without,
)
from dogudana.text import Phrase

AS_TEXT = Phrase(
    "sent as JSON text, having no fixed shape: {what}",
    "形が決まっていないため JSON 文字列で送られます: {what}",
)
CLOSED = Phrase(
    "keys beyond those listed can't be sent: {what}", "列挙されたキー以外は送れません: {what}"
)
NULL_OR_OMITTED = Phrase(
    "can't be left out, since the tool itself takes null: {what}",
    "ツール自身が null を受け取るため、省略できません: {what}",
)
WRITE_JSON = Phrase(
    "The value, written as JSON. Its schema: {schema}",
    "値を JSON で書いた文字列。そのスキーマ: {schema}",
)

_ANNOTATIONS = ("title", "description", "default", "examples")
_KEYWORDS_OF = {
    "string": {"minLength", "maxLength", "pattern", "format"},
    "number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
    "array": {"items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"},
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
}
_TYPE_OF = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    list: "array",
    dict: "object",
}
_NULL = {"type": "null"}


class StrictConverter(Converter):
    """Every schema comes out with one type, or as a bare `anyOf` of such schemas."""

    def __init__(self, root: JsonObject, limits: Limits, language: Language) -> None:
        super().__init__(root, limits, language)
        self.inlines = True
        self.has_null_type = not limits.bans.against("type", {"type": []}, is_root=False)

    def convert_inlined(self, schema: JsonObject, path: str, trail: tuple[str, ...]) -> JsonObject:
        if len(listed(schema, "allOf")) == 1:
            # Not flattened, so that a recursive reference is still seen for what it is.
            inner = as_object(schema["allOf"][0])
            return self.convert(all_of([without(schema, "allOf"), inner]), path, trail)
        if not schema.keys().isdisjoint(COMBINATORS):
            # Only a recursive schema can hold a copy of itself.
            if (mark := compact(schema)) in trail:
                return self._as_text(self.flattened(schema), path)
            trail += (mark,)
        schema = self.flattened(in_current_draft(schema))
        if (rest := _without_null(schema)) is not None:
            return self._nullable(self.convert(rest, path, trail))
        moved: JsonObject = {}
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                if not properties_of(schema):
                    return self._union(schema, schema[keyword], keyword, path, trail)
                schema = self.without_union(schema, keyword, moved)
        types = types_of(schema) or _implied_types(schema)
        if len(types) != 1:
            branches = [_narrowed(schema, one) for one in types or ("string", "number", "boolean")]
            annotations = _annotations_of(schema)
            union = self._union(annotations, branches, "anyOf", path, trail)
            if not types:
                union["anyOf"].append(self._as_text({"type": ["object", "array"]}, path))
            return union
        schema = schema | {"type": types[0]}
        if types == ["object"] and not properties_of(schema) and not self._may_be_empty(schema):
            return self._as_text(schema, path)
        if types == ["array"]:
            members = [*listed(schema, "prefixItems"), as_object(schema.get("items"))]
            kinds = [member for member in members if member] or [{}]
            schema["items"] = kinds[0] if kinds.count(kinds[0]) == len(kinds) else {"anyOf": kinds}
        if types == ["object"]:
            schema["properties"] = properties_of(schema)
        else:
            schema = without(schema, *_KEYWORDS_OF["object"])
        return described(*self.supported(schema, path, trail, moved))

    def recursion(self, schema: JsonObject, path: str) -> JsonObject:
        if self.limits.need(Need.NO_RECURSION):
            return self._as_text(resolve(schema, self.root), path)
        return super().recursion(schema, path)

    def supported(
        self,
        schema: JsonObject,
        path: str,
        trail: tuple[str, ...],
        moved: JsonObject,
        *,
        is_root: bool = False,
    ) -> tuple[JsonObject, str]:
        if schema.get("type") != "object":
            return super().supported(schema, path, trail, moved, is_root=is_root)
        allowed = {
            name: as_object(inner)
            for name, inner in properties_of(schema).items()
            if inner not in (False, {"not": {}})
        }
        schema = schema | {"properties": allowed}
        if self.limits.need(Need.CLOSED_OBJECTS):
            if schema.get("additionalProperties", False) is not False:
                self.changes[CLOSED].append(path or "/")
            schema["additionalProperties"] = False
        converted, words = super().supported(schema, path, trail, moved, is_root=is_root)
        required = set(required_of(converted))
        for key, inner in without(converted["properties"], *required).items():
            if self.limits.need(Need.ALL_REQUIRED):
                converted["properties"][key] = self._nullable(inner)
                if converted["properties"][key] == inner and _has_default(allowed.get(key)):
                    self.changes[NULL_OR_OMITTED].append(f"{path}.{key}" if path else key)
            elif self.has_null_type and inner.get("default", ...) is None:
                # Leaving it out says the same, and a request may hold only a few unions.
                converted["properties"][key] = _never_null(inner)
        if self.limits.need(Need.ALL_REQUIRED):
            converted["required"] = list(converted["properties"])
        return converted, words

    def _union(
        self,
        schema: JsonObject,
        branches: list[Json],
        keyword: str,
        path: str,
        trail: tuple[str, ...],
    ) -> JsonObject:
        """What stands beside the branches moves into each of them."""
        annotations = _annotations_of(schema)
        shared = without(schema, keyword, *_ANNOTATIONS)
        merged = [all_of([as_object(one), shared]) for one in branches if one is not False] or [
            shared
        ]
        if len(merged) == 1:
            return self.convert(merged[0] | annotations, path, trail)
        outside, words = self.supported(annotations, path, trail, {})
        converted = [self.convert(branch, path, trail) for branch in merged]
        flat = [
            inner for one in converted for inner in (one["anyOf"] if [*one] == ["anyOf"] else [one])
        ]
        return described(outside | {"anyOf": flat}, words)

    def _nullable(self, schema: JsonObject) -> JsonObject:
        if not self.has_null_type:
            return schema | {"nullable": True}
        if "null" in types_of(schema) or _NULL in listed(schema, "anyOf"):
            return schema
        if "anyOf" in schema:
            return schema | {"anyOf": [*schema["anyOf"], _NULL]}
        if "$ref" in schema:
            return {"anyOf": [schema, _NULL]}
        if choices_of(schema) and not self.limits.need(Need.ALL_REQUIRED):
            # Anthropic is reported to refuse an enum beside a list of types.
            annotations = _annotations_of(schema)
            return annotations | {"anyOf": [without(schema, *annotations), _NULL]}
        choices = {"enum": [*choices_of(schema), None]} if choices_of(schema) else {}
        return without(schema, "const") | {"type": [schema["type"], "null"]} | choices

    def _may_be_empty(self, schema: JsonObject) -> bool:
        is_closed = (
            schema.get("additionalProperties") is False and "patternProperties" not in schema
        )
        return is_closed and self.limits.need(Need.CLOSED_OBJECTS)

    def _as_text(self, schema: JsonObject, path: str) -> JsonObject:
        """The text is wrapped in an object, so that no ordinary string is ever taken for it."""
        self.changes[AS_TEXT].append(path)
        how = WRITE_JSON.say(self.language, schema=compact(bare(schema)))
        self.spend(len(how) // CHARACTERS_A_SCHEMA)
        wrapper: JsonObject = {key: schema[key] for key in ("description",) if key in schema} | {
            "type": "object",
            "properties": {JSON_TEXT: {"type": "string", "description": how}},
            "required": [JSON_TEXT],
        }
        closed = {"additionalProperties": False} if self.limits.need(Need.CLOSED_OBJECTS) else {}
        return wrapper | closed


def _annotations_of(schema: JsonObject) -> JsonObject:
    return {key: schema[key] for key in _ANNOTATIONS if key in schema}


def _without_null(schema: JsonObject) -> JsonObject | None:
    """None if the schema does not offer null beside something else."""
    rest = without(schema, "nullable") if schema.get("nullable") is True else dict(schema)
    for keyword in ("type", "enum", "anyOf", "oneOf"):
        if others := [one for one in listed(schema, keyword) if not _is_null(keyword, one)]:
            rest[keyword] = others
    return None if rest == schema else rest


def _is_null(keyword: str, member: Json) -> bool:
    if keyword in ("type", "enum"):
        return bool(member == ("null" if keyword == "type" else None))
    return types_of(member) == ["null"]


def _never_null(schema: JsonObject) -> JsonObject:
    rest = without(_without_null(schema) or schema, "default")
    if len(listed(rest, "anyOf")) == 1:
        return without(rest, "anyOf") | as_object(rest["anyOf"][0])
    return rest | {"type": rest["type"][0]} if listed(rest, "type") else rest


def _has_default(schema: Json) -> bool:
    """Whether leaving it out may mean something other than null."""
    return as_object(schema).get("default", ...) is not None


def _implied_types(schema: JsonObject) -> list[str]:
    if choices := choices_of(schema):
        return list(dict.fromkeys(_TYPE_OF.get(type(choice), "null") for choice in choices))
    return [name for name in ("object", "array") if _KEYWORDS_OF[name] & schema.keys()]


def _narrowed(schema: JsonObject, kind: str) -> JsonObject:
    """The part of a schema that speaks of one of its types."""
    family = "number" if kind == "integer" else kind
    foreign = [word for name, words in _KEYWORDS_OF.items() if name != family for word in words]
    narrowed = without(schema, *foreign, *_ANNOTATIONS) | {"type": kind}
    kinds = (kind, "integer") if kind == "number" else (kind,)
    if own := [one for one in listed(schema, "enum") if _TYPE_OF.get(type(one)) in kinds]:
        narrowed["enum"] = own
    return narrowed

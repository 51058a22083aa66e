"""Rewriting an input schema so that a target accepts it. What it can't say goes into words."""

from collections import defaultdict

from dogudana.core import Json, JsonObject, Language, compact, nests_deeper
from dogudana.providers.aliases import key_aliases
from dogudana.providers.limits import Need
from dogudana.providers.targets import Limits
from dogudana.schema.drafts import expand_nullable, in_current_draft
from dogudana.schema.flaws import flaws
from dogudana.schema.merge import all_of, any_object, choices_of
from dogudana.schema.walk import (
    DEFINITIONS,
    INNER_SCHEMAS,
    NAMED_SCHEMAS,
    listed,
    properties_of,
    referent,
    required_of,
    types_of,
    walk,
    with_subschemas,
    without,
)
from dogudana.text import Message, Phrase

MAX_GROWTH = 20_000
"""How many schemas a schema may gain when its references are written out."""
CHARACTERS_A_SCHEMA = 200
"""Long descriptions, examples and enums count as further schemas."""

MOVED = Phrase("moved into descriptions: {what}", "説明に移しました: {what}")
RENAMED_KEYS = Phrase("renamed keys: {what}", "キー名を変えました: {what}")
TOO_LARGE = Phrase(
    "its schema grows too large once its references are written out.",
    "参照を展開するとスキーマが大きくなりすぎます。",
)

_SAYS_NOTHING = frozenset({"title", "discriminator", "propertyOrdering", "nullable", *DEFINITIONS})
_HOLD_SCHEMAS = NAMED_SCHEMAS | INNER_SCHEMAS
_ANCHORS = ("$id", "$anchor", *DEFINITIONS)


class ExportError(Exception):
    def __init__(self, reason: Message) -> None:
        super().__init__(reason)
        self.reason = reason


class Converter:
    """Keeps the schema's structure, and changes only what the target would refuse."""

    def __init__(self, root: JsonObject, limits: Limits, language: Language) -> None:
        self.root = root
        self.limits = limits
        self.language = language
        self.aliases = key_aliases(root)
        self.changes: dict[Phrase, list[str]] = defaultdict(list)
        self.dropped: set[str] = set()
        """Keywords left out that tell a model nothing."""
        self.inlines = False
        self._recursive: dict[str, tuple[str, JsonObject]] = {}
        self._budget = MAX_GROWTH + 3 * sum(1 + _bulk(inner) for _, inner in walk(root))

    def convert_root(self) -> tuple[JsonObject, str]:
        """The schema, and the words that must be added to the tool's description."""
        try:
            schema, words = self._root()
        except RecursionError:
            raise ExportError(TOO_LARGE()) from None
        if self.inlines and nests_deeper(schema):
            raise ExportError(TOO_LARGE())
        return schema, words

    def _root(self) -> tuple[JsonObject, str]:
        schema = self.flattened(self.root)
        moved: JsonObject = {}
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema and self.limits.bans.against(keyword, schema, is_root=True):
                schema = self.without_union(schema, keyword, moved)
        if self.limits.need(Need.ROOT_PROPERTIES):
            schema = schema | {"properties": properties_of(schema)}
        schema, words = self.supported(schema | {"type": "object"}, "", ("#",), moved, is_root=True)
        if any(in_current_draft(inner) != inner for _, inner in walk(self.root)):
            schema = without(schema, "$schema")
        if self._recursive:
            schema["$defs"] = dict(self._recursive.values())
        if not self.inlines and any(flaws(schema)):
            # A reference pointed into something that has been moved.
            self.inlines = True
            self.changes.clear()
            return self._root()
        return schema, words

    def convert(self, schema: JsonObject, path: str, trail: tuple[str, ...]) -> JsonObject:
        """`path` names the parameter for notes. `trail` marks the way here, to tell recursion."""
        self.spend(1 + _bulk(schema))
        if self.inlines and "$ref" in schema:
            if schema["$ref"] in trail:
                return self.recursion(schema, path)
            target = referent(schema["$ref"], self.root)
            inlined = all_of([without(schema, "$ref"), as_object(target)])
            return self.convert(inlined, path, (*trail, schema["$ref"]))
        return self.convert_inlined(schema, path, trail)

    def convert_inlined(self, schema: JsonObject, path: str, trail: tuple[str, ...]) -> JsonObject:
        return described(*self.supported(expand_nullable(schema), path, trail, {}))

    def recursion(self, schema: JsonObject, path: str) -> JsonObject:
        reference = schema["$ref"]
        if reference == "#":
            return {"$ref": "#"}
        if reference not in self._recursive:
            name = f"shape{len(self._recursive) + 1}"
            self._recursive[reference] = name, {}
            target = as_object(referent(reference, self.root))
            self._recursive[reference] = name, self.convert(target, path, ("#", *self._recursive))
        return {"$ref": f"#/$defs/{self._recursive[reference][0]}"}

    def spend(self, amount: int) -> None:
        self._budget -= amount
        if self._budget < 0:
            raise ExportError(TOO_LARGE())

    def flattened(self, schema: JsonObject) -> JsonObject:
        """With its `$ref` and `allOf` merged into it."""
        parts, waiting, followed = [], [schema], set()
        for part in waiting:
            self.spend(1 + _bulk(part))
            parts.append(without(part, "$ref", "allOf"))
            waiting += map(as_object, listed(part, "allOf"))
            if "$ref" in part and part["$ref"] not in followed:
                followed.add(part["$ref"])
                waiting.append(as_object(referent(part["$ref"], self.root)))
        return all_of(parts) if len(parts) > 1 else parts[0]

    def without_union(self, schema: JsonObject, keyword: str, moved: JsonObject) -> JsonObject:
        """One object with the properties of all the branches; the choice goes into words."""
        moved[keyword] = [bare(self.flattened(as_object(one))) for one in schema[keyword]]
        branches, waiting = [], list(schema[keyword])
        for one in waiting:
            branch = self.flattened(as_object(one))
            inner = [*listed(branch, "anyOf"), *listed(branch, "oneOf")]
            waiting += (each for each in inner if each not in waiting)
            if "object" in (types_of(branch) or ["object"]):
                branches.append(branch)
        return any_object(without(schema, keyword), branches or [{}])

    def supported(
        self,
        schema: JsonObject,
        path: str,
        trail: tuple[str, ...],
        moved: JsonObject,
        *,
        is_root: bool = False,
    ) -> tuple[JsonObject, str]:
        """The schema without what is banned, its parts converted, and words for what was taken."""
        schema = in_current_draft(schema)
        if "const" in schema and self.limits.bans.against("const", schema, is_root=is_root):
            schema = without(schema, "const") | {"enum": choices_of(schema)}
        if "array" in types_of(schema) and self.limits.need(Need.ITEMS):
            schema = schema | {"items": schema.get("items", {})}
        banned = [k for k in schema if self.limits.bans.against(k, schema, is_root=is_root)]
        for keyword in banned:
            if _says_nothing(keyword, schema[keyword]):
                self.dropped.add(keyword)
            else:
                moved[keyword] = schema[keyword]
        schema = without(schema, *banned, *(_ANCHORS if self.inlines else ()))
        if moved:
            self.spend(len(compact(moved)) // CHARACTERS_A_SCHEMA)
            self.changes[MOVED].append(f"{path} ({', '.join(moved)})" if path else ", ".join(moved))
        inner = f"{path}[]" if "items" in schema else path
        parts = with_subschemas(
            without(schema, "properties"), lambda s: self.convert(s, inner, trail)
        )
        converted = schema | parts | self.members(schema, path, trail, is_root=is_root)
        return converted, ", ".join(
            f"{keyword}: {compact(value)}" for keyword, value in moved.items()
        )

    def members(
        self, schema: JsonObject, path: str, trail: tuple[str, ...], *, is_root: bool
    ) -> JsonObject:
        """An object's `properties` and `required`, under keys that the target accepts."""
        if "properties" not in schema and not is_root:
            return {}
        spellings = [row.value for row in self.limits.keys.rows if is_root or row.value.nested]
        # A required property that nothing describes must still be possible to send.
        declared = dict(properties_of(schema))
        for name in required_of(schema) if is_root or self.inlines else ():
            declared.setdefault(name, {})
        keys, properties = {}, {}
        for name, inner in declared.items():
            inner_path = f"{path}.{name}" if path else name
            converted = self.convert(inner, inner_path, trail) if isinstance(inner, dict) else inner
            keys[name] = name if all(one.allows(name) for one in spellings) else self.aliases[name]
            if keys[name] != name:
                self.changes[RENAMED_KEYS].append(f"{inner_path} → {keys[name]}")
                converted = described(as_object(converted), f"name: {compact(name)}")
            properties[keys[name]] = converted
        members: JsonObject = (
            {"properties": properties} if properties or "properties" in schema else {}
        )
        if "required" in schema:
            members["required"] = [keys.get(name, name) for name in required_of(schema)]
        return members


def described(schema: JsonObject, words: str) -> JsonObject:
    if not words:
        return schema
    return schema | {"description": f"{schema.get('description', '')} ({words})".lstrip()}


def bare(schema: JsonObject) -> JsonObject:
    """Without prose, to be quoted in a description."""
    return with_subschemas(without(schema, "description", "title", *DEFINITIONS), bare)


def as_object(schema: Json) -> JsonObject:
    return schema if isinstance(schema, dict) else {}


def _bulk(schema: JsonObject) -> int:
    own = without(schema, *_HOLD_SCHEMAS.intersection(schema))
    return len(str([own, *properties_of(schema)])) // CHARACTERS_A_SCHEMA


def _says_nothing(keyword: str, value: Json) -> bool:
    return (
        keyword in _SAYS_NOTHING
        or not keyword[:1].isalpha()
        or keyword.startswith("x-")
        or (keyword == "default" and value is None)
        or (keyword == "additionalProperties" and value in (True, False, {}))
    )

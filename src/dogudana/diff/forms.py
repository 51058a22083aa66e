"""A schema as a union of flat forms, one JSON type each, so that two can be compared by keyword.

Unlike `schema.merge`, this is exact. What can't be flattened is kept whole, in a form's `rest`.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import combinations, product

from dogudana.core import Json, JsonObject, digest
from dogudana.schema.budget import TooComplexError
from dogudana.schema.walk import (
    COMBINATORS,
    TYPES,
    listed,
    properties_of,
    referent,
    required_of,
    types_of,
    without,
)

_NUMBER = (int, float, Decimal)
_SCHEMA = (dict, bool)
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_KEYWORDS: dict[str, dict[str, tuple[type, ...]]] = {
    "string": dict.fromkeys(("minLength", "maxLength"), _NUMBER)
    | dict.fromkeys(("pattern", "format", "contentEncoding", "contentMediaType"), (str,)),
    "number": {**dict.fromkeys(_BOUNDS, _NUMBER), "format": (str,)},
    "boolean": {},
    "array": dict.fromkeys(("minItems", "maxItems"), _NUMBER)
    | {"uniqueItems": (bool,), "items": _SCHEMA, "prefixItems": (list,)},
    "object": dict.fromkeys(("minProperties", "maxProperties"), _NUMBER)
    | dict.fromkeys(("properties", "patternProperties"), (dict,))
    | {"required": (list,), "additionalProperties": _SCHEMA},
    "null": {},
}
"""Those that constrain each type, with the Python types of a well-formed value."""
_TOGETHER = (
    ("properties", "patternProperties", "additionalProperties"),
    ("items", "prefixItems"),
)
_OPAQUE = (
    ("if", "then", "else"),
    ("contains", "minContains", "maxContains"),
    ("not",),
    ("propertyNames",),
    ("dependentRequired",),
    ("dependentSchemas",),
    ("dependencies",),
)
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
CONSTRAINTS = frozenset({"type", "enum", "const", "$ref", *COMBINATORS, *_UNEVALUATED}).union(
    *_KEYWORDS.values(), *_OPAQUE
)
"""Any other keyword only tells something."""
_EVERY_VALUE: dict[str, list[Json]] = {"boolean": [True, False], "null": [None]}
_TYPE_OF = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


@dataclass(frozen=True, slots=True)
class Form:
    type: str
    keywords: JsonObject = field(default_factory=dict)
    choices: dict[Hashable, Json] | None = None
    """None if any value of the type will do."""
    is_integer: bool = False
    rest: tuple[JsonObject, ...] = ()
    """Further schemas that the value must match."""

    @property
    def type_name(self) -> str:
        return "integer" if self.is_integer else self.type


class Forms:
    """Of the subschemas of one standardized schema. May raise `TooComplexError`."""

    def __init__(self, root: JsonObject, steps: int) -> None:
        self.root = root
        self._steps = steps
        # Each schema is kept beside its forms, so that its id is never reused.
        self._known: dict[int, tuple[Json, list[Form]]] = {}

    def spend(self, steps: int = 1) -> None:
        """Counted, not timed, so that every replica reaches the same verdict."""
        self._steps -= steps
        if self._steps < 0:
            raise TooComplexError

    def of(self, schema: Json) -> list[Form]:
        if id(schema) not in self._known:
            self._known[id(schema)] = (schema, self._expand(schema))
        return self._known[id(schema)][1]

    def _expand(self, schema: Json) -> list[Form]:
        if not isinstance(schema, dict):
            return [] if schema is False else _own_forms({})
        if schema.get("not") in ({}, True):
            return []
        if any(keyword in schema for keyword in _UNEVALUATED):
            raise TooComplexError  # What they refuse depends on every other keyword.
        forms = _own_forms(schema)
        if "$ref" in schema:
            forms = self._both(forms, self.of(referent(schema["$ref"], self.root)))
        for part in listed(schema, "allOf"):
            forms = self._both(forms, self.of(part))
        for keyword in ("anyOf", "oneOf"):
            if branches := [self.of(branch) for branch in listed(schema, keyword)]:
                if keyword == "anyOf" or self._are_exclusive(branches):
                    forms = self._both(forms, _united(branches))
                else:
                    forms = [replace(f, rest=(*f.rest, {keyword: schema[keyword]})) for f in forms]
        return forms

    def _both(self, these: list[Form], those: list[Form]) -> list[Form]:
        self.spend(len(these) * len(those) // len(_KEYWORDS) + 1)
        forms = (_intersection(a, b) for a, b in product(these, those) if a.type == b.type)
        return [form for form in forms if form.choices != {}]

    def _are_exclusive(self, branches: list[list[Form]]) -> bool:
        """Whether no value can match two, so that `oneOf` means `anyOf`."""
        return all(
            a.type != b.type or _share_no_choice(a, b) or self._are_tagged_apart(a, b)
            for these, those in combinations(branches, 2)
            for a, b in product(these, those)
        )

    def _are_tagged_apart(self, a: Form, b: Form) -> bool:
        self.spend()
        these, those = properties_of(a.keywords), properties_of(b.keywords)
        return any(
            all(
                x.type != y.type or _share_no_choice(x, y)
                for x, y in product(self.of(these[tag]), self.of(those[tag]))
            )
            for tag in required_of(a.keywords) + required_of(b.keywords)
            if _has_choices(these.get(tag)) and _has_choices(those.get(tag))
        )


def _has_choices(schema: Json) -> bool:
    return isinstance(schema, dict) and ("const" in schema or "enum" in schema)


def _share_no_choice(a: Form, b: Form) -> bool:
    return bool(a.choices and b.choices and a.choices.keys().isdisjoint(b.choices))


def _own_forms(schema: JsonObject) -> list[Form]:
    """By the keywords that are written in this very schema. A malformed one goes to `rest`."""
    rest = [part for group in _OPAQUE if (part := _only(schema, group))]
    rest = [part for part in rest if part != {"propertyNames": {"type": "string"}}]
    types = types_of(schema)
    if not types or not set(types) <= set(TYPES):
        rest += [_only(schema, ["type"])] if "type" in schema else []
        types = list(TYPES)
    lists = [[schema["const"]]] if "const" in schema else []
    lists += [schema["enum"]] if isinstance(schema.get("enum"), list) else []
    forms = []
    for name, known in _KEYWORDS.items():
        is_integer = name == "number" and name not in types
        if ("integer" if is_integer else name) not in types:
            continue
        keywords = _only(schema, known)
        broken = {key: v for key, v in keywords.items() if type(v) not in known[key]}
        choices = _choices(name, _EVERY_VALUE[name]) if name in _EVERY_VALUE else None
        for values in lists:
            choices = _common(choices, _choices(name, values))
        if choices != {}:
            own_rest = (*rest, broken) if broken else tuple(rest)
            forms.append(Form(name, without(keywords, *broken), choices, is_integer, own_rest))
    return forms


def _only(schema: JsonObject, keywords: Iterable[str]) -> JsonObject:
    return {keyword: schema[keyword] for keyword in keywords if keyword in schema}


def _choices(name: str, values: list[Json]) -> dict[Hashable, Json]:
    return {
        digest(value) if isinstance(value, dict | list) else value: value
        for value in values
        if _TYPE_OF.get(type(value), "number") == name
    }


def _common(
    these: dict[Hashable, Json] | None, those: dict[Hashable, Json] | None
) -> dict[Hashable, Json] | None:
    if these is None or those is None:
        return those if these is None else these
    return {key: value for key, value in these.items() if key in those}


def _intersection(a: Form, b: Form) -> Form:
    keywords, others, rest = dict(a.keywords), dict(b.keywords), [*a.rest, *b.rest]
    for group in _TOGETHER:
        these, those = _only(keywords, group), _only(others, group)
        if these.keys() == those.keys() == {"properties"}:
            merged = keywords["properties"] = dict(these["properties"])
            for name, inner in others.pop("properties").items():
                merged[name] = {"allOf": [merged[name], inner]} if name in merged else inner
        elif these and those:
            rest.append(those)
            others = without(others, *group)
    for keyword, value in others.items():
        if keyword == "required":
            keywords[keyword] = required_of(keywords) + value
        elif keywords.setdefault(keyword, value) != value:
            rest.append({keyword: value})
    choices = _common(a.choices, b.choices)
    return Form(a.type, keywords, choices, a.is_integer or b.is_integer, tuple(rest))


def _united(branches: list[list[Form]]) -> list[Form]:
    """With the branches that only list values joined, since they are an `enum` spelled out."""
    forms, lists = [], dict[str, Form]()
    for form in (form for branch in branches for form in branch):
        if form.choices and not (form.keywords or form.rest):
            first = lists.setdefault(form.type_name, replace(form, choices={}))
            assert first.choices is not None
            first.choices.update(form.choices)
        else:
            forms.append(form)
    return [*lists.values(), *forms]

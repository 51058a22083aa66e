"""An upper estimate of the library's work on a value, made before it starts.

It can't be interrupted, so a check that might take too long must not begin. It memoises each
`$ref` for each value, which keeps recursive unions polynomial, unless references form a cycle
that consumes none of the value.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from time import thread_time
from typing import TypeAlias

from dogudana.core import Json, JsonObject, compact
from dogudana.schema.budget import (
    STEPS_PER_SECOND,
    TooComplexError,
    allowed_steps,
    check_time,
    time_limit,
)
from dogudana.schema.patterns import compile_pattern
from dogudana.schema.walk import COMBINATORS, listed, properties_of, referent, walk

_Applied: TypeAlias = list[tuple[JsonObject, int]]
"""Subschemas, each with how many times it is evaluated on one value."""

_DEEPEST = 128
"""Of subschemas that apply to one value. Far deeper, the library overflows its stack."""
_MOST_APPLIED = 50_000
_IN_PLACE = (*COMBINATORS, "not", "if", "then", "else", "dependentSchemas", "dependencies")
_FOR_ITEMS = ("items", "prefixItems", "contains", "unevaluatedItems")
_FOR_MEMBERS = ("additionalProperties", "patternProperties", "unevaluatedProperties")
_BY_NAME = ("dependentSchemas", "dependencies", "patternProperties")
_UNEVALUATED = frozenset({"unevaluatedItems", "unevaluatedProperties"})
_SLOW_KEYWORDS = {"$ref": 10, "format": 100, "multipleOf": 500}


class Cost:
    """For a valid, standardized schema."""

    def __init__(self, root: JsonObject) -> None:
        self._root = root
        schemas = [schema for _, schema in walk(root)]
        self._weights = {id(schema): _weight(schema) for schema in schemas}
        self._depths: dict[int, int] = {}
        self._has_cycle = False
        for schema in schemas:
            self._depth(schema, set())
        patterns = [compile_pattern(one) for schema in schemas for one in patterns_in(schema)]
        is_linear = not (
            self._has_cycle
            or any(pattern.backtracks for pattern in patterns)
            or any(_UNEVALUATED & schema.keys() for schema in schemas)
        )
        steps = sum(self._weights.values()) + sum(pattern.size for pattern in patterns)
        self.per_character = steps if is_linear else float("inf")
        """The steps for each character of a value's JSON, were every subschema to apply to it."""

    def check(self, schema: JsonObject, value: Json) -> None:
        """Raises `TooComplexError` unless checking the value is sure to be quick enough."""
        check_time()
        if _size(value) * self.per_character > allowed_steps():
            with time_limit():
                self._steps([(schema, 1)], [value])

    def _depth(self, schema: Json, above: set[int]) -> int:
        if id(schema) in above:
            self._has_cycle = True
            return 0
        if id(schema) not in self._depths and len(above) <= _DEEPEST:
            inner = [*_within(schema, _IN_PLACE), *self._target(schema)]
            below = (self._depth(one, above | {id(schema)}) for one in inner)
            self._depths[id(schema)] = 1 + max(below, default=0)
        if len(above) > _DEEPEST or self._depths[id(schema)] > _DEEPEST:
            raise TooComplexError
        return self._depths[id(schema)]

    def _target(self, schema: JsonObject) -> list[JsonObject]:
        target = referent(schema.get("$ref"), self._root)
        return [target] if isinstance(target, dict) else []

    def _applied(self, entries: _Applied) -> _Applied:
        """The entries, and every subschema that they apply to the same value."""
        schemas: dict[int, JsonObject] = {}
        counts: Counter[int] = Counter()
        followed: set[int] = set()
        entered = count()

        def enter(schema: JsonObject, times: int, above: tuple[int, ...]) -> None:
            check_time()
            if len(above) > _DEEPEST or next(entered) > _MOST_APPLIED:
                raise TooComplexError
            # To learn which members are left, `unevaluated*` evaluates its neighbours again.
            times *= 3 if _UNEVALUATED & schema.keys() else 1
            schemas[id(schema)] = schema
            counts[id(schema)] += times
            above = (*above, id(schema))
            for inner in _within(schema, _IN_PLACE):
                enter(inner, times, above)
            for target in self._target(schema):
                if id(target) not in (above if self._has_cycle else followed):
                    followed.add(id(target))
                    enter(target, times if self._has_cycle else 1, above)

        for schema, times in entries:
            enter(schema, times, ())
        return [(schemas[key], times) for key, times in counts.items()]

    def _steps(self, entries: _Applied, values: list[Json]) -> float:
        """Values that share a place in the schema, such as a list's items, are counted together."""
        if not entries or not values:
            return 0
        applied = self._applied(entries)
        texts = [value for value in values if isinstance(value, str)]
        objects = [value for value in values if isinstance(value, dict)]
        items = [item for value in values if isinstance(value, list) for item in value]
        keys = [key for value in objects for key in value]
        characters, steps = sum(map(len, texts)), 0.0
        declared: dict[str, _Applied] = defaultdict(list)
        for schema, times in applied:
            own: float = len(values) * self._weights.get(id(schema), 1) + len(keys)
            own += characters // 10 * bool(schema.keys() & {"minLength", "maxLength", "format"})
            own += _size(items) if schema.get("uniqueItems") else 0
            own += _matching(schema["pattern"], texts) if "pattern" in schema else 0
            own += sum(_matching(one, keys) for one in schema.get("patternProperties", ()))
            steps = _affordable(steps + own * times)
            for key, inner in properties_of(schema).items():
                declared[key] += [(inner, times)] if isinstance(inner, dict) else []

        def under(*keywords: str) -> _Applied:
            return [(one, times) for schema, times in applied for one in _within(schema, keywords)]

        members: dict[str | None, list[Json]] = defaultdict(list)
        for value in objects:
            for key, member in value.items():
                members[key if key in declared else None].append(member)
        others = under(*_FOR_MEMBERS)
        groups = [(under(*_FOR_ITEMS), items), (under("propertyNames"), keys)]
        for name, group in members.items():
            groups.append((others if name is None else declared[name] + others, group))
        for inner_entries, group in groups:
            steps = _affordable(steps + self._steps(inner_entries, group))
        return steps


def patterns_in(schema: JsonObject) -> list[str]:
    named = schema.get("patternProperties")
    sources = [schema.get("pattern"), *(named if isinstance(named, dict) else ())]
    return [source for source in sources if isinstance(source, str)]


def _within(schema: JsonObject, keywords: Iterable[str]) -> Iterator[JsonObject]:
    for keyword in keywords:
        if value := schema.get(keyword):
            members = value.values() if keyword in _BY_NAME else listed(schema, keyword) or [value]
            yield from (member for member in members if isinstance(member, dict))


def _weight(schema: JsonObject) -> int:
    """The steps that a subschema's own keywords take on one value."""
    # Scalar choices are hashed, and the others are compared one by one.
    choices = [one for one in listed(schema, "enum") if isinstance(one, dict | list)]
    lists = (
        len(choices) + len(listed(schema, "required")) + len(schema.get("dependentRequired", ()))
    )
    return 2 + lists + sum(steps for keyword, steps in _SLOW_KEYWORDS.items() if keyword in schema)


def _size(value: Json) -> int:
    if isinstance(value, dict | list):
        return len(compact(value))
    return len(value) + 1 if isinstance(value, str) else 1


def _matching(source: str, texts: list[str]) -> float:
    check_time()
    pattern = compile_pattern(source)
    if not pattern.backtracks:
        return pattern.steps(sum(map(len, texts)))
    # Backtracking can't be foreseen, so it is timed, one text at a time.
    started = thread_time()
    for text in texts:
        pattern.matches(text)
    return (thread_time() - started) * STEPS_PER_SECOND


def _affordable(steps: float) -> float:
    if steps > allowed_steps():
        raise TooComplexError
    return steps

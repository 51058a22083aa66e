"""Valid arguments to show beside an error: the caller's own, with what was wrong replaced."""

import math
import re
import string
import warnings
from collections.abc import Collection, Iterator
from decimal import Decimal
from importlib import import_module
from itertools import chain, islice
from typing import Any

from dogudana.arguments.repair import Repaired
from dogudana.arguments.spelling import mistyped
from dogudana.core import Json, JsonObject, compact
from dogudana.masking import MASK
from dogudana.schema.budget import check_time
from dogudana.schema.variants import InputSchema, Path, ValueSchema, Variant
from dogudana.text import nearest

_NOTHING: Json = object()
_LONGEST_KEPT = 200
_LONGEST_VALUE = 10_000
"""As JSON. A schema's own example or default can be of any size."""
_MOST_ITEMS = 20
_MOST_STEPS = 2_000
_DEEPEST = 12
_BY_FORMAT = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T09:00:00Z",
    "time": "09:00:00Z",
    "duration": "PT1H",
    "email": "name@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
}
# Python's own parser has no public name. Whatever is built from it is validated before use.
_parser = import_module("re._parser")
_ALPHABET = "a1A" + string.ascii_letters + string.digits + string.punctuation + " あア亜"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_EXPLICIT = ("LITERAL", "RANGE")
_LONGEST_MATCH = 500


def example_for(sent: Repaired, inputs: InputSchema, secret: Collection[str]) -> JsonObject | None:
    """None if no valid one was found."""
    starts: list[JsonObject] = [sent.value, {}]
    for given in starts:
        example = _Builder(sent.near_misses, secret).build(inputs.root, given, ())
        if isinstance(example, dict):
            return example
    return None


class _Builder:
    def __init__(self, near_misses: dict[Path, str], secret: Collection[str]) -> None:
        self._near_misses = near_misses
        self._secret = secret
        self._steps = 0

    def build(
        self, schema: ValueSchema, given: Json, path: Path, taken: Collection[Json] = ()
    ) -> Json:
        """A value that `schema` accepts and that is not in `taken`, or `_NOTHING`."""
        self._steps += 1
        check_time()
        if self._steps > _MOST_STEPS or len(path) > _DEEPEST:
            return _NOTHING
        if path and path[-1] in self._secret:
            given = MASK
        candidates = filter(_is_short, self._candidates(schema, given, path))
        return next((c for c in candidates if schema.accepts(c) and c not in taken), _NOTHING)

    def _candidates(self, schema: ValueSchema, given: Json, path: Path) -> Iterator[Json]:
        if isinstance(given, dict):
            for variant in sorted(
                schema.taking("object"), key=lambda f: -_fields_accepted(given, f)
            ):
                yield from self._objects(variant, given, path)
        elif isinstance(given, list):
            for variant in schema.taking("array"):
                yield from self._lists(variant, given, path)
        elif given is not _NOTHING and len(str(given)) <= _LONGEST_KEPT:
            yield given
        for variant in sorted(schema.variants, key=lambda variant: variant.kinds == {"null"}):
            yield from self._fresh(variant, given, path)

    def _fresh(self, variant: Variant, given: Json, path: Path) -> Iterator[Json]:
        if isinstance(given, str):
            yield from nearest(given, (c for c in variant.choices if isinstance(c, str)), limit=1)
        if not (path and path[-1] in self._secret):
            yield from (e for es in variant.values("examples") if isinstance(es, list) for e in es)
            yield from (default for default in variant.values("default") if default is not None)
        yield from variant.choices
        if "object" in variant.kinds and (variant.get("type") or variant.properties or not path):
            yield from self._objects(variant, {}, path)
        if "string" in variant.kinds:
            yield from _texts(
                variant, next((s for s in reversed(path) if isinstance(s, str)), "text")
            )
        if "integer" in variant.kinds:
            yield from _numbers(variant, given)
        if "array" in variant.kinds:
            yield from self._lists(variant, [], path)
        yield from (False, True, None)

    def _objects(self, variant: Variant, given: JsonObject, path: Path) -> Iterator[Json]:
        kept: JsonObject = {}
        for key, value in islice(given.items(), 100):
            if key in variant.properties or variant.is_map or (path and not variant.properties):
                kept[key] = value
            elif meant := self._near_misses.get((*path, key)) or mistyped(key, variant.required):
                # A value sent under a typo of a secret's name is as secret.
                kept.setdefault(meant, value)
        needed = [*kept, *variant.required]
        for keyword in ("dependentRequired", "dependencies"):
            for key, others in variant.get(keyword, {}).items():
                needed += others if key in needed and isinstance(others, list) else []
        spare = [key for key in variant.properties if key not in needed] or ["key"]
        needed += spare[: max(0, variant.get("minProperties", 0) - len(set(needed)))]
        for keys in (needed, variant.required, [*needed, *spare]):
            fields = {
                key: self.build(variant.field(key), kept.get(key, _NOTHING), (*path, key))
                for key in dict.fromkeys(keys)
            }
            yield {key: value for key, value in fields.items() if value is not _NOTHING}

    def _lists(self, variant: Variant, given: list[Json], path: Path) -> Iterator[Json]:
        wanted = max(min(len(given), _MOST_ITEMS), variant.get("minItems", 0), 1)
        items: list[Json] = []
        for index in range(int(min(wanted, variant.get("maxItems", wanted)))):
            sent = given[index] if index < len(given) else _NOTHING
            taken = items if variant.get("uniqueItems") else ()
            item = self.build(variant.item(index), sent, (*path, index), taken)
            if item is _NOTHING:
                break
            items.append(item)
        yield items


def _is_short(value: Json) -> bool:
    check_time()
    return len(compact(value)) <= _LONGEST_VALUE


def _fields_accepted(given: JsonObject, variant: Variant) -> int:
    return sum(
        key in given and schema.accepts(given[key]) for key, schema in variant.properties.items()
    )


def _texts(variant: Variant, name: str) -> Iterator[str]:
    least, most = min(int(variant.get("minLength", 0)), 1000), int(variant.get("maxLength", 1000))
    if variant.get("format") in _BY_FORMAT:
        yield _BY_FORMAT[variant.get("format")]
    for pattern in variant.values("pattern"):
        # A description often holds a real example, such as "ord_81", among its words.
        words = re.findall(
            r"[!#-&*-+\--_a-~]*[0-9][!#-&*-+\--_a-~]*", variant.get("description", "")
        )
        yield from (word.rstrip(".") for word in words)
        yield from (_text_matching(pattern, repeats) for repeats in (1, least, 3, 8, 0))
    for placeholder in (f"<{name}>", f"<{name} 2>", f"<{name} 3>", "a", "b"):
        yield placeholder.ljust(least, ".")[:most]


def _ordinary(number: float | Decimal) -> float:
    return float(number) if isinstance(number, Decimal) else number


def _numbers(variant: Variant, given: Json) -> Iterator[float]:
    def bounds(*keywords: str) -> list[float]:
        found = chain.from_iterable(map(variant.values, keywords))
        return [_ordinary(bound) for bound in found]

    low = max(bounds("minimum", "exclusiveMinimum"), default=None)
    high = min(bounds("maximum", "exclusiveMaximum"), default=None)
    step = _ordinary(variant.get("multipleOf", 1)) or 1
    overshot = high is not None and isinstance(given, int | float | Decimal) and given >= high
    for start in (high if overshot else 1, low, high):
        if start is not None and max(abs(start), step, 1 / step) < 1e100:
            nearest_multiple = math.floor(start / step) * step
            yield from (nearest_multiple + step * offset for offset in (0, 1, -1, 2))
    if low is not None and high is not None and max(abs(low), abs(high)) < 1e100:
        yield (low + high) / 2


def _text_matching(pattern: str, repeats: int = 1) -> str:
    """Each open repetition is taken `repeats` times. Lookarounds are ignored, so it may miss."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _spell(_parser.parse(re.sub(r"\(\?<(?=\w)", "(?P<", pattern)), repeats)
    except (re.error, RecursionError, OverflowError):
        return ""


def _spell(nodes: Any, repeats: int) -> str:
    text = ""
    for operator, argument in nodes:
        match operator.name:
            case "LITERAL":
                text += chr(argument)
            case "ANY":
                text += "a"
            case "NOT_LITERAL":
                text += "b" if chr(argument) == "a" else "a"
            case "IN":
                text += _member(argument)
            case "BRANCH":
                text += _spell(argument[1][0], repeats)
            case "SUBPATTERN":
                text += _spell(argument[-1], repeats)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, inner = argument
                times = least if most == 1 else min(max(least, repeats), most)
                text += _spell(inner, repeats) * min(times, _LONGEST_MATCH)
    return text[:_LONGEST_MATCH]


def _member(items: Any) -> str:
    negated = items[0][0].name == "NEGATE"
    own = [chr(a if op.name == "LITERAL" else a[0]) for op, a in items if op.name in _EXPLICIT]
    for character in [*_ALPHABET, *own]:
        if any(_holds(operator, argument, character) for operator, argument in items) != negated:
            return character
    return ""


def _holds(operator: Any, argument: Any, character: str) -> bool:
    match operator.name:
        case "LITERAL":
            return bool(ord(character) == argument)
        case "RANGE":
            return bool(argument[0] <= ord(character) <= argument[1])
        case "CATEGORY":
            category = _CATEGORIES[argument.name.rpartition("_")[2]]
            return bool(re.match(category, character)) != ("_NOT_" in argument.name)
    return False

"""Valid arguments to show beside an error: the caller's own, with what was wrong replaced."""

import math
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice

from dogudana.arguments.patterns import text_matching
from dogudana.arguments.repair import Repaired
from dogudana.arguments.shapes import Form, Outline, Path, Shape
from dogudana.arguments.spelling import mistyped
from dogudana.core import Json, JsonObject
from dogudana.masking import MASK
from dogudana.text import nearest

_NOTHING: Json = object()
_LONGEST_KEPT = 200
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


def example_for(sent: Repaired, outline: Outline, secret: Collection[str]) -> JsonObject | None:
    """None if no valid one was found."""
    starts: list[JsonObject] = [sent.value, {}]
    for given in starts:
        example = _Builder(sent.near_misses, secret).build(outline.root, given, ())
        if isinstance(example, dict):
            return example
    return None


class _Builder:
    def __init__(self, near_misses: dict[Path, str], secret: Collection[str]) -> None:
        self._near_misses = near_misses
        self._secret = secret
        self._steps = 0

    def build(self, shape: Shape, given: Json, path: Path, taken: Collection[Json] = ()) -> Json:
        """A value that `shape` accepts and that is not in `taken`, or `_NOTHING`."""
        self._steps += 1
        if self._steps > _MOST_STEPS or len(path) > _DEEPEST:
            return _NOTHING
        if path and path[-1] in self._secret:
            given = MASK
        candidates = self._candidates(shape, given, path)
        return next((c for c in candidates if shape.accepts(c) and c not in taken), _NOTHING)

    def _candidates(self, shape: Shape, given: Json, path: Path) -> Iterator[Json]:
        if isinstance(given, dict):
            for form in sorted(shape.taking("object"), key=lambda f: -_fit(given, f)):
                yield from self._objects(form, given, path)
        elif isinstance(given, list):
            for form in shape.taking("array"):
                yield from self._lists(form, given, path)
        elif given is not _NOTHING and len(str(given)) <= _LONGEST_KEPT:
            yield given
        for form in sorted(shape.forms, key=lambda form: form.kinds == {"null"}):
            yield from self._fresh(form, given, path)

    def _fresh(self, form: Form, given: Json, path: Path) -> Iterator[Json]:
        if isinstance(given, str):
            yield from nearest(given, (c for c in form.choices if isinstance(c, str)), limit=1)
        if not (path and path[-1] in self._secret):
            yield from (e for es in form.values("examples") if isinstance(es, list) for e in es)
            yield from (default for default in form.values("default") if default is not None)
        yield from form.choices
        if "object" in form.kinds and (form.get("type") or form.properties or not path):
            yield from self._objects(form, {}, path)
        if "string" in form.kinds:
            yield from _texts(form, next((s for s in reversed(path) if isinstance(s, str)), "text"))
        if "integer" in form.kinds:
            yield from _numbers(form, given)
        if "array" in form.kinds:
            yield from self._lists(form, [], path)
        yield from (False, True, None)

    def _objects(self, form: Form, given: JsonObject, path: Path) -> Iterator[Json]:
        kept: JsonObject = {}
        for key, value in islice(given.items(), 100):
            if key in form.properties or form.is_map or (path and not form.properties):
                kept[key] = value
            elif meant := self._near_misses.get((*path, key)) or mistyped(key, form.required):
                # A value sent under a slip of a secret's name is as secret.
                kept.setdefault(meant, value)
        needed = [*kept, *form.required]
        for keyword in ("dependentRequired", "dependencies"):
            for key, others in form.get(keyword, {}).items():
                needed += others if key in needed and isinstance(others, list) else []
        spare = [key for key in form.properties if key not in needed] or ["key"]
        needed += spare[: max(0, form.get("minProperties", 0) - len(set(needed)))]
        for keys in (needed, form.required, [*needed, *spare]):
            fields = {
                key: self.build(form.field(key), kept.get(key, _NOTHING), (*path, key))
                for key in dict.fromkeys(keys)
            }
            yield {key: value for key, value in fields.items() if value is not _NOTHING}

    def _lists(self, form: Form, given: list[Json], path: Path) -> Iterator[Json]:
        wanted = max(min(len(given), _MOST_ITEMS), form.get("minItems", 0), 1)
        items: list[Json] = []
        for index in range(int(min(wanted, form.get("maxItems", wanted)))):
            sent = given[index] if index < len(given) else _NOTHING
            taken = items if form.get("uniqueItems") else ()
            item = self.build(form.item(index), sent, (*path, index), taken)
            if item is _NOTHING:
                break
            items.append(item)
        yield items


def _fit(given: JsonObject, form: Form) -> int:
    return sum(key in given and shape.accepts(given[key]) for key, shape in form.properties.items())


def _texts(form: Form, name: str) -> Iterator[str]:
    least, most = min(int(form.get("minLength", 0)), 1000), int(form.get("maxLength", 1000))
    if form.get("format") in _BY_FORMAT:
        yield _BY_FORMAT[form.get("format")]
    for pattern in form.values("pattern"):
        # A description often holds a real example, such as "ord_81", among its words.
        words = re.findall(r"[!#-&*-+\--_a-~]*[0-9][!#-&*-+\--_a-~]*", form.get("description", ""))
        yield from (word.rstrip(".") for word in words)
        yield from (text_matching(pattern, repeats) for repeats in (1, least, 3, 8, 0))
    for placeholder in (f"<{name}>", f"<{name} 2>", f"<{name} 3>", "a", "b"):
        yield placeholder.ljust(least, ".")[:most]


def _numbers(form: Form, given: Json) -> Iterator[float]:
    def bounds(*keywords: str) -> list[float]:
        found = chain.from_iterable(map(form.values, keywords))
        return [bound for bound in found if not isinstance(bound, bool)]

    low = max(bounds("minimum", "exclusiveMinimum"), default=None)
    high = min(bounds("maximum", "exclusiveMaximum"), default=None)
    step = form.get("multipleOf", 1)
    overshot = high is not None and isinstance(given, int | float) and given >= high
    for start in (high if overshot else 1, low, high):
        if start is not None:
            nearest_multiple = math.floor(start / step) * step
            yield from (nearest_multiple + step * offset for offset in (0, 1, -1, 2))
    if low is not None and high is not None:
        yield (low + high) / 2

"""Comparing two JSON Schemas. What can't be shown to be compatible is breaking.

An input schema must still take all that it took. An output schema must allow nothing new.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import islice

from dogudana.core import Json, JsonObject, compact, nests_deeper
from dogudana.core.pointers import below, value_at
from dogudana.diff.changes import Change, Kind, edit_of, from_to, is_equal, quoted
from dogudana.diff.forms import CONSTRAINTS, Form, Forms
from dogudana.schema.budget import TooComplexError
from dogudana.schema.drafts import standardize
from dogudana.schema.walk import (
    alternatives,
    item_schema,
    listed,
    properties_of,
    referent,
    required_of,
    subschemas,
    walk,
    with_subschemas,
)
from dogudana.text import Message, Phrase

INPUT, OUTPUT = "/inputSchema", "/outputSchema"
_LIMITS = {"string": "Length", "array": "Items", "object": "Properties"}
_EXACT = ("pattern", "format", "contentEncoding", "contentMediaType", "uniqueItems")
_ADDRESSING = ("$schema", "$id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveRef")

UNKNOWN = Phrase(
    "The schema changed, and is too complex or too broken to be shown compatible.",
    "スキーマが変わりましたが、複雑すぎるか壊れているため、互換性を確認できません。",
)
NOW_REQUIRED = Phrase("{name} is now required.", "{name} が必須になりました。")
NOW_OPTIONAL = Phrase("{name} is no longer required.", "{name} が必須ではなくなりました。")
NEW_REQUIRED = Phrase("{name} was added, and is required.", "必須の {name} が追加されました。")
NEW_UNEXPECTED = Phrase(
    "{name} was added, where the old schema allowed no other field.",
    "{name} が追加されました。以前のスキーマは他の項目を認めていません。",
)
LOST_VALUES = Phrase("No longer allowed: {values}.", "使えなくなった値: {values}。")
NEW_VALUES = Phrase("Now allowed too: {values}.", "新たに使える値: {values}。")
OTHER_SHAPES = Phrase("The union's alternatives changed.", "ユニオンの選択肢が変わりました。")


def schema_changes(tool: str, old: Json, new: Json, pointer: str) -> list[Change]:
    """`pointer` is `INPUT` or `OUTPUT`."""
    if is_equal(old, new):
        return []
    unknown = [Change(tool, Kind.BREAKING, pointer, UNKNOWN(), old, new)]
    if not all(isinstance(one, dict) and not nests_deeper(one) for one in (old, new)):
        return unknown
    try:
        (before, dangled), (after, dangles) = standardize(old), standardize(new)
    except ValueError:  # An `$id` that is no URL.
        return unknown
    if set(dangled) != set(dangles):
        return unknown
    if pointer == INPUT:  # Arguments are an object, whether or not the schema says so.
        before, after = ({"type": "object"} | one for one in (before, after))
    comparison = _Comparison(tool, before, after, is_input=pointer == INPUT)
    try:
        changes = comparison.schemas(before, after, pointer)
    except (TooComplexError, RecursionError):
        if not comparison.is_same(before, after):
            return unknown
        return list(_other_wording(tool, old, new, pointer, None))
    return [*changes, *_other_wording(tool, old, new, pointer, changes)]


def _other_wording(
    tool: str, old: Json, new: Json, root: str, reported: list[Change] | None
) -> Iterator[Change]:
    """Text that the comparison did not reach, as in an unused `$defs`. A model reads that too."""
    seen = ""
    if reported is not None:
        quotes = (change.message.say("en") for change in reported)
        seen = "".join([compact([old, *(change.new for change in reported)]), *quotes])
    for pointer, schema in walk(new):
        for keyword, value in schema.items():
            if keyword in CONSTRAINTS or keyword in (*_ADDRESSING, "$defs", "definitions"):
                continue
            was = value_at(old, place := below(pointer, keyword))
            if was != value and keyword != "nullable" and compact(value) not in seen:
                message = edit_of(keyword, was, value)
                yield Change(tool, Kind.WORDING, root + place, message, was, value)


def _as_compatible(change: Change) -> Change:
    return replace(change, kind=Kind.COMPATIBLE) if change.kind is Kind.BREAKING else change


def _breaks(changes: Iterable[Change]) -> int:
    return sum(change.kind is Kind.BREAKING for change in changes)


class _Comparison:
    def __init__(self, tool: str, old: JsonObject, new: JsonObject, *, is_input: bool) -> None:
        steps = 2000 + len(compact(old)) + len(compact(new))
        self._tool, self._is_input = tool, is_input
        self._old, self._new = Forms(old, steps), Forms(new, steps)
        self._has_same_definitions = is_equal(old.get("$defs"), new.get("$defs"))
        self._compared: dict[tuple[int, int], list[Change]] = {}
        self._shown: set[str] = set()

    def _change(
        self, at: str, message: Message, *, narrows: bool, widens: bool, shown: Json = (None, None)
    ) -> Change:
        breaks = narrows if self._is_input else widens
        return Change(self._tool, Kind.BREAKING if breaks else Kind.COMPATIBLE, at, message, *shown)

    def schemas(self, old: Json, new: Json, at: str) -> list[Change]:
        """A pair that is met again inside itself is assumed to be compatible (coinduction)."""
        if self._has_same_definitions and is_equal(old, new):
            return []
        if (pair := (id(old), id(new))) not in self._compared:
            self._compared[pair] = []
            found = [*self._unions(self._old.of(old), self._new.of(new), at)]
            found += self._notes(old, new, at)
            self._old.spend(1 + len(found) // 8)
            unique = {(c.pointer, c.kind, c.message.say("en")): c for c in found}
            self._compared[pair] = list(unique.values())
        return self._compared[pair]

    def _notes(self, old: Json, new: Json, at: str) -> Iterator[Change]:
        before, after = _notes_of(old, self._old.root), _notes_of(new, self._new.root)
        for keyword in before | after:
            these, those = before.get(keyword, []), after.get(keyword, [])
            if is_equal(these, those):
                continue
            was, now = (each[0] if len(each) == 1 else each or None for each in (these, those))
            place = below(at, keyword)
            if keyword != "default" or not self._is_input:
                if was != now:
                    message = edit_of(keyword, was, now)
                    yield Change(self._tool, Kind.WORDING, place, message, was, now)
            elif was is not None or now is not None:
                # A call that leaves the value out no longer does what the old schema promised.
                kind = Kind.BREAKING if these else Kind.COMPATIBLE
                yield Change(self._tool, kind, place, from_to(keyword, was, now))

    def _unions(self, old: list[Form], new: list[Form], at: str) -> Iterator[Change]:
        before, after = _by_type(old), _by_type(new)
        were, are = _type_names(old), _type_names(new)
        if were != are:
            narrows, widens = not _covers(are, were), not _covers(were, are)
            message = from_to("type", _shown_types(were), _shown_types(are))
            yield self._change(below(at, "type"), message, narrows=narrows, widens=widens)
        for name in before:
            if name in after:
                yield from self._alternatives(before[name], after[name], at)

    def _alternatives(self, old: list[Form], new: list[Form], at: str) -> Iterator[Change]:
        """Each form that a value may come in must fit one on the side that receives it."""
        if len(old) == len(new) == 1:
            yield from self._forms(old[0], new[0], at)
            return
        senders, receivers = (old, new) if self._is_input else (new, old)
        used = set()
        for sender in senders:
            self._new.spend(len(receivers) // 8)
            tried = []
            for receiver in sorted(receivers, key=lambda one: -_likeness(sender, one)):
                pair = (sender, receiver) if self._is_input else (receiver, sender)
                tried.append((self._trial(*pair, at), receiver))
                if not _breaks(tried[-1][0]):
                    break
            changes, receiver = tried[0] if _breaks(tried[-1][0]) else tried[-1]
            used.add(id(receiver))
            yield from changes
        if unused := [form.keywords for form in receivers if id(form) not in used]:
            shown = (None, unused) if self._is_input else (unused, None)
            yield self._change(at, OTHER_SHAPES(), narrows=False, widens=False, shown=shown)

    def _trial(self, old: Form, new: Form, at: str) -> list[Change]:
        """If it fails, what was found compatible meanwhile may rest on a false assumption."""
        self._old.spend()
        known = len(self._compared)
        changes = list(self._forms(old, new, at))
        if old.is_integer != new.is_integer:
            message = from_to("type", old.type_name, new.type_name)
            narrows, widens = new.is_integer, old.is_integer
            changes.append(self._change(below(at, "type"), message, narrows=narrows, widens=widens))
        if _breaks(changes):
            for pair in list(islice(reversed(self._compared), len(self._compared) - known)):
                if not _breaks(self._compared[pair]):
                    del self._compared[pair]
        return changes

    def _forms(self, old: Form, new: Form, at: str) -> Iterator[Change]:
        yield from self._choices(old, new, below(at, "enum"))
        for keyword, narrows, widens in _scalar_differences(old, new):
            message = from_to(keyword, old.keywords.get(keyword), new.keywords.get(keyword))
            yield self._change(below(at, keyword), message, narrows=narrows, widens=widens)
        if old.type == "array":
            yield from self._items(old.keywords, new.keywords, at)
        elif old.type == "object":
            yield from self._properties(old.keywords, new.keywords, at)
            yield from self._other_properties(old.keywords, new.keywords, at)
        lost = [a for a in old.rest if not any(self.is_same(a, b) for b in new.rest)]
        gained = [b for b in new.rest if not any(self.is_same(a, b) for a in old.rest)]
        for keyword in dict.fromkeys(next(iter(part)) for part in lost + gained):
            was, now = ([p for p in parts if keyword in p] or None for parts in (lost, gained))
            message, place = edit_of(keyword, was, now), below(at, keyword)
            yield self._change(
                place, message, narrows=bool(now), widens=bool(was), shown=(was, now)
            )

    def _choices(self, old: Form, new: Form, at: str) -> Iterator[Change]:
        if old.choices and new.choices:
            if lost := [value for key, value in old.choices.items() if key not in new.choices]:
                yield self._change(at, LOST_VALUES(values=quoted(lost)), narrows=True, widens=False)
            if more := [value for key, value in new.choices.items() if key not in old.choices]:
                message, shown = NEW_VALUES(values=quoted(more)), (None, _if_cut(more))
                yield self._change(at, message, narrows=False, widens=True, shown=shown)
        elif old.choices or new.choices:
            was, now = (list(f.choices.values()) if f.choices else None for f in (old, new))
            message, shown = from_to("enum", was, now), (None, _if_cut(now))
            yield self._change(at, message, narrows=bool(now), widens=bool(was), shown=shown)

    def _items(self, old: JsonObject, new: JsonObject, at: str) -> Iterator[Change]:
        leading = max(len(listed(old, "prefixItems")), len(listed(new, "prefixItems")))
        for index in range(leading + 1):
            place = below(at, "prefixItems", index) if index < leading else below(at, "items")
            yield from self.schemas(item_schema(old, index), item_schema(new, index), place)

    def _properties(self, old: JsonObject, new: JsonObject, at: str) -> Iterator[Change]:
        were, are = dict.fromkeys(required_of(old), True), dict.fromkeys(required_of(new), True)
        before, after = properties_of(old), properties_of(new)
        if not (before or after) and ("properties" in old) != ("properties" in new):
            # The same values are valid, but some providers insist on the keyword.
            message = from_to("properties", old.get("properties"), new.get("properties"))
            yield Change(self._tool, Kind.WORDING, below(at, "properties"), message)
        for name in before | after | were | are:
            place = below(at, "properties", name)
            if name in before and name not in after:
                yield Change(self._tool, Kind.BREAKING, place, edit_of(name, True, None))
                continue
            if name in after and name not in before:
                yield from self._new_property(name, old, new, at)
                if name not in were:
                    continue
            elif name in after:
                changes = self.schemas(before[name], after[name], place)
                if name in were:  # No call could leave it out, so none relied on its default.
                    default = below(place, "default")
                    changes = [_as_compatible(c) if c.pointer == default else c for c in changes]
                yield from changes
            if (name in were) != (name in are):
                message = (NOW_REQUIRED if name in are else NOW_OPTIONAL)(name=name)
                yield self._change(place, message, narrows=name in are, widens=name in were)

    def _new_property(
        self, name: str, old: JsonObject, new: JsonObject, at: str
    ) -> Iterator[Change]:
        schema, place = new["properties"][name], below(at, "properties", name)
        others, was_required = old.get("additionalProperties"), name in required_of(old)
        is_demanded = self._is_input and name in required_of(new) and not was_required
        is_unexpected = not self._is_input and others is False
        message = edit_of(name, None, True)
        if is_demanded or is_unexpected:
            message = (NEW_REQUIRED if is_demanded else NEW_UNEXPECTED)(name=name)
        shown = (None, self._with_definitions(schema))
        yield self._change(place, message, narrows=is_demanded, widens=is_unexpected, shown=shown)
        # Callers had no reason to send an undeclared key, unless the old schema invited them.
        is_free_form = not properties_of(old) and at != INPUT
        if self._is_input and old.get("patternProperties"):
            others = True
        elif others is None:
            others = self._is_input and (was_required or is_free_form)
        if others is not False and not is_demanded:
            changes = self.schemas(others, schema, place)
            yield from (change for change in changes if change.kind is Kind.BREAKING)

    def _with_definitions(self, schema: Json) -> Json:
        """A new subschema, with the definitions that it needs and that are not yet shown."""
        needed: JsonObject = {}
        waiting = [schema]
        for holder in waiting:
            for _, inner in walk(holder):
                if (
                    "$ref" in inner
                    and (name := inner["$ref"].rpartition("/")[2]) not in self._shown
                ):
                    self._shown.add(name)
                    needed[name] = referent(inner["$ref"], self._new.root)
                    waiting.append(needed[name])
        return schema | {"$defs": needed} if needed else schema

    def _other_properties(self, old: JsonObject, new: JsonObject, at: str) -> Iterator[Change]:
        keyword = "additionalProperties"
        was, now = old.get(keyword, True), new.get(keyword, True)
        if (was is False) != (now is False):
            message = from_to(keyword, old.get(keyword), new.get(keyword))
            narrows, widens = now is False, was is False
            yield self._change(below(at, keyword), message, narrows=narrows, widens=widens)
        else:
            yield from self.schemas(was, now, below(at, keyword))
        keyword = "patternProperties"
        before, after = old.get(keyword, {}), new.get(keyword, {})
        if before.keys() != after.keys():
            message = from_to(keyword, list(before), list(after))
            yield self._change(below(at, keyword), message, narrows=True, widens=True)
        for pattern in before:
            if pattern in after:
                place = below(at, keyword, pattern)
                yield from self.schemas(before[pattern], after[pattern], place)

    def is_same(self, old: Json, new: Json) -> bool:
        """Whether only wording and the names of references differ (bisimulation)."""
        waiting, seen = [(old, new)], set()
        for a, b in waiting:
            if (id(a), id(b)) in seen:
                continue
            seen.add((id(a), id(b)))
            if not is_equal(_outline(a), _outline(b)):
                return False
            if isinstance(a, dict):
                inner = dict(subschemas(b))
                waiting += ((x, inner[at]) for at, x in subschemas(a) if at[:6] != "/$defs")
                if "$ref" in a:
                    target = referent(a["$ref"], self._old.root)
                    waiting.append((target, referent(b["$ref"], self._new.root)))
        return True


def _outline(schema: Json) -> Json:
    """Its own constraints and default, with the schemas inside it left blank."""
    if not isinstance(schema, dict):
        return schema
    own = {key: value for key, value in schema.items() if key in CONSTRAINTS or key == "default"}
    return with_subschemas(own, lambda _: {}) | {"$ref": "$ref" in own}


def _notes_of(schema: Json, root: JsonObject) -> dict[str, list[Json]]:
    """The different values of each keyword that is no constraint, here and in every branch."""
    notes: dict[str, list[Json]] = {}
    for part in alternatives(schema, root):
        for keyword, value in part.items():
            is_note = keyword not in CONSTRAINTS and keyword != "$defs"
            if is_note and value not in notes.setdefault(keyword, []):
                notes[keyword].append(value)
    return notes


def _if_cut(value: Json) -> Json:
    return value if quoted(value).endswith("…") else None


def _by_type(forms: list[Form]) -> dict[str, list[Form]]:
    grouped: dict[str, list[Form]] = {}
    for form in forms:
        grouped.setdefault(form.type, []).append(form)
    return grouped


def _type_names(forms: list[Form]) -> set[str]:
    names = {form.type_name for form in forms}
    return names - {"integer"} if "number" in names else names


def _covers(these: set[str], those: set[str]) -> bool:
    return those <= (these | {"integer"} if "number" in these else these)


def _shown_types(names: set[str]) -> Json:
    if len(names) == 6 and "number" in names:
        return None
    return next(iter(names)) if len(names) == 1 else sorted(names)


def _likeness(a: Form, b: Form) -> int:
    """For trying the likeliest counterpart first."""
    these, those = properties_of(a.keywords), properties_of(b.keywords)
    shared = these.keys() & those.keys()
    same = sum(these[name] == those[name] for name in shared)
    return len(shared) + 2 * same - len(these.keys() ^ those.keys()) + (a == b)


def _scalar_differences(old: Form, new: Form) -> Iterator[tuple[str, bool, bool]]:
    """Each keyword that differs, whether it now refuses more, and whether it allows more."""
    before, after = old.keywords, new.keywords
    if measure := _LIMITS.get(old.type):
        for keyword, sign, unset in ((f"min{measure}", 1, 0), (f"max{measure}", -1, math.inf)):
            was, now = sign * before.get(keyword, unset), sign * after.get(keyword, unset)
            if was != now:
                yield keyword, now > was, now < was
    if old.type == "number":
        are_integers = old.is_integer and new.is_integer
        for pair, sign in (
            (("minimum", "exclusiveMinimum"), 1),
            (("maximum", "exclusiveMaximum"), -1),
        ):
            was, now = (_bound(one, pair, sign, are_integers) for one in (before, after))
            if was != now:
                differing = (
                    keyword for keyword in pair if before.get(keyword) != after.get(keyword)
                )
                yield from ((keyword, now > was, now < was) for keyword in differing)
        if (was := before.get("multipleOf")) != (now := after.get("multipleOf")):
            yield "multipleOf", not _divides(now, was), not _divides(was, now)
    for keyword in _EXACT:
        if (was := before.get(keyword) or None) != (now := after.get(keyword) or None):
            yield keyword, now is not None, was is not None


def _bound(keywords: JsonObject, pair: tuple[str, str], sign: int, is_integer: bool) -> Json:
    """A number's tightest bound on one side, as a value that is greater the more it refuses."""
    # As written: the float 0.1 is a little more than a tenth.
    limits = {key: Decimal(str(keywords[key])) for key in pair if key in keywords}
    bounds: list[tuple[Json, bool]] = [
        (limit if sign > 0 else limit.copy_negate(), key != pair[0])
        for key, limit in limits.items()
        if limit.is_finite()
    ]
    if is_integer:
        bounds = [
            (math.floor(limit) + 1 if is_exclusive else math.ceil(limit), False)
            for limit, is_exclusive in bounds
        ]
    return max(bounds, default=(-math.inf, False))


def _divides(step: Json, multiple: Json) -> bool:
    """None stands for no `multipleOf`."""
    if step is None or multiple is None:
        return step is None
    try:
        return Fraction(str(multiple)) % Fraction(str(step)) == 0
    except (ValueError, ZeroDivisionError):
        return False

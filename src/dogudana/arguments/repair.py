"""Repairs arguments that can mean only one thing. The value given is never changed in place."""

import re
from dataclasses import dataclass, field

from dogudana.arguments.coerce import may_stand_alone, means_nothing, readings
from dogudana.arguments.decode import UnreadableError, decode
from dogudana.arguments.spelling import folded, is_same_key, mistyped, respelled
from dogudana.core import MAX_DEPTH, Json, JsonObject, digest
from dogudana.schema.budget import check_time
from dogudana.schema.variants import Path, ValueSchema, Variant

_WRAPPERS = frozenset(
    {"arguments", "args", "parameters", "params", "input", "toolinput", "kwargs", "properties"}
)
_NAMING_KEYS = ("name", "tool", "tool_name")
_DRY_RUN = re.compile("dry|preview|simulat|whatif|noop|validateonly|checkonly|test")
_MOST_STEPS = 50_000
"""Values past this many are validated as they came."""


@dataclass(slots=True)
class Repaired:
    value: Json
    repairs: list[tuple[Path, str]] = field(default_factory=list)
    """The place and the kind of each."""
    near_misses: dict[Path, str] = field(default_factory=dict)
    """Keys that are probably typos, with the key that each was meant as."""

    def absorb(self, part: "Repaired") -> Json:
        self.repairs += part.repairs
        self.near_misses |= part.near_misses
        return part.value


def repair(arguments: JsonObject, schema: ValueSchema, tool: str) -> Repaired:
    """Repairs all that it can, so that the faults which remain are the caller's real ones."""
    whole = Repaired(arguments)
    if (inner := _unwrapped(arguments, schema, tool)) is not None:
        whole = Repaired(inner, [((), "unwrapped")])
    elif key := _missing_wrapper(arguments, schema):
        whole = Repaired({key: arguments}, [((key,), "wrapped")])
    whole.value = whole.absorb(_Repairer().repair(whole.value, schema, ()))
    return whole


def _declared(schema: ValueSchema) -> set[str]:
    return {folded(key) for variant in schema.taking("object") for key in variant.properties}


def _unwrapped(arguments: JsonObject, schema: ValueSchema, tool: str) -> JsonObject | None:
    """The arguments within `{"arguments": …}`, with or without the tool's name beside them."""
    keys = [key for key, value in arguments.items() if not (key in _NAMING_KEYS and value == tool)]
    if len(keys) != 1 or not (keys[0] == tool or folded(keys[0]) in _WRAPPERS):
        return None
    inner, declared = arguments[keys[0]], _declared(schema)
    try:
        inner = decode(inner)[0] if isinstance(inner, str) else inner
    except UnreadableError:
        return None
    if not isinstance(inner, dict) or folded(keys[0]) in declared:
        return None
    if schema.accepts(arguments) and not declared & set(map(folded, inner)):
        return None
    return inner


def _missing_wrapper(arguments: JsonObject, schema: ValueSchema) -> str | None:
    """A tool's one parameter, if that is an object whose fields were sent in its place."""
    if len(schema.variants) != 1 or len(schema.variants[0].properties) != 1:
        return None
    [(key, inner)] = schema.variants[0].properties.items()
    sent = set(map(folded, arguments))
    flattened = sent and sent <= _declared(inner) - {folded(key)}
    return key if flattened and not schema.accepts(arguments) else None


class _Repairer:
    def __init__(self) -> None:
        self._steps = 0
        # The branches of a recursive union meet the same value again. Holding it keeps its id.
        self._memo: dict[tuple[int, ValueSchema, Path, bool], tuple[Json, Repaired]] = {}

    def repair(
        self,
        value: Json,
        schema: ValueSchema,
        path: Path,
        *,
        may_wrap: bool = True,
        valid: bool = False,
    ) -> Repaired:
        """`valid` is for a part of a valid value, which need not be checked again."""
        key = (id(value), schema, path, may_wrap)
        if key not in self._memo:
            self._memo[key] = value, self._repair(value, schema, path, may_wrap, valid)
        found = self._memo[key][1]
        return Repaired(found.value, list(found.repairs), dict(found.near_misses))

    def _repair(
        self, value: Json, schema: ValueSchema, path: Path, may_wrap: bool, valid: bool
    ) -> Repaired:
        self._steps += 1
        check_time()
        if self._steps > _MOST_STEPS or len(path) > MAX_DEPTH:
            return Repaired(value)
        if valid or schema.accepts(value):
            return self._check_keys(value, schema, path)
        variants = schema.variants_for(value)
        attempts = self._within(value, variants, path)
        # A value of the right type that breaks a rule must not slip past it as another type.
        keeps_type = any(not variant.choices for variant in variants)
        may_wrap = may_wrap and not keeps_type
        for kind, reading in readings(value, schema):
            if not keeps_type or type(reading) is type(value):
                found = self._read_as(reading, kind, schema, path, may_wrap)
                attempts += [_after(attempt, path, kind) for attempt in found]
        if may_wrap and not attempts:
            attempts = self._as_list(value, schema, path)
        if fits := [attempt for attempt in attempts if schema.accepts(attempt.value)]:
            unambiguous = len(fits) == 1 or len({digest(attempt.value) for attempt in fits}) == 1
            return fits[0] if unambiguous else Repaired(value)
        # Still invalid, but "20" is better told that it is too large than that it is a string.
        return max(attempts, key=lambda attempt: len(attempt.repairs), default=Repaired(value))

    def _read_as(
        self, reading: Json, kind: str, schema: ValueSchema, path: Path, may_wrap: bool
    ) -> list[Repaired]:
        if schema.accepts(reading):
            return [self._check_keys(reading, schema, path)]
        variants = schema.variants_for(reading)
        if kind == "decoded_json" and isinstance(reading, str):
            return [self.repair(reading, schema, path, may_wrap=may_wrap)]
        if not variants:
            return (
                self._as_list(reading, schema, path) if may_wrap and kind == "decoded_json" else []
            )
        if isinstance(reading, dict | list):
            return self._within(reading, variants, path)
        return [Repaired(reading)] if kind == "number_from_string" else []

    def _check_keys(self, value: Json, schema: ValueSchema, path: Path) -> Repaired:
        """A valid value can still hold a misspelt key, which its tool would ignore."""
        if not isinstance(value, dict | list):
            return Repaired(value)
        variants = schema.variants_for(value)
        if len(variants) > 1:
            variants = [variant for variant in variants if variant.accepts(value)]
        attempts = self._within(value, variants, path, valid=True)
        if all(attempt.repairs or attempt.near_misses for attempt in attempts) and attempts:
            return attempts[0]
        return Repaired(value)

    def _within(
        self, value: Json, variants: list[Variant], path: Path, *, valid: bool = False
    ) -> list[Repaired]:
        if isinstance(value, dict):
            return [self._object(value, variant, path, valid) for variant in variants]
        if isinstance(value, list):
            return [self._list(value, variant, path, valid) for variant in variants]
        return []

    def _as_list(self, value: Json, schema: ValueSchema, path: Path) -> list[Repaired]:
        if not may_stand_alone(value):
            return []
        attempts = []
        for variant in schema.taking("array"):
            item = self.repair(value, variant.item(0), (*path, 0), may_wrap=False)
            if variant.item(0).accepts(item.value) or (
                isinstance(value, dict) and variant.item(0).taking("object")
            ):
                item.value = [item.value]
                attempts.append(_after(item, path, "list_from_item"))
        return attempts

    def _list(self, items: list[Json], variant: Variant, path: Path, valid: bool) -> Repaired:
        whole = Repaired(list(items))
        for index, item in enumerate(items):
            if self._steps > _MOST_STEPS:
                break
            if not valid or isinstance(item, dict | list):
                whole.value[index] = whole.absorb(
                    self.repair(item, variant.item(index), (*path, index), valid=valid)
                )
        return whole

    def _object(self, fields: JsonObject, variant: Variant, path: Path, valid: bool) -> Repaired:
        whole = Repaired({})
        for sent, value in fields.items():
            key = sent
            if sent not in variant.properties and variant.properties and self._steps <= _MOST_STEPS:
                key = self._meant(sent, fields, variant, path, whole)
            if valid and key == sent and not isinstance(value, dict | list):
                whole.value[key] = value
                continue
            schema = variant.field(key)
            optional = key in variant.properties and key not in variant.required
            # Dropping a dry-run flag would make the write real. Only null surely means "not set".
            is_empty = optional and means_nothing(value, schema) and not schema.accepts(value)
            if is_empty and (value is None or not _DRY_RUN.match(folded(key))):
                whole.repairs.append(((*path, key), "dropped_empty"))
            else:
                part = self.repair(value, schema, (*path, key), valid=valid and key == sent)
                whole.value[key] = whole.absorb(part)
        return whole

    def _meant(
        self, sent: str, fields: JsonObject, variant: Variant, path: Path, whole: Repaired
    ) -> str:
        """The key to use for an undeclared one. A mere likeness is noted, never acted on."""
        self._steps += len(variant.properties)
        if variant.is_map and variant.field(sent).accepts(fields[sent]):
            return sent
        spellings = respelled(sent, variant.properties)
        is_sure = len(spellings) == 1 and is_same_key(sent, spellings[0])
        if is_sure and spellings[0] not in fields and spellings[0] not in whole.value:
            whole.repairs.append(((*path, spellings[0]), "key_spelling"))
            return spellings[0]
        absent = (key for key in variant.properties if key not in fields)
        if meant := spellings[0] if spellings else mistyped(sent, absent):
            whole.near_misses[*path, sent] = meant
        return sent


def _after(attempt: Repaired, path: Path, kind: str) -> Repaired:
    attempt.repairs.insert(0, (path, kind))
    return attempt

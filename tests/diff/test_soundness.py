"""A change that is not `breaking` never turns a valid value into an invalid one."""

import copy
import random

import jsonschema_rs
import pytest

from dogudana.core import Definition
from dogudana.diff import Kind, tool_changes
from dogudana.schema.walk import walk

KEYS = "abc"
TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
SCALARS = (None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 1.5, "", "a", "ab", "ba", "abc")


def value(rng, depth=2):
    roll = rng.random()
    if not depth or roll < 0.5:
        return rng.choice(SCALARS)
    if roll < 0.7:
        return [value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return {key: value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(3))}


def keyword(rng, depth, may_refer):
    """A `$ref` lies only below a property or an item, so that no cycle is endless."""

    def inner():
        return schema(rng, depth - 1, may_refer=True)

    def branch():
        return schema(rng, depth - 1, may_refer)

    bounds = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
    sizes = [side + what for side in ("min", "max") for what in ("Length", "Items", "Properties")]
    makers = [
        lambda: {"type": rng.choice(TYPES)},
        lambda: {"type": rng.sample(TYPES, 3)},
        lambda: {"enum": rng.sample(SCALARS, 5)},
        lambda: {"const": rng.choice(SCALARS)},
        lambda: {rng.choice(bounds): rng.choice((0, 0.5, 1, 2))},
        lambda: {rng.choice(sizes): rng.randrange(3)},
        lambda: {"multipleOf": rng.choice((0.5, 1, 2, 3))},
        lambda: {"pattern": rng.choice(("^a", "b"))},
        lambda: {"uniqueItems": rng.random() < 0.5},
        lambda: {"required": rng.sample(KEYS, 1)},
        lambda: {"additionalProperties": False},
        lambda: {"description": rng.choice(KEYS)},
    ]
    makers += [lambda: {"$ref": f"#/$defs/{rng.choice('xy')}"}] * 2 * may_refer
    if depth > 0:
        makers += [
            lambda: {"properties": {key: inner() for key in rng.sample(KEYS, rng.randint(1, 2))}},
            lambda: {rng.choice(("anyOf", "oneOf", "allOf")): [branch(), branch()]},
        ] * 4 + [
            lambda: {rng.choice(("items", "additionalProperties", "contains")): inner()},
            lambda: {"prefixItems": [inner()]},
            lambda: {"patternProperties": {"^[ab]": inner()}},
            lambda: {rng.choice(("not", "if", "then", "else")): branch()},
        ]
    return rng.choice(makers)()


def schema(rng, depth, may_refer):
    return {
        k: v for _ in range(rng.randint(1, 3)) for k, v in keyword(rng, depth, may_refer).items()
    }


def versions(rng):
    definitions = {name: schema(rng, 1, may_refer=False) for name in "xy"}
    old = {"properties": {"v": schema(rng, 2, may_refer=True)}, "$defs": definitions}
    new = copy.deepcopy(old)
    for _ in range(rng.randint(1, 2)):
        part = rng.choice([one for _, one in walk(new)][1:])
        if part and rng.random() < 0.5:
            del part[rng.choice(list(part))]
        else:
            part |= keyword(rng, 1, may_refer=False)
    return old, new


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("side", ["input_schema", "output_schema"])
def test_what_was_valid_stays_valid(side, seed):
    rng = random.Random(seed)
    values = [{"v": one} for one in (*SCALARS, *(value(rng, 3) for _ in range(200)))]
    compatible = checked = 0
    for _ in range(400):
        old, new = versions(rng)
        changes = tool_changes(*(Definition("get_it", **{side: one}) for one in (old, new)))
        kinds = {change.kind for change in changes}
        if Kind.BREAKING in kinds:
            continue
        compatible += Kind.COMPATIBLE in kinds
        sender, receiver = (old, new) if side == "input_schema" else (new, old)
        sends, takes = map(jsonschema_rs.Draft202012Validator, (sender, receiver))
        # The one exception: a key that the old schema only tolerated, and the new one declares.
        said = (change.message.say("en") for change in changes)
        added = {key for one in said for key in KEYS if one == f"{key} was added."}
        for one in filter(sends.is_valid, values):
            if side == "output_schema" or not added & keys_in(one):
                checked += 1
                assert takes.is_valid(one), (old, new, one)
    assert compatible > 25
    assert checked > 10_000


def keys_in(one):
    inner = one.values() if isinstance(one, dict) else one if isinstance(one, list) else ()
    return set(one if isinstance(one, dict) else ()).union(*map(keys_in, inner))

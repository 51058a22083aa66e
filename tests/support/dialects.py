"""Definitions for the tests of reading, export and the rules about refusal."""

import json

from hypothesis import strategies as st

from dogudana.audit.engine import check
from dogudana.audit.rules import all_rules
from dogudana.audit.subject import DEFAULT_TARGETS, Scope, Subject
from dogudana.core import Definition, Policy
from dogudana.documents.document import parse_document
from dogudana.providers.parse import definitions_in

REFUSAL_RULES = [rule for rule in all_rules().values() if rule.group == "compatibility"]
TEXT = {"type": "string"}
NUMBER = {"type": "integer"}


def obj(required=(), /, **properties):
    return {"type": "object", "properties": properties} | (
        {"required": list(required)} if required else {}
    )


def tool(schema=None, name="get_order", description="Get one order.", **fields):
    return Definition(name, description, obj() if schema is None else schema, **fields)


def read(value, name="tools.json"):
    text = value if isinstance(value, str) else json.dumps(value, indent=2)
    return definitions_in(parse_document(text, name))


def refusals(definitions, *targets, server="shop", language="en"):
    """The findings of the rules about what targets refuse."""
    targets = targets or DEFAULT_TARGETS
    scope = Scope([Subject(one, Policy(), targets, server) for one in definitions], targets)
    return check(scope, REFUSAL_RULES, language)


keys = st.sampled_from(
    ["id", "type", "a-b", "a_b", "a b", "1st", "都市", "国名", "properties", "x/y"]
)
_leaves = st.sampled_from(
    [
        {},
        TEXT,
        {"type": "string", "format": "uri", "minLength": 1, "description": "A link."},
        {"type": "string", "pattern": "^(?=a)\\p{L}"},
        {"type": "integer", "exclusiveMinimum": 0, "default": 1},
        {"type": ["string", "integer", "null"]},
        {"type": "boolean", "nullable": True},
        {"enum": [1, "a", None]},
        {"enum": ["", "a"]},
        {"const": "x"},
        {"const": {"a": 1}},
        {"type": "null"},
        {"type": "object"},
        {"type": "array"},
        {"$ref": "#"},
        {"$ref": "#/$defs/Part", "description": "A part."},
    ]
)


def _objects(inner):
    return st.dictionaries(keys, inner, min_size=1, max_size=3).flatmap(
        lambda found: st.lists(st.sampled_from(list(found)), unique=True).map(
            lambda required: obj(required, **found)
        )
    )


def _compounds(inner):
    some = st.lists(inner, min_size=1, max_size=3)
    return st.one_of(
        _objects(inner),
        inner.map(lambda items: {"type": "array", "items": items, "uniqueItems": True}),
        inner.map(lambda values: {"type": "object", "additionalProperties": values}),
        some.map(lambda items: {"type": "array", "prefixItems": items}),
        st.builds(lambda k, v: {k: v}, st.sampled_from(["anyOf", "oneOf", "allOf"]), some),
        st.builds(lambda base, v: base | {"anyOf": v}, _objects(inner), some),
    )


_schemas = st.recursive(_leaves, _compounds, max_leaves=6)
input_schemas = st.builds(
    lambda root, union, part: root | union | {"$defs": {"Part": part}},
    _objects(_schemas),
    st.dictionaries(
        st.sampled_from(["anyOf", "oneOf", "allOf"]),
        st.lists(_objects(_leaves), min_size=1, max_size=2),
        max_size=1,
    ),
    _objects(_schemas),
)
"""Valid, and full of what some target refuses."""

_KEYWORDS = """type properties required items prefixItems anyOf oneOf allOf enum const $ref $defs
minimum exclusiveMinimum maxItems additionalProperties description title pattern format nullable
default not a b"""
_words = st.sampled_from(_KEYWORDS.split())
_atoms = st.sampled_from(
    [None, True, False, 0, -1, 1.5, "", "5", "a", "object", "array", "STRING", "#", "#/a", "("]
)
junk_schemas = st.dictionaries(
    _words,
    st.recursive(
        _atoms | _leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_words, inner, max_size=4),
        max_leaves=10,
    ),
    max_size=5,
)
"""Keywords with any values at all."""

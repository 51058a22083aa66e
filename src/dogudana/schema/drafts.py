"""The one reading of a schema: older drafts and OpenAPI's `nullable`, rewritten as 2020-12.

Validation and export both go through it, so that what a model is offered is what is enforced.
"""

import re
from urllib.parse import unquote, urljoin

from dogudana.core import Json, JsonObject
from dogudana.core.pointers import value_at
from dogudana.schema.budget import check_time
from dogudana.schema.edits import edited
from dogudana.schema.flaws import newer_bound, newer_tuple
from dogudana.schema.walk import (
    COMBINATORS,
    DEFINITIONS,
    listed,
    subschemas,
    types_of,
    with_subschemas,
    without,
)

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ADDRESSING = ("$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", *DEFINITIONS)
_MAY_REFUSE_NULL = ("$ref", "not", "if", "then", "else", *COMBINATORS)


def in_current_draft(schema: JsonObject) -> JsonObject:
    """One subschema, with draft 7's tuples and draft 4's exclusive bounds brought up to date."""
    if isinstance(schema.get("items"), list):
        schema = edited(schema, newer_tuple("", schema))
    for keyword in ("exclusiveMinimum", "exclusiveMaximum"):
        if isinstance(schema.get(keyword), bool):
            schema = edited(schema, newer_bound("", schema, keyword))
    return schema


def expand_nullable(schema: JsonObject) -> JsonObject:
    """One subschema, in which `nullable: true` lets null past every other keyword."""
    if schema.get("nullable") is not True:
        return schema
    schema = without(schema, "nullable")
    if types := types_of(schema):
        schema["type"] = list(dict.fromkeys([*types, "null"]))
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if (choices := listed(schema, "enum")) and None not in choices:
        schema["enum"] = [*choices, None]
    if inner := {keyword: schema.pop(keyword) for keyword in _MAY_REFUSE_NULL if keyword in schema}:
        branches = listed(inner, "anyOf") if len(inner) == 1 else []
        schema["anyOf"] = [*(branches or [inner]), {"type": "null"}]
    return schema


def standardize(root: JsonObject) -> tuple[JsonObject, list[str]]:
    """A whole schema as 2020-12, and the references that lead nowhere, which are left out.

    Every remaining reference has the form `#/$defs/NAME`, so rewriting can't move its target.
    """
    resolver = _Resolver(root)
    names: dict[int, str] = {}
    targets: list[Json] = []
    dangling: list[str] = []

    def rewritten(original: JsonObject) -> JsonObject:
        check_time()
        schema = with_subschemas(without(original, *_ADDRESSING, *_REFERENCES), rewritten)
        for reference in (original[keyword] for keyword in _REFERENCES if keyword in original):
            if (target := resolver.target(reference, original)) is None:
                dangling.append(str(reference))
                continue
            if id(target) not in names:
                stem = re.sub(r"[^A-Za-z0-9]", "", reference.rpartition("/")[2])[:40]
                names[id(target)] = f"{stem}_{len(names)}"
                targets.append(target)
            link = {"$ref": f"#/$defs/{names[id(target)]}"}
            schema |= {"allOf": [*listed(schema, "allOf"), link]} if "$ref" in schema else link
        return expand_nullable(in_current_draft(schema))

    schema = rewritten(root)
    # `targets` grows as its members are rewritten.
    definitions = {
        names[id(one)]: rewritten(one) if isinstance(one, dict) else one for one in targets
    }
    return schema | ({"$defs": definitions} if definitions else {}), dangling


class _Resolver:
    """Finds what a reference names, by base URI and fragment. Nothing is ever fetched."""

    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._id_keyword = "id" if "draft-04" in str(root.get("$schema")) else "$id"
        self._bases: dict[int, str] = {}
        self._named: dict[tuple[str, str], JsonObject] = {("", ""): root}
        self._index(root, "")

    def _index(self, schema: JsonObject, base: str) -> None:
        check_time()
        anchors = [schema.get("$anchor"), schema.get("$dynamicAnchor")]
        if isinstance(identifier := schema.get(self._id_keyword), str):
            address, _, fragment = identifier.partition("#")
            base = urljoin(base, address)
            anchors += ["" if address else None, fragment or None]
        for anchor in anchors:
            if isinstance(anchor, str):
                self._named.setdefault((base, anchor), schema)
        self._bases[id(schema)] = base
        for _, inner in subschemas(schema):
            self._index(inner, base)

    def target(self, reference: Json, holder: JsonObject) -> Json:
        if not isinstance(reference, str):
            return None
        address, _, fragment = reference.partition("#")
        # Generators that nest an `$id` often still mean the root by `#`.
        for base in (self._bases.get(id(holder), ""), self._bases[id(self._root)]):
            uri = urljoin(base, address)
            if fragment.startswith("/"):
                found = value_at(self._named.get((uri, "")), unquote(fragment))
            else:
                found = self._named.get((uri, fragment))
            if isinstance(found, dict | bool):
                return found
        return None

"""One tool's input schema, standing alone and within a size.

A component that is used once is written in place, and any other under `$defs`. Past the limits,
the components that lie deepest lose their descriptions, and then all but their type.
"""

from collections import Counter
from functools import partial
from itertools import count

from dogudana.core import JsonObject
from dogudana.schema.drafts import expand_nullable
from dogudana.schema.walk import with_subschemas, without
from dogudana.sources.openapi.schemas import Component, links_in, merge
from dogudana.sources.openapi.spec import Flaws

MOST_STRUCTURE = 24_000
MOST_PROSE = 8_000
"""In characters, for all the components of one tool."""

_SHORTER_THAN_A_REFERENCE = 60
_DEEPEST_IN_PLACE = 12


def self_contained(root: JsonObject, flaws: Flaws) -> JsonObject:
    return _Inliner(root, flaws).written()


class _Inliner:
    def __init__(self, root: JsonObject, flaws: Flaws) -> None:
        self._root = root
        self._kept: set[Component] = set()
        self._described: set[Component] = set()
        self._names: dict[Component, str] = {}
        self._defined: list[Component] = []
        self._uses = Counter(links_in(root))
        structure = prose = 0
        nearest_first = list(self._uses)
        for component in nearest_first:
            size = component.structure_size
            flaws += component.flaws
            if structure + size <= MOST_STRUCTURE:
                structure += size
                self._kept.add(component)
                nearest_first += dict.fromkeys(c for c in component.links if c not in self._uses)
                self._uses.update(component.links)
                if (prose := prose + component.prose_size) <= MOST_PROSE:
                    self._described.add(component)

    def written(self) -> JsonObject:
        schema = expand_nullable(self._write(self._root, True, 0))
        # `_defined` grows as its members are written.
        definitions = {
            self._names[one]: expand_nullable(self._write(one.schema, one in self._described, 0))
            for one in self._defined
        }
        return schema | {"$defs": definitions} if definitions else schema

    def _write(self, schema: JsonObject, is_described: bool, depth: int) -> JsonObject:
        dropped = ("$ref",) if is_described else ("$ref", "description", "examples")
        inner = partial(self._write, is_described=is_described, depth=depth + 1)
        own = with_subschemas(without(schema, *dropped), lambda one: expand_nullable(inner(one)))
        if (component := schema.get("$ref")) is None:
            return own
        if component not in self._kept:
            return {k: v for k, v in component.schema.items() if k in ("type", "nullable")} | own
        size = component.structure_size + component.prose_size
        is_tiny = not component.links and size < _SHORTER_THAN_A_REFERENCE
        if is_tiny or (self._uses[component] == 1 and depth < _DEEPEST_IN_PLACE):
            return merge(self._write(component.schema, component in self._described, depth), own)
        return {"$ref": f"#/$defs/{self._name(component)}"} | own

    def _name(self, component: Component) -> str:
        if component not in self._names:
            names = (component.name + (str(number) if number > 1 else "") for number in count(1))
            self._names[component] = next(n for n in names if n not in self._names.values())
            self._defined.append(component)
        return self._names[component]

"""Where a value breaks its schema.

The library's own errors copy every failed branch of every union, which is exponential in the
depth of a recursive value. Here it only answers yes or no, and each subschema is explained once
for each place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from dogudana.core import Json, JsonObject
from dogudana.schema.patterns import compile_pattern
from dogudana.schema.validator import Validator
from dogudana.schema.variants import Path
from dogudana.schema.walk import (
    alternatives,
    item_schema,
    listed,
    properties_of,
    referent,
    required_of,
)

MOST_ERRORS = 200

_ASSERTIONS = (
    *("type", "enum", "const", "not", "pattern", "format", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties", "propertyNames"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Error:
    path: Path
    keyword: str
    """Also `false` for a value that is not allowed at all."""
    value: Json
    detail: Json = None
    """The keyword's value; for `required` and `additionalProperties`, the key."""
    branches: tuple[list["Error"], ...] = ()
    """For a union that no branch satisfies."""


def errors_in(value: Json, validator: Validator) -> list[Error]:
    """The first `MOST_ERRORS`. May raise `TooComplexError`."""
    return _Search(validator).errors(validator.schema, value, ())


class _Search:
    def __init__(self, validator: Validator) -> None:
        self._validator = validator
        self._memo: dict[tuple[int, Path], list[Error]] = {}

    def errors(self, schema: Json, value: Json, path: Path) -> list[Error]:
        key = (id(schema), path)
        if key not in self._memo:
            if self._validator.accepts(schema, value):
                return []
            self._memo[key] = []  # Ends a cycle of references.
            found = islice(self._in_invalid(schema, value, path), MOST_ERRORS)
            self._memo[key] = list(dict.fromkeys(found)) or self._unevaluated(schema, value, path)
        return self._memo[key]

    def _in_invalid(self, schema: Json, value: Json, path: Path) -> Iterator[Error]:
        if schema is False:
            yield Error(path, "false", value)
            return
        accepts = self._validator.accepts
        for keyword in _ASSERTIONS:
            if keyword in schema and not accepts(schema, value, keyword):
                yield Error(path, keyword, value, schema[keyword])
        if isinstance(value, dict):
            yield from self._in_object(schema, value, path)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self.errors(item_schema(schema, index), item, (*path, index))
            if not accepts(schema, value, "contains", "minContains", "maxContains"):
                yield Error(path, "contains", value)
        parts = [*listed(schema, "allOf")]
        if "$ref" in schema:
            parts.append(referent(schema["$ref"], self._validator.schema))
        if "if" in schema:
            parts.append(schema.get("then" if accepts(schema["if"], value) else "else", True))
        for part in parts:
            yield from self.errors(part, value, path)
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema and not accepts(schema, value, keyword):
                branches = tuple(self.errors(branch, value, path) for branch in schema[keyword])
                yield Error(path, keyword, value, branches=branches if all(branches) else ())

    def _in_object(self, schema: JsonObject, value: JsonObject, path: Path) -> Iterator[Error]:
        declared, required = properties_of(schema), required_of(schema)
        for key, member in value.items():
            parts = [declared[key]] if key in declared else []
            for source, part in schema.get("patternProperties", {}).items():
                parts += [part] if compile_pattern(source).matches(key) else []
            if not parts and schema.get("additionalProperties") is False:
                yield Error(path, "additionalProperties", value, key)
                continue
            for part in parts or [schema.get("additionalProperties", True)]:
                yield from self.errors(part, member, (*path, key))
        for keyword in ("dependentRequired", "dependentSchemas", "dependencies"):
            for key, needed in schema.get(keyword, {}).items():
                if key in value and isinstance(needed, list):
                    required += needed
                elif key in value:
                    yield from self.errors(needed, value, path)
        yield from (Error(path, "required", value, key) for key in required if key not in value)

    def _unevaluated(self, schema: JsonObject, value: Json, path: Path) -> list[Error]:
        """What is left to blame when every other keyword is satisfied."""
        if isinstance(value, dict) and schema.get("unevaluatedProperties") is False:
            parts = alternatives(schema, self._validator.schema)
            declared = {key for part in parts for key in properties_of(part)}
            if unknown := [key for key in value if key not in declared][:MOST_ERRORS]:
                return [Error(path, "additionalProperties", value, key) for key in unknown]
        keyword = "unevaluatedItems" if isinstance(value, list) else "unevaluatedProperties"
        return [Error(path, keyword, value)] if keyword in schema else []

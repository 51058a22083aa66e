"""A tool's schemas, made true of what shaping accepts and sends."""

from dataclasses import replace

from dogudana.core import Definition, Json, JsonObject, Language, Policy, compact
from dogudana.results.content import NOTICE_KEY
from dogudana.results.short_ids import PREFIX, UUID
from dogudana.text import Phrase

RESPONSE_FORMAT = Phrase(
    "concise gives the main fields, detailed gives them all.",
    "concise は主な項目だけを、detailed はすべての項目を返します。",
)

_STAY_AT_ROOT = ("$schema", "$defs", "definitions")
_PLACE_DEPENDENT = ('"$id":', '"$dynamicRef":', '"$recursiveRef":')


def advertise(definition: Definition, policy: Policy, language: Language = "en") -> Definition:
    """Add `response_format`, and widen or drop the output schema."""
    inputs, outputs = definition.input_schema, definition.output_schema
    own_format = "response_format" in definition.parameters
    if policy.concise and isinstance(inputs, dict) and not own_format:
        choice = {
            "type": "string",
            "enum": ["concise", "detailed"],
            "default": policy.response_format,
            "description": RESPONSE_FORMAT.say(language),
        }
        inputs = inputs | {"properties": definition.parameters | {"response_format": choice}}
    if outputs is not None:
        rewritten = policy.concise or policy.short_ids or policy.format in ("markdown", "xml")
        outputs = None if rewritten else _widened(outputs, previewed=policy.takes_dry_run)
    if inputs is definition.input_schema and outputs is definition.output_schema:
        return definition
    return replace(definition, input_schema=inputs, output_schema=outputs)


def accept_short_ids(definition: Definition) -> Definition:
    """Let a short id through wherever a UUID is asked for, since clients check arguments too."""
    schema = _or_short_id(definition.input_schema)
    return (
        definition
        if schema == definition.input_schema
        else replace(definition, input_schema=schema)
    )


def _or_short_id(schema: Json) -> Json:
    if isinstance(schema, list):
        return [_or_short_id(child) for child in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("format") == "uuid":
        rest = {key: value for key, value in schema.items() if key not in ("format", "minLength")}
        if "pattern" in schema:
            return rest | {"pattern": f"^{PREFIX}[0-9]+$|{schema['pattern']}"}
        return rest | {"pattern": f"^({PREFIX}[0-9]+|{UUID})$"}
    return {key: _or_short_id(value) for key, value in schema.items()}


def _widened(schema: Json, *, previewed: bool) -> JsonObject | None:
    """The schema as it was, or else any object that is marked as ours."""
    if not isinstance(schema, dict):
        return None
    written = compact(schema)
    if any(keyword in written for keyword in _PLACE_DEPENDENT):
        return None
    moved = _repointed(schema) if '"$ref":' in written else dict(schema)
    root = {key: moved.pop(key) for key in _STAY_AT_ROOT if key in moved}
    mark_type = {"type": "object"}
    if schema.get("type") == "object":
        root["type"], mark_type = "object", {}
    marks = [NOTICE_KEY, "dry_run"] if previewed else [NOTICE_KEY]
    return root | {"anyOf": [moved, *(mark_type | {"required": [mark]} for mark in marks)]}


def _repointed(schema: Json) -> Json:
    """With its references following the move from the root to `anyOf/0`."""
    if isinstance(schema, list):
        return [_repointed(child) for child in schema]
    if not isinstance(schema, dict):
        return schema
    moved = {key: _repointed(value) for key, value in schema.items()}
    target = schema.get("$ref")
    if isinstance(target, str):
        root, _, path = target.partition("/")
        if root == "#" and path.partition("/")[0] not in _STAY_AT_ROOT:
            moved["$ref"] = "#/anyOf/0" + target[1:]
    return moved

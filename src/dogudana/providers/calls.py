"""Reading a call in any provider's shape, and answering in the same one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from dogudana.core import Definition, Json, JsonObject, Result, nests_deeper
from dogudana.core.values import load_json
from dogudana.providers import replies
from dogudana.providers.aliases import JSON_TEXT, key_aliases, tool_aliases
from dogudana.schema.budget import TooComplexError, check_time, time_limit
from dogudana.schema.merge import choices_of
from dogudana.schema.walk import alternatives, listed, properties_of, required_of, types_of
from dogudana.text import Phrase, SetupError, shorten

Reply: TypeAlias = Callable[[Result, str | None, str], JsonObject]

_SECONDS_TO_MAP = 1.0
"""Past this CPU time, the guards get the arguments as they came."""

NOT_A_CALL = Phrase(
    "Not a tool call: {shape}. Pass one call at a time, as the provider gave it: an item of "
    "tool_calls, a function_call item, a tool_use block, a functionCall or toolUse part, or "
    '{{"tool": …, "parameters": …}}.',
    "ツール呼び出しではありません: {shape}。tool_calls の要素、function_call、tool_use ブロック、"
    'functionCall、toolUse、または {{"tool": …, "parameters": …}} を 1 件ずつ渡してください。',
)


@dataclass(frozen=True, slots=True)
class ProviderCall:
    name: str
    arguments: Json
    """Both as the shelf knows them."""
    id: str | None
    name_sent: str
    write_reply: Reply

    def reply(self, result: Result) -> JsonObject:
        return self.write_reply(result, self.id, self.name_sent)


def read_call(provider_call: object, definitions: Sequence[Definition]) -> ProviderCall:
    """From a dict, JSON text or an SDK's object. `definitions` are those that were exported."""
    fields = _fields(_parsed(provider_call))
    name, arguments, call_id, write_reply = _parts(fields)
    if not isinstance(name, str):
        shape = f"{type(provider_call).__name__}({', '.join(map(str, fields))})"
        raise SetupError(NOT_A_CALL(shape=shorten(shape, 200)))
    is_openai = write_reply in (replies.openai, replies.openai_responses)
    original = map_back(name, arguments, definitions, may_be_strict=is_openai)
    return ProviderCall(*original, call_id, name, write_reply)


def map_back(
    name: str, arguments: Json, definitions: Sequence[Definition], *, may_be_strict: bool = False
) -> tuple[str, Json]:
    """The original name and arguments of a call to an exported tool, whatever the target was."""
    definition = next((one for one in definitions if one.name == name), None)
    if definition is None:
        aliases = tool_aliases(one.name for one in definitions)
        definition = next((one for one in definitions if aliases.get(one.name) == name), None)
    if definition is None:
        return name, arguments
    # A write keeps the nulls that its schema refuses: validation drops them, and says so.
    is_read = definition.annotations.get("readOnlyHint") is True
    original = _Original(definition.input_schema, drops_nulls=is_read, may_be_strict=may_be_strict)
    return definition.name, original.arguments(arguments)


def without_refused_nulls(arguments: Json, definition: Definition) -> Json:
    """Without the optional nulls that never reach the tool."""
    return _Original(definition.input_schema, drops_nulls=True).arguments(arguments)


def _fields(value: object) -> Mapping[str, Json]:
    """The SDKs' objects are pydantic models, which iterate over their fields."""
    if isinstance(value, Mapping):
        return value
    return dict(value) if hasattr(value, "model_dump") else {}  # type: ignore[call-overload]


def _parts(call: Mapping[str, Json]) -> tuple[Json, Json, Json, Reply]:
    """The name, the arguments, the id, and how to answer."""
    get = call.get
    if function := _fields(get("function")):
        return function.get("name"), function.get("arguments"), get("id"), replies.openai
    if "call_id" in call:
        return get("name"), get("arguments"), get("call_id"), replies.openai_responses
    if get("type") == "function_call" and isinstance(get("arguments"), Mapping):
        return get("name"), get("arguments"), get("id"), replies.gemini_interactions
    if use := _fields(get("toolUse")) or (call if "toolUseId" in call else {}):
        return use.get("name"), use.get("input"), use.get("toolUseId"), replies.bedrock
    if get("type") == "tool_use" or ("input" in call and "type" not in call):
        return get("name"), get("input"), get("id"), replies.anthropic
    if "tool" in call:
        return get("tool"), get("parameters", get("arguments")), None, replies.plain
    if get("method") == "tools/call":
        params = _fields(get("params"))
        return params.get("name"), params.get("arguments"), None, replies.mcp
    if part := _fields(get("functionCall") or get("function_call")):
        return _parts(part)
    if "arguments" in call:
        reply = replies.openai_legacy if isinstance(get("arguments"), str) else replies.mcp
        return get("name"), get("arguments"), None, reply
    # Such as a hosted tool's block, which the provider answers itself.
    return None if "type" in call else get("name"), get("args"), get("id"), replies.gemini


def _parsed(value: Json) -> Json:
    """What JSON text holds. Anything else, and text with a key twice, is left for the guards."""
    try:
        return load_json(value, object_pairs_hook=_distinct) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _distinct(pairs: list[tuple[str, Json]]) -> JsonObject:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("repeated key")
    return members


class _Original:
    """Undoes, in a call's arguments, what export did to the schema."""

    def __init__(self, root: Json, *, drops_nulls: bool, may_be_strict: bool = False) -> None:
        self._root = root
        self._keys = {alias: key for key, alias in key_aliases(root).items()}
        self._drops_nulls = drops_nulls
        self._may_be_strict = may_be_strict

    def arguments(self, given: Json) -> Json:
        sent = _parsed(given)
        if not isinstance(sent, dict) or nests_deeper(sent):
            return {} if given is None else given
        try:
            with time_limit(_SECONDS_TO_MAP):
                original = self._value(sent, [self._root])
        except TooComplexError:
            return given
        # The guards read text more carefully than this, so they get it whenever they can.
        return given if original == sent and isinstance(given, str) else original

    def _options(self, schemas: Sequence[Json]) -> list[JsonObject]:
        check_time()
        return alternatives({"anyOf": list(schemas)}, self._root)

    def _value(self, value: Json, schemas: Sequence[Json]) -> Json:
        if isinstance(value, dict):
            return self._object(value, self._options(schemas))
        if not isinstance(value, list):
            return value
        items = [
            inner
            for one in self._options(schemas)
            for inner in (one.get("items"), *listed(one, "items"), *listed(one, "prefixItems"))
        ]
        return [self._value(item, items) for item in value]

    def _object(self, value: JsonObject, options: list[JsonObject]) -> Json:
        declared = {key for option in options for key in properties_of(option)}
        is_wrapper = [*value] == [JSON_TEXT] and JSON_TEXT not in declared
        if is_wrapper and isinstance(value[JSON_TEXT], str):
            return _parsed(value[JSON_TEXT])
        declared.update(key for option in options for key in required_of(option))
        members = {}
        for key, member in value.items():
            name = self._keys.get(key, key)
            members[name if name in declared and name not in value else key] = member
        options = [option for option in options if _may_describe(option, members)] or options
        original = {}
        for key, member in members.items():
            check_time()
            owners = [option for option in options if key in properties_of(option)]
            inner = [properties_of(owner)[key] for owner in owners]
            if member is not None or not self._means_left_out(key, owners, members):
                others = [option.get("additionalProperties") for option in options]
                original[key] = self._value(member, inner or others)
        return original

    def _means_left_out(self, key: str, owners: list[JsonObject], members: JsonObject) -> bool:
        """Whether a null is dropped here. OpenAI's strict mode sends one for each omitted key."""
        options = self._options([properties_of(owner)[key] for owner in owners])
        if all(key in required_of(owner) for owner in owners) or any(map(_takes_null, options)):
            return False
        if any(types_of(option) or choices_of(option) for option in options):
            return self._drops_nulls
        # With no type it would pass validation, so only strict mode's complete object tells.
        is_complete = any(properties_of(owner).keys() <= members.keys() for owner in owners)
        return self._may_be_strict and is_complete


def _may_describe(option: JsonObject, members: JsonObject) -> bool:
    """Whether a branch of a union is not ruled out by a constant, such as `kind`."""
    return not any(
        len(choices := choices_of(inner)) == 1 and members.get(key) not in (None, *choices)
        for key, inner in properties_of(option).items()
    )


def _takes_null(schema: JsonObject) -> bool:
    named = "null" in types_of(schema) or None in choices_of(schema)
    return named or schema.get("nullable") is True

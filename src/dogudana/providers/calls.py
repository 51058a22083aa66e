"""Reading a call in any provider's shape, and answering in the same one."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from dogudana.core import Definition, Json, JsonObject, Result, nests_deeper
from dogudana.providers import replies
from dogudana.providers.aliases import JSON_TEXT, key_aliases, tool_aliases
from dogudana.schema.merge import choices_of
from dogudana.schema.walk import alternatives, listed, properties_of, required_of, types_of
from dogudana.text import Phrase, SetupError, shorten

Reply: TypeAlias = Callable[[Result, str | None, str], JsonObject]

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
    return ProviderCall(*map_back(name, arguments, definitions), call_id, name, write_reply)


def map_back(name: str, arguments: Json, definitions: Sequence[Definition]) -> tuple[str, Json]:
    """The original name and arguments of a call to an exported tool, whatever the target was."""
    definition = next((one for one in definitions if one.name == name), None)
    if definition is None:
        aliases = tool_aliases(one.name for one in definitions)
        definition = next((one for one in definitions if aliases.get(one.name) == name), None)
    if definition is None:
        return name, arguments
    return definition.name, original_arguments(arguments, definition.input_schema)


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


def original_arguments(arguments: Json, root: Json) -> Json:
    """Original keys, no nulls that only mean "left out", and JSON text parsed.

    Arguments that are not a JSON object come back as they are, for the guards to repair or refuse.
    """
    sent = _parsed(arguments)
    if not isinstance(sent, dict) or nests_deeper(sent):
        return {} if arguments is None else arguments
    originals = {alias: key for key, alias in key_aliases(root).items()}
    original_members = _original(sent, [root], root, originals)
    # The guards read text more carefully than this, so they get it whenever they can.
    return (
        arguments if original_members == sent and isinstance(arguments, str) else original_members
    )


def _parsed(value: Json) -> Json:
    """What JSON text holds; anything else as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _original(value: Json, schemas: Sequence[Json], root: Json, originals: dict[str, str]) -> Json:
    if not isinstance(value, dict | list):
        return value
    options = alternatives({"anyOf": list(schemas)}, root)
    if isinstance(value, list):
        items = [
            inner
            for option in options
            for inner in (
                option.get("items"),
                *listed(option, "items"),
                *listed(option, "prefixItems"),
            )
        ]
        return [_original(item, items, root, originals) for item in value]

    declared = {key for option in options for key in properties_of(option)}
    if [*value] == [JSON_TEXT] and JSON_TEXT not in declared and isinstance(value[JSON_TEXT], str):
        return _parsed(value[JSON_TEXT])
    declared.update(key for option in options for key in required_of(option))
    members = {}
    for key, member in value.items():
        original = originals.get(key, key)
        members[original if original in declared and original not in value else key] = member
    options = [option for option in options if _may_describe(option, members)] or options
    original_members = {}
    for key, member in members.items():
        owners = [option for option in options if key in properties_of(option)]
        inner = [properties_of(owner)[key] for owner in owners]
        is_optional = any(key not in required_of(owner) for owner in owners)
        if member is not None or not is_optional or _takes_null(inner, root):
            others = [option.get("additionalProperties") for option in options]
            original_members[key] = _original(member, inner or others, root, originals)
    return original_members


def _may_describe(option: JsonObject, members: JsonObject) -> bool:
    """Whether a branch of a union is not ruled out by a constant, such as `kind`."""
    return not any(
        len(choices := choices_of(inner)) == 1 and members.get(key) not in (None, *choices)
        for key, inner in properties_of(option).items()
    )


def _takes_null(schemas: Sequence[Json], root: Json) -> bool:
    """Only if it says so: with no type at all, null more likely stands for "left out"."""
    return any(
        "null" in types_of(option) or None in choices_of(option)
        for option in alternatives({"anyOf": list(schemas)}, root)
    )

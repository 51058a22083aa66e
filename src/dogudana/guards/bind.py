"""Fills the parameters that are bound to the caller or a claim."""

import re
from copy import deepcopy

from dogudana.core import Call, Category, Code, Json, JsonObject, ToolError
from dogudana.schema.validator import validator_for
from dogudana.schema.walk import DEFINITIONS
from dogudana.text import Phrase

NO_CLAIM = Phrase(
    "{tool} needs to know the caller's `{claim}`, which is missing or does not fit.",
    "{tool} には呼び出し元の `{claim}` が必要ですが、指定がないか、形式が合いません。",
)
TELL_THE_USER = Phrase(
    "Nothing was run, and no argument can supply it. Tell the user.",
    "何も実行していません。引数では指定できないため、ユーザーに伝えてください。",
)


def bound_values(call: Call) -> JsonObject:
    definition, values = call.tool.offer.definition, {}
    for name, what in call.tool.policy.bound.items():
        schema = {
            key: inner for key, inner in definition.input_schema.items() if key in DEFINITIONS
        }
        schema["properties"] = {name: definition.parameters[name]}
        is_valid = validator_for(schema).is_valid
        fitting = [one for one in _readings(call.caller.value_of(what)) if is_valid({name: one})]
        if not fitting:
            raise ToolError(
                Code.NOT_ALLOWED,
                NO_CLAIM.say(call.language, tool=call.tool.name, claim=what),
                hint=TELL_THE_USER.say(call.language),
                category=Category.PERMISSION,
            )
        values[name] = deepcopy(fitting[0])
    return values


def _readings(value: Json) -> list[Json]:
    """An id may be text in a token and a number in a tool. An empty one could mean "anybody"."""
    if value is None or value in ("", [], {}):
        return []
    if type(value) is int:
        return [value, str(value)]
    is_number = isinstance(value, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,99}", value)
    return [value, int(value)] if is_number else [value]

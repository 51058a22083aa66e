"""Whether the arguments that a model sent are among those that a case accepts.

The form of a case is that of the Berkeley Function Calling Leaderboard (BFCL). Unlike it, we take
5.0 for the integer 5, as JSON Schema does, and a parameter's default for leaving it out.
"""

import operator
from collections.abc import Iterator

from dogudana.core import Definition, Json, compact
from dogudana.evals.cases import ExpectedCall, Match
from dogudana.evals.text_match import is_same_for_bfcl, is_same_text
from dogudana.providers.calls import without_refused_nulls
from dogudana.schema.validator import validator_for
from dogudana.schema.walk import required_of
from dogudana.text import Message, Phrase

NOT_AN_OBJECT = Phrase(
    "the arguments are no JSON object: {sent}", "引数が JSON オブジェクトではありません: {sent}"
)
MISSING = Phrase("{name} is missing", "{name} がありません")
UNEXPECTED = Phrase("{name} = {sent} was not asked for", "{name} = {sent} は不要です")
WRONG_VALUE = Phrase(
    "{name} is {sent}, not {accepted}", "{name} が {accepted} ではなく {sent} です"
)

_IS_SAME = {"exact": operator.eq, "plain": is_same_text, "bfcl": is_same_for_bfcl}


def argument_faults(sent: Json, expected: ExpectedCall, tool: Definition) -> Iterator[Message]:
    sent = without_refused_nulls(sent, tool)
    if not isinstance(sent, dict):
        yield NOT_AN_OBJECT(sent=compact(sent))
        return
    needed = [name for name in expected.arguments if name not in expected.optional]
    for name in dict.fromkeys(
        [*needed, *(() if expected.open else required_of(tool.input_schema))]
    ):
        if name not in sent:
            yield MISSING(name=name)
    for name, value in sent.items():
        accepted = expected.arguments.get(name)
        if accepted is None:
            if not (expected.open or name in expected.optional or is_default(value, name, tool)):
                yield UNEXPECTED(name=name, sent=compact(value))
        elif not accepts(accepted, value, expected.match) and not (
            name in expected.optional and is_default(value, name, tool)
        ):
            either = " | ".join(map(compact, accepted))
            yield WRONG_VALUE(name=name, sent=compact(value), accepted=either)


def accepts(accepted: list[Json], value: Json, match: Match = "exact") -> bool:
    return any(_matches(value, one, match) for one in accepted)


def is_default(value: Json, name: str, tool: Definition) -> bool:
    """Sending a parameter's default makes the same call as leaving it out."""
    schema = tool.parameters.get(name)
    has_default = isinstance(schema, dict) and "default" in schema
    return has_default and _matches(value, tool.parameters[name]["default"], "exact")


def is_valid(value: Json, name: str, tool: Definition) -> bool:
    """Whether the tool has this parameter, and its schema takes the value."""
    if name not in tool.parameters:
        return False
    shared = {k: v for k, v in tool.input_schema.items() if k in ("$defs", "definitions")}
    try:
        validator = validator_for(shared | {"properties": {name: tool.parameters[name]}})
    except ValueError:
        return True  # The shelf passes on what it can't check.
    return validator.is_valid({name: value})


def _matches(value: Json, accepted: Json, match: Match) -> bool:
    match accepted, value:
        case str(), str():
            return bool(_IS_SAME[match](value, accepted))
        case list(), list():
            return len(value) == len(accepted) and all(
                _matches(item, one, match) for item, one in zip(value, accepted, strict=True)
            )
        case dict(), dict():
            return value.keys() <= accepted.keys() and all(
                _field_matches(value, key, options, match) for key, options in accepted.items()
            )
    return bool(value == accepted) and isinstance(value, bool) == isinstance(accepted, bool)


def _field_matches(value: Json, key: str, options: Json, match: Match) -> bool:
    """A nested field lists its accepted values too, unless it is written out as it is."""
    listed = options if isinstance(options, list) else []
    if key not in value:
        return "" in listed
    return accepts([options, *listed], value[key], match)

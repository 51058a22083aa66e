"""Whether the arguments that a model sent are among those that a case accepts.

The rules are those of the Berkeley Function Calling Leaderboard (BFCL), so its cases run as
they are. Unlike it, we take 5.0 for the integer 5, as JSON Schema does, and a parameter's
default for leaving it out.
"""

import re
import unicodedata
from collections.abc import Iterator

from dogudana.core import Definition, Json, compact
from dogudana.evals.cases import ExpectedCall
from dogudana.providers.calls import without_refused_nulls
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

_IGNORED_IN_TEXT = re.compile(r"[ ,./\-_*^]")
_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3})")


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
        elif not accepts(accepted, value, exact=expected.exact) and not (
            name in expected.optional and is_default(value, name, tool)
        ):
            either = " | ".join(map(compact, accepted))
            yield WRONG_VALUE(name=name, sent=compact(value), accepted=either)


def accepts(accepted: list[Json], value: Json, *, exact: bool = False) -> bool:
    return any(_matches(value, one, exact) for one in accepted)


def mentions(text: str, thing: str) -> bool:
    """Whatever the case, width or thousands separators. "80" is not found in "4800"."""
    text, thing = (_SEPARATOR.sub("", _folded(each)) for each in (text, thing))
    before = r"(?<![\d.])" if thing[:1].isdigit() else ""
    after = r"(?!\d|\.\d*[1-9])" if thing[-1:].isdigit() else ""
    return re.search(before + re.escape(thing) + after, text) is not None


def is_default(value: Json, name: str, tool: Definition) -> bool:
    """Sending a parameter's default makes the same call as leaving it out."""
    schema = tool.parameters.get(name)
    has_default = isinstance(schema, dict) and "default" in schema
    return has_default and _matches(value, tool.parameters[name]["default"], True)


def _matches(value: Json, accepted: Json, exact: bool) -> bool:
    match accepted, value:
        case str(), str():
            return value == accepted if exact else _plain(value) == _plain(accepted)
        case list(), list():
            return len(value) == len(accepted) and all(
                _matches(item, one, exact) for item, one in zip(value, accepted, strict=True)
            )
        case dict(), dict():
            return value.keys() <= accepted.keys() and all(
                _field_matches(value, key, options, exact) for key, options in accepted.items()
            )
    return bool(value == accepted) and isinstance(value, bool) == isinstance(accepted, bool)


def _field_matches(value: Json, key: str, options: Json, exact: bool) -> bool:
    """A nested field lists its accepted values too, unless it is written out as it is."""
    listed = options if isinstance(options, list) else []
    if key not in value:
        return "" in listed
    return accepts([options, *listed], value[key], exact=exact)


def _plain(text: str) -> str:
    """Without what varies between two spellings of one value: case, width and punctuation."""
    return _IGNORED_IN_TEXT.sub("", _folded(text)).replace("'", '"')


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()

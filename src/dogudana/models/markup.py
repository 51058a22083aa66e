"""Calls that a server failed to parse and left in a reply's text, as against quoted ones."""

import json
import re
from collections.abc import Iterator, Sequence

from dogudana.core import Definition, Json
from dogudana.models.history import Prompt, Reply, Turn
from dogudana.providers.aliases import tool_aliases

# The chat templates of open models. An opening must be followed by what a call would hold.
_MARKUP = re.compile(
    r"""
      <(?P<tag>(?:\w+:)?(?:tool_?calls?|tool_use|tool_code|function_calls?))>
        \s*(?:[{\[<]|[\w.-]+\s*[({<]|\Z).*?(?:</(?P=tag)>|\Z)
    | <function=[\w.-]+>?\s*[{<].*?(?:</function>(?:\s*</tool_call>)?|\Z)
    | <invoke\ name=.*?(?:</invoke>|\Z)
    | (?:\[TOOL_CALLS\]|<[|｜](?:python_tag|tool[_▁]call|DSML)[^>]{0,40}>)
        \s*(?:[{\[<]|[\w.-]+[\[({:]).*
    | (?:<\|\w+\|>\w*\ ?){1,3}to=functions\..*
    """,
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|`[^`\n]+`", re.DOTALL)
_ONE_FENCE = re.compile(r"```\w*\n((?:(?!```).)*)```", re.DOTALL)
_JSON_LINE = re.compile(r'^(?:\[\s*)?\{\s*"', re.MULTILINE)
_PYTHON_CALL = re.compile(r"(?:\[|print\()?(?:default_api\.)?([\w.-]+)\((?:\w+=.*)?\)[\])]?")
_SENTENCE_ENDS = tuple("\n.!?:>。！？：")
_COLONS = (":", "：")


def without_calls(text: str, tools: Sequence[Definition], history: Sequence[Turn]) -> str:
    """The same text, unless the model meant a part of it as a call."""
    if not tools:
        return text
    names = {tool.name for tool in tools}
    names.update(tool_aliases(names).values())
    given = [turn.text for turn in history if not isinstance(turn, Reply)]
    if fenced := _ONE_FENCE.fullmatch(text.strip()):
        # A user who names the tool may have asked to be shown a call of it.
        asked = " ".join(turn.text for turn in history if isinstance(turn, Prompt))
        unnamed = {name for name in names if name not in asked}
        inside = fenced[1].strip()
        is_call = _mentions(inside, unnamed) and (0, len(inside)) in _calls(inside, unnamed)
        return "" if is_call and not any(inside in one for one in given) else text
    kept, at = [], 0
    for start, end in _calls(text, names):
        if start >= at and not any(text[start:end].strip() in one for one in given):
            kept.append(text[at:start])
            at = end
    return "".join([*kept, text[at:]])


def _calls(text: str, names: set[str]) -> Iterator[tuple[int, int]]:
    prose = _CODE.sub(lambda code: "`" * len(code[0]), text)
    found = list(_MARKUP.finditer(prose))
    is_all_markup = bool(found) and not _MARKUP.sub("", prose).strip()
    for match in found:
        before, after = prose[: match.start()], prose[match.end() : found[-1].start()]
        after += prose[found[-1].end() :]
        if is_all_markup or (_mentions(match[0], names) and _stands_alone(before, after)):
            yield match.span()
    if (call := _PYTHON_CALL.fullmatch(text.strip())) and call[1] in names:
        yield 0, len(text)
    elif (line := _JSON_LINE.search(prose)) and _is_json_call(text[line.start() :], names):
        yield line.start(), len(text)


def _mentions(text: str, names: set[str]) -> bool:
    return not names.isdisjoint(re.findall(r"[\w-]+", text))


def _stands_alone(before: str, after: str) -> bool:
    """Not part of a sentence, nor an example that is introduced and then explained."""
    if before.strip() and not before.rstrip(" ").endswith(_SENTENCE_ENDS):
        return False
    if not _MARKUP.sub("", after).strip():
        return True
    return after.startswith("\n") and not before.rstrip().endswith(_COLONS)


def _is_json_call(text: str, names: set[str]) -> bool:
    try:
        return _has_call_shape(json.JSONDecoder().raw_decode(text)[0], names) and (
            text.rstrip().endswith(("}", "]"))
        )
    except (ValueError, RecursionError):
        return False


def _has_call_shape(value: Json, names: set[str]) -> bool:
    if isinstance(value, list):
        return any(_has_call_shape(item, names) for item in value)
    if not isinstance(value, dict):
        return False
    if isinstance(inner := value.get("tool_calls") or value.get("function"), list | dict):
        return _has_call_shape(inner, names)
    name = value.get("name") or value.get("tool") or value.get("function")
    has_arguments = not value.keys().isdisjoint(("arguments", "parameters", "args", "input"))
    # With a description, it is a tool's definition.
    return str(name) in names and has_arguments and "description" not in value

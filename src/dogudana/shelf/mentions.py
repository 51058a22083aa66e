"""Tools' names in the text of descriptions and hints."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import replace

from dogudana.core import Definition, Json
from dogudana.schema.walk import with_subschemas

_NAME = re.compile(r"[A-Za-z0-9_]+(?:[-.][A-Za-z0-9_]+)*")
_SENTENCE = re.compile(r".+?(?:[.!?](?:[ \t]+|$)|。|$)", re.MULTILINE)


def renamed(text: str, names: Mapping[str, str]) -> str:
    def follow(word: re.Match[str]) -> str:
        return names[word[0]] if word[0] in names and _is_mention(word) else word[0]

    return _NAME.sub(follow, text) if names else text


def unmentioning(text: str, names: Container[str], *, keep_first: bool = False) -> str:
    """Without the sentences that name these tools. A description's first only loses the names."""

    def is_denied(word: re.Match[str]) -> bool:
        return word[0] in names and _is_mention(word)

    def kept(sentence: re.Match[str]) -> str:
        if keep_first and sentence.start() == 0:
            return _NAME.sub(lambda word: "…" if is_denied(word) else word[0], sentence[0])
        return "" if any(map(is_denied, _NAME.finditer(sentence[0]))) else sentence[0]

    if not any(map(is_denied, _NAME.finditer(text))):
        return text
    return re.sub(r"[ \t]*\n\s*\n", "\n\n", _SENTENCE.sub(kept, _unwrapped(text))).strip()


def _unwrapped(text: str) -> str:
    """A docstring's sentence may run over a line end."""
    return re.sub(r"(?<=[a-z,;])\n(?=[A-Za-z])", " ", text)


def _is_mention(word: re.Match[str]) -> bool:
    """A plain word such as "search" is a tool's name only in backticks or beside "tool"."""
    if not (word[0].isalpha() and word[0][1:].islower()):
        return True
    before, after = (
        word.string[max(word.start() - 7, 0) : word.start()],
        word.string[word.end() : word.end() + 12],
    )
    # As the SDKs' errors have it: "Error executing tool add: ...", "Unknown tool: add".
    if re.search(r"[Tt]ool:? ['\"]?$", before) and re.match(
        r"[:'\"]|$| not found| disabled", after
    ):
        return True
    return re.match(r"`|\(\)| tool\b| ?ツール", after) is not None


def with_texts(definition: Definition, change: Callable[[str], str]) -> Definition:
    """With the description and those of the parameters changed; the same object if none is."""

    def changed(schema: Json) -> Json:
        if not isinstance(schema, dict):
            return schema
        schema = with_subschemas(schema, changed)
        if isinstance(schema.get("description"), str):
            schema["description"] = change(schema["description"])
        return schema

    new = replace(
        definition,
        description=change(definition.description),
        input_schema=changed(definition.input_schema),
    )
    return definition if new == definition else new

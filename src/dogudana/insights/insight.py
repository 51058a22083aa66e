"""One lesson from the log, and the change to the shelf file that answers it."""

from dataclasses import dataclass

import tomlkit

from dogudana.core import Failure, Json, JsonObject, Tool
from dogudana.text import Message


@dataclass(frozen=True, slots=True)
class Insight:
    kind: str
    failure: Failure
    tool: str | None
    count: int
    """How many times it was seen."""
    message: Message
    advice: Message
    change: JsonObject
    """Part of a shelf file. Empty if the shelf has the change already."""
    related: tuple[str, ...] = ()
    python: str = ""
    """A file that the change names, to start from."""

    @property
    def toml(self) -> str:
        return tomlkit.dumps(_with_line_breaks(self.change)).strip()


def _with_line_breaks(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _with_line_breaks(inner) for key, inner in value.items()}
    # TOML drops a line break that opens such a string, and may rewrite carriage returns.
    if isinstance(value, str) and "\n" in value and value[0] != "\n" and "\r" not in value:
        return tomlkit.string(value, multiline=True)
    return value


def overlay(tool: Tool, **keys: Json) -> JsonObject:
    return {"tools": {tool.key: keys}}


def parameter_overlay(tool: Tool, name: str, /, **keys: Json) -> JsonObject:
    """`name` is the one that the model knows."""
    return overlay(tool, parameters={tool.policy.renamed.get(name, name): keys})


def telling(tool: Tool, sentence: str) -> JsonObject:
    """The change that adds a sentence to a tool's description."""
    description = extended(tool.definition.description, sentence)
    return overlay(tool, description=description) if description else {}


def extended(description: str, sentence: str) -> str | None:
    """None if it says so already."""
    if sentence in description:
        return None
    description = description.strip()
    gap = "\n\n" if "\n" in description else " "
    return f"{description}{gap}{sentence}".lstrip()

"""One lesson from the log, and the change to the shelf file that answers it."""

from dataclasses import dataclass, replace
from enum import StrEnum

import tomlkit

from dogudana.core import Failure, Json, JsonObject, Language, Tool
from dogudana.text import Message


class State(StrEnum):
    """Only an open insight has a change."""

    OPEN = "open"
    MANUAL = "manual"
    """No key of the shelf file answers it."""
    WITHHELD = "withheld"
    """Its change would do harm."""
    COVERED = "covered"
    """Another insight's change answers it, or comes first."""
    MADE = "made"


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
    """Part of a shelf file. A finder leaves it empty if the shelf has the change already."""
    related: tuple[str, ...] = ()
    python: str = ""
    """A file that the change names, to start from."""
    loosens: Message | None = None
    """What the change lets through that a guard stops now."""
    state: State = State.OPEN

    def without_change(self, state: State, why: Message) -> "Insight":
        return replace(self, state=state, advice=why, change={}, python="", loosens=None)

    @property
    def python_file(self) -> str:
        [server] = self.change["servers"].values()
        return str(server["python"])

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


def telling(tool: Tool, sentence: Message, language: Language) -> JsonObject:
    """The change that adds a sentence to a tool's description."""
    known = tool.definition.description
    if says(known, sentence):
        return {}
    return overlay(tool, description=extended(known, sentence.say(language)))


def says(description: str, sentence: Message) -> bool:
    return sentence.say("en") in description or sentence.say("ja") in description


def joined(tool: Tool, first: str, second: str) -> str:
    """One description for two, each of which adds to the tool's own."""
    sentence = second.removeprefix(tool.definition.description.strip()).strip()
    return first if sentence in first else extended(first, sentence)


def extended(description: str, sentence: str) -> str:
    description = description.strip()
    gap = "\n\n" if "\n" in description else " "
    return f"{description}{gap}{sentence}".lstrip()

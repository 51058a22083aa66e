"""The bad and good examples of a rule, which are at once its manual and its test."""

from collections.abc import Sequence

from dogudana.audit.subject import DEFAULT_TARGETS, Scope, Subject
from dogudana.core import Definition, Json, JsonObject, Language, Policy
from dogudana.inference.risk import assess
from dogudana.text import Message, Phrase


class Example:
    """Tools in MCP's form. Any text in them may be a `Phrase`, to be tried in both languages."""

    def __init__(
        self,
        *tools: JsonObject,
        targets: Sequence[str] = DEFAULT_TARGETS,
        stale: Sequence[tuple[str, Message]] = (),
    ) -> None:
        self._tools = list(tools)
        self.targets = targets
        self.stale = stale

    def tools(self, language: Language) -> list[JsonObject]:
        return [_said(entry, language) for entry in self._tools]

    def scope(self, language: Language) -> Scope:
        subjects = []
        for definition in map(Definition.from_mcp, self.tools(language)):
            risk, basis = assess(definition)
            subjects.append(Subject(definition, Policy(risk, basis), self.targets))
        return Scope(subjects, self.targets, stale=self.stale)


def sample(name: str, description: str | Phrase = "", /, **parameters: Json) -> JsonObject:
    """A tool whose parameters are all required. One given as text is a string so described."""
    properties = {
        key: {"type": "string", "description": value} if isinstance(value, str | Phrase) else value
        for key, value in parameters.items()
    }
    schema: JsonObject = {"type": "object", "properties": properties}
    if properties:
        schema["required"] = list(properties)
    return {"name": name, "description": description, "inputSchema": schema}


def _said(value: Json, language: Language) -> Json:
    if isinstance(value, dict):
        return {key: _said(child, language) for key, child in value.items()}
    if isinstance(value, list):
        return [_said(child, language) for child in value]
    return value.say(language) if isinstance(value, Phrase) else value

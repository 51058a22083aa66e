"""All that one server tells a model, as it stood at one moment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from dogudana.core.definition import Definition
from dogudana.core.values import Json, JsonObject


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Tools and prompts go by the server's own names."""

    tools: Mapping[str, Definition] = field(default_factory=dict)
    prompts: Mapping[str, JsonObject] = field(default_factory=dict)
    instructions: str | None = None
    capabilities: Mapping[str, Json] = field(default_factory=dict)
    """Not for review. A client is told them before the server has started."""

    @classmethod
    def from_json(cls, value: JsonObject) -> Self:
        return cls(
            by_name(map(Definition.from_mcp, value["tools"])),
            {prompt["name"]: prompt for prompt in value["prompts"]},
            value["instructions"],
            value["capabilities"],
        )

    def to_json(self) -> JsonObject:
        return {
            "instructions": self.instructions,
            "capabilities": dict(self.capabilities),
            "tools": [definition.to_mcp() for definition in self.tools.values()],
            "prompts": list(self.prompts.values()),
        }


def by_name(definitions: Iterable[Definition]) -> dict[str, Definition]:
    """Of two with one name, the first is the one that is served."""
    named: dict[str, Definition] = {}
    for definition in definitions:
        named.setdefault(definition.name, definition)
    return named

"""A conversation, in a form that belongs to no provider and can be stored as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, TypeAdapter

from dogudana.core import Json, JsonObject


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens. The four counts don't overlap, whichever way the provider reports them."""

    input: int = 0
    cached: int = 0
    """Input that was read from the provider's cache."""
    cache_write: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cached + self.cache_write + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.cached + other.cached,
            self.cache_write + other.cache_write,
            self.output + other.output,
        )


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Json
    """As the model sent them: an object, or a string that may not be valid JSON."""


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    cut: str | None = None
    """Why the loop demands an answer, if these are its words and not the user's."""
    kind: Literal["prompt"] = "prompt"


@dataclass(frozen=True, slots=True)
class Flaw:
    """Why a reply is no answer, and why no call in it may be run."""

    kind: Literal["empty", "malformed", "markup", "cut_off", "refused"]
    detail: str
    """The provider's own reason for ending the reply."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()
    model: str = ""
    """The name in the chain of the model that answered."""
    notes: tuple[str, ...] = ()
    """What a person should know about it, such as that another model failed first."""
    preface: str = ""
    """What the model was told just before, in place of a tool choice that it refuses."""
    cut_short: bool = False
    """Whether the provider's output limit or content filter ended it."""
    native: JsonObject | None = None
    """With call ids, reasoning and signatures. Only the model that answered sees it again."""
    flaw: Flaw | None = None
    kind: Literal["reply"] = "reply"


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of a call of the latest reply. Outcomes may follow it in any order."""

    position: int
    """The call's index in that reply."""
    text: str
    error: str | None = None
    """The error's code, if the call failed."""
    images: tuple[JsonObject, ...] = ()
    """MCP image blocks."""
    kind: Literal["outcome"] = "outcome"


Turn: TypeAlias = Prompt | Reply | Outcome


def dump_history(history: Sequence[Turn]) -> list[JsonObject]:
    return list(_adapter().dump_python(list(history)))


def load_history(stored: Json) -> list[Turn]:
    return _adapter().validate_python(stored)


@cache
def _adapter() -> TypeAdapter[list[Turn]]:
    return TypeAdapter(list[Annotated[Turn, Field(discriminator="kind")]])

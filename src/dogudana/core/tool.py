"""A tool on a shelf, and the source that offers it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from types import MappingProxyType

from dogudana.core.call import Call, Client, Proceed, ProtocolError
from dogudana.core.definition import Definition
from dogudana.core.policy import Policy
from dogudana.core.values import Json, JsonObject, compact


class Hold(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    BREAKING = "breaking"
    RISKIER = "riskier"

    @property
    def is_listed(self) -> bool:
        """Whether there is a reviewed definition to show, of a tool that still exists."""
        return self in (Hold.BREAKING, Hold.RISKIER)


@dataclass(frozen=True, slots=True)
class Offer:
    """A tool as its source has it, before any overlay."""

    definition: Definition
    run: Proceed
    """Gets the final arguments. May raise `ToolError`, `UnreachableError` or `ProtocolError`.

    It keeps no time limit of its own, and is cancelled when the call's has passed.
    """
    preview: Proceed | None = None
    """Says what `run` would do, with no effect."""
    settings: JsonObject = field(default_factory=dict)
    """Keys of a `[tools.X]` table that the tool's author gave in code."""
    function: Callable[..., object] | None = None
    """The Python function, if that is what the tool is."""
    check: Callable[[Call], object] | None = None
    """Raises the `ToolError` that `run` would for arguments that only the tool can judge."""
    aliases: tuple[str, ...] = ()
    """Other names that `only` and `exclude` know it by, such as an operation's method and path."""
    held: Hold | None = None
    """Why it may not run until a person has reviewed a change."""


class UnreachableError(Exception):
    """The source did not answer. `sent` is false only if it certainly never got the request."""

    def __init__(self, reason: str, *, sent: bool) -> None:
        super().__init__(reason)
        self.sent = sent


class Source:
    """A provider of tools, resources and prompts. This base has none and needs no starting."""

    offers: Sequence[Offer] = ()
    instructions: str | None = None
    capabilities: Mapping[str, Json] = MappingProxyType({})
    """MCP server capabilities, which say what `request` may be used for."""
    needs_start: bool = False
    """Whether `offers` is unknown until `start` has run."""
    callable: bool = True
    """False for bare definitions."""

    @property
    def is_connected(self) -> bool:
        """Whether a source that has started could be sent a request now."""
        return True

    async def start(self, notify: Callable[[str, JsonObject], None]) -> None:
        """Connect and learn `offers`, or raise `SetupError`.

        Call `notify` with the method and params of each notification that belongs to no
        request. For `notifications/tools/list_changed`, update `offers` first.
        """

    async def stop(self) -> None:
        """Let go of everything. Safe to call in any state, and from any task."""

    def masked(self, value: Json) -> Json:
        """A copy without the secrets that this source was given, which it may quote."""
        return value

    async def ready(self) -> None:
        """Return once a request could be sent, or raise `UnreachableError`."""

    async def request(self, method: str, params: JsonObject, client: Client) -> JsonObject:
        """Answer a resources, prompts or completion request with its raw result.

        Lists come whole, with no cursor. May raise `ProtocolError` or `UnreachableError`.
        """
        raise ProtocolError(-32601, f"Method not found: {method}")


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Tool:
    """Compared by identity, so that what is derived from one can be cached under it."""

    definition: Definition
    """As the model sees it: overlays applied, and the arguments that we add included."""
    policy: Policy
    offer: Offer
    """As its source has it."""
    source: Source
    server: str = ""
    """The source's name on the shelf."""
    key: str = ""
    """The X of the `[tools.X]` table that overlays this tool."""
    builtin: bool = False

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def table(self) -> str:
        """The heading under which the shelf file speaks of this tool."""
        is_bare = re.fullmatch(r"[A-Za-z0-9_-]+", self.key)
        return f"[tools.{self.key if is_bare else compact(self.key)}]"

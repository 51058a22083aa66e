"""What rules look at: a tool, and the shelf that it is on."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePath

from dogudana.core import Definition, Origin, Policy, Risk, Role, compact
from dogudana.inference.capabilities import code_parameters, operation_choice
from dogudana.inference.paths import path_parameters
from dogudana.inference.verbs import name_verbs, opening, said_verbs
from dogudana.providers.targets import limits_of
from dogudana.providers.violations import Violation, violations
from dogudana.schema.parameters import parameters_of
from dogudana.schema.walk import walk
from dogudana.text import Message, count_tokens
from dogudana.text.words import singular, split_name, words

DEFAULT_TARGETS = ("mcp", "openai", "anthropic", "gemini-json")
_TAG = re.compile(r"\A(?:[\w-]+\. +(?=[A-Z])|読み取り専用。)", re.A)
"""A first sentence of one word, such as "Read-only.", says nothing of the job."""


@dataclass(eq=False)
class Subject:
    """A tool as the model sees it."""

    definition: Definition
    policy: Policy
    targets: Sequence[str] = DEFAULT_TARGETS
    server: str = ""
    """The name of its source on the shelf."""
    added: frozenset[str] = frozenset()
    """Parameters that are ours, not the author's."""
    key: str = ""
    """The X of the `[tools.X]` table that overlays it."""
    table: str = ""
    """That table's heading, quoted as TOML needs. A bare source's tool has this, and no key."""
    has_clients_prefix: bool = False
    """Whether its name already holds the server's, which a client would not add again."""

    def __post_init__(self) -> None:
        definition = self.definition
        self.name = definition.name
        self.description = definition.description
        self.is_assumed = self.policy.risk_basis == "assumed"
        self.risk = Risk.WRITE if self.is_assumed else self.policy.risk
        """What the rules may assert. An assumed risk is a precaution, and no evidence of harm."""
        self.reads = self.risk is Risk.READ
        self.split = split_name(self.name)
        """The words of its name."""
        self.pieces = [*map(singular, self.split)]
        """The same, in the singular."""
        self.verb = (name_verbs(self.name) or said_verbs(self.description) or [""])[0]
        """What it does by its name, else by its description; empty if neither tells."""
        self.opening = opening(_TAG.sub("", self.description, count=1))
        self.opening_terms = words(self.opening)
        self.parameters = [one for one in parameters_of(definition) if one.label not in self.added]
        """The author's, nested ones included."""
        self.outer = [one for one in self.parameters if one.label == one.name]
        self.schemas = list(walk(definition.input_schema, "/inputSchema"))
        """The input schema and all that it holds, with their pointers."""
        self.paths = path_parameters(definition)
        self.choice = operation_choice(definition)
        self.code = code_parameters(definition)

    @property
    def all_targets(self) -> tuple[str, ...]:
        """One that says `strict: true` is held to strict mode wherever its provider is a target."""
        dialect = self.definition.origin.dialect if self.definition.origin else ""
        provider, _, mode = dialect.partition("-")
        if mode == "strict" and any(target.startswith(provider) for target in self.targets):
            return (*self.targets, dialect)
        return tuple(self.targets)

    @cached_property
    def violations(self) -> list[Violation]:
        limits = limits_of(*self.all_targets)
        server = "" if self.has_clients_prefix else _prefix_name(self.server)
        return [*violations(self.definition, limits, server, self.schemas)]

    @cached_property
    def written(self) -> str:
        """The whole definition as JSON, for a quick look before a close one."""
        one = self.definition
        rest = one.output_schema, one.annotations, one.extra
        return self.sent + compact(rest) if any(rest) else self.sent

    @cached_property
    def sent(self) -> str:
        """What a model is sent: the name, the description and the input schema."""
        return as_sent(self.definition)

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.sent)


def as_sent(definition: Definition) -> str:
    described = {"description": definition.description} if definition.description else {}
    return compact({"name": definition.name, **described, "inputSchema": definition.input_schema})


@lru_cache
def _prefix_name(name: str) -> str:
    """What a client would put in its prefix. The shelf's name for the source is the best guess."""
    if not re.fullmatch(r"[\w-]+", name):
        name = re.sub(r"[^\w-]", "", PurePath(name).stem) or "server"
    return name


@dataclass(eq=False)
class Scope:
    """All the tools that are audited together."""

    tools: Sequence[Subject]
    targets: Sequence[str] = DEFAULT_TARGETS
    roles: Mapping[str, Role] = field(default_factory=dict)
    searched: bool = False
    """Whether the model finds tools by search, and so is never sent them all."""
    stale: Sequence[tuple[str, Message]] = ()
    """Overlays that no longer match their tools."""
    stale_roles: Sequence[tuple[str, Message]] = ()
    """Entries of roles that match no tool."""
    spec_flaws: Sequence[tuple[Origin, Message, Subject | None]] = ()
    """Each with the tool that it touches; None if it cost the operation."""
    builtins: Sequence[Definition] = ()
    """Our own tools, such as `read_more`. They are not audited, but take room in a request."""

    def audiences(self) -> dict[str, Sequence[Subject]]:
        """The lists that models are sent: one a role, else all under "", and none with search."""
        if self.searched:
            return {}
        shown = [tool for tool in self.tools if not tool.policy.app_only]
        return {
            name: [tool for tool in shown if role.allows_tool(tool.name, tool.policy.risk)]
            for name, role in self.roles.items()
        } or {"": shown}

    @cached_property
    def builtin_tokens(self) -> int:
        return sum(count_tokens(as_sent(one)) for one in self.builtins)

    @cached_property
    def servers(self) -> list[list[Subject]]:
        """The tools, by the source that they come from."""
        grouped: dict[str, list[Subject]] = defaultdict(list)
        for tool in self.tools:
            grouped[tool.server].append(tool)
        return list(grouped.values())

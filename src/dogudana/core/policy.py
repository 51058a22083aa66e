"""What the guards enforce for a tool, and who may use it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from dogudana.core.values import Json, JsonObject

if TYPE_CHECKING:
    from dogudana.core.tool import Tool


class Risk(StrEnum):
    READ = "read"
    WRITE = "write"
    DESTRUCTIVE = "destructive"

    @property
    def level(self) -> int:
        return list(Risk).index(self)


RiskBasis: TypeAlias = Literal["declared", "annotations", "inferred", "assumed"]
"""`assumed` is for a tool whose definition does not tell, and which is taken to be dangerous."""


@dataclass(frozen=True, slots=True)
class Rate:
    calls: int
    seconds: float
    per_caller: bool = False


@dataclass(frozen=True, slots=True)
class Part:
    """A tool that a task-level tool names in `uses`."""

    used_as: str
    server: str
    key: str
    name: str
    risk: Risk
    digest: str
    """Of its definition, to which an approval of the whole is bound too."""


PathKind: TypeAlias = Literal[
    "path",
    "path_or_url",
    "folder",  # Left out, it would be the server's own working folder.
    "base",  # A folder that the call's other paths start from, as `repo_path` is.
    "glob",
    "address",  # A place in some other tree, as a URL's path or an XPath is.
    "text",
    "exempt",  # `within = false`, which covers all that the parameter holds.
]


@dataclass(frozen=True, slots=True)
class PathRules:
    """What `within` needs to know of a tool. Parameters go by their dotted paths."""

    kinds: Mapping[str, PathKind]
    """A parameter that is not here is judged by its value."""
    defaults: JsonObject
    """The paths' own defaults, which are sent so that they are checked like any other."""
    folder: Path | None
    """The server's `within`. Without one, no value is judged."""
    deny: tuple[str, ...]
    cwd: Path | None
    """Where the server would look for a relative name that we pass on as it is."""
    opens_folders: bool
    """Whether the tool may read or change the files in a folder that it is given."""


@dataclass(frozen=True, slots=True)
class Policy:
    """A tool's settings, resolved. Parameters go by their source's names unless noted."""

    risk: Risk = Risk.WRITE
    risk_basis: RiskBasis = "inferred"
    timeout: float = 60

    renamed: Mapping[str, str] = field(default_factory=dict)
    """The source's name for each parameter that the model knows by another."""
    fixed: JsonObject = field(default_factory=dict)
    bound: Mapping[str, str] = field(default_factory=dict)
    """What fills each of these parameters: "caller", or "claims.NAME"."""
    defaults: JsonObject = field(default_factory=dict)
    """Sent for the parameters that a call leaves out."""
    hidden: frozenset[str] = frozenset()
    within: Mapping[str, Path] = field(default_factory=dict)
    """A nested parameter goes by its dotted path, which passes through lists."""
    paths: PathRules | None = None
    """None if nothing is confined."""
    secret: frozenset[str] = frozenset()
    """Under both the source's names and the model's."""
    lost: tuple[str, ...] = ()
    """Parameters that a safety rule names and the tool no longer has. Any blocks every call."""
    misplaced: tuple[str, ...] = ()
    """Tables with a safety rule that go by the tool's new name, and so miss it. Any blocks too."""

    internal: bool = False
    app_only: bool = False
    """Whether it is for an MCP App's interface to call, and never for a model."""
    uses: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    """The tools that `uses` names, and theirs in turn."""

    needs_approval: bool = False
    approval_if: JsonObject | None = None
    """A schema for each parameter; a person is asked only when the arguments match them."""
    standing_approval: bool = True
    """Whether a person may say yes to later calls too."""
    takes_dry_run: bool = False
    """Whether `dry_run` is our argument rather than the tool's own."""
    own_dry_run: JsonObject = field(default_factory=dict)
    """The tool's own dry-run parameter, however it is spelt, with its default."""
    rate: Rate | None = None
    once: tuple[str, ...] | bool = False
    once_for: float | None = 24 * 3600
    """In seconds; None is forever."""
    harmless_errors: tuple[str, ...] = ()

    max_tokens: int = 25_000
    sets_max_tokens: bool = False
    """Whether somebody wrote it, so that it may exceed what a client is known to pass on."""
    concise: tuple[str, ...] = ()
    takes_response_format: bool = False
    """Whether `response_format` is our argument rather than the tool's own."""
    response_format: Literal["concise", "detailed"] = "concise"
    """What a tool with `concise` fields gives when the call does not choose."""
    short_ids: bool = False
    format: Literal["json", "markdown", "xml"] | None = None

    ignore: frozenset[str] = frozenset()
    """Audit rules that are not reported for this tool."""

    def name_for_model(self, parameter: str) -> str:
        return next((new for new, old in self.renamed.items() if old == parameter), parameter)


@dataclass(frozen=True, slots=True)
class Role:
    """Name patterns and a risk ceiling. The defaults restrict nothing."""

    tools: tuple[str, ...] = ("*",)
    max_risk: Risk = Risk.DESTRUCTIVE
    resources: tuple[str, ...] = ("*",)
    prompts: tuple[str, ...] = ("*",)

    def allows(self, tool: "Tool") -> bool:
        """Name patterns do not apply to our built-in tools."""
        if tool.builtin:
            return tool.policy.risk.level <= self.max_risk.level
        return self.allows_tool(tool.name, tool.policy.risk)

    def allows_tool(self, name: str, risk: Risk) -> bool:
        return risk.level <= self.max_risk.level and _matches(name, self.tools)

    def allows_resource(self, uri: str) -> bool:
        return _matches(uri, self.resources)

    def allows_prompt(self, name: str) -> bool:
        return _matches(name, self.prompts)


def shows_apps(capabilities: Mapping[str, Json]) -> bool:
    """Whether a client declares the MCP Apps extension."""
    return "io.modelcontextprotocol/ui" in (capabilities.get("extensions") or ())


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)

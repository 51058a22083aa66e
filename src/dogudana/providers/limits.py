"""What each API and client refuses: the one table that both `audit` and `export` read.

As of 2026-12-25.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Generic, TypeVar

from dogudana.core import Json, JsonObject

EXPORT_TARGETS = (
    "mcp",
    "openai",
    "openai-strict",
    "openai-responses",
    "anthropic",
    "anthropic-strict",
    "gemini",
    "gemini-json",
    "bedrock",
)
CLIENTS = ("claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini-cli")
TARGETS = (*EXPORT_TARGETS, "vertex", *CLIENTS)

T = TypeVar("T")


class Evidence(IntEnum):
    PRECAUTION = auto()
    """Not known to be refused. Export steers clear of it, and the audit says nothing."""
    REPORTED = auto()
    """Second-hand, or lifted in newer versions. It warns, and never refuses a tool."""
    STATED = auto()
    """By the provider's own documentation or SDK."""


@dataclass(frozen=True, slots=True)
class Limit(Generic[T]):
    target: str
    evidence: Evidence
    value: T


def stated(targets: str, value: T) -> list[Limit[T]]:
    return [Limit(target, Evidence.STATED, value) for target in targets.split()]


def reported(targets: str, value: T) -> list[Limit[T]]:
    return [Limit(target, Evidence.REPORTED, value) for target in targets.split()]


def precaution(targets: str, value: T) -> list[Limit[T]]:
    return [Limit(target, Evidence.PRECAUTION, value) for target in targets.split()]


@dataclass(frozen=True, slots=True)
class Spelling:
    pattern: str
    longest: int
    prefix: str = ""
    """What a client puts before the name. It counts towards `longest`."""
    longest_prefix: int | None = None
    nested: bool = False
    """For keys: whether it holds below the top level too."""

    def spells(self, name: str) -> bool:
        return bool(re.fullmatch(self.pattern, name, re.DOTALL))

    def allows(self, name: str) -> bool:
        return len(name) <= self.longest and self.spells(name)


@dataclass(frozen=True, slots=True)
class Ban:
    """Schema keywords that a target does not take."""

    keywords: str
    when: Callable[[Json, JsonObject], object] | None = None
    """Given the keyword's value and its schema. Without it, any value is banned."""
    at_root: bool = False
    all_but: bool = False
    """Whether `keywords` lists the only ones that are taken."""


class Need(Enum):
    ITEMS = auto()
    ROOT_PROPERTIES = auto()
    NESTED_PROPERTIES = auto()
    TYPES = auto()
    CLOSED_OBJECTS = auto()
    ALL_REQUIRED = auto()
    NO_RECURSION = auto()
    DESCRIPTION = auto()
    OBJECT_OUTPUT = auto()


class Size(Enum):
    # Of one tool.
    DESCRIPTION = auto()
    PARAMETER_DESCRIPTION = auto()
    SCHEMA_BYTES = auto()
    DEPTH = auto()
    PROPERTIES = auto()
    ENUM_VALUES = auto()
    NAMES_AND_VALUES = auto()
    LONG_ENUM = auto()
    # Of one request.
    TOOLS = auto()
    OPTIONAL_PARAMETERS = auto()
    UNION_PARAMETERS = auto()
    REQUEST_BYTES = auto()
    # Of one call.
    RESULT_TOKENS = auto()
    SECONDS = auto()


_OPENAI = "openai openai-strict openai-responses"
_ANTHROPIC = "anthropic anthropic-strict"
_STRICT = "openai-strict anthropic-strict"
_OPENAPI = "gemini vertex"
_WORD = "[A-Za-z0-9_-]+"

NAMES = [
    # MCP only recommends its spelling.
    *reported("mcp", Spelling("[A-Za-z0-9_.-]+", 128)),
    *stated("openai openai-strict bedrock", Spelling(_WORD, 64)),
    *stated(f"openai-responses {_ANTHROPIC}", Spelling(_WORD, 128)),
    *stated("gemini gemini-json vertex", Spelling("[A-Za-z_][A-Za-z0-9_.:-]*", 128)),
    *reported("vertex", Spelling("[^:]+", 64)),
    *reported("claude-code codex", Spelling(".+", 128, "mcp__{server}__")),
    *reported("cursor", Spelling(".+", 60, "{server}")),
    *reported("vscode", Spelling(".+", 64, "mcp_{server}_", longest_prefix=18)),
    *stated("gemini-cli", Spelling(".+", 63, "mcp_{server}_")),
]
KEYS = [
    *reported(f"{_ANTHROPIC} claude-code", Spelling("[A-Za-z0-9_.-]+", 64)),
    *stated(_OPENAPI, Spelling("[A-Za-z_][A-Za-z0-9_]*", 64, nested=True)),
]

LONG_ENUM_VALUES = 250
SIZES = {
    Size.DESCRIPTION: [
        # OpenAI lifted this in 2025; Azure may not have.
        *reported("openai openai-strict", 1_024),
        *reported("claude-code", 4_096),
    ],
    Size.PARAMETER_DESCRIPTION: reported("vscode", 1_024),
    Size.SCHEMA_BYTES: reported("codex", 5_000),
    Size.DEPTH: [*stated("openai-strict", 10), *reported("vertex", 32)],
    Size.PROPERTIES: stated("openai-strict", 5_000),
    Size.ENUM_VALUES: reported("openai-strict", 1_000),
    Size.NAMES_AND_VALUES: reported("openai-strict", 120_000),
    Size.LONG_ENUM: reported("openai-strict", 15_000),
    Size.TOOLS: [
        *reported("openai openai-strict vertex vscode", 128),
        *stated("anthropic", 10_000),
        *stated("anthropic-strict", 20),
        *stated("gemini gemini-json vertex", 512),
        *reported("cursor", 40),
    ],
    Size.OPTIONAL_PARAMETERS: stated("anthropic-strict", 24),
    Size.UNION_PARAMETERS: stated("anthropic-strict", 16),
    Size.REQUEST_BYTES: stated(_ANTHROPIC, 32_000_000),
    # Limits given in characters are counted at four a token.
    Size.RESULT_TOKENS: [
        *reported("claude-code", 50_000 // 4),
        *reported("claude-desktop", 150_000 // 4),
        *reported("codex", 10_000),
        *stated("gemini-cli", 40_000 // 4),
    ],
    Size.SECONDS: [
        *reported("claude-desktop", 240),
        *reported("codex", 60),
        *stated("gemini-cli", 600),
    ],
}

NEEDS = {
    Need.ITEMS: [
        *stated("openai-strict", True),
        *reported(f"openai openai-responses {_OPENAPI}", True),
    ],
    Need.ROOT_PROPERTIES: [
        *reported(_OPENAI, True),
        *precaution(f"{_ANTHROPIC} bedrock", True),
    ],
    Need.NESTED_PROPERTIES: [*reported(_OPENAPI, True), *precaution(_STRICT, True)],
    Need.TYPES: [*stated("openai-strict", True), *precaution("anthropic-strict gemini", True)],
    Need.CLOSED_OBJECTS: stated(_STRICT, True),
    Need.ALL_REQUIRED: stated("openai-strict", True),
    Need.NO_RECURSION: [*stated("anthropic-strict", True), *precaution("gemini", True)],
    Need.DESCRIPTION: stated("bedrock", True),
    # Lifted by MCP 2026-07-28, which many clients do not speak yet.
    Need.OBJECT_OUTPUT: reported(" ".join(("mcp", *CLIENTS)), True),
}


def _other_than(*allowed: Json) -> Callable[[Json, JsonObject], bool]:
    return lambda value, _: value not in allowed


def _has(pattern: str) -> Callable[[Json, JsonObject], object]:
    """Whether the text has a match that no backslash escapes."""
    search = re.compile(rf"(?<!\\)(?:\\\\)*(?:{pattern})").search
    return lambda value, _: isinstance(value, str) and search(value)


def _is(kind: type) -> Callable[[Json, JsonObject], bool]:
    return lambda value, _: isinstance(value, kind)


def _holds(*kinds: type) -> Callable[[Json, JsonObject], bool]:
    return lambda value, _: isinstance(value, list) and any(isinstance(v, kinds) for v in value)


def _leaves_definitions(reference: Json, _: JsonObject) -> bool:
    return not re.fullmatch(r"#(/(\$?defs|definitions)/[^/]+)?", str(reference))


_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_GEMINI_FORMATS = ("date-time", "enum", "int32", "int64", "float", "double")
_LOOKAROUND = r"\(\?<?[=!]"
_BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength"
_CONTAINS = "uniqueItems contains minContains maxContains"
_BASICS = "type title description enum properties required items anyOf format pattern"
_GEMINI_KEYWORDS = (
    f"{_BASICS} nullable default example propertyOrdering minimum maximum minLength maxLength "
    "minItems maxItems minProperties maxProperties"
)
_STRICT_KEYWORDS = f"{_BASICS} const additionalProperties $ref $defs minItems"

BANS = [
    *reported(_OPENAI, Ban("oneOf anyOf allOf enum not", at_root=True)),
    *reported(_OPENAI, Ban("pattern", _has(r"\\[pP]\{"))),
    *stated("openai-strict", Ban(f"oneOf default patternProperties propertyNames {_CONTAINS}")),
    *stated("openai-strict", Ban("minProperties maxProperties prefixItems")),
    *stated("openai-strict", Ban("unevaluatedItems unevaluatedProperties")),
    *stated("openai-strict", Ban("pattern", _has(_LOOKAROUND))),
    *stated("openai-strict", Ban("format", _other_than(*_FORMATS))),
    *stated("openai-strict", Ban("$ref", lambda _, schema: len(schema) > 1)),
    *stated("openai-strict", Ban("$ref", _leaves_definitions)),
    *reported("openai-strict", Ban("allOf not if dependentRequired dependentSchemas dependencies")),
    *precaution(
        "openai-strict", Ban(f"{_STRICT_KEYWORDS} {_BOUNDS} multipleOf maxItems", all_but=True)
    ),
    # Forms of older drafts, where 2020-12 is wanted.
    *stated(f"{_ANTHROPIC} openai-strict {_OPENAPI}", Ban("items", _is(list))),
    *stated(_ANTHROPIC, Ban("exclusiveMinimum exclusiveMaximum", _is(bool))),
    *stated(_ANTHROPIC, Ban("oneOf anyOf allOf", at_root=True)),
    *stated("anthropic-strict", Ban(f"oneOf not multipleOf maxItems {_BOUNDS} {_CONTAINS}")),
    *stated("anthropic-strict", Ban("anyOf", lambda _, s: "type" in s or "properties" in s)),
    *stated("anthropic-strict", Ban("enum", _holds(dict, list))),
    *stated("anthropic-strict", Ban("minItems", _other_than(0, 1))),
    *stated("anthropic-strict", Ban("pattern", _has(rf"{_LOOKAROUND}|\\[1-9bB]|\\k<"))),
    *stated("anthropic-strict", Ban("format", _other_than(*_FORMATS, "uri"))),
    *precaution("anthropic-strict", Ban(f"{_STRICT_KEYWORDS} default", all_but=True)),
    *stated("gemini", Ban(_GEMINI_KEYWORDS, all_but=True)),
    *stated(
        "vertex",
        Ban(f"{_GEMINI_KEYWORDS} additionalProperties $ref $defs ref defs", all_but=True),
    ),
    *reported("vertex", Ban("$ref ref", _leaves_definitions)),
    *stated(_OPENAPI, Ban("type", _is(list))),
    *stated(_OPENAPI, Ban("enum", _holds(int, float, dict, list, type(None)))),
    *reported(_OPENAPI, Ban("format", _other_than(*_GEMINI_FORMATS))),
    *precaution("gemini", Ban("enum", lambda value, _: "" in value)),
    *precaution("gemini-json", Ban("$schema discriminator examples title format const")),
    *precaution("gemini-json", Ban("exclusiveMinimum exclusiveMaximum")),
    *precaution("gemini gemini-json bedrock", Ban("oneOf anyOf allOf", at_root=True)),
]

UNSEEN = [
    # The client takes these, but its model is not shown them as written.
    *reported("codex", Ban(f"{_BOUNDS} minItems maxItems pattern format default")),
    *stated("claude-code", Ban("oneOf anyOf allOf", at_root=True)),
]

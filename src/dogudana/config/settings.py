"""The keys of the shelf file."""

import json
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import to_jsonable_python

from dogudana.core import JsonObject, Language, Rate, Risk, compact, digest
from dogudana.text import Phrase, SetupError, nearest, user_path

BAD_DURATION = Phrase(
    'write a number and a unit, such as "90s", "15m", "24h" or "30d", or "forever"',
    '"90s"、"15m"、"24h"、"30d" のように数値と単位を書くか、"forever" と書いてください',
)
BAD_RATE = Phrase(
    'write calls per second, minute, hour or day, such as "10/minute" or "10/minute per caller"',
    '"10/minute" や "10/minute per caller" のように、'
    "second、minute、hour、day あたりの回数を書いてください",
)
ONE_TRANSPORT = Phrase(
    "give exactly one of command, url, openapi and python",
    "command、url、openapi、python のうち一つだけを指定してください",
)
ONLY_FOR_AN_API = Phrase(
    "`base_url` is the address of an API, so give `openapi` too",
    "`base_url` は API のアドレスのため、`openapi` も指定してください",
)
NO_API_LOGIN = Phrase(
    "`oauth` is for MCP servers. Give an API its token under `headers`",
    "`oauth` は MCP サーバー用です。API のトークンは `headers` で渡してください",
)
SECRET_NEEDS_ID = Phrase(
    "`client_secret` belongs to a client, so give `client_id` too",
    "`client_secret` はクライアントのものなので、`client_id` も指定してください",
)
DENY_NEEDS_WITHIN = Phrase(
    "`deny` names paths inside `within`, so give `within` too",
    "`deny` は `within` の中のパスを指すため、`within` も指定してください",
)
ONE_TOOL_ONLY = Phrase(
    "[tools.{key}] is a pattern, so it can't have `name` or `from`",
    "[tools.{key}] はパターンのため、`name` と `from` は指定できません",
)
USE_BIND = Phrase(
    'this would be sent as it is written. To fill it in for each caller, write bind = "caller" '
    'or bind = "claims.NAME"',
    'この値は書かれたまま送られます。呼び出し元ごとに埋めるには、bind = "caller" か '
    'bind = "claims.名前" と書いてください',
)
BAD_BIND = Phrase('write "caller" or "claims.NAME"', '"caller" か "claims.名前" と書いてください')
BIND_OR_FIXED = Phrase(
    "give `bind` or `fixed`, not both", "`bind` と `fixed` はどちらか一方だけを指定してください"
)

UNKNOWN_KEY = Phrase(
    "unknown key `{key}`. Did you mean `{nearest}`?",
    "`{key}` は不明なキーです。`{nearest}` のことですか?",
)
BAD_SCHEMA = Phrase("not valid JSON Schema: {reason}.", "JSON Schema として不正です: {reason}。")

NOTES = frozenset({"title", "description", "default", "examples", "deprecated"})
"""JSON Schema's keywords that tell rather than restrict."""
KEYWORDS = NOTES | frozenset(
    """type enum const format pattern minLength maxLength minimum maximum exclusiveMinimum
    exclusiveMaximum multipleOf items prefixItems minItems maxItems uniqueItems contains
    minContains maxContains properties patternProperties additionalProperties propertyNames
    required minProperties maxProperties dependentRequired allOf anyOf oneOf not if then
    else""".split()  # noqa: SIM905
)

_LOOKS_BOUND = re.compile(
    r'(?:\$\{?|\{|<|%)\s*(?:(?:context|ctx|call)\.)?(?:caller|claims?)\b|"claims\.\w', re.I
)
_UNIT = r"([smhdw]|(?:sec|second|min|minute|hr|hour|day|week)s?)"
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def seconds(duration: str) -> float | None:
    """The length of a duration such as "24h"; None for "forever"."""
    if duration.strip().lower() == "forever":
        return None
    match = re.fullmatch(rf"\s*(\d+(?:\.\d+)?)\s*{_UNIT}\s*", duration.lower())
    if not match or not float(match[1]):
        raise _refusal(BAD_DURATION)
    return float(match[1]) * _UNIT_SECONDS[match[2][0]]


def rate(text: str) -> Rate:
    match = re.fullmatch(
        rf"\s*([1-9]\d*)\s*/\s*([1-9]\d*)?\s*{_UNIT}(\s+per\s+caller)?\s*", text.lower()
    )
    if not match:
        raise _refusal(BAD_RATE)
    return Rate(int(match[1]), int(match[2] or 1) * _UNIT_SECONDS[match[3][0]], bool(match[4]))


def _refusal(phrase: Phrase) -> ValueError:
    """Pydantic collects a ValueError with its place; the SetupError inside has both languages."""
    return ValueError(SetupError(phrase()))


def _checked_duration(text: str) -> str:
    seconds(text)
    return text


def _checked_rate(text: str) -> str:
    rate(text)
    return text


def _checked_schema(schema: JsonObject, *other_keys: str) -> JsonObject:
    """A misspelt keyword would restrict nothing, and say nothing of it."""
    if schema:
        from dogudana.schema.validator import validator_for
        from dogudana.schema.walk import walk

        for key in (key for _, inner in walk(schema) for key in inner if key not in KEYWORDS):
            close = nearest(key, (*KEYWORDS, *other_keys), limit=1, cutoff=0)[0]
            raise ValueError(SetupError(UNKNOWN_KEY(key=key, nearest=close)))
        try:
            validator_for(schema)
        except ValueError as error:
            raise ValueError(SetupError(BAD_SCHEMA(reason=str(error).split("\n")[0]))) from None
    return schema


def _checked_condition(schema: JsonObject) -> JsonObject:
    return _checked_schema(_as_json(schema))


def _as_json(value: Any) -> Any:
    """TOML has dates, and JSON has them as text."""
    return to_jsonable_python(value)


def is_pattern(key: str) -> bool:
    return not {*"*?["}.isdisjoint(key)


def _any_match(names: Iterable[str], patterns: Iterable[str]) -> bool:
    return any(name == p or fnmatchcase(name, p) for p in patterns for name in names)


def _last_match(names: Iterable[str], patterns: list[str]) -> bool:
    """As in .gitignore: "!" negates a pattern, and the last one that matches decides."""
    matching = (p for p in reversed(patterns) if _any_match(names, [p.removeprefix("!")]))
    return not next(matching, "!").startswith("!")


def _spellings(names: Iterable[str]) -> list[str]:
    """Clients write `a.b` as `a_b`, and so do the restrictions that come from them."""
    return [each for name in names for each in (name, re.sub(r"[^A-Za-z0-9_-]", "_", name))]


def _checked_fixed(value: Any) -> Any:
    if _LOOKS_BOUND.search(compact(value := _as_json(value))):
        raise _refusal(USE_BIND)
    return value


def _checked_bind(what: str) -> str:
    if not re.fullmatch(r"caller|claims\.\S+", what):
        raise _refusal(BAD_BIND)
    return what


def _model_or_folder(name: str, info: ValidationInfo) -> str:
    folder = _beside_file(Path(name), info)
    return str(folder) if name.startswith((".", "~")) or folder.is_dir() else name


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return (folder / user_path(path)).resolve()


Duration = Annotated[str, AfterValidator(_checked_duration)]
Place = Annotated[Path, AfterValidator(_beside_file)]
Gate = Literal["write", "destructive", "off"]
TokenCap = Annotated[int, Field(ge=100)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def under(self, above: Self | None, *but: str) -> Self:
        """All `but` some of these keys, with those that `above` sets over them."""
        keys = {key: value for key, value in self if key in self.model_fields_set - set(but)}
        for key, value in above or ():
            if above and key in above.model_fields_set:
                below = keys.get(key) if key == "parameters" else None
                keys[key] = (
                    value | {n: p.under(value.get(n)) for n, p in below.items()} if below else value
                )
        return self.model_construct(**keys)


class Limits(Table):
    """Keys that a tool takes from its server, and a server from the shelf, unless it sets them."""

    max_tokens: TokenCap | None = None
    """The most tokens in one result; the rest is paged. 25,000 by default."""
    timeout: Annotated[PositiveFloat, Field(allow_inf_nan=False)] | None = None
    """Seconds for all attempts of a call together. 60 by default."""
    approval: Gate | None = None
    """The lowest risk that needs a person's yes. "destructive" by default."""


class OAuthSettings(Table):
    scopes: list[str] | None = None
    """The scopes to ask for. By default, those that the server suggests."""
    client_id: str | None = None
    """A client that was registered in advance."""
    client_secret: str | None = None
    """Its secret, as "${NAME}". It needs `issuer`, and is sent nowhere else."""
    issuer: str | None = None
    """The authorization server. By default, the one that the server names."""
    redirect_uri: str | None = None
    """The loopback address that the client was registered with. By default, a free port."""
    client_metadata_url: str | None = None
    """The HTTPS address of your Client ID Metadata Document."""

    @model_validator(mode="after")
    def _secret_has_client(self) -> Self:
        if self.client_secret and not self.client_id:
            raise _refusal(SECRET_NEEDS_ID)
        return self


def _flag_as_table(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class ServerSettings(Limits):
    command: str | None = None
    """The program of a stdio server."""
    args: list[str] = []
    """Its arguments."""
    env: dict[str, str] = {}
    """Its environment, beyond a few basic variables such as PATH and HOME."""
    inherit_env: list[str] = []
    """Patterns of further variables that it gets from our environment. "!NAME" keeps one back."""
    start_timeout: Annotated[PositiveFloat, Field(allow_inf_nan=False)] | None = None
    """Seconds that it may take to start. By default its `timeout` (at least 10), or else 25."""
    cwd: Place | None = None
    """The folder that it starts in. By default, the shelf file's."""
    url: str | None = None
    """The address of a Streamable HTTP server."""
    openapi: str | None = None
    """The file or URL of a REST API's Swagger 2.0 or OpenAPI 3 spec."""
    base_url: str | None = None
    """That API's address, in place of the spec's. Its query is sent with every request."""
    headers: dict[str, str] = {}
    """Headers to send to the server or the API."""
    oauth: Annotated[
        OAuthSettings | None,
        BeforeValidator(_flag_as_table, json_schema_input_type=bool | OAuthSettings),
    ] = None
    """Use the login that `dogudana login` stored for this server: true, or a table."""
    python: str | None = None
    """A Python shelf, as `orders.py`, `orders.py:shelf` or `shop.tools:shelf`."""
    prefix: str = ""
    """Put before the name of each of its tools and prompts."""
    suffix: str = ""
    """Put after the name of each of its tools and prompts."""
    only: list[str] | None = None
    """Patterns of the tools to serve: its own names, "GET /path" or "tag:NAME". [] means none."""
    exclude: list[str] = []
    """Patterns of its tools that are never served, whatever `only` says."""
    ask: list[str] = []
    """Patterns of its tools that need a person's yes, whatever their risk. "!NAME" spares one."""
    within: Place | None = None
    """The folder that every path given to its tools is confined to."""
    deny: list[str] = []
    """Patterns of paths inside `within` that are refused all the same, as "**/.env"."""

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if self.deny and not self.within:
            raise _refusal(DENY_NEEDS_WITHIN)
        if sum(map(bool, (self.command, self.url, self.openapi, self.python))) != 1:
            raise _refusal(ONE_TRANSPORT)
        if self.base_url and not self.openapi:
            raise _refusal(ONLY_FOR_AN_API)
        if self.oauth and self.openapi:
            raise _refusal(NO_API_LOGIN)
        return self

    @property
    def launch(self) -> str:
        """A digest of what it is started with, as against what the shelf lays over it."""
        overlays = {"prefix", "suffix", "only", "exclude", "within", "deny", *Limits.model_fields}
        overlays |= {"ask", "start_timeout"}
        return digest(self.model_dump(exclude=overlays, exclude_defaults=True))

    def key_of(self, tool: str) -> str:
        """The X of the tool's `[tools.X]`."""
        return self.prefix + tool + self.suffix

    def admits(self, *names: str) -> bool:
        """Whether `only` and `exclude` let through the tool that goes by these names."""
        return (self.only is None or _any_match(names, self.only)) and not self.excludes(*names)

    def excludes(self, *names: str) -> bool:
        return _any_match(_spellings(names), self.exclude)

    def asks(self, *names: str) -> bool:
        return _last_match(_spellings(names), self.ask)

    def inherited(self) -> dict[str, str]:
        """Our own variables are never passed on: they may hold the store's password."""
        return {
            name: value
            for name, value in os.environ.items()
            if _last_match([name, name.upper()], self.inherit_env)
            and not name.startswith("DOGUDANA_")
        }


class ParameterSettings(Table):
    """Besides these keys, JSON Schema's own keywords tighten the parameter."""

    model_config = ConfigDict(extra="allow")

    name: str | None = None
    """The name that the model sees."""
    description: str | None = None
    """Replaces the description."""
    hidden: bool = False
    """Hide an optional parameter, so that it is never sent."""
    required: bool | list[str] = False
    """True makes the model give an optional parameter."""
    fixed: Annotated[Any, AfterValidator(_checked_fixed)] = None
    """Always send this value, and hide the parameter."""
    bind: Annotated[str, AfterValidator(_checked_bind)] | None = None
    """Fill it from "caller" or "claims.NAME", and hide it."""
    secret: bool = False
    """Mask the value in logs, approvals, errors and results."""
    within: Literal[False] | Place | None = None
    """The folder that this path, or list of paths, is confined to. False if it is no path."""

    @model_validator(mode="after")
    def _known_keywords(self) -> Self:
        _checked_schema(self.keywords, *type(self).model_fields)
        if self.bind and self.is_fixed:
            raise _refusal(BIND_OR_FIXED)
        return self

    @property
    def keywords(self) -> JsonObject:
        members = {"required": self.required} if isinstance(self.required, list) else {}
        keywords: JsonObject = _as_json((self.model_extra or {}) | members)
        return keywords

    @property
    def is_fixed(self) -> bool:
        return "fixed" in self.model_fields_set

    @property
    def is_unseen(self) -> bool:
        return self.hidden or self.is_fixed or self.bind is not None

    @property
    def is_safety_rule(self) -> bool:
        return bool(self.is_unseen or self.secret or self.within or self.keywords.keys() - NOTES)


class ToolSettings(Limits):
    model_config = ConfigDict(validate_by_name=True)

    from_: str | None = Field(default=None, alias="from")
    """The tool that this one is cut out of, which is then hidden."""
    name: str | None = None
    """The name that the model sees."""
    description: str | None = None
    """Replaces the description."""
    hidden: bool | None = None
    """Take the tool off the shelf."""
    internal: bool = False
    """Keep it from models. Only the tools that name it in `uses` can call it."""
    uses: list[str] = []
    """The tools that this one calls. Its risk is at least theirs, and its approval covers them."""
    risk: Risk | None = None
    """Outranks the server's annotations and our inference."""
    rate: Annotated[str, AfterValidator(_checked_rate)] | None = None
    """The most calls in any such period, as "10/minute" in all, or "10/minute per caller"."""
    approval_if: dict[str, Annotated[JsonObject, AfterValidator(_checked_condition)]] | None = None
    """A schema for each parameter. A person is asked only when the arguments match them."""
    standing_approval: bool = True
    """False asks about every call, as `once` and `approval_if` do: no "always" is offered."""
    once: list[str] | bool = False
    """The parameters that identify one action, or true for all. A repeat gets the first result."""
    once_for: Duration = "24h"
    """How long an action or an idempotency key is remembered, or "forever"."""
    harmless_errors: list[str] = []
    """Patterns of error codes or messages after which nothing has happened, so the key is freed."""
    concise: list[str] = []
    """Dotted paths of the result's fields that a concise response keeps."""
    response_format: Literal["concise", "detailed"] = "concise"
    """What a tool with `concise` fields gives when the call does not choose."""
    short_ids: bool = False
    """Swap long opaque ids in results for short ones, and back in arguments."""
    format: Literal["json", "markdown", "xml"] | None = None
    """Render a JSON result in this format."""
    ignore: list[str] = []
    """Audit rules that are not reported for this tool."""
    parameters: dict[str, ParameterSettings] = {}
    """Overlays, by the server's name for each parameter."""

    @property
    def has_safety_rule(self) -> bool:
        """Whether a tool would be less guarded without this table."""
        gates = self.approval in ("write", "destructive") or self.approval_if or self.rate
        is_raised = self.risk in (Risk.WRITE, Risk.DESTRUCTIVE)
        ruled = any(parameter.is_safety_rule for parameter in self.parameters.values())
        is_kept_back = self.hidden or self.internal or not self.standing_approval
        return bool(gates or is_raised or ruled or is_kept_back or self.once)


class RoleSettings(Table):
    tools: list[str] = ["*"]
    """Patterns of the tool names that the role may see and call."""
    max_risk: Risk = Risk.DESTRUCTIVE
    """The highest risk among its tools."""
    resources: list[str] = ["*"]
    """Patterns of resource URIs."""
    prompts: list[str] = ["*"]
    """Patterns of prompt names."""


class ModelSettings(Table):
    provider: Literal["gemini", "vertex", "anthropic", "openai", "openai-compatible"]
    """Which API to speak."""
    model: str
    """The provider's name for the model."""
    base_url: str | None = None
    """Replaces the provider's address."""
    api_key: str | None = Field(default=None, repr=False)
    """As "${NAME}". By default, the provider's usual environment variable."""
    project: str | None = None
    """Vertex AI's project."""
    location: str | None = None
    """Vertex AI's location."""
    temperature: float | None = None
    """Sent only when set, since some models refuse it."""
    max_output_tokens: PositiveInt | None = None
    """The most tokens in one reply."""
    timeout: PositiveFloat | None = None
    """Seconds for one request."""


class AgentSettings(Table):
    role: str | None = None
    """The role that its calls are made under."""
    instructions: str = ""
    """Its system prompt."""
    models: list[str] = []
    """Names from `[models]`, or `provider:model`, tried in order."""
    max_rounds: PositiveInt = 5
    """Rounds of calls before it must answer."""
    tool_choice: str = "auto"
    """For the first round: "auto", "any", "none" or a tool's name."""
    token_budget: PositiveInt | None = None
    """Tokens that one run may use before it must answer."""
    schedule: str | None = None
    """A cron expression for `dogudana worker`."""
    timezone: str = "UTC"
    """The schedule's time zone, such as "Asia/Tokyo"."""
    message: str | None = None
    """What a scheduled run is asked."""


class JwtSettings(Table):
    issuer: str
    """The identity provider's `iss`."""
    audience: str
    """The `aud` that a token must hold."""
    jwks_url: str
    """Where the provider publishes its keys."""
    role_claim: str = "role"
    """The claim that names the caller's role."""


class HttpSettings(Table):
    public_url: str | None = None
    """The address that clients use, when it is not the one that the server listens on."""
    allowed_hosts: list[str] = []
    """Further values of the Host header to accept."""
    allowed_origins: list[str] = []
    """Further values of the Origin header to accept."""
    jwt: JwtSettings | None = None
    """Accept JWTs from an identity provider."""


class ShelfSettings(Limits):
    name: str | None = None
    """Identifies the shelf in the store. By default, the file's resolved path."""
    language: Language = "en"
    """The language of errors, hints and reports."""
    store: str | None = Field(default=None, repr=False)
    """A SQLite file or a `postgresql://` URL. By default, a file in the user's data folder."""
    discovery: Literal["list", "search"] = "list"
    """Whether the model sees every tool, or a few that find and call the rest."""
    search_model: Annotated[str, AfterValidator(_model_or_folder)] | None = None
    """A Hugging Face id or a folder with an ONNX embedding model, or "off"."""
    approval_expires: Duration = "7d"
    """How long a request waits for a decision, and an approval for its call."""
    approval_webhook: str | None = Field(default=None, repr=False)
    """A URL that is sent each new request for approval."""
    approval_webhook_secret: str | None = Field(default=None, repr=False)
    """Signs the webhook as Standard Webhooks specifies: `whsec_` and a key in base64."""
    keep_log: Duration = "90d"
    """How long logged calls are kept, or "forever"."""
    ignore: list[str] = []
    """Audit rules that are not reported for this shelf."""
    guards: list[str] = []
    """Your own guards, outermost first, each as `policy.py:NAME` or `shop.policy:NAME`."""
    http: HttpSettings = Field(default_factory=HttpSettings)
    """Serving over HTTP."""
    servers: dict[str, ServerSettings] = {}
    """Where the tools come from."""
    tools: dict[str, ToolSettings] = {}
    """Overlays, by the server's name for each tool, after its prefix and suffix, or a pattern."""
    roles: dict[str, RoleSettings] = {}
    """Who may use what."""
    models: dict[str, ModelSettings] = {}
    """Models that agents and evals can name."""
    agents: dict[str, AgentSettings] = {}
    """Agents for `dogudana run` and `dogudana worker`."""

    @field_validator("tools")
    @classmethod
    def _patterns_name_no_tool(cls, tools: dict[str, ToolSettings]) -> dict[str, ToolSettings]:
        for key, table in tools.items():
            if is_pattern(key) and (table.name or table.from_):
                raise ValueError(SetupError(ONE_TOOL_ONLY(key=json.dumps(key))))
        return tools

"""What `init` says and writes for an API, to help a person choose a few of its operations."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from dogudana.config.variables import variable_name
from dogudana.core import Definition, Json, JsonObject, Language, Risk, Tool, compact
from dogudana.results.concise_proposal import propose
from dogudana.schema.walk import listed, properties_of, types_of
from dogudana.sources.openapi.address import is_url, origin_of
from dogudana.sources.openapi.operations import Operation, successes
from dogudana.sources.openapi.parameters import best_media_type
from dogudana.sources.openapi.schemas import Schemas, opened
from dogudana.sources.openapi.source import Api
from dogudana.sources.openapi.spec import Node
from dogudana.text import Phrase, count_tokens
from dogudana.text.words import vocabulary

MOST_LISTED_TOOLS = 40
MOST_LISTED_TOKENS = 20_000
"""Past either, the model finds an API's tools by search."""

CHOOSE = Phrase(
    'A model does best with a few tools. Choose them with `only`, as ["NAME", "GET /path*", '
    '"tag:NAME"].',
    'ツールは少ないほど正確に使われます。`only` に ["名前", "GET /path*", "tag:名前"] '
    "のように書いて選びます。",
)
GROUP = Phrase(
    "{group}: {count:,} tools, {tokens:,} tokens", "{group}: {count:,} ツール、{tokens:,} トークン"
)
UNTAGGED = Phrase("no tag", "タグなし")
IN_ALL = Phrase(
    "in all: {count:,} tools, {tokens:,} tokens as the shelf serves them, built-in tools aside",
    "合計: {count:,} ツール、{tokens:,} トークン (シェルフが配信する形。組み込みツールを除く)",
)
BASE_URL = Phrase(
    "base_url = {url}  # Where the API is. Its spec does not say, so set this.",
    "base_url = {url}  # API のアドレスです。仕様書にないため、設定してください。",
)
OTHER_URL = Phrase(
    "base_url = {url}  # As its spec says. Set this to use another address.",
    "base_url = {url}  # 仕様書のアドレスです。別のアドレスを使う場合に設定します。",
)
NEEDS_ADDRESS = Phrase(
    "The spec of {server} does not say where the API is. Set `base_url` in the file.",
    "{server} の仕様書には API のアドレスがありません。ファイルで `base_url` を設定してください。",
)
NEEDS_CREDENTIAL = Phrase(
    "The spec of {server} asks for a credential, and none is set. Uncomment this line in the file, "
    "and set {variable} wherever the shelf runs:\n  {line}",
    "{server} の仕様書は認証情報を求めていますが、未設定です。ファイルの次の行のコメントを外し、"
    "シェルフを動かす環境に {variable} を設定してください:\n  {line}",
)

_SAYS_NOTHING = re.compile(
    r"([\d.]+|\[.*\]|localhost)(:\d+)?(-\d+)?|(openapi|swagger|api-docs|spec)\b[-.v\d]*", re.I
)
"""Of a server that is named for its host or its file."""
_TITLE_FILLERS = vocabulary("the api apis rest openapi swagger fastapi spec documentation")
_DEEPEST_SAMPLED = 4
_MOST_SAMPLED = 400
_LEAST_DROPPED = 5
_LEAST_SAVED = 0.3


class ApiPlan(NamedTuple):
    groups: list[str]
    """A line for each tag with its cost, to be shown and written as comments."""
    settings: list[str]
    """Keys that the user may need to set, to be written as comments."""
    steps: list[str]
    """What the user must do before a call can work, to be shown."""
    overlays: dict[str, JsonObject]
    """`[tools.X]` tables, by X."""
    is_large: bool


def api_name(loaded: str, tools: Sequence[Tool]) -> str | None:
    """From the spec's title, if this is an API whose name as `loaded` says nothing.

    A real host keeps its name: its title could have `init` propose another service's token.
    """
    if not (tools and isinstance(api := tools[0].source, Api) and _SAYS_NOTHING.fullmatch(loaded)):
        return None
    title = api.spec.root.at("info").text("title").lower()
    # In ASCII, since a variable and a prefix for tools are made from it.
    words = (w for w in re.findall(r"[a-z0-9]+", title) if not re.fullmatch(r"v?\d+", w))
    return "_".join([word for word in words if word not in _TITLE_FILLERS][:3])[:30] or "api"


def api_plan(server: str, tools: Mapping[str, Tool], language: Language) -> ApiPlan | None:
    """For one server's tools, by their names on the shelf. None unless it is an API."""
    first = next(iter(tools.values()), None)
    if first is None or not isinstance(api := first.source, Api):
        return None
    operations = {name: api.operations[tool.offer.definition.name] for name, tool in tools.items()}
    tokens = {name: _tokens(replace(tool.definition, name=name)) for name, tool in tools.items()}
    by_tag: dict[str, list[str]] = defaultdict(list)
    for name, operation in operations.items():
        for tag in operation.node.at("tags").texts() or [""]:
            by_tag[tag].append(name)
    labelled = {tag and compact(f"tag:{tag}"): names for tag, names in by_tag.items()}
    groups = [
        GROUP.say(
            language,
            group=label or UNTAGGED,
            count=len(names),
            tokens=sum(map(tokens.__getitem__, names)),
        )
        for label, names in labelled.items()
    ]
    groups.append(IN_ALL.say(language, count=len(tools), tokens=sum(tokens.values())))
    schemas, overlays = Schemas(api.spec, "writeOnly"), {}
    for names in by_tag.values():
        # A field that a neighbouring tool takes as an argument is worth keeping.
        neighbours = [tools[name].definition for name in names]
        for name in (name for name in names if tools[name].policy.risk is Risk.READ):
            if fields := _concise(api, operations[name], schemas, neighbours):
                overlays[name] = {"concise": fields}
    is_large = len(tools) > MOST_LISTED_TOOLS or sum(tokens.values()) > MOST_LISTED_TOKENS
    settings, steps = _settings(api, server, language)
    return ApiPlan([CHOOSE.say(language), *groups], settings, steps, overlays, is_large)


def _tokens(definition: Definition) -> int:
    sent = Definition(definition.name, definition.description, definition.input_schema)
    return count_tokens(compact(sent.to_mcp()))


def _settings(api: Api, server: str, language: Language) -> tuple[list[str], list[str]]:
    url, place, settings, steps = api.spec.server(), api.spec.root.document.name, [], []
    if is_url(url):
        settings.append(OTHER_URL.say(language, url=compact(url)))
    elif is_url(place):
        url = f"{origin_of(place)}/{url.lstrip('/')}"
    else:
        url = f"https://HOST{url}"
        settings.append(BASE_URL.say(language, url=compact(url)))
        steps.append(NEEDS_ADDRESS.say(language, server=server))
    schemes = [one for one in api.spec.security_schemes() if one.text("type") != "mutualTLS"]
    if schemes and not api.may_hold_credentials:
        variable = variable_name(f"{server} token")
        # A key in a URL is the likeliest to be logged.
        scheme = min(schemes, key=lambda one: one.text("in") == "query")
        settings.append(line := _credential_line(scheme, f"${{{variable}}}", url))
        steps.append(NEEDS_CREDENTIAL.say(language, server=server, variable=variable, line=line))
    return settings, steps


def _credential_line(scheme: Node, secret: str, url: str) -> str:
    name = scheme.text("name") if scheme.text("type") == "apiKey" else "Authorization"
    if scheme.text("in") == "query":
        return f"base_url = {compact(f'{url}?{name}={secret}')}"
    if scheme.text("in") == "cookie":
        name, secret = "Cookie", f"{name}={secret}"
    elif name.lower() == "authorization":
        is_basic = "basic" in (scheme.text("type"), scheme.text("scheme").lower())
        secret = f"{'Basic' if is_basic else 'Bearer'} {secret}"
    return f"headers = {{ {compact(name)} = {compact(secret)} }}"


def _concise(
    api: Api, operation: Operation, schemas: Schemas, neighbours: Sequence[Definition]
) -> list[str]:
    """The fields that a result of the declared shape suggests, if they save enough."""
    for response in successes(api.spec, operation.node)[:1]:
        content = response.at("content")
        holder = (
            content.at(best_media_type([*content.members()]) or "") if content.value else response
        )
        sample = _Sampler().sample(schemas.read(holder.at("schema"), []), "", 0)
        if isinstance(sample, dict | list) and sample:
            proposal = propose(sample, neighbours)
            if len(proposal.dropped) >= _LEAST_DROPPED and proposal.saved >= _LEAST_SAVED:
                return [*proposal.fields]
    return []


class _Sampler:
    """Makes up a value of a schema's shape. What lies too deep is one field, kept or not whole."""

    def __init__(self) -> None:
        self._left = _MOST_SAMPLED

    def sample(self, schema: JsonObject, name: str, depth: int) -> Json:
        schema = opened(schema)
        forms = [one for one in map(opened, listed(schema, "anyOf")) if one.get("type") != "null"]
        properties = {k: v for form in (*forms, schema) for k, v in properties_of(form).items()}
        schema = forms[0] if len(forms) == 1 else schema
        self._left -= 1
        if depth > 1 and not properties.keys().isdisjoint(("login", "username")):
            # A real result would show that the other names of a person are often empty.
            properties = {k: v for k, v in properties.items() if not k.endswith("_name")}
        if depth < _DEEPEST_SAMPLED and self._left > 0:
            if properties:
                return {
                    key: self.sample(inner, key, depth + 1) for key, inner in properties.items()
                }
            if "items" in schema:
                return [self.sample(schema["items"], name, depth + 1)]
        if "boolean" in types_of(schema) and depth > 2:
            return True
        is_link = schema.get("format") in ("uri", "url") or name.lower().endswith(("url", "href"))
        return "https://example.com/a/b" if is_link else "some text"

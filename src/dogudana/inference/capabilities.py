"""What a tool's parameters let its caller do: choose the operation, or run code."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from dogudana.core import Definition, JsonObject, Risk
from dogudana.inference.effects import sentences
from dogudana.inference.parsed_tool import Field, ParsedTool
from dogudana.inference.paths import takes_text
from dogudana.inference.verbs import RISK_OF_VERB, cjk_verbs, name_verbs
from dogudana.schema.parameters import described, passage_on, pieces_of
from dogudana.schema.prose import stated_choices
from dogudana.schema.walk import alternatives, listed
from dogudana.text.words import split_name, stem, vocabulary

_PLAIN_SELECTORS = vocabulary("action operation op 操作 アクション")
_SELECTORS = _PLAIN_SELECTORS | vocabulary("command cmd method mode verb subcommand")
_LIST = re.compile(r"\b\w+(?:['`\"]?(?:, (?:or |and )?| or | and | ?[/|、・] ?)['`\"]?\w+)+")
_FILTERING = vocabulary("list search find count check")
RECORDS = vocabulary("event log audit activity history")
_INSPECTING = vocabulary("validate explain estimate check format lint")
_CODE_WORDS = vocabulary("sql query statement command cmd code script function javascript")
_SQL = re.compile(
    r"(?i:\b(?:\w*sql|cypher)\b)|SQL|\b(?:SELECT|INSERT|(?:UPDATE|DELETE) statement)\b"
)
_RUNS = re.compile(r"\b(?:execut|runs?\b|eval|exec\b|shell|bash)|実行|执行", re.I)
_SAYS_SHELL = re.compile(
    r"(?:run|execute)s? (?:an? |any |arbitrary )*(?:shell|bash|terminal) command", re.I
)
_OTHER_CODES = re.compile(
    r"(?:country|currency|language|postal|zip|status|stock|auth\w*|error|promo|area|project)"
    r"[ _]?code",
    re.I,
)


class Choice(NamedTuple):
    """A parameter that selects what the tool does."""

    parameter: str
    values: list[str]
    """Empty if the definition does not say which there are."""
    complete: bool = True
    """False if the values were only gathered from prose, which may leave some out."""


def operation_choice(definition: Definition) -> Choice | None:
    verbs = name_verbs(definition.name)[:1]
    gets_records = verbs == ("get",) and not RECORDS.isdisjoint(pieces_of(definition.name))
    if gets_records or not _FILTERING.isdisjoint(verbs):
        return None  # In `list_audit_events`, an action is something to filter by.
    for name, schema in definition.parameters.items():
        word = name.lower().removesuffix("type").rstrip("_")
        # A bare `type` is a kind of thing, unless the tool has no verb of its own.
        if word not in _SELECTORS and (name != "type" or verbs):
            continue
        branches = alternatives(schema, definition.input_schema)
        given = [v for one in branches for v in (*listed(one, "enum"), one.get("const"))]
        text = described(schema) or passage_on(name, definition.description)
        values = [value for value in given if isinstance(value, str)] or stated_choices(text)
        if not values and word in _PLAIN_SELECTORS:
            return Choice(name, _listed_verbs(text) or _listed_verbs(definition.description), False)
        if sum(map(_is_operation, values)) >= max(
            2 if word in _PLAIN_SELECTORS else 3, len(values) / 2
        ):
            return Choice(name, list(dict.fromkeys(values)))
    return None


def _is_operation(value: str) -> bool:
    return not RISK_OF_VERB.keys().isdisjoint(split_name(value)) or bool(cjk_verbs(value))


def _listed_verbs(text: str) -> list[str]:
    """The operations that prose lists, as in "create, update or delete"."""
    longest = max(_LIST.findall(text[:400]), key=len, default="")
    values = [word.lower() for word in re.findall(r"[A-Za-z_]+", longest) if _is_operation(word)]
    return list(dict.fromkeys(values)) if len(values) > 1 else []


def _last_word(name: str) -> str:
    return "".join(pieces_of(name)[-1:])


def code_parameters(definition: Definition) -> dict[str, str]:
    """The parameters whose free text is run, each with its kind: "shell", "sql" or "code"."""
    found: dict[str, str] = {}
    said = len(definition.parameters) == 1 and _SAYS_SHELL.match(definition.description)
    for name, schema in definition.parameters.items():
        last = "command" if said else _last_word(name)
        if last not in _CODE_WORDS or not takes_text(schema):
            continue
        own = f"{name} {described(schema)[:100]}"
        about = f"{' '.join(split_name(definition.name))} {definition.description[:150]} {own}"
        if last in ("sql", "query", "statement"):
            if last == "sql" or _SQL.search(about):
                found[name] = "sql"
        elif _RUNS.search(about) and not _OTHER_CODES.search(own):
            found[name] = "shell" if last in ("command", "cmd") else "code"
    return found if found and _INSPECTING.isdisjoint(split_name(definition.name)) else {}


def is_selector(name: str) -> bool:
    return not _SELECTORS.isdisjoint(split_name(name)[-1:])


_LANGUAGES = (
    r"python|javascript|js|typescript|node\.?js|ruby|lua|php|perl|groovy|applescript|powershell"
    r"|bash|zsh|shell|jinja2?|vba|painless|\w*lisp"
)
_SHELL_NAMES = vocabulary(
    "command cmd cmdline commandline shell bash argv exec entrypoint コマンド"
)
_SQL_NAMES = vocabulary("sql ddl dml cypher graphql gremlin sparql mutation")
_CODE_NAMES = vocabulary("script javascript js python eval lua applescript powershell スクリプト")
# These take code only where the words around them say so.
_MAYBE_CODE = vocabulary("code source expression expr function program snippet コード")
_MAYBE_SQL = vocabulary("query statement stmt q クエリ")
_WRAPPERS = vocabulary("text string str line body content source code query statement list")
_PAYLOADS = _WRAPPERS | vocabulary("value input data payload definition expression spec target")
_SHELLS = vocabulary("shell bash sh zsh powershell")
_TAKES_SHELL = re.compile(
    r"\b(?:(?:shell|bash|terminal|cli|system|os|kubectl|redis|ssh) (?:command|script|one-liner"
    r"|pipeline)|commands? (?:to |that |is )?(?:run|exec)|(?:ba)?sh -c|bin/(?:ba)?sh"
    r"|(?:line|string|text) to (?:run|execute)\b|(?:runs?|executed?) (?:as root|with sudo)"
    r"|(?:passed|piped|handed) (?:to|through) (?:\w+ ){0,2}(?:shell|bash|sh|eval|exec)\b)"
    r"|^(?:\w+ ){0,2}command[- ]line\b|シェル|実行するコマンド"
    r"|(?<![a-z])(?:(?:adb|login|remote) shell|(?:docker|kubectl) exec|xargs)(?![a-z])| -exec\b"
    r"|(?<![a-z])(?:shell|bash|zsh|powershell) ?[のにへで]"
)
_TAKES_SQL = re.compile(
    r"\b(?:(?:\w*sql|cypher|graphql|gremlin|sparql) (?:\w+ )?(?:quer|statement|string|to |text"
    r"|clause|fragment|expression|command|script|mutation|document|batch)|raw (?:t-)?sql"
    r"|where clause|select statement|ddl\b)|^(?:t-|pl/)?sql\b|\bafter (?:the )?where\b"
    r"|sql ?(?:文|クエリ|を|$)|where ?(?:句|以降)"
)
_TAKES_CODE = re.compile(
    rf"\b(?:(?:{_LANGUAGES}) (?:code|expression|function|script|snippet|source|statement|program"
    r"|to )|(?:r|julia|matlab|tcl) (?:code|expression|script|snippet|statement)"
    r"|(?:code|script|function|program|expression) (?:to |that is |is )(?:be )?(?:run|execut)"
    r"|(?:code|script|statement|snippet)s? (?:sourced|evaluated|executed)\b)"
    rf"|実行する(?:コード|スクリプト|プログラム)|(?:{_LANGUAGES}) ?の?(?:コード|式|スクリプト)"
    rf"|(?:動かす|走らせる|実行する) ?(?:{_LANGUAGES})"
)
_NAMES_LANGUAGE = re.compile(rf"(?<![a-z])(?:{_LANGUAGES})(?![a-z])", re.I)
_DATABASE = re.compile(
    r"\b(?:database|db|warehouse|postgres\w*|sqlite|bigquery|snowflake|clickhouse|duckdb|graphql"
    r"|neo4j)\b|データベース",
    re.I,
)
_SEARCH_TERMS = re.compile(r"search|keyword|natural.language|\bterms?\b|検索|キーワード", re.I)
_NOT_RUN = vocabulary("id name path file url type language dir version hash key timeout")
_EXECUTES = re.compile(r"\b(?:execut|runs?\b|eval(?:s|uated)?\b|exec\b)|実行|执行", re.I)


def code_kinds(tool: ParsedTool) -> set[str]:
    """Which of "shell", "sql" and "code" a caller may pass, erring towards finding them."""
    about = f"{' '.join(tool.pieces)} {tool.description}"
    fields = [field for field in tool.inputs if field.takes_text]
    kinds = {kind for field in fields if (kind := _code_kind(field, about))}
    if fields and "command" in about.lower() and _SAYS_SHELL.search(about):
        kinds.add("shell")
    # A choice such as `kind = "shell"` says how the text beside it is taken.
    if any(field.words[-1:] and field.words[-1] in _PAYLOADS for field in fields):
        choices = (field for field in tool.inputs if "language" not in field.words)
        kinds.update(filter(None, (_offered_kind(v) for field in choices for v in field.values)))
    return kinds


def _offered_kind(value: str) -> str | None:
    text = " ".join(split_name(value[:60])) if value.isascii() else value[:60].lower()
    return "shell" if text in _SHELLS else "sql" if text == "sql" else _stated_kind(text)


def _code_kind(field: Field, about: str) -> str | None:
    words = pieces_of(field.name) or ("",)
    if words[-1] in _NOT_RUN:
        return None
    heads = {words[-1], *(words[-2:-1] if words[-1] in _WRAPPERS else ())}
    said = field.text[:200] or passage_on(field.name, about)[:200].lower()
    stated = _stated_kind(said)
    if heads & _SHELL_NAMES or stated == "shell":
        return "shell"
    if heads & _SQL_NAMES or words[0] == "sql" or stated == "sql":
        return "sql"
    if heads & _MAYBE_SQL:
        own = f"{about[:200]} {said}"
        if (
            _SQL.search(own) or re.search(r"\bselect .* from\b", said)
        ) and not _SEARCH_TERMS.search(said):
            return "sql"
        if _DATABASE.search(own) and not _SEARCH_TERMS.search(own):
            return "sql"
    if not (heads & _CODE_NAMES or stated == "code"):
        if not heads & _MAYBE_CODE or _OTHER_CODES.search(f"{field.name} {said}"):
            return None
        own = f"{about[:200]} {said}"
        if not (_EXECUTES.search(own) or ("expression" in heads and _NAMES_LANGUAGE.search(own))):
            return None
    inspects = not _INSPECTING.difference({"check"}).isdisjoint(split_name(about)[:3])
    return None if inspects and not _EXECUTES.search(f"{about} {said}") else "code"


@lru_cache(maxsize=512)
def _stated_kind(note: str) -> str | None:
    patterns = ("shell", _TAKES_SHELL), ("sql", _TAKES_SQL), ("code", _TAKES_CODE)
    return next((kind for kind, pattern in patterns if pattern.search(note)), None)


def narrowed(definition: Definition, fixed: JsonObject) -> Definition:
    """The definition of what is left to do, once some parameters are fixed."""
    parameters = dict(definition.parameters)
    for name in parameters.keys() & fixed.keys():
        if fixed[name] is False or fixed[name] is None:
            del parameters[name]
        elif isinstance(fixed[name], str):
            parameters[name] = {"const": fixed[name], "description": described(parameters[name])}
    name, description = definition.name, definition.description
    choice = operation_choice(definition)
    if choice and isinstance(job := fixed.get(choice.parameter), str) and name_verbs(job):
        others = {stem(verb) for value in choice.values for verb in name_verbs(value)}
        others -= set(map(stem, name_verbs(job)))

        def is_about_the_job(text: str) -> bool:
            return others.isdisjoint(map(stem, [*split_name(text), *cjk_verbs(text)]))

        # The first sentence speaks of all the jobs together.
        description = ". ".join([job, *filter(is_about_the_job, sentences(description)[1:])])
        kept = (p for p in split_name(name) if RISK_OF_VERB.get(p) is not Risk.WRITE)
        is_destructive = any(RISK_OF_VERB[verb] is Risk.DESTRUCTIVE for verb in name_verbs(name))
        name = name if is_destructive else "_".join([job, *kept])
        parameters = {
            key: schema
            for key, schema in parameters.items()
            if key != choice.parameter and is_about_the_job(f"{key} {described(schema)}")
        }
    schema = definition.input_schema if isinstance(definition.input_schema, dict) else {}
    schema = schema | {"properties": parameters}
    return replace(definition, name=name, description=description, input_schema=schema)

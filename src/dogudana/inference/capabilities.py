"""What a tool's parameters let its caller do: choose the operation, or run code."""

import re
from functools import lru_cache
from typing import NamedTuple

from dogudana.core import Definition
from dogudana.inference.paths import takes_text
from dogudana.inference.verbs import RISK_OF_VERB, cjk_verbs, name_verbs
from dogudana.schema.parameters import described, passage_on, pieces_of
from dogudana.schema.prose import stated_choices
from dogudana.schema.walk import alternatives, listed
from dogudana.text.words import split_name, vocabulary

_PLAIN_SELECTORS = vocabulary("action operation op 操作 アクション")
_SELECTORS = _PLAIN_SELECTORS | vocabulary("command cmd method mode verb subcommand")
_LIST = re.compile(r"\b\w+(?:['`\"]?(?:, (?:or |and )?| or | and | ?[/|、・] ?)['`\"]?\w+)+")
_FILTERING = vocabulary("list search find count check")
_INSPECTING = vocabulary("validate explain estimate check format lint")
_CODE_WORDS = vocabulary("sql query statement command cmd code script function javascript")
_SQL = re.compile(r"(?i:\b(?:\w*sql|cypher)\b)|SQL|\bSELECT\b")
_RUNS = re.compile(r"\b(?:execut|runs?\b|eval|exec\b|shell|bash)|実行|执行", re.I)
_SAYS_SHELL = re.compile(
    r"(?:run|execute)s? (?:an? |any |arbitrary )*(?:shell|bash|terminal) command", re.I
)
_OTHER_CODES = re.compile(
    r"(?:country|currency|language|postal|zip|status|stock|auth\w*|error|promo|area)[ _]?code", re.I
)


class Choice(NamedTuple):
    """A parameter that selects what the tool does."""

    parameter: str
    values: list[str]
    """Empty if the definition does not say which there are."""
    complete: bool = True
    """False if the values were only gathered from prose, which may leave some out."""


def operation_choice(definition: Definition) -> Choice | None:
    if not _FILTERING.isdisjoint(name_verbs(definition.name)[:1]):
        return None  # In `list_audit_events`, an action is something to filter by.
    for name, schema in definition.parameters.items():
        word = name.lower().removesuffix("type").rstrip("_")
        # A bare `type` is a kind of thing, unless the tool has no verb of its own.
        if word not in _SELECTORS and (name != "type" or name_verbs(definition.name)):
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


@lru_cache(maxsize=16384)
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

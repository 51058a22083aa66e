"""A proposed design for a shelf: `[tools.*]` overlays, read and checked before any request."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from dogudana.audit.engine import audit
from dogudana.config.settings import ShelfSettings, is_pattern
from dogudana.config.shelf_file import checked
from dogudana.core import JsonObject, Severity, Tool
from dogudana.evals.guard_check import loosened_guards, successions
from dogudana.evals.prepare import reachable_tools
from dogudana.evals.structured_output import definition_tokens
from dogudana.evals.variants import with_overlays
from dogudana.shelf import Shelf
from dogudana.text import Message, Phrase, SetupError
from dogudana.text.phrases import lines

TOOL_KEYS = ("name", "description", "hidden", "from", "parameters")
CONSTRAINTS = (
    *("enum", "type", "format", "pattern", "items", "uniqueItems"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
)
PARAMETER_KEYS = ("name", "description", "examples", "required", "hidden", "fixed", *CONSTRAINTS)

REFUSED = Phrase("{source} was refused:\n{faults}", "{source} は受け付けられません:\n{faults}")
NOT_TOML = Phrase("It is not TOML: {reason}", "TOML として読めません: {reason}")
ONLY_TOOLS = Phrase(
    "It must hold [tools.KEY] tables, and nothing else.",
    "[tools.キー] のテーブルだけを、一つ以上書いてください。",
)
AT = Phrase("[tools.{key}]: {fault}", "[tools.{key}]: {fault}")
KEY_NOT_ALLOWED = Phrase(
    "a proposal can't set `{name}`. It may set: {allowed}.",
    "提案では `{name}` を指定できません。指定できるキー: {allowed}。",
)
NOT_OFFERED = Phrase(
    "`{name}` is not among the tools that may be changed: {keys}.",
    "`{name}` は変更できるツールではありません。変更できるツール: {keys}。",
)
KEY_TAKEN = Phrase(
    "a part needs a key that no tool or table has yet.",
    "分割したツールには、どのツールやテーブルにも使われていないキーが必要です。",
)
BAD_NAME = Phrase(
    "`{name}` must be 1 to 64 letters, digits, `_` or `-`.",
    "`{name}` は、英数字、`_`、`-` の 1〜64 文字にしてください。",
)
NEW_ERROR = Phrase(
    "The audit finds a new error ({rule}) in {tool}: {message}",
    "監査で {tool} に新しいエラー（{rule}）が見つかりました: {message}",
)
UNCHANGED = Phrase(
    "It changes nothing that a model sees.", "モデルに見えるものが何も変わりません。"
)

_FENCED = re.compile(r"\s*```(?:toml)?\s*\n(.*)\n```\s*", re.DOTALL)
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True, slots=True)
class Proposal:
    source: str
    """The file or the model that it came from."""
    overlays: JsonObject
    """The keys of each `[tools.X]`, as they would be written."""
    shelf: Shelf
    """As it would then be."""
    tokens: int
    """Of the definitions."""


def as_toml(overlays: JsonObject) -> str:
    return tomlkit.dumps({"tools": overlays})


def read_proposal(
    text: str, source: str, shelf: Shelf, tools: Sequence[Tool], role: str | None
) -> Proposal:
    """`tools` are those that it may change. Raises `SetupError`, with every fault that is found."""

    def refuse_any(faults: Iterator[Message]) -> None:
        if found := list(faults):
            raise SetupError(REFUSED(source=source, faults=lines(found)))

    try:
        document = tomllib.loads(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text)
    except (ValueError, RecursionError) as error:
        raise SetupError(REFUSED(source=source, faults=NOT_TOML(reason=error))) from None
    if document.keys() != {"tools"} or not document["tools"]:
        raise SetupError(REFUSED(source=source, faults=ONLY_TOOLS))
    checked(ShelfSettings, document, source, Path.cwd(), text)
    overlays = document["tools"]
    refuse_any(
        AT(key=key, fault=fault)
        for key, table in overlays.items()
        for fault in _faults_in_table(key, table, shelf, tools)
    )
    # A part's risk is inferred afresh from its name, and only a person may lower a risk.
    for old, new in successions(shelf, with_overlays(shelf, overlays)):
        if old and new.key in overlays and new.policy.risk.level < old.policy.risk.level:
            overlays[new.key]["risk"] = old.policy.risk.value
    proposed = with_overlays(shelf, overlays)
    refuse_any(_misfits(shelf, proposed))
    refuse_any(AT(key=key, fault=fault) for key, fault in loosened_guards(shelf, proposed))
    refuse_any(_new_errors(shelf, proposed))
    before, after = ([t.definition for t in reachable_tools(s, role)] for s in (shelf, proposed))
    if before == after:
        raise SetupError(REFUSED(source=source, faults=UNCHANGED))
    return Proposal(source, overlays, proposed, definition_tokens(after))


def _faults_in_table(
    key: str, table: JsonObject, shelf: Shelf, tools: Sequence[Tool]
) -> Iterator[Message]:
    parameters = table.get("parameters", {}).values()
    for keys, allowed in [(table, TOOL_KEYS), *((each, PARAMETER_KEYS) for each in parameters)]:
        for name in keys:
            if name not in allowed:
                yield KEY_NOT_ALLOWED(name=name, allowed=", ".join(allowed))
        if "name" in keys and not _NAME.fullmatch(keys["name"]):
            yield BAD_NAME(name=keys["name"])
    offered = [tool.key for tool in tools]
    if (whole := table.get("from", key)) not in offered or is_pattern(key):
        yield NOT_OFFERED(name=whole, keys=", ".join(offered))
    if "from" in table:
        if not _NAME.fullmatch(key):
            yield BAD_NAME(name=key)
        if key in shelf.settings.tools or any(key == tool.key for tool in shelf.catalog.tools()):
            yield KEY_TAKEN()


def _misfits(shelf: Shelf, proposed: Shelf) -> Iterator[Message]:
    known = [(key, fault.phrase, fault.values.get("name")) for key, fault in shelf.catalog.stale]
    for key, fault in proposed.catalog.stale:
        if (key, fault.phrase, fault.values.get("name")) not in known:
            yield AT(key=key, fault=fault)
    yield from proposed.catalog.toolset.clashes


def _new_errors(shelf: Shelf, proposed: Shelf) -> Iterator[Message]:
    """By the source's name for each tool, which a rename or a split leaves as it is."""

    def errors(one: Shelf) -> dict[tuple[str, str | None], Message]:
        sources = {tool.name: tool.offer.definition.name for tool in one.catalog.tools()}
        return {
            (f.rule, sources.get(f.tool or "")): NEW_ERROR(
                rule=f.rule, tool=f.tool or one.name, message=f.message
            )
            for f in audit(one).findings
            if f.severity is Severity.ERROR
        }

    known = errors(shelf)
    return (fault for place, fault in errors(proposed).items() if place not in known)

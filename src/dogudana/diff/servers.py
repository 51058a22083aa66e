"""Comparing all that servers tell a model: tools, prompts and instructions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

from dogudana.core import Definition, JsonObject, Snapshot, compact
from dogudana.core.pointers import below
from dogudana.diff.changes import Change, Kind, edit_of
from dogudana.diff.renames import likely_renames
from dogudana.diff.schemas import INPUT, schema_changes
from dogudana.diff.tools import differences, tool_changes
from dogudana.schema.walk import listed, without
from dogudana.text import Phrase, count_tokens

NEW_TOOL = Phrase("The tool is new.", "新しいツールです。")
LOST_TOOL = Phrase("The tool was removed.", "ツールが削除されました。")
RENAMED_TO = Phrase(
    "The tool was removed. It was probably renamed to {name}.",
    "ツールが削除されました。{name} に名前が変わったようです。",
)
RENAMED_FROM = Phrase(
    "The tool is new. It is probably {name}, renamed.",
    "新しいツールです。{name} の名前が変わったもののようです。",
)
SERVER_RENAMED = Phrase(
    "The server {old} was probably renamed to {new}, and is compared with it.",
    "サーバー {old} は {new} に名前が変わったようです。両者を比較しています。",
)
PROMPT = Phrase("The prompt {name}", "プロンプト {name}")


@dataclass(frozen=True)
class Diff:
    """Both sides go by server name."""

    old: Mapping[str, Snapshot]
    new: Mapping[str, Snapshot]
    is_as_served: bool = False
    """Whether the definitions are the shelf's, with overlays, and not the servers' own."""

    @cached_property
    def changes(self) -> list[Change]:
        former = _former_names(self.old, self.new)
        names = sorted({*self.old, *self.new} - {*former.values()})
        changes: list[Change] = []
        for name in names:
            old = self.old.get(former.get(name, name), Snapshot())
            own = [*_changes(old, self.new.get(name, Snapshot()))]
            if name in former:  # Breaking, since a lock holds the tools of a name that it lacks.
                own.insert(
                    0, Change("", Kind.BREAKING, "", SERVER_RENAMED(old=former[name], new=name))
                )
            changes += (replace(one, server=name) if len(names) > 1 else one for one in own)
        return changes

    @cached_property
    def tokens(self) -> tuple[int, int]:
        """What the definitions cost, before and after, each counted as the audit does."""
        count = cache(count_tokens)
        before, after = (
            sum(count(_as_sent(tool)) for server in side.values() for tool in server.tools.values())
            for side in (self.old, self.new)
        )
        return before, after


def _as_sent(tool: Definition) -> str:
    described = {"description": tool.description} if tool.description else {}
    return compact({"name": tool.name, **described, "inputSchema": tool.input_schema})


def _former_names(old: Mapping[str, Snapshot], new: Mapping[str, Snapshot]) -> dict[str, str]:
    """Of each new server that has most of its tools' names in common with one that is gone."""
    pairs = []
    for was, name in product(old.keys() - new.keys(), new.keys() - old.keys()):
        these, those = old[was].tools.keys(), new[name].tools.keys()
        if (share := len(these & those) / (len(these | those) or 1)) > 0.5:
            pairs.append((-share, was, name))
    former: dict[str, str] = {}
    for _, was, name in sorted(pairs):
        if was not in former.values():
            former.setdefault(name, was)
    return former


def _changes(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    renames = likely_renames(
        [tool for name, tool in old.tools.items() if name not in new.tools],
        [tool for name, tool in new.tools.items() if name not in old.tools],
    )
    former = {name: old_name for old_name, name in renames.items()}
    for name in sorted({*old.tools, *new.tools}):
        if name not in new.tools:
            message = RENAMED_TO(name=renames[name]) if name in renames else LOST_TOOL()
            yield Change(name, Kind.BREAKING, "", message)
        elif name not in old.tools:
            message = RENAMED_FROM(name=former[name]) if name in former else NEW_TOOL()
            yield Change(
                name, Kind.ADDED, "", message, None, without(new.tools[name].to_mcp(), "name")
            )
        else:
            yield from tool_changes(old.tools[name], new.tools[name])
    for name, was, now in differences(dict(old.prompts), dict(new.prompts)):
        pointer, message = below("/prompts", name), edit_of(PROMPT(name=name), was, now)
        if was is None or now is None:
            kind = Kind.ADDED if was is None else Kind.BREAKING
            yield Change("", kind, pointer, message, None, now and without(now, "name"))
        else:
            yield from _prompt_changes(was, now, pointer)
    if (was := old.instructions or None) != (now := new.instructions or None):
        yield Change("", Kind.WORDING, "/instructions", edit_of("instructions", was, now), was, now)


def _prompt_changes(old: JsonObject, new: JsonObject, at: str) -> Iterator[Change]:
    for change in schema_changes("", _as_schema(old), _as_schema(new), INPUT):
        place = change.pointer.removeprefix(INPUT).removeprefix("/properties")
        yield replace(change, pointer=f"{at}/arguments{place}")
    for key, was, now in differences(without(old, "arguments"), without(new, "arguments")):
        yield Change("", Kind.WORDING, below(at, key), edit_of(key, was, now), was, now)


def _as_schema(prompt: JsonObject) -> JsonObject:
    """Its arguments, so that they are compared as a tool's are."""
    named = {str(one.get("name")): one for one in listed(prompt, "arguments") if type(one) is dict}
    return {
        "properties": {name: without(one, "name", "required") for name, one in named.items()},
        "required": [name for name, one in named.items() if one.get("required")],
    }

"""Comparing all that servers tell a model: tools, prompts and instructions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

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
PROMPT = Phrase("The prompt {name}", "プロンプト {name}")


@dataclass(frozen=True)
class Diff:
    """Both sides go by server name."""

    old: Mapping[str, Snapshot]
    new: Mapping[str, Snapshot]

    @cached_property
    def changes(self) -> list[Change]:
        names = sorted({*self.old, *self.new})
        return [
            replace(change, server=name) if len(names) > 1 else change
            for name in names
            for change in _changes(self.old.get(name, Snapshot()), self.new.get(name, Snapshot()))
        ]

    @cached_property
    def tokens(self) -> tuple[int, int]:
        """What the tools cost on every round, before and after, counted as the audit does."""
        count = cache(count_tokens)
        before, after = (
            sum(count(_as_sent(tool)) for server in side.values() for tool in server.tools.values())
            for side in (self.old, self.new)
        )
        return before, after


def _as_sent(tool: Definition) -> str:
    described = {"description": tool.description} if tool.description else {}
    return compact({"name": tool.name, **described, "inputSchema": tool.input_schema})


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

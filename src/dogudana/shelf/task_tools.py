"""Task-level tools: what `uses` names, and the risk and approval that follow from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from dogudana.core import Part, Tool, digest
from dogudana.shelf.overlay import Overlay
from dogudana.text import Message, Phrase, nearest

NO_PART = Phrase(
    "it uses `{name}`, which is not on the shelf (nearest: {nearest}).",
    "シェルフにない `{name}` を uses に指定しています (近い名前: {nearest})。",
)


class PartFinder:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = tools

    def named(self, name: str, task: Tool) -> list[Tool]:
        """By its own source's name for it, else the shelf file's, else the model's."""
        tools = self._by_any_name.get(name, [])
        return (
            [t for t in tools if t.source is task.source and t.offer.definition.name == name]
            or [t for t in tools if t.key == name]
            or [t for t in tools if t.name == name]
        )

    def missing(self) -> Iterator[tuple[str, Message]]:
        """For each part that is not on the shelf, its task's key and a message."""
        for task in self._tools:
            for name in task.policy.uses:
                if not self.named(name, task):
                    close = nearest(name, (tool.key for tool in self._tools), limit=1, cutoff=0)
                    yield task.key, NO_PART(name=name, nearest=", ".join(close) or "-")

    @cached_property
    def _by_any_name(self) -> dict[str, list[Tool]]:
        index: dict[str, list[Tool]] = {}
        for tool in self._tools:
            for name in {tool.offer.definition.name, tool.key, tool.name}:
                index.setdefault(name, []).append(tool)
        return index


def with_parts(task: Tool, overlay: Overlay, finder: PartFinder) -> Tool:
    own = [(name, tool) for name in task.policy.uses for tool in finder.named(name, task)]
    reached = [tool for _, tool in own]
    for tool in reached:  # It grows, to the parts of parts.
        inner = (one for name in tool.policy.uses for one in finder.named(name, tool))
        reached += (one for one in dict.fromkeys(inner) if one not in reached)
    risk = max((tool.policy.risk for tool in (task, *reached)), key=lambda risk: risk.level)
    is_gated = any(tool.policy.needs_approval for tool in reached)
    task = overlay.at_least(risk if risk is not task.policy.risk else None, is_gated).tool()
    named = [*own, *(("", tool) for tool in reached[len(own) :])]
    parts = tuple(
        Part(name, t.server, t.key, t.name, t.policy.risk, digest(t.offer.definition.to_mcp()))
        for name, t in named
    )
    gated = (task, *(tool for tool in reached if tool.policy.needs_approval))
    standing = all(tool.policy.standing_approval for tool in gated)
    return replace(task, policy=replace(task.policy, parts=parts, standing_approval=standing))

"""Tries changes on a copy of the shelf, so that none is offered that would do harm."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cached_property
from typing import NamedTuple

from dogudana.audit.engine import scope_of
from dogudana.audit.rules import chosen_rules
from dogudana.config.settings import ToolSettings
from dogudana.core import JsonObject, Severity, Tool
from dogudana.insights.insight import joined
from dogudana.shelf import Shelf
from dogudana.text import Message, Phrase

WORSE_AUDIT = Phrase(
    "No change is offered: with the usual one, the audit would report `{rule}`.",
    "通常の変更では監査で `{rule}` が指摘されるため、変更は提案しません。",
)
MOVES_GUARD = Phrase(
    "No change is offered: the usual one would alter how {tool} is guarded, or who may call it.",
    "通常の変更では {tool} のガードや呼び出せる範囲が変わるため、変更は提案しません。",
)
NAME_IS_USED = Phrase(
    "No change is offered: your own guards or agents may know {tool} by its present name.",
    "独自のガードやエージェントが {tool} を今の名前で参照している可能性があるため、"
    "変更は提案しません。",
)

_MAY_DIFFER = {
    *("timeout", "rate", "max_tokens", "sets_max_tokens", "renamed", "risk_basis"),
    *("needs_approval", "approval_if", "standing_approval", "parts", "secret"),  # Compared apart.
}


class Edit(NamedTuple):
    """Keys for the table `[tools.KEY]`."""

    key: str
    keys: JsonObject


class Trial:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._accepted: list[Edit] = []

    def objections(self, edits: Sequence[Edit], depth: float = math.inf) -> list[Message | None]:
        """One for each edit. Those with none are harmless together, and with all earlier ones.

        Each try costs a whole audit, so all are tried at once, and bisected down to `depth`.
        """
        if not edits:
            return []
        if (objection := self._objection([*self._accepted, *edits])) is None:
            self._accepted += edits
        elif len(edits) > 1 and depth:
            halves = edits[: len(edits) // 2], edits[len(edits) // 2 :]
            return [each for half in halves for each in self.objections(half, depth - 1)]
        return [objection] * len(edits)

    def _objection(self, edits: Sequence[Edit]) -> Message | None:
        shelf, changed = self._shelf, _edited(self._shelf, edits)
        relaxed = {key for key, keys in edits if keys.keys() & {"approval", "approval_if"}}
        before = {(tool.server, tool.key): tool for tool in _tools(shelf)}
        for new in _tools(changed):
            old = before[new.server, new.key]
            if old.name != new.name and must_keep_name(shelf, old):
                return NAME_IS_USED(tool=old.name)
            asks_alike = new.key in relaxed or _approval(old) == _approval(new)
            if not asks_alike or _guards(old, shelf) != _guards(new, changed):
                return MOVES_GUARD(tool=old.name)
        added = _findings(changed) - self._findings
        return WORSE_AUDIT(rule=next(iter(added))[0]) if added else None

    @cached_property
    def _findings(self) -> Counter[tuple[str, Severity, str | None]]:
        return _findings(self._shelf)


def _edited(shelf: Shelf, edits: Iterable[Edit]) -> Shelf:
    tables = dict(shelf.settings.tools)
    tools = {tool.key: tool for tool in shelf.catalog.usable()}
    texts: dict[str, str] = {}
    for key, keys in edits:
        if text := str(keys.get("description", "")):
            texts[key] = joined(tools[key], texts.get(key, text), text)
            keys = keys | {"description": texts[key]}
        tables[key] = tables.get(key, ToolSettings()).under(ToolSettings.model_validate(keys))
    return shelf.with_settings(shelf.settings.model_copy(update={"tools": tables}))


def _tools(shelf: Shelf) -> list[Tool]:
    return [*shelf.catalog.overlaid.tools, *shelf.catalog.overlaid.internal]


def must_keep_name(shelf: Shelf, tool: Tool) -> bool:
    """A user's guard is code, which may test for any name."""
    is_chosen = any(agent.tool_choice == tool.name for agent in shelf.settings.agents.values())
    return is_chosen or not all(guard.sees_own_names for guard in shelf.guards_of(tool))


def _approval(tool: Tool) -> object:
    return tool.policy.needs_approval, tool.policy.approval_if, tool.policy.standing_approval


def _guards(tool: Tool, shelf: Shelf) -> object:
    """What a new name or text could move, by way of a role's patterns, `uses` or an inference."""
    policy = tool.policy
    return (
        [role for role in shelf.settings.roles if shelf.catalog.allows(tool, role)],
        [(part.used_as, part.server, part.key) for part in policy.parts],
        policy.secret & tool.offer.definition.parameters.keys(),
        [getattr(policy, field.name) for field in fields(policy) if field.name not in _MAY_DIFFER],
    )


def _findings(shelf: Shelf) -> Counter[tuple[str, Severity, str | None]]:
    """Place by place, since a report folds like findings into one, which would hide a new place.

    Each also counts at every milder severity, so that one that turns milder is not new.
    """
    scope, worst_first = scope_of(shelf), list(Severity)
    return Counter(
        (rule.name, severity, hit.tool.table if hit.tool else None)
        for rule in chosen_rules(ignore=shelf.settings.ignore)
        for hit in rule.check(scope)
        if not (hit.tool and rule.name in hit.tool.policy.ignore)
        for severity in worst_first[worst_first.index(hit.severity or rule.severity) :]
    )

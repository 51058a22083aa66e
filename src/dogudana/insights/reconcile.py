"""Makes one plan of the insights: any of its changes can be made, or all of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dogudana.core import JsonObject
from dogudana.insights.evidence import Evidence
from dogudana.insights.insight import Insight, State, joined, overlay
from dogudana.insights.trial import Edit, Trial
from dogudana.text import Phrase

ALREADY_MADE = Phrase(
    "The shelf has this change already. Look at a later period to see whether it helped.",
    "この変更は適用済みです。効果は、適用後の期間に絞って確認してください。",
)
COVERED = Phrase(
    "The change under `{kind}` for {tool} answers this too.",
    "{tool} の `{kind}` の変更が、これにも対応します。",
)
WAITS = Phrase(
    "First decide on the change under `{kind}` for {tool}, which bears on this.",
    "先に、これに影響する {tool} の `{kind}` の変更を検討してください。",
)


def reconciled(insights: Sequence[Insight], evidence: Evidence) -> list[Insight]:
    plan = [
        one.without_change(State.MADE, ALREADY_MADE())
        if one.state is State.OPEN and not one.change
        else one
        for one in insights
    ]
    trial = Trial(evidence.shelf)
    # What the rest must yield to is tried first, since nothing yields to a change that is withheld.
    plan = _tried(plan, [n for n, one in enumerate(plan) if _is_sweeping(one)], trial)
    plan = list(_yielding(plan))
    plan = _tried(plan, [n for n, one in enumerate(plan) if _is_detail(one)], trial)
    # Unused tools may be hundreds, and no harm comes of keeping a few too many.
    plan = _tried(plan, [n for n, one in enumerate(plan) if one.tool is None], trial, depth=3)
    return _one_change_a_setting(plan, evidence)


def _edits(insight: Insight) -> list[Edit]:
    return [Edit(*table) for table in insight.change.get("tools", {}).items()]


def _is_sweeping(insight: Insight) -> bool:
    """Whether it hides its tool, or renames a parameter that other advice would call by name."""
    return insight.tool is not None and any(
        "hidden" in keys or any("name" in one for one in keys.get("parameters", {}).values())
        for _, keys in _edits(insight)
    )


def _is_detail(insight: Insight) -> bool:
    return insight.tool is not None and not _is_sweeping(insight)


def _tried(
    plan: Sequence[Insight], which: Sequence[int], trial: Trial, depth: float = math.inf
) -> list[Insight]:
    plan = list(plan)
    objections = iter(trial.objections([edit for n in which for edit in _edits(plan[n])], depth))
    for n in which:
        verdicts = [(edit, next(objections)) for edit in _edits(plan[n])]
        if kept := dict(edit for edit, objection in verdicts if objection is None):
            plan[n] = replace(plan[n], change={"tools": kept})
        elif verdicts and (objection := verdicts[0][1]):
            plan[n] = plan[n].without_change(State.WITHHELD, objection)
    return plan


def _yielding(plan: Sequence[Insight]) -> Iterator[Insight]:
    sweeping = {one.tool: one for one in reversed(plan) if _is_sweeping(one)}
    for one in plan:
        rivals = (sweeping[name] for name in (one.tool, *one.related) if name in sweeping)
        if one.change and (first := next(rivals, one)) is not one:
            yield one.without_change(State.COVERED, WAITS(kind=first.kind, tool=first.tool))
        else:
            yield one


def _one_change_a_setting(plan: list[Insight], evidence: Evidence) -> list[Insight]:
    """Two snippets for one description would each undo the other, so the first says it all."""
    holders: dict[tuple[str, ...], int] = {}
    for n, one in enumerate(plan):
        if one.tool is None or not (edits := _edits(one)):
            continue
        [(key, keys)] = edits
        if (held := holders.setdefault((key, *_setting(keys)), n)) == n:
            continue
        first = plan[held]
        if "description" in keys:
            tool, text = evidence.tools[one.tool], _edits(first)[0].keys["description"]
            text = joined(tool, text, keys["description"])
            plan[held] = replace(first, change=overlay(tool, description=text))
        plan[n] = one.without_change(State.COVERED, COVERED(kind=first.kind, tool=first.tool))
    return plan


def _setting(keys: JsonObject) -> tuple[str, ...]:
    return (*keys, *keys.get("parameters", ()))

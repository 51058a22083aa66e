"""Whether a redesigned shelf guards every tool as well as before.

Resolved policies are compared, not keys: a new name alone can leave a role or match a pattern.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import fields, replace

from dogudana.config.settings import NOTES, ParameterSettings
from dogudana.config.tool_tables import ToolTables
from dogudana.core import Json, Policy, Tool
from dogudana.core.policy import PathKind
from dogudana.evals.argument_match import is_default, is_valid
from dogudana.insights.trial import must_keep_name
from dogudana.schema.walk import alternatives, listed
from dogudana.shelf import Shelf
from dogudana.shelf.toolset import authors_settings
from dogudana.text import Message, Phrase

BROUGHT_BACK = Phrase(
    "it would serve a tool that the shelf does not serve now.",
    "今はシェルフにないツールを配信することになります。",
)
CHANGES_GUARD = Phrase("it would change the guard `{guard}`.", "ガード `{guard}` が変わります。")
CHANGES_ROLE = Phrase(
    "as `{name}` it would join or leave the role {role}, whose tools are {patterns}.",
    "`{name}` にすると、ロール {role}（ツール: {patterns}）で使えるかどうかが変わります。",
)
NAME_IS_USED = Phrase(
    "it must keep the name `{name}`, which a guard of yours or an agent may go by.",
    "独自のガードやエージェントが参照している可能性があるため、名前 `{name}` は変えられません。",
)
SPLITS_A_COUNT = Phrase(
    "it can't be split, since each part would count `rate` and `once` for itself.",
    "`rate` と `once` が分割後のツールごとに数えられてしまうため、分割できません。",
)
LOOSENS = Phrase(
    "it would loosen `{keyword}` of the parameter `{name}`.",
    "引数 `{name}` の `{keyword}` が緩くなります。",
)
GUARDED_PARAMETER = Phrase(
    "a guard reads the parameter `{name}`, so the model must still be able to give it.",
    "引数 `{name}` はガードが参照するため、モデルから隠せません。",
)
BAD_FIXED = Phrase(
    "`{name}` may be fixed only to its default or its one choice, or in a part to a valid value.",
    "`{name}` を固定できるのは、既定値か唯一の選択肢、分割したツールでは有効な値だけです。",
)

_JUDGED_APART = {
    *("risk", "risk_basis", "needs_approval", "takes_dry_run"),
    *("renamed", "fixed", "hidden", "secret", "parts", "paths"),
}
"""Every other field of a policy must stay as it is."""


def successions(shelf: Shelf, proposed: Shelf) -> Iterator[tuple[Tool | None, Tool]]:
    """Each tool of the proposed shelf, after the tool that it was made from."""
    before = {(t.server, t.offer.definition.name, t.key): t for t in _every_tool(shelf)}
    for new in _every_tool(proposed):
        table = proposed.settings.tools.get(new.key)
        keys = (new.key, table and table.from_)
        olds = (before.get((new.server, new.offer.definition.name, key or "")) for key in keys)
        yield next(filter(None, olds), None), new


def loosened_guards(shelf: Shelf, proposed: Shelf) -> Iterator[tuple[str, Message]]:
    """The key of each table that is at fault, and why."""
    pairs = list(successions(shelf, proposed))
    successors = Counter(old for old, _ in pairs)
    for old, new in pairs:
        if old is None:
            yield new.key, BROUGHT_BACK()
            continue
        faults = [CHANGES_GUARD(guard=guard) for guard in _changed_guards(old, new)]
        faults += _parameter_faults(old, new, _overlays(shelf, old), _overlays(proposed, new))
        if successors[old] > 1 and is_counted(old):
            faults.append(SPLITS_A_COUNT())
        if new.name != old.name and must_keep_name(shelf, old):
            faults.append(NAME_IS_USED(name=old.name))
        for role, keys in shelf.settings.roles.items():
            if shelf.catalog.allows(old, role) != proposed.catalog.allows(new, role):
                faults.append(CHANGES_ROLE(name=new.name, role=role, patterns=keys.tools))
        yield from ((new.key, fault) for fault in faults)


def is_counted(tool: Tool) -> bool:
    return bool(tool.policy.rate or tool.policy.once)


def guarded_parameters(tool: Tool) -> set[str]:
    policy = tool.policy
    keyed = policy.once if isinstance(policy.once, tuple) else ()
    paths = (name.split(".")[0] for name in policy.within)
    return {*(policy.approval_if or ()), *keyed, *paths, *policy.own_dry_run}


def _every_tool(shelf: Shelf) -> list[Tool]:
    overlaid = shelf.catalog.toolset.overlaid
    return [*overlaid.tools, *overlaid.internal, *overlaid.unlisted]


def _changed_guards(old: Tool, new: Tool) -> Iterator[str]:
    was, now = old.policy, new.policy
    holds = {
        field.name: getattr(was, field.name) == getattr(now, field.name)
        for field in fields(Policy)
        if field.name not in _JUDGED_APART
    }
    sources = old.offer.definition.parameters.keys()
    holds |= {
        "risk": now.risk.level >= was.risk.level,
        "approval": now.needs_approval >= was.needs_approval,
        "dry_run": now.takes_dry_run >= was.takes_dry_run,
        "fixed": all(name in now.fixed and now.fixed[name] == v for name, v in was.fixed.items()),
        "hidden": was.hidden <= now.hidden - (now.fixed.keys() - was.fixed.keys()),
        "secret": was.secret - (was.renamed.keys() - sources) <= now.secret,
        "uses": was.uses == now.uses
        and [(p.server, p.key) for p in was.parts] == [(p.server, p.key) for p in now.parts],
        "within": was.within == now.within and _confines_alike(old, new),
    }
    return (guard for guard, is_held in holds.items() if not is_held)


def _confines_alike(old: Tool, new: Tool) -> bool:
    """A fixed value is no longer judged as a path, so it must be one that can't be a path."""
    was, now = old.policy.paths, new.policy.paths
    if was is None or now is None:
        return was is now
    harmless: dict[str, PathKind] = {
        name: "text"
        for name, value in new.policy.fixed.items()
        if now.kinds.get(name) == "text"
        and (isinstance(value, int | float) or value in _choices(old, name))
    }
    return replace(was, kinds={**was.kinds, **harmless}) == now


def _overlays(shelf: Shelf, tool: Tool) -> dict[str, ParameterSettings]:
    """With those of patterns, of the whole that it is cut from, and of its author."""
    source, server = tool.offer.definition, shelf.settings.servers.get(tool.server)
    key = server.key_of(source.name) if server else source.name
    tables = ToolTables(shelf.settings.tools)
    return tables.of(key, source.parameters, authors_settings(tool.offer))[tool.key].parameters


def _parameter_faults(
    old: Tool, new: Tool, before: dict[str, ParameterSettings], after: dict[str, ParameterSettings]
) -> Iterator[Message]:
    for name, overlay in before.items():
        now = after.get(name, ParameterSettings())
        if overlay.required is True and now.required is not True:
            yield LOOSENS(keyword="required", name=name)
        for keyword, value in overlay.keywords.items():
            if keyword not in NOTES and not _is_as_tight(keyword, now.keywords.get(keyword), value):
                yield LOOSENS(keyword=keyword, name=name)
    for name in sorted((new.policy.hidden - old.policy.hidden) & guarded_parameters(old)):
        yield GUARDED_PARAMETER(name=name)
    for name in sorted(new.policy.fixed.keys() - old.policy.fixed.keys()):
        value, seen_as = new.policy.fixed[name], old.policy.name_for_model(name)
        is_no_choice = is_default(value, seen_as, old.definition) or _choices(old, name) == [value]
        picks_a_job = new.key != old.key and is_valid(value, seen_as, old.definition)
        if name in old.policy.own_dry_run:
            yield GUARDED_PARAMETER(name=name)
        elif not (is_no_choice or picks_a_job):
            yield BAD_FIXED(name=name)


def _choices(tool: Tool, name: str) -> list[Json]:
    schema = tool.definition.parameters.get(tool.policy.name_for_model(name))
    forms = alternatives(schema, tool.definition.input_schema)
    return [choice for form in forms for choice in listed(form, "enum")]


def _is_as_tight(keyword: str, new: Json, old: Json) -> bool:
    if new is None or new == old:
        return new is not None
    if keyword == "enum":
        return all(choice in old for choice in new)
    if keyword.startswith(("min", "max")):
        return bool(new > old if keyword.startswith("min") else new < old)
    return False

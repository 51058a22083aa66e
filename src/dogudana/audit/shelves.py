"""Audits a shelf as its model sees it. No tool is called."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from dogudana.audit.engine import checked_targets, report_on
from dogudana.audit.report import Report
from dogudana.audit.rules import chosen_rules, rule_named
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Tool
from dogudana.shelf.mentions import renamed, with_texts
from dogudana.shelf.shelf import Shelf

_OUR_PARAMETERS = ("dry_run", "response_format")


def audit(
    shelf: Shelf,
    *,
    role: str | None = None,
    targets: Sequence[str] = (),
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
) -> Report:
    """The shelf, or at least its catalog, must be open."""
    scope = scope_of(shelf, role=role, targets=targets)
    rules = chosen_rules(select, [*ignore, *shelf.settings.ignore])
    failures = {
        name: error.message.say(shelf.language) for name, error in shelf.catalog.failures.items()
    }
    return replace(report_on(scope, rules, shelf.language), failures=failures)


def scope_of(shelf: Shelf, *, role: str | None = None, targets: Sequence[str] = ()) -> Scope:
    targets = checked_targets(targets)
    catalog = shelf.catalog
    return Scope(
        [_subject(tool, shelf, targets) for tool in catalog.tools(role)],
        targets,
        {name: catalog.role(name) for name in ([role] if role else shelf.settings.roles)},
        searched=shelf.settings.discovery == "search",
        stale=catalog.stale,
    )


def _subject(tool: Tool, shelf: Shelf, targets: Sequence[str]) -> Subject:
    policy, definition = tool.policy, tool.definition
    if policy.ignore:
        policy = replace(policy, ignore=frozenset(rule_named(name).name for name in policy.ignore))
    if not (shelf.file or tool.offer.function):
        # Whoever audits a bare server or file means to use it as it is, with none of our guards.
        bare = tool.offer.definition
        if is_prefixed := bare.name != tool.name:  # Its client shows it with its server's name.
            change = partial(renamed, names=shelf.catalog.new_names(tool.server))
            bare = with_texts(replace(bare, name=tool.name), change)
        policy = replace(policy, needs_approval=False)
        return Subject(bare, policy, targets, tool.server, has_clients_prefix=is_prefixed)
    ours = frozenset(_OUR_PARAMETERS) - tool.offer.definition.parameters.keys()
    return Subject(definition, policy, targets, tool.server, ours, tool.key)

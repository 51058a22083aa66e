"""The shelf as each role's model sees it, and each tool with its guards."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from dogudana.audit.engine import check, scope_of
from dogudana.audit.rules import chosen_rules
from dogudana.console.request import View, Visit, not_found, skipped
from dogudana.core import Finding, JsonObject, Language, Tool, compact
from dogudana.diff.holds import HOLDS
from dogudana.masking import masked
from dogudana.results.lean_definitions import as_listed, lean
from dogudana.shelf import Shelf
from dogudana.shelf.instructions import instructions
from dogudana.text import VOCABULARY, count_tokens

SHOWN = 100

_SENT = ["name", "description", "inputSchema"]


@dataclass(frozen=True, slots=True)
class Entry:
    tool: Tool
    sent: JsonObject | None
    """None for one that no model is ever sent."""
    tokens: int
    is_listed: bool
    """False for one that the model reaches only by searching, or never."""
    findings: list[Finding]


def listing(visit: Visit) -> View:
    shelf, role = visit.shelf, _role(visit)
    entries, general = _entries(visit, role)
    wanted = visit.fields.get("name", "").strip().casefold()
    values = {
        "roles": list(shelf.settings.roles),
        "role": role,
        "entries": entries,
        "matching": [entry for entry in entries if wanted in entry.tool.name.casefold()],
        "skip": skipped(visit),
        "most": SHOWN,
        "general": general,
        "finding_count": len(general)
        + sum(one.tool == entry.tool.name for entry in entries for one in entry.findings),
        "failures": dict(shelf.catalog.failures),
        "vocabulary": VOCABULARY,
        "instructions": instructions(shelf.catalog, role, shelf.language, None),
    }
    return View("shelf", values)


def one(visit: Visit) -> View:
    shelf, name, role = visit.shelf, visit.fields.get("name"), _role(visit)

    def entry_for(role: str | None) -> Entry | None:
        return next((one for one in _entries(visit, role)[0] if one.tool.name == name), None)

    if not (whole := entry_for(None)):
        raise not_found()
    tool = whole.tool
    values = {
        "tool": tool,
        "entry": entry_for(role),
        "roles": list(shelf.settings.roles),
        "role": role,
        "allowed": [name for name in shelf.settings.roles if shelf.catalog.allows(tool, name)],
        "own_guards": [
            getattr(guard.function, "__name__", type(guard.function).__name__)
            for guard in shelf.guards_of(tool)
        ],
        "holds": HOLDS,
        "folders": {name: str(folder) for name, folder in tool.policy.within.items()},
        "fixed": masked(tool.policy.fixed, tool),
        "defaults": masked(tool.policy.defaults, tool),
    }
    return View("tool", values)


def _role(visit: Visit) -> str | None:
    role = visit.fields.get("role")
    if role is not None and role not in visit.shelf.settings.roles:
        raise not_found()
    return role


def _entries(visit: Visit, role: str | None) -> tuple[list[Entry], list[Finding]]:
    """What the model is sent comes first."""
    catalog = visit.shelf.catalog
    overlaid = catalog.toolset.overlaid
    unseen = () if role else (*overlaid.unlisted, *overlaid.internal)
    tools = dict.fromkeys((*catalog.listed(role), *catalog.usable(role), *unseen))
    return _survey(visit.shelf, role, visit.language, tuple(tools))


@lru_cache(maxsize=16)
def _survey(
    shelf: Shelf, role: str | None, language: Language, tools: tuple[Tool, ...]
) -> tuple[list[Entry], list[Finding]]:
    """Tools compare by identity, so a server that changes its list is audited afresh."""
    findings: defaultdict[str | None, list[Finding]] = defaultdict(list)
    rules = chosen_rules((), shelf.settings.ignore)
    for finding in check(scope_of(shelf, role=role), rules, language):
        for name in (finding.tool, *finding.related):
            findings[name].append(finding)
    listed = shelf.catalog.listed(role)
    definitions = dict(zip(listed, as_listed(listed), strict=True))
    findable = {tool for tool in shelf.catalog.usable(role) if not tool.policy.app_only}
    entries = []
    for tool in tools:
        definition = definitions.get(tool) or (lean(tool) if tool in findable else None)
        whole = definition.to_mcp() if definition else {}
        sent = {key: whole[key] for key in _SENT if key in whole} or None
        tokens = count_tokens(compact(sent)) if sent else 0
        entries.append(Entry(tool, sent, tokens, tool in definitions, findings.pop(tool.name, [])))
    return entries, [one for name, rest in findings.items() for one in rest if one.tool == name]

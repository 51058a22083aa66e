"""The shelf as each role's model sees it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from dogudana.audit.engine import check, scope_of
from dogudana.audit.rules import chosen_rules
from dogudana.console.request import View, Visit, not_found
from dogudana.core import Finding, JsonObject, Language, Tool, compact
from dogudana.shelf import Shelf
from dogudana.text import VOCABULARY, count_tokens

SHOWN = 100

_SENT = ["name", "description", "inputSchema"]


@dataclass(frozen=True, slots=True)
class Entry:
    tool: Tool
    sent: JsonObject
    tokens: int
    is_listed: bool
    """False for one that the model reaches only by searching."""
    findings: list[Finding]


def listing(visit: Visit) -> View:
    shelf, role = visit.shelf, visit.fields.get("role")
    if role is not None and role not in shelf.settings.roles:
        raise not_found()
    tools = dict.fromkeys((*shelf.catalog.usable(role), *shelf.catalog.listed(role)))
    entries, general = _survey(shelf, role, visit.language, tuple(tools))
    wanted = visit.fields.get("name", "").strip().casefold()
    matching = [entry for entry in entries if wanted in entry.tool.name.casefold()]
    return View(
        "shelf",
        {
            "roles": list(shelf.settings.roles),
            "role": role,
            "entries": entries,
            "matching": matching,
            "most": SHOWN,
            "general": general,
            "failures": dict(shelf.catalog.failures),
            "vocabulary": VOCABULARY,
        },
    )


@lru_cache(maxsize=16)
def _survey(
    shelf: Shelf, role: str | None, language: Language, tools: tuple[Tool, ...]
) -> tuple[list[Entry], list[Finding]]:
    """Tools compare by identity, so a server that changes its list is audited afresh."""
    findings: defaultdict[str | None, list[Finding]] = defaultdict(list)
    rules = chosen_rules((), shelf.settings.ignore)
    for finding in check(scope_of(shelf, role=role), rules, language):
        findings[finding.tool].append(finding)
    listed = set(shelf.catalog.listed(role))
    entries = []
    for tool in tools:
        whole = tool.definition.to_mcp()
        sent = {key: whole[key] for key in _SENT if key in whole}
        tokens = count_tokens(compact(sent))
        entries.append(Entry(tool, sent, tokens, tool in listed, findings.pop(tool.name, [])))
    return entries, [finding for rest in findings.values() for finding in rest]

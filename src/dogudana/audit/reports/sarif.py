"""The report for code scanning, in SARIF 2.1.0."""

from collections.abc import Mapping
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from dogudana.audit.report import Report, line_of
from dogudana.audit.reports.common import HOW_TO_DECLARE, declarations
from dogudana.audit.rules import all_rules
from dogudana.core import Finding, JsonObject, Origin, Severity

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}


def as_sarif(report: Report, named_in: Mapping[str, Origin]) -> JsonObject:
    """`named_in` says where each server is named, for findings with no place of their own."""
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary(report.language)},
            "fullDescription": {"text": rule.why.say(report.language)},
            "help": {"text": rule.cure.say(report.language)},
            "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        }
        for rule in all_rules().values()
    ]
    places = {
        tool.name: place
        for tool in report.scope.tools
        if (place := tool.definition.origin or named_in.get(tool.server))
    }
    failures = [{"level": "error", "message": _message(why)} for why in report.failures.values()]
    advice = HOW_TO_DECLARE.say(report.language)
    notes = [
        {"level": "note", "message": _message(f"{advice} {line}")} for line in declarations(report)
    ]
    run = {
        "tool": {"driver": {"name": "dogudana", "version": version("dogudana"), "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures + notes}
        ],
        "results": [_result(finding, places) for finding in report.findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, places: Mapping[str, Origin]) -> JsonObject:
    location: JsonObject = {}
    about_tools = (
        places[name] for name in (finding.tool or "", *finding.related) if name in places
    )
    if place := finding.origin or next(chain(about_tools, places.values()), None):
        location["physicalLocation"] = {
            "artifactLocation": {"uri": _uri(Path(place.file))},
            "region": {"startLine": line_of(finding) or place.line or 1},
        }
    if finding.tool:
        location["logicalLocations"] = [{"name": finding.tool, "kind": "function"}]
    about = f"{finding.tool}: " if finding.tool else ""
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{about}{finding.message} {finding.cure}"),
        "locations": [location] if location else [],
    }


def _message(text: str) -> JsonObject:
    # In SARIF's plain text, brackets make a link and braces a placeholder.
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": text.translate(str.maketrans(escapes))}


def _uri(path: Path) -> str:
    """Relative where it can be, since code scanning matches files from the repository's root."""
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_uri() if path.is_absolute() else quote(path.as_posix())

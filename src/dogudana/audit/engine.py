"""Runs rules over a shelf."""

from collections.abc import Iterable, Sequence

from dogudana.audit.inventory import entry_of
from dogudana.audit.report import Report
from dogudana.audit.rule import Hit, Rule
from dogudana.audit.subject import DEFAULT_TARGETS, Scope
from dogudana.core import Finding, Language, Severity
from dogudana.providers.limits import TARGETS
from dogudana.text import Phrase, SetupError

UNKNOWN_TARGET = Phrase(
    "No target is called `{name}`. The targets are: {known}.",
    "`{name}` というターゲットはありません。指定できるのは {known} です。",
)


def checked_targets(targets: Sequence[str]) -> Sequence[str]:
    for name in targets:
        if name not in TARGETS:
            raise SetupError(UNKNOWN_TARGET(name=name, known=", ".join(TARGETS)))
    return targets or DEFAULT_TARGETS


def report_on(scope: Scope, rules: Iterable[Rule], language: Language) -> Report:
    entries = [entry_of(tool) for tool in scope.tools]
    return Report(entries, check(scope, rules, language), scope, language)


def check(scope: Scope, rules: Iterable[Rule], language: Language = "en") -> list[Finding]:
    """The findings, worst first, without those that a tool's own `ignore` names."""
    findings = [
        _finding(rule, hit, language)
        for rule in rules
        for hit in rule.check(scope)
        if not (hit.tool and rule.name in hit.tool.policy.ignore)
    ]
    rank = {severity: place for place, severity in enumerate(Severity)}
    return sorted(findings, key=lambda finding: rank[finding.severity])


def _finding(rule: Rule, hit: Hit, language: Language) -> Finding:
    return Finding(
        rule=rule.name,
        severity=hit.severity or rule.severity,
        failure=rule.failure,
        tool=hit.tool.name if hit.tool else None,
        message=(hit.says or rule.says).say(language, **hit.values),
        cure=(hit.cure or rule.cure).say(language, **hit.values),
        pointer=hit.pointer,
        related=hit.related,
        origin=hit.tool.definition.origin if hit.tool else None,
    )

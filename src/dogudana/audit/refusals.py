"""Turns breaches of the limits table into hits."""

from collections.abc import Iterable

from dogudana.audit.rule import Hit
from dogudana.audit.subject import Subject
from dogudana.core import Severity
from dogudana.providers.violations import Violation
from dogudana.text import Phrase

AS_FOUND = Phrase("{violation}", "{violation}")


def hits(tool: Subject, *kinds: object) -> Iterable[Hit]:
    found = tool.violations
    return [hit(violation) for violation in found if violation.kind in kinds] if found else ()


def hit(violation: Violation) -> Hit:
    """A limit known only at second hand warns, and never errors."""
    severity = Severity.ERROR if violation.certain else Severity.WARNING
    return Hit(violation.pointer, severity=severity, violation=violation.message)

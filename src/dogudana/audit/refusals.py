"""Turns breaches of the limits table into hits."""

from collections.abc import Iterable

from dogudana.audit.rule import Hit
from dogudana.audit.subject import Subject
from dogudana.core import Severity
from dogudana.providers.violations import Breach
from dogudana.text import Phrase

AS_FOUND = Phrase("{breach}", "{breach}")


def hits(tool: Subject, *kinds: object) -> Iterable[Hit]:
    found = tool.breaches
    return [hit(breach) for breach in found if breach.kind in kinds] if found else ()


def hit(breach: Breach) -> Hit:
    """A limit known only at second hand warns, and never errors."""
    severity = Severity.ERROR if breach.certain else Severity.WARNING
    return Hit(breach.pointer, severity=severity, breach=breach.message)

"""Definitions that an API or a client refuses, cuts or breaks on."""

from collections.abc import Iterable

from dogudana.audit.rule import Example, Hit, sample
from dogudana.audit.subject import Subject
from dogudana.core import JsonObject, Severity
from dogudana.providers.limits import Size
from dogudana.providers.violations import Violation
from dogudana.text import Phrase

AS_FOUND = Phrase("{violation}", "{violation}")
DESCRIPTIONS = (Size.DESCRIPTION, Size.PARAMETER_DESCRIPTION)

# Parts of the examples.
TEXT = {"type": "string"}
LOOKUP = sample("find_customer", email=TEXT, phone=TEXT)
GET_ORDER = sample("get_order", Phrase("Get one order.", "注文を 1 件取得します。"))
VALID = sample("get_order", order_id="Such as ord_81.")
PARAMETERS = VALID["inputSchema"]["properties"]


def lookup_example(*targets: str, **keywords: object) -> Example:
    tool = LOOKUP | {"inputSchema": LOOKUP["inputSchema"] | keywords}
    return Example(tool, targets=targets)


def example_taking(target: str, **parameters: JsonObject) -> Example:
    return Example(sample("tag_order", **parameters), targets=[target])


def example_with_schema(**schema: object) -> Example:
    return Example(VALID | {"inputSchema": schema})


def violation_hits(tool: Subject, *kinds: object) -> Iterable[Hit]:
    found = tool.violations  # Most tools have none, and a dozen rules ask.
    return [hit(one) for one in found if one.kind in kinds] if found else ()


def hit(violation: Violation) -> Hit:
    """A limit known only at second hand warns, and never errors."""
    severity = Severity.ERROR if violation.certain else Severity.WARNING
    return Hit(
        violation.pointer, severity=severity, kind=str(violation.kind), violation=violation.message
    )

"""Audits a file of definitions without a shelf, which takes longer to import than this to run."""

import os
from collections.abc import Iterable, Sequence
from functools import cache

from dogudana.audit.engine import checked_targets, report_on
from dogudana.audit.report import Report
from dogudana.audit.rules import chosen_rules
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Language, Policy
from dogudana.documents.document import read_document
from dogudana.inference.risk import assess
from dogudana.providers.parse import SERVER_KEYS, definitions_in
from dogudana.text import user_path

_SUFFIXES = (".json", ".jsonc", ".jsonl", ".yaml", ".yml")


def audit_file(
    source: str,
    language: Language,
    *,
    targets: Sequence[str] = (),
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
) -> Report | None:
    """The report that a shelf of this one source would get; None if it may be another kind."""
    path = user_path(source)
    if path.suffix not in _SUFFIXES or not os.path.isfile(path):  # noqa: PTH113
        return None
    document = read_document(path)
    if isinstance(document.value, dict) and document.value.keys() & {*SERVER_KEYS, "projects"}:
        return None
    definitions = definitions_in(document)
    targets = checked_targets(targets)
    policy_for = cache(Policy)
    tools = [Subject(one, policy_for(*assess(one)), targets, path.stem) for one in definitions]
    return report_on(Scope(tools, targets), chosen_rules(select, ignore), language)

"""Assertions for the test suites of people who write tools."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from dogudana.audit.engine import open_and_audit
from dogudana.audit.reports.text import render
from dogudana.core import Severity
from dogudana.shelf import Shelf

__all__ = ["assert_clean"]


def assert_clean(
    source: Shelf | str | Path | list[str],
    *,
    fail_on: Literal["error", "warning"] = "warning",
    targets: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> None:
    """Fail, with the text report, unless the audit finds nothing at or above `fail_on`.

    `source` is a shelf that is not open, or whatever `Shelf.load` takes.
    """
    __tracebackhide__ = True
    shelf = source if isinstance(source, Shelf) else Shelf.load(source)
    auditing = open_and_audit(shelf, targets=targets, ignore=ignore)
    # In a thread of its own, so that an async test can call this too.
    with ThreadPoolExecutor(1) as thread:
        report = thread.submit(asyncio.run, auditing).result()
    if report.failures or report.fails(Severity(fail_on)):
        raise AssertionError("\n\n".join([render(report), *report.failures.values()]))

"""What was last worked out for each server, so that a change to one redoes no other's tools."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")

_KEPT = 2
"""For a server's tools as they are written, and as they are mended."""


class Memo:
    def __init__(self) -> None:
        self._results: dict[tuple[str, object], list[tuple[object, Any]]] = {}

    def of(self, server: str, work: Callable[[*Inputs], T], *inputs: *Inputs) -> T:
        """`work(*inputs)`. Definitions can't be hashed, so the inputs are compared."""
        known: list[tuple[object, T]] = self._results.get((server, work), [])
        for given, result in known:
            if given == inputs:
                return result
        result = work(*inputs)
        self._results[server, work] = [(inputs, result), *known][:_KEPT]
        return result

"""What users' own guards are given. It is public, so it is small and read-only."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from dogudana.core.result import Result
from dogudana.core.tool import Source


@dataclass(frozen=True, slots=True)
class Call:
    """A call as a guard sees it. `arguments` are final: exactly what the tool will get."""

    tool: str
    risk: Literal["read", "write", "destructive"]
    arguments: Mapping[str, Any]
    caller: str
    role: str | None
    claims: Mapping[str, Any]


Proceed: TypeAlias = Callable[[Call], Awaitable[Result]]
GuardFunction: TypeAlias = Callable[[Call, Proceed], Awaitable[Result]]


@dataclass(frozen=True, slots=True)
class CustomGuard:
    function: GuardFunction
    sources: Collection[Source] | None = None
    """Those of the shelf that it was written for, where that is only a part of this one."""
    sees_own_names: bool = False
    """Whether it knows its tools by their source's names, which overlays don't change."""

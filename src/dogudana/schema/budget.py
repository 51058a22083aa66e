"""The CPU time that checking one value against a schema may take."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time

MAX_SECONDS = 5.0

STEPS_PER_SECOND = 10**8
"""A step is the unit in which the library's work is estimated: about 10 nanoseconds."""
MAX_STEPS = 5 * 10**7
"""For one call into the library, which holds the GIL and can't be interrupted."""

_budget: ContextVar[tuple[float, float] | None] = ContextVar("budget", default=None)
"""The deadline in this thread's CPU time, and the steps allowed."""


class TooComplexError(ValueError):
    """Whether the value is valid is not known."""

    def __init__(self) -> None:
        super().__init__("The schema and the value are too complex to check.")


@contextmanager
def time_limit(seconds: float = MAX_SECONDS) -> Iterator[None]:
    """Within another limit, that one stands."""
    own = (thread_time() + seconds, min(seconds * STEPS_PER_SECOND, MAX_STEPS))
    token = _budget.set(_budget.get() or own)
    try:
        yield
    except RecursionError:
        raise TooComplexError from None
    finally:
        _budget.reset(token)


def check_time() -> None:
    if (budget := _budget.get()) and thread_time() > budget[0]:
        raise TooComplexError


def allowed_steps() -> float:
    return budget[1] if (budget := _budget.get()) else MAX_STEPS

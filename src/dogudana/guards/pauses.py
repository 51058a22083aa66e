"""A framework pauses its run by raising an exception, which must not be taken for a crash.

The call ends as `PAUSED`, so that the guards log it and free its keys. Then the exception is
raised again for the program that made the call.
"""

import sys
from collections.abc import Awaitable
from contextvars import ContextVar

from dogudana.core import Call, Category, Problem, Result
from dogudana.text import Phrase

PAUSED = Phrase(
    "{tool} stopped to wait for its framework to resume it.",
    "{tool} は、フレームワークによる再開を待つために中断しました。",
)
RESUME_THERE = Phrase(
    "Only a run of that framework can resume it. Tell the user.",
    "再開できるのはそのフレームワークの実行だけです。ユーザーに伝えてください。",
)

_SIGNALS = (
    ("langgraph.errors", "GraphBubbleUp"),
    ("pydantic_ai.exceptions", "ApprovalRequired"),
    ("pydantic_ai.exceptions", "CallDeferred"),
)
_raised: ContextVar[list[BaseException]] = ContextVar("pauses")


def as_pause(call: Call, error: BaseException) -> Problem | None:
    """The problem that stands for an exception, if that is a pause."""
    if not any(isinstance(error, getattr(sys.modules.get(m), name, ())) for m, name in _SIGNALS):
        return None
    _raised.get([]).append(error)
    message = PAUSED.say(call.language, tool=call.tool.name)
    # These frameworks run a paused tool again from its start, so it must be safe to repeat.
    return Problem("PAUSED", Category.BUSINESS, message, RESUME_THERE.say(call.language))


async def raising_pauses(work: Awaitable[Result]) -> Result:
    raised: list[BaseException] = []
    token = _raised.set(raised)
    try:
        result = await work
    finally:
        _raised.reset(token)
    if raised and not result.ok:
        raise raised[0]
    return result

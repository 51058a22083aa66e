"""At most so many runs of a tool in any such period, in all or for each caller."""

import asyncio
import math

from dogudana.core import Call, Category, Code, Problem, Proceed, Result, digest
from dogudana.guards.storage import Storage
from dogudana.store import tables
from dogudana.text import Phrase

LIMITED = Phrase(
    "{tool} has reached its limit of {calls} in {seconds:g} s.",
    "{tool} は {seconds:g} 秒あたり {calls} 回までで、その上限に達しました。",
)
WAIT = Phrase(
    "Nothing was run. Try again in {wait} s, or go on without it.",
    "何も実行していません。{wait} 秒後にやり直すか、このツールなしで進めてください。",
)


async def rate(call: Call, proceed: Proceed, *, storage: Storage) -> Result:
    """Refuses before a person is asked. The place itself is taken when the call is committed."""
    limit = call.tool.policy.rate
    if limit is None:
        return await proceed(call)

    def check() -> None:
        with storage.store().reading() as connection:
            tables.rates.check(connection, storage.shelf, counted_as(call), limit)

    try:
        await asyncio.to_thread(check)
        return await proceed(call)
    except tables.rates.RateFullError as full:
        wait, language = math.ceil(full.seconds), call.language
    message = LIMITED.say(language, tool=call.tool.name, calls=limit.calls, seconds=limit.seconds)
    hint = WAIT.say(language, wait=wait)
    return Result.failed(
        Problem(Code.RATE_LIMITED, Category.TRANSIENT, message, hint, True, retry_after=wait)
    )


def counted_as(call: Call) -> str:
    """The name of the window that the call counts in."""
    limit = call.tool.policy.rate
    return (
        f"{call.tool.key}/{digest(call.caller.name)}"
        if limit and limit.per_caller
        else call.tool.key
    )

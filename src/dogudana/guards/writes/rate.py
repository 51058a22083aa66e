"""At most so many runs of a tool in any such period, by all callers and processes together."""

import asyncio
import math

from dogudana.core import Call, Category, Code, Problem, Proceed, Result
from dogudana.guards.storage import Storage
from dogudana.store import tables
from dogudana.text import Phrase

LIMITED = Phrase(
    "{tool} may run {calls} times in {seconds:g} s, and has reached that limit.",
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
            tables.rates.check(connection, storage.shelf, call.tool.key, limit)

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

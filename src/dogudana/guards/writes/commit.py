"""The point of no return: all that a write uses up, and its log row, in one transaction."""

import asyncio
import logging
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dogudana.core import Call, Category, Code, Problem, Proceed, Result, Risk, UnreachableError
from dogudana.guards.log import row_of
from dogudana.guards.run import unreachable
from dogudana.guards.storage import Storage
from dogudana.guards.writes.once import SETTLE_IT, fingerprint, stored_form
from dogudana.store import tables
from dogudana.text import Phrase, SetupError

NOT_CLOSED = Phrase(
    "The outcome of {id} is not stored yet, and is in doubt until it is. {why}",
    "{id} の結果をまだ保存できていません。保存できるまでは結果不明として扱います。{why}",
)

# Another shelf, upstream, gives these before it runs anything.
_REFUSALS = (Code.NOT_ALLOWED, Code.APPROVAL_REQUIRED, Code.REJECTED_BY_HUMAN, Code.RATE_LIMITED)
_FAILED_MIDWAY = re.compile(
    r"timed? ?out|deadline|(?:http|status|code|error)\W{1,3}50[0-4]\b|internal (?:server )?error"
    r"|gateway|upstream|response|connection|partial|, but\b"
    r"|タイムアウト|応答|レスポンス|接続|一部|ましたが",
    re.IGNORECASE,
)


async def commit(call: Call, proceed: Proceed, *, storage: Storage) -> Result:
    if call.tool.policy.risk is Risk.READ and not _takes_anything(call):
        return await proceed(call)
    try:
        async with asyncio.timeout(call.tool.policy.timeout):
            await call.tool.source.ready()
    except TimeoutError:
        return Result.failed(unreachable(call, UnreachableError("", sent=False)))
    except UnreachableError as error:
        return Result.failed(unreachable(call, UnreachableError(str(error), sent=False)))
    beginning = asyncio.create_task(asyncio.to_thread(_begin, call, storage))
    renewing = asyncio.create_task(_renew(call, storage)) if call.once_keys else None
    result = None
    try:
        await asyncio.shield(beginning)
        call.client.note_write()
        result = await proceed(call)
    finally:
        if renewing:
            renewing.cancel()
        await storage.surely(_end(call, storage, beginning, result))
    if result.error and call.once_keys and _is_in_doubt(call, result):
        hint = SETTLE_IT.say(call.language, id=call.id)
        return replace(result, error=replace(result.error, hint=hint, retryable=False))
    return result


def _takes_anything(call: Call) -> bool:
    return bool(call.once_keys or call.approval_id or call.tool.policy.rate)


def _begin(call: Call, storage: Storage) -> None:

    store, row = storage.store(), row_of(call, storage.shelf)
    with store.writing() as connection:
        if call.once_keys:
            action = {name: row[name] for name in ("shelf", "tool", "arguments")} | {
                "call_id": call.id,
                "fingerprint": fingerprint(call),
                "lifetime": call.tool.policy.once_for,
            }
            tables.keys.take(store, connection, call.once_keys, action)
        if call.approval_id:
            tables.approvals.spend(connection, call.approval_id)
        if rate := call.tool.policy.rate:
            tables.rates.take(store, connection, storage.shelf, call.tool.key, rate, call.id)
        tables.calls.put(store, connection, [row])
    call.trace.recorded = True


async def _renew(call: Call, storage: Storage) -> None:
    """Tells repeats that the action is still running, and its process alive."""

    while True:
        await asyncio.sleep(tables.keys.LEASE_SECONDS / 4)
        with suppress(SetupError):
            await asyncio.to_thread(tables.keys.renew, storage.store(), call.id)


async def _end(
    call: Call, storage: Storage, beginning: asyncio.Task[None], result: Result | None
) -> None:
    await asyncio.wait([beginning])
    if beginning.exception() or not _takes_anything(call):
        return
    try:
        await asyncio.to_thread(_close, call, storage, result)
    except SetupError as error:
        said = NOT_CLOSED.say(call.language, id=call.id, why=error.message)
        logging.getLogger("dogudana").warning("%s", said)
        # Giving an approval back is not safe to repeat: another call may have spent it since.
        storage.log.retry(partial(_close, replace(call, approval_id=None), storage, result))


def _close(call: Call, storage: Storage, result: Result | None) -> None:

    if call.trace.dispatched and not call.once_keys:
        return
    with storage.store().writing() as connection:
        if not call.trace.dispatched:
            tables.rates.give_back(connection, call.id)
            if call.approval_id:
                tables.approvals.give_back(connection, call.approval_id)
        if result and result.ok:
            tables.keys.finish(connection, call.id, stored_form(result))
        elif _is_in_doubt(call, result):
            tables.keys.doubt(connection, call.id)
        else:
            tables.keys.free(connection, call.id)


def _is_in_doubt(call: Call, failure: Result | None) -> bool:
    if call.trace.has_nested_write:
        return True
    may_have_written = call.trace.dispatched and call.tool.policy.risk is not Risk.READ
    return may_have_written and not (failure and failure.error and changed_nothing(failure.error))


def changed_nothing(problem: Problem) -> bool:
    # A server's category is only read from its words, which may tell of two things.
    if problem.code == Code.TOOL_FAILED and _FAILED_MIDWAY.search(problem.message):
        return False
    return problem.category in (Category.VALIDATION, Category.BUSINESS) or problem.code in _REFUSALS

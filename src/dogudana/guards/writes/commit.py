"""The point of no return: all that a write uses up, and its log row, in one transaction."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from dogudana.core import (
    Call,
    Category,
    Code,
    Policy,
    Problem,
    Proceed,
    Result,
    Risk,
    UnreachableError,
)
from dogudana.guards.log import row_of
from dogudana.guards.run import unreachable
from dogudana.guards.storage import Storage
from dogudana.guards.writes.approve import covering
from dogudana.guards.writes.once import SETTLE_IT, fingerprint, stored_form
from dogudana.guards.writes.rate import counted_as
from dogudana.guards.writes.steps import with_steps
from dogudana.store import tables
from dogudana.text import Phrase, SetupError

NOT_CLOSED = Phrase(
    "The outcome of {id} is not stored yet, and is in doubt until it is. {why}",
    "{id} の結果をまだ保存できていません。保存できるまでは結果不明として扱います。{why}",
)

IF_HARMLESS = Phrase(
    " If this error always means that nothing happened, they can name it in `harmless_errors` "
    "under {table}.",
    "このエラーが常に「何も起きていない」ことを意味するなら、{table} の `harmless_errors` に"
    "指定できます。",
)

# Another shelf, upstream, gives these before it runs anything.
_REFUSALS = (
    Code.TOOL_CHANGED,
    Code.NOT_ALLOWED,
    Code.APPROVAL_REQUIRED,
    Code.REJECTED_BY_HUMAN,
    Code.RATE_LIMITED,
)
# The category of the first is guessed from a server's words, and the second follows a run.
_NOT_VOUCHED_FOR = (Code.TOOL_FAILED, "RESULT_TOO_LARGE")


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
        call.trace.may_have_written = _may_have_written(call, result)
        await storage.surely(_end(call, storage, beginning, result))
    if call.trace.has_nested_write:
        result = with_steps(result, call)
    if result.error and call.once_keys and call.trace.may_have_written:
        if _is_answered_step(call, result) or call.tool.policy.uses:
            return result
        hint = SETTLE_IT.say(call.language, id=call.id)
        if result.error.code == Code.TOOL_FAILED:
            hint += IF_HARMLESS.say(call.language, table=call.tool.table)
        return replace(result, error=replace(result.error, hint=hint, retryable=False))
    return result


def _takes_anything(call: Call) -> bool:
    return bool(call.once_keys or call.approval_id or call.tool.policy.rate)


def _begin(call: Call, storage: Storage) -> None:

    store, row = storage.store(), row_of(call, storage.shelf)
    with store.writing() as connection:
        if call.once_keys:
            action = tables.keys.Action(
                shelf=storage.shelf,
                tool=row["tool"],
                fingerprint=fingerprint(call),
                arguments=row["arguments"],
                call_id=call.id,
                caller=call.caller.name,
                lifetime=call.tool.policy.once_for,
            )
            if call.resumes:
                tables.keys.take_over(connection, call.resumes)
            # A nested write has an idempotency key only as a step of its parent's action.
            parent = call.parent if call.idempotency_key else None
            own, step = (
                (call.once_keys[:-1], call.once_keys[-1:]) if parent else (call.once_keys, ())
            )
            tables.keys.take(store, connection, own, action)
            if parent:
                tables.keys.take_step(store, connection, step[0], action, parent.once_keys[0])
        if call.approval_id:
            tables.approvals.spend(connection, call.approval_id, call.id)
        elif call.trace.approval_id and not covering(call):
            tables.approvals.reuse(connection, call.trace.approval_id, call.id, call.resumes)
        if rate := call.tool.policy.rate:
            tables.rates.take(store, connection, storage.shelf, counted_as(call), rate, call.id)
        tables.calls.put(store, connection, [row])
    call.trace.recorded = True
    # What the interrupted call wrote stays written, whatever becomes of this one.
    call.trace.has_nested_write = call.resumes is not None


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
        if result and (result.ok or _is_answered_step(call, result)):
            tables.keys.finish(connection, call.id, stored_form(result))
        elif _may_have_written(call, result):
            tables.keys.doubt(connection, call.id)
        else:
            tables.keys.free(connection, call.id)


def _is_answered_step(call: Call, result: Result) -> bool:
    """An agent's key only stops a resumed run from repeating a step, which replays its error."""
    is_answered = result.error is not None and result.error.code == Code.TOOL_FAILED
    return (
        is_answered
        and call.client.run_id is not None
        and not (call.tool.policy.once or call.trace.has_nested_write)
    )


def _may_have_written(call: Call, result: Result | None) -> bool:
    if call.trace.has_nested_write:
        return True
    if not call.trace.dispatched or call.tool.policy.risk is Risk.READ:
        return False
    return not (result and result.error and _changed_nothing(result.error, call.tool.policy))


def _changed_nothing(problem: Problem, policy: Policy) -> bool:
    """Only on the word of the tool, in our envelope, or of the shelf file."""
    if problem.code in (Code.OUTCOME_UNKNOWN, Code.INTERNAL_ERROR) or problem.partial_results:
        return False
    names = [str(problem.code), problem.message]
    if problem.protocol_error:
        names.append(str(problem.protocol_error["code"]))
    if any(fnmatchcase(name, pattern) for name in names for pattern in policy.harmless_errors):
        return True
    is_refusal = problem.category in (Category.VALIDATION, Category.BUSINESS)
    return (is_refusal or problem.code in _REFUSALS) and problem.code not in _NOT_VOUCHED_FOR

"""Every call leaves a row in the log, whatever becomes of it."""

import asyncio
import time

from dogudana.core import Call, Category, JsonObject, Problem, Proceed, Result
from dogudana.guards.storage import Storage
from dogudana.masking import masked, scrubber
from dogudana.text import shorten

LONGEST_VALUE = 2000
LONGEST_TRACEBACK = 20_000

_CANCELLED = Result.failed(Problem("CANCELLED", Category.TRANSIENT, ""))


async def record(call: Call, proceed: Proceed, *, storage: Storage) -> Result:
    result = _CANCELLED
    try:
        result = await proceed(call)
    finally:
        storage.log.add(row_of(call, storage.shelf, result))
    if call.trace.recorded:
        await asyncio.to_thread(storage.log.flush)
    return result


def row_of(call: Call, shelf: str, result: Result | None = None) -> JsonObject:
    """With no result, the row of a call that is about to run."""
    trace, tool, problem = call.trace, call.tool, result and result.error
    arguments = call.arguments if trace.arguments is None else trace.arguments
    traceback = trace.traceback
    if traceback and (scrub := scrubber(call)):
        traceback = scrub(traceback)
    return {
        "id": call.id,
        "at": trace.started_at,
        "shelf": shelf,
        "tool": shorten(tool.name, 200),
        "risk": str(tool.policy.risk) if tool.key or tool.builtin else None,
        "caller": call.caller.name,
        "role": call.caller.role,
        "arguments": masked(arguments, tool, LONGEST_VALUE),
        "ok": result and result.ok,
        "error": problem and shorten(str(problem.code), 200),
        "category": problem and problem.category.value,
        "message": problem and shorten(problem.message, LONGEST_VALUE),
        "hint": problem and shorten(problem.hint, LONGEST_VALUE),
        "milliseconds": result and (time.time() - trace.started_at) * 1000,
        "result_bytes": result and _text_bytes(result),
        "attempts": trace.attempts,
        "dry_run": trace.dry_run or call.dry_run,
        "replayed": trace.replayed,
        "truncated": trace.truncated,
        "repairs": trace.repairs or None,
        "faults": trace.faults or None,
        "approval_id": trace.approval_id,
        "parent_id": call.parent and call.parent.id,
        "run_id": call.client.run_id,
        "traceback": traceback and traceback[-LONGEST_TRACEBACK:],
    }


def _text_bytes(result: Result) -> int:
    is_one_block = result.ok and len(result.content) == 1 and not result.notices
    text: str = result.content[0].get("text", "") if is_one_block else result.text
    return len(text) if text.isascii() else len(text.encode(errors="replace"))

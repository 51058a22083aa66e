"""The end of the path: the tool itself, within its time. Only reads are tried again."""

import asyncio
from dataclasses import replace

from dogudana.core import (
    Call,
    Category,
    Code,
    Problem,
    Proceed,
    ProtocolError,
    Result,
    Risk,
    ToolError,
    UnreachableError,
)
from dogudana.guards.errors import crash
from dogudana.masking import remember, scrubbed
from dogudana.text import Phrase

RETRY_SECONDS = (0.1, 0.5)
"""The waits before a read's second and third attempt."""

TOO_SLOW = Phrase(
    "{tool} gave no answer within {seconds:g} s.",
    "{tool} は {seconds:g} 秒以内に応答しませんでした。",
)
ASK_FOR_LESS = Phrase(
    "Ask for less, or try once more. If it fails again, tell the user.",
    "範囲を絞るか、もう一度だけ試してください。再び失敗したらユーザーに伝えてください。",
)
UNAVAILABLE = Phrase(
    "The server of {tool} is unavailable. {reason}", "{tool} のサーバーを利用できません。{reason}"
)
TRY_LATER = Phrase(
    "Nothing was changed. Try again shortly. If it fails again, tell the user.",
    "何も変更していません。少し待ってやり直し、再び失敗したらユーザーに伝えてください。",
)
UNKNOWN = Phrase(
    "{what} The call may or may not have taken effect.", "{what}反映されたかどうかは不明です。"
)
CHECK_FIRST = Phrase(
    "Do not repeat it. Check with a tool that reads whether it took effect, or tell the user.",
    "繰り返さないでください。読み取り用のツールで反映されたかを確かめるか、"
    "ユーザーに伝えてください。",
)
REFUSED = Phrase(
    "The server refused the request. Read its message, and do not repeat the call unchanged.",
    "サーバーが要求を拒否しました。メッセージを読み、同じ呼び出しを繰り返さないでください。",
)

_BAD_REQUESTS = (-32600, -32601, -32602)


async def run(call: Call) -> Result:
    deadline = asyncio.get_running_loop().time() + call.tool.policy.timeout
    waits = iter(RETRY_SECONDS)
    while True:
        call.trace.attempts += 1
        call.trace.dispatched = True
        result = await _attempt(call, call.tool.offer.run, deadline)
        problem = result.error
        if not (problem and problem.retryable and problem.category is Category.TRANSIENT):
            return result
        if _writes(call) or (wait := next(waits, None)) is None:
            return result
        wait = max(wait, problem.retry_after or 0)
        if wait > max(RETRY_SECONDS) or asyncio.get_running_loop().time() + 2 * wait > deadline:
            return result
        await asyncio.sleep(wait)


async def preview(call: Call) -> Result | None:
    """What the tool says that it would do, if it can say."""
    if call.tool.offer.preview is None:
        return None
    deadline = asyncio.get_running_loop().time() + call.tool.policy.timeout
    return await _attempt(replace(call, dry_run=True), call.tool.offer.preview, deadline)


async def _attempt(call: Call, work: Proceed, deadline: float) -> Result:
    remember(call)
    limit = asyncio.timeout_at(deadline)
    try:
        async with limit:
            result = await work(call)
    except ToolError as error:
        result = Result.failed(error.problem)
    except UnreachableError as error:
        call.trace.dispatched = error.sent
        result = Result.failed(unreachable(call, error))
    except ProtocolError as error:
        result = Result.failed(_protocol_error(call, error))
    except Exception as error:
        result = Result.failed(_too_slow(call) if limit.expired() else crash(call, error))
    return scrubbed(result, call)


def unreachable(call: Call, error: UnreachableError) -> Problem:
    message = UNAVAILABLE.say(call.language, tool=call.tool.name, reason=error).strip()
    if error.sent and _writes(call):
        return _unknown(call, message)
    hint = TRY_LATER.say(call.language)
    return Problem(Code.UPSTREAM_UNAVAILABLE, Category.TRANSIENT, message, hint, True)


def _too_slow(call: Call) -> Problem:
    message = TOO_SLOW.say(call.language, tool=call.tool.name, seconds=call.tool.policy.timeout)
    if _writes(call):
        return _unknown(call, message)
    return Problem(Code.TIMEOUT, Category.TRANSIENT, message, ASK_FOR_LESS.say(call.language), True)


def _unknown(call: Call, what: str) -> Problem:
    message, hint = UNKNOWN.say(call.language, what=what), CHECK_FIRST.say(call.language)
    return Problem(Code.OUTCOME_UNKNOWN, Category.INTERNAL, message, hint)


def _protocol_error(call: Call, error: ProtocolError) -> Problem:
    return Problem(
        Code.TOOL_FAILED,
        Category.VALIDATION if error.code in _BAD_REQUESTS else Category.INTERNAL,
        error.message,
        # Servers also give these codes after the effect.
        (CHECK_FIRST if _writes(call) else REFUSED).say(call.language),
        protocol_error={"code": error.code, "message": error.message, "data": error.data},
    )


def _writes(call: Call) -> bool:
    is_write = call.tool.policy.risk is not Risk.READ or call.trace.has_nested_write
    return is_write and not call.dry_run

"""Whatever goes wrong comes back as the error envelope."""

import traceback
from dataclasses import replace

from dogudana.core import Call, Category, Code, Problem, Proceed, Result, Risk, ToolError
from dogudana.guards.pauses import as_pause
from dogudana.masking import masked, scrubbed_problem
from dogudana.text import Phrase, SetupError, shorten

LONGEST_ATTEMPTED = 200

CRASHED = Phrase(
    "The tool failed unexpectedly. The reference is {id}.",
    "ツールで予期しないエラーが起きました。参照番号は {id} です。",
)
REPORT_IT = Phrase(
    "The arguments are probably not at fault, so do not repeat the call. Give the user the "
    "reference; `dogudana log {id}` shows the cause.",
    "引数の誤りではないと思われるため、繰り返さないでください。参照番号をユーザーに伝えて"
    "ください。原因は `dogudana log {id}` で確認できます。",
)
MAY_HAVE_WRITTEN = Phrase(
    " It may have changed something before it failed.", "失敗する前に変更を加えた可能性があります。"
)
NOT_RUN = Phrase(
    "Nothing was run. Tell the user, and try again once that is mended.",
    "何も実行していません。ユーザーに伝え、解消してからやり直してください。",
)


async def contain(call: Call, proceed: Proceed) -> Result:
    try:
        result = await proceed(call)
    except ToolError as error:
        result = Result.failed(error.problem)
    except SetupError as error:
        # A guard that needs the store fails closed.
        message, hint = error.message.say(call.language), NOT_RUN.say(call.language)
        result = Result.failed(
            Problem("STORE_UNAVAILABLE", Category.TRANSIENT, message, hint, True)
        )
    except Exception as error:
        result = Result.failed(crash(call, error))
    if result.error is None:
        return result
    attempted = {
        "tool": shorten(call.tool.name, LONGEST_ATTEMPTED),
        "arguments": masked(call.arguments, call.tool, LONGEST_ATTEMPTED, reply_to=call),
    }
    return replace(result, error=replace(scrubbed_problem(result.error, call), attempted=attempted))


def crash(call: Call, error: BaseException) -> Problem:
    """The model gets a reference, and the log the traceback."""
    if pause := as_pause(call, error):
        return pause
    call.trace.traceback = "".join(traceback.format_exception(error))
    hint = REPORT_IT.say(call.language, id=call.id)
    if call.trace.dispatched and call.tool.policy.risk is not Risk.READ:
        hint += MAY_HAVE_WRITTEN.say(call.language)
    return Problem(
        Code.INTERNAL_ERROR, Category.INTERNAL, CRASHED.say(call.language, id=call.id), hint
    )

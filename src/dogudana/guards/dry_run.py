"""Says what a call would do, and stops there."""

import asyncio
from dataclasses import replace

from dogudana.core import Call, JsonObject, Proceed, Result
from dogudana.guards.run import preview
from dogudana.guards.storage import Storage
from dogudana.guards.writes.approve import is_gated
from dogudana.guards.writes.once import can_resume, earlier_action, keys_of, refusal_for
from dogudana.masking import masked
from dogudana.text import Phrase, moment

WOULD_CALL = Phrase(
    "{tool} would be called with these arguments.", "この引数で {tool} を呼び出します。"
)
NOTHING_DONE = Phrase(
    "This was a dry run: nothing was done. To do it, make the call without dry_run.",
    "これは試行で、何も実行していません。実行するには dry_run なしで呼び出してください。",
)


async def dry_run(call: Call, proceed: Proceed, *, storage: Storage) -> Result:
    if not call.dry_run:
        return await proceed(call)
    tool, policy = call.tool, call.tool.policy
    said: JsonObject = {"preview": WOULD_CALL.say(call.language, tool=tool.name)}
    keyed = replace(call, once_keys=keys_of(call, storage.shelf))
    if keyed.once_keys and (first := await asyncio.to_thread(earlier_action, keyed, storage)):
        if not can_resume(keyed, first) and (refusal := refusal_for(keyed, first)):
            return Result.failed(refusal)
        said["already_ran_at"] = moment(first.started_at)
    elif previewed := await preview(call):
        if not previewed.ok:
            return previewed
        said["preview"] = previewed.text
    arguments = {
        policy.name_for_model(name): value
        for name, value in call.arguments.items()
        if name not in policy.fixed and name not in policy.bound
    }
    return Result.of(
        {
            "dry_run": True,
            "tool": tool.name,
            "arguments": masked(arguments, tool, 1000, reply_to=call),
        }
        | said
        | {"needs_approval": is_gated(call), "hint": NOTHING_DONE.say(call.language)}
    )

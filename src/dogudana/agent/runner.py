"""The loop on a stored run: real calls, and a record after every step."""

import asyncio
import math
import time
from collections.abc import AsyncIterator

from dogudana.agent.loop import Loop, outcome_of
from dogudana.agent.run import Run
from dogudana.agent.stored_runs import Journal
from dogudana.core import ApprovalState, Category, Client, Code, Problem, Result, Risk
from dogudana.models import Chain, ToolCall
from dogudana.shelf import Shelf
from dogudana.store import approvals, calls
from dogudana.text import Phrase

EXPIRED = Phrase(
    "The request for approval expired, so the call was not made.",
    "承認の依頼が期限切れになったため、この呼び出しは実行されていません。",
)
EXPIRED_HINT = Phrase(
    "Tell the user that it is still undone.", "未実行のままであることをユーザーに伝えてください。"
)
MADE_LONG_AGO = Phrase(
    "This call succeeded before the run was interrupted. Its result is no longer kept.",
    "この呼び出しは、実行が中断される前に成功しています。結果はもう残っていません。",
)
STARTED_LONG_AGO = Phrase(
    "The run was interrupted during this call ({id}), which may have taken effect.",
    "この呼び出し（{id}）の途中で実行が中断されました。反映されている可能性があります。",
)
DO_NOT_REPEAT = Phrase(
    "Do not repeat it. Ask the user to check.", "繰り返さず、ユーザーに確認を頼んでください。"
)


class _RunClient(Client):
    def __init__(self, run: Run) -> None:
        self.caller, self.claims = run.caller, run.claims
        self.run_id = run.id


async def drive(shelf: Shelf, chain: Chain, journal: Journal) -> AsyncIterator[Run]:
    """Yields the run, masked, whenever it is saved. It is safe to stop at any yield."""
    run = journal.run
    client = _RunClient(run)

    async def dispatch(call: ToolCall, key: str | None) -> Result:
        role = run.settings.role
        return await shelf.dispatcher.call(
            call.name, call.arguments, role=role, idempotency_key=key, client=client
        )

    loop = Loop(shelf, chain, run, dispatch)
    if not run.answered:
        if run.pending and (result := await asyncio.to_thread(_expired_result, shelf, journal)):
            run.history.append(outcome_of(run.pending[0], result))
        run.stopped = run.approval_id = run.error = None
        run.settings = run.settings.model_copy(update={"models": chain.names})
    yield await journal.save()
    while not run.stopped:
        await loop.advance()
        yield await journal.save()


def _expired_result(shelf: Shelf, journal: Journal) -> Result | None:
    """The next call's result, if so much time has passed that it must not be made."""
    if approval_id := journal.run.approval_id:
        return _expired_request(shelf, approval_id)
    return _forgotten_write(shelf, journal)


def _expired_request(shelf: Shelf, approval_id: str) -> Result | None:
    """Repeating the call would only ask again, and the run would never end."""
    approval = approvals.get(shelf.store, approval_id)
    if approval is not None and approval.state is not ApprovalState.EXPIRED:
        return None
    message, hint = EXPIRED.say(shelf.language), EXPIRED_HINT.say(shelf.language)
    return Result.failed(Problem("APPROVAL_EXPIRED", Category.PERMISSION, message, hint))


def _forgotten_write(shelf: Shelf, journal: Journal) -> Result | None:
    """An idempotency key lapses after `once_for`. From then on, only the log prevents a repeat."""
    unsaved = calls.find(
        shelf.store, shelf=shelf.name, run_id=journal.run.id, since=journal.grew_at
    )
    for call in unsaved:
        tool = shelf.catalog.find(call["tool"])
        if not tool or tool.policy.risk is Risk.READ or call["parent_id"] or call["dry_run"]:
            continue
        if call["ok"] is False or time.time() < call["at"] + (tool.policy.once_for or math.inf):
            continue
        if call["ok"]:
            return Result.of(MADE_LONG_AGO.say(shelf.language))
        message = STARTED_LONG_AGO.say(shelf.language, id=call["id"])
        hint = DO_NOT_REPEAT.say(shelf.language)
        return Result.failed(Problem(Code.OUTCOME_UNKNOWN, Category.INTERNAL, message, hint))
    return None

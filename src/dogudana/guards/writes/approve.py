"""A gated call goes on only with an approval of these exact arguments."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from dogudana.core import (
    Approval,
    ApprovalState,
    Approver,
    Call,
    Category,
    Code,
    Problem,
    Proceed,
    Result,
    digest,
)
from dogudana.guards.authorize import how_to_declare
from dogudana.guards.run import preview
from dogudana.guards.storage import Storage
from dogudana.guards.writes import approvers
from dogudana.guards.writes.once import number_in
from dogudana.masking import masked
from dogudana.schema.validator import validator_for
from dogudana.store import tables
from dogudana.text import Phrase, SetupError, moment, os_user, shorten

REJECTION_SECONDS = 600
"""How long a rejection answers repeats from the queue, so that a model can't nag."""
LONGEST_PREVIEW = 20_000
_CENTURY = 100 * 365 * 86400

WAITING = Phrase(
    "{tool} needs a person's approval, and has not run. The request {id} waits until {until}.",
    "{tool} には人の承認が必要なため、まだ実行していません。依頼 {id} の期限は {until} です。",
)
ALREADY_RAN = Phrase(
    "This very call already ran at {at}; to run it again needs a new approval. ",
    "まったく同じ呼び出しが {at} に実行済みです。再実行には新しい承認が必要です。",
)
EXPIRED = Phrase("An earlier request for it expired. ", "以前の依頼は期限切れになりました。")
TELL_THE_USER = Phrase(
    "Tell the user that {id} waits for a decision. Once they have decided, repeat this call with "
    "the same arguments. You cannot approve it yourself.",
    "{id} が承認待ちであることをユーザーに伝えてください。判断の後、同じ引数でもう一度"
    "呼び出してください。自分で承認することはできません。",
)
COVERS = Phrase(
    "Approving it also covers its calls to: {parts}.",
    "承認すると、このツールによる次の呼び出しも承認されます: {parts}。",
)
REJECTED = Phrase("A person rejected this call.", "この呼び出しは却下されました。")
REJECTED_FOR = Phrase(
    "A person rejected this call: {reason}", "この呼び出しは却下されました: {reason}"
)
DO_NOT_INSIST = Phrase(
    "Nothing was run. Do not repeat it or seek another way to the same end. Tell the user.",
    "何も実行していません。繰り返したり別の方法で行ったりせず、ユーザーに伝えてください。",
)


@dataclass(frozen=True, slots=True)
class Gate:
    approver: Callable[[], Approver | None]
    expires_in: float | None
    webhook: str | None


async def approve(call: Call, proceed: Proceed, *, storage: Storage, gate: Gate) -> Result:
    if not (call.tool.policy.needs_approval and is_gated(call)):
        return await proceed(call)
    if covering := _covering(call):
        call.trace.approval_id = covering
        return await proceed(call)

    request = _Request(call, storage, gate)
    while True:
        approval = await request.outcome()
        if isinstance(approval, Result):
            return approval
        call.trace.approval_id = approval.id
        if approval.state is ApprovalState.APPROVED:
            with suppress(tables.approvals.ApprovalTakenError):
                return await proceed(replace(call, approval_id=approval.id))
        elif approval.state is ApprovalState.SPENT and call.resumes:
            return await proceed(call)
        elif approval.state is ApprovalState.REJECTED:
            return Result.failed(await request.rejection(approval))
        elif approval.state is ApprovalState.PENDING:
            return Result.failed(request.waiting(approval))
        # Otherwise a rival has spent it, and this call needs one of its own.


def _covering(call: Call) -> str | None:
    """The approval of a task-level tool, which covers its declared parts and theirs."""
    if not (call.is_part and call.parent):
        return None
    return call.parent.trace.approval_id or _covering(call.parent)


def is_gated(call: Call) -> bool:
    """A condition on a parameter that is left out, and has no default, counts as met."""
    policy = call.tool.policy
    if not (policy.needs_approval and policy.approval_if):
        return policy.needs_approval
    for name, condition in policy.approval_if.items():
        schema = call.tool.offer.definition.parameters.get(name)
        default = schema.get("default") if isinstance(schema, dict) else None
        value = call.arguments.get(name, default)
        readings = (value, number_in(value))
        if value is not None and not any(map(validator_for(condition).may_be_valid, readings)):
            return False
    return True


class _Request:
    def __init__(self, call: Call, storage: Storage, gate: Gate) -> None:
        self._call, self._storage, self._gate = call, storage, gate
        self._approver = gate.approver()
        self._can_ask = self._approver is not None or call.client.may_approve
        self._has_expired = False
        tool, caller = call.tool, call.caller
        definitions = [tool.offer.definition.to_mcp(), tool.name, tool.server]
        definitions += (part.digest for part in tool.policy.parts)
        self._fingerprint = digest(
            [storage.shelf, caller.name, caller.role, definitions, call.arguments]
        )

    async def outcome(self) -> Approval | Result:
        """The request, after anyone at hand has been asked; or its preview's refusal."""
        approval = await asyncio.to_thread(self._standing)
        if approval is None:
            previewed = await preview(self._call)
            if previewed and not previewed.ok:
                return previewed
            fresh = self._new(shorten(previewed.text, LONGEST_PREVIEW) if previewed else None)
            approval = await asyncio.to_thread(self._standing, fresh)
            assert approval is not None
            is_new = approval.id == fresh.id
        else:
            is_new = False
        if approval.state is ApprovalState.PENDING and self._can_ask:
            approval = await self._ask(approval)
        if approval.state is ApprovalState.PENDING and is_new and self._gate.webhook:
            await approvers.announce(self._gate.webhook, approval, self._call.language)
        return approval

    def _standing(self, fresh: Approval | None = None) -> Approval | None:
        """The request that answers this call; failing one, `fresh`, which is then stored."""

        store = self._storage.store()
        with store.writing() if fresh else store.reading() as connection:
            if fresh:
                store.lock(connection, self._fingerprint)
            if latest := tables.approvals.latest(connection, self._fingerprint):
                state, told_at = latest.approval.state, latest.answered_at
                self._has_expired = state is ApprovalState.EXPIRED
                still_rejected = state is ApprovalState.REJECTED and (
                    told_at is None
                    or (not self._can_ask and time.time() < told_at + REJECTION_SECONDS)
                )
                # A resumed action goes on under the approval that it began with.
                is_resumed = self._call.resumes and state is ApprovalState.SPENT
                if is_resumed and time.time() < latest.approval.expires_at:
                    return latest.approval
                if still_rejected or state in (ApprovalState.PENDING, ApprovalState.APPROVED):
                    return latest.approval
            # A rival that spent the approval took the keys with it: this call is a repeat.
            held = (
                tables.keys.held(connection, self._call.once_keys) if self._call.once_keys else []
            )
            if any(key.call_id != self._call.resumes for key in held):
                raise tables.keys.KeyTakenError
            return fresh and tables.approvals.add(connection, self._fingerprint, fresh)

    def _new(self, previewed: str | None) -> Approval:
        call, now = self._call, time.time()
        if parts := dict.fromkeys(f"{p.name} ({p.risk})" for p in call.tool.policy.parts):
            covered = COVERS.say(call.language, parts=", ".join(parts))
            previewed = f"{covered}\n{previewed}" if previewed else covered
        return Approval(
            id=f"apr_{secrets.token_hex(6)}",
            shelf=self._storage.shelf,
            tool=call.tool.name,
            arguments=masked(call.arguments, call.tool),
            preview=previewed,
            caller=call.caller.name,
            role=call.caller.role,
            state=ApprovalState.PENDING,
            requested_at=now,
            expires_at=now + min(self._gate.expires_in or _CENTURY, _CENTURY),
        )

    async def _ask(self, approval: Approval) -> Approval:

        if self._approver:
            answer = await approvers.from_callback(self._approver, approval)
            by = f"{os_user()} ({getattr(self._approver, '__name__', 'callback')})"
        else:
            answer = await approvers.from_client(self._call, approval)
            by = f"{self._call.caller.name} (client)"
        store = self._storage.store()

        def decide() -> Approval:
            reason = answer if isinstance(answer, str) else None
            if answer is not None:
                with suppress(
                    tables.approvals.NotPendingError
                ):  # Decided elsewhere in the meantime.
                    tables.approvals.decide(store, approval.id, answer is True, by, reason)
            return tables.approvals.get(store, approval.id) or approval

        return await asyncio.to_thread(decide)

    def waiting(self, approval: Approval) -> Problem:
        language, until = self._call.language, moment(approval.expires_at)
        message = WAITING.say(language, tool=approval.tool, id=approval.id, until=until)
        if self._has_expired:
            message = EXPIRED.say(language) + message
        if approval.already_ran_at:
            message = ALREADY_RAN.say(language, at=moment(approval.already_ran_at)) + message
        message += how_to_declare(self._call)
        hint = TELL_THE_USER.say(language, id=approval.id)
        return Problem(
            Code.APPROVAL_REQUIRED,
            Category.PERMISSION,
            message,
            hint,
            True,
            approval_id=approval.id,
        )

    async def rejection(self, approval: Approval) -> Problem:

        with suppress(SetupError):
            await asyncio.to_thread(
                tables.approvals.note_answered, self._storage.store(), approval.id
            )
        language = self._call.language
        message = (REJECTED_FOR if approval.reason else REJECTED).say(
            language, reason=approval.reason
        )
        hint = DO_NOT_INSIST.say(language)
        return Problem(
            Code.REJECTED_BY_HUMAN, Category.PERMISSION, message, hint, approval_id=approval.id
        )

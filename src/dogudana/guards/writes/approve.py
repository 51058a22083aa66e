"""A gated call goes on only with an approval of these exact arguments, or under a grant."""

from __future__ import annotations

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dogudana.core import (
    Approval,
    ApprovalState,
    Approver,
    Call,
    Category,
    Code,
    Json,
    Problem,
    Proceed,
    Result,
    digest,
)
from dogudana.core.approval import Scope
from dogudana.guards.authorize import how_to_declare
from dogudana.guards.run import preview
from dogudana.guards.storage import Storage
from dogudana.guards.writes import approvers
from dogudana.guards.writes.once import number_in
from dogudana.guards.writes.session import current_session
from dogudana.guards.writes.webhook import Webhook
from dogudana.masking import masked
from dogudana.schema.validator import validator_for
from dogudana.store import tables
from dogudana.text import Phrase, SetupError, moment, os_user, shorten

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from dogudana.store.approvals import Asker, Latest

REJECTION_SECONDS = 600
"""How long a rejection answers repeats from the queue, so that a model can't nag."""
LONGEST_PREVIEW = 20_000
LONGEST_DESCRIPTION = 400
_CENTURY = 100 * 365 * 86400

WAITING = Phrase(
    "{tool} needs a person's approval, and has not run. The request {id} waits until {until}.",
    "{tool} には人の承認が必要なため、まだ実行していません。依頼 {id} の期限は {until} です。",
)
ALREADY_RAN = Phrase(
    "This very call already ran at {at}; to run it again needs a new approval. ",
    "まったく同じ呼び出しが {at} に実行済みです。再実行には新しい承認が必要です。",
)
IN_DOUBT = Phrase(
    "This very call was started at {at}, and may have taken effect. ",
    "まったく同じ呼び出しが {at} に開始されており、反映済みの可能性があります。",
)
WITHDRAWN = Phrase("A person took back its approval. ", "以前の承認は取り消されました。")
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
    webhook: Webhook | None
    launches: Mapping[str, str]
    """A digest of what each server is started with."""


@dataclass(frozen=True, slots=True)
class _Reused:
    """A yes that this call does not spend: a grant, or that of the call which it resumes."""

    id: str


async def approve(call: Call, proceed: Proceed, *, storage: Storage, gate: Gate) -> Result:
    if not (call.tool.policy.needs_approval and is_gated(call)):
        return await proceed(call)
    if covered_by := covering(call):
        call.trace.approval_id = covered_by
        return await proceed(call)

    request = _Request(call, storage, gate)
    while True:
        approval = await request.outcome()
        if isinstance(approval, Result):
            return approval
        call.trace.approval_id = approval.id
        with suppress(tables.approvals.ApprovalTakenError):
            if isinstance(approval, _Reused):
                return await proceed(call)
            if approval.state is ApprovalState.APPROVED:
                return await proceed(replace(call, approval_id=approval.id))
            if approval.state is ApprovalState.REJECTED:
                return Result.failed(await request.rejection(approval))
            if approval.state is ApprovalState.PENDING:
                return Result.failed(request.waiting(approval))
        # Otherwise a rival has spent it or a person took it back, and this call needs another.
        call.trace.approval_id = None


def covering(call: Call) -> str | None:
    """The approval of a task-level tool, which covers its declared parts and theirs."""
    if not (call.is_part and call.parent):
        return None
    return call.parent.trace.approval_id or covering(call.parent)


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
        self._earlier: ApprovalState | None = None
        tool, caller = call.tool, call.caller
        definitions = [tool.offer.definition.to_mcp(), tool.name, tool.server]
        definitions += (part.digest for part in tool.policy.parts)
        asked = [storage.shelf, caller.name, caller.role, definitions]
        self._fingerprint = digest([*asked, call.arguments])
        self._binding = digest([*asked, self._reach()]) if tool.policy.standing_approval else None

    def _reach(self) -> Json:
        """What decides where any arguments lead. A grant sees none, so it is bound to this."""
        tool, policy = self._call.tool, self._call.tool.policy
        servers = (tool.server, *(part.server for part in policy.parts))
        return [
            [self._gate.launches.get(server) for server in servers],
            {name: self._call.arguments.get(name) for name in (*policy.fixed, *policy.bound)},
            {name: str(folder) for name, folder in policy.within.items()},
            policy.paths and str(policy.paths.folder),
        ]

    def _asker(self) -> Asker:
        session = self._binding and current_session.get()
        session_id = session.id_in(self._storage.store()) if session else None
        return tables.approvals.Asker(self._binding, session_id)

    async def outcome(self) -> Approval | _Reused | Result:
        """The request, after anyone at hand has been asked; or its preview's refusal."""
        approval, fresh = await asyncio.to_thread(self._find), None
        if approval is None:
            previewed = await preview(self._call)
            if previewed and not previewed.ok:
                return previewed
            fresh = self._new(shorten(previewed.text, LONGEST_PREVIEW) if previewed else None)
            approval = await asyncio.to_thread(self._find, fresh)
            assert approval is not None
        if isinstance(approval, _Reused):
            return approval
        if approval.state is ApprovalState.PENDING and self._can_ask:
            approval = await self._ask(approval)
        if approval.state is ApprovalState.PENDING and fresh and approval.id == fresh.id:
            self._announce(approval)
        return approval

    def _find(self, fresh: Approval | None = None) -> Approval | _Reused | None:
        """What answers this call; failing that, `fresh`, which is then stored."""
        store, asker = self._storage.store(), self._asker()
        with store.writing() if fresh else store.reading() as connection:
            if fresh:
                store.lock(connection, self._fingerprint)
            latest = tables.approvals.latest(connection, self._fingerprint)
            self._earlier = latest.approval.state if latest else None
            grant = tables.approvals.grant_for(connection, asker)
            if not (own := latest and self._still_answers(latest)):
                if grant and not (latest and _is_refused_since(latest, grant)):
                    return _Reused(grant.id)
                self._check_keys(connection)
                key = self._call.once_keys[0] if self._call.tool.policy.once else None
                return fresh and tables.approvals.add(
                    connection, self._fingerprint, fresh, asker, key
                )
        # A request that came after the grant is one that the grant was not to answer.
        if grant and isinstance(own, Approval) and _is_superseded(own, grant):
            with store.writing() as connection:
                is_closed = tables.approvals.supersede(connection, own.id, grant)
            return _Reused(grant.id) if is_closed else self._find(fresh)
        return own

    def _still_answers(self, latest: Latest) -> Approval | _Reused | None:
        approval, told_at = latest.approval, latest.answered_at
        match approval.state:
            case ApprovalState.PENDING | ApprovalState.APPROVED:
                return approval
            case ApprovalState.REJECTED if told_at is None or (
                not self._can_ask and time.time() < told_at + REJECTION_SECONDS
            ):
                return approval
            # A resumed action goes on under the approval that it began with.
            case ApprovalState.SPENT if (
                self._call.resumes and self._call.resumes == approval.call_id
            ):
                if time.time() < approval.expires_at and not approval.revoked_at:
                    return _Reused(approval.id)
        return None

    def _check_keys(self, connection: Connection) -> None:
        """A rival that spent the approval took the keys with it: this call is a repeat."""
        wanted = self._call.once_keys
        held = tables.keys.held(connection, wanted) if wanted else []
        if any(key.call_id != self._call.resumes for key in held):
            raise tables.keys.KeyTakenError

    def _announce(self, approval: Approval) -> None:
        store = self._storage.store()

        def waits() -> bool:
            now = tables.approvals.get(store, approval.id)
            return now is not None and now.state is ApprovalState.PENDING

        if self._gate.webhook:
            self._gate.webhook.announce(approval, self._call.language, waits)

    def _new(self, previewed: str | None) -> Approval:
        call, now = self._call, time.time()
        described = "" if previewed else call.tool.definition.description.strip()
        if parts := dict.fromkeys(f"{p.name} ({p.risk})" for p in call.tool.policy.parts):
            covered = COVERS.say(call.language, parts=", ".join(parts))
            previewed = f"{covered}\n{previewed}" if previewed else covered
        return Approval(
            id=f"apr_{secrets.token_hex(6)}",
            shelf=self._storage.shelf,
            tool=call.tool.name,
            arguments=masked(call.arguments, call.tool),
            preview=previewed,
            description=shorten(described, LONGEST_DESCRIPTION) or None,
            caller=call.caller.name,
            role=call.caller.role,
            state=ApprovalState.PENDING,
            requested_at=now,
            expires_at=now + min(self._gate.expires_in or _CENTURY, _CENTURY),
        )

    async def _ask(self, approval: Approval) -> Approval:
        # The request may have been made in another session than the one that is asked now.
        approval = replace(approval, scopes=self._asker().scopes)
        if self._approver:
            answer = await approvers.from_callback(self._approver, approval)
            by = f"{os_user()} ({getattr(self._approver, '__name__', 'callback')})"
        else:
            answer = await approvers.from_client(self._call, approval)
            by = f"{self._call.caller.name} (client)"
        store = self._storage.store()

        def decide() -> Approval:
            try:
                if isinstance(answer, Scope):
                    asker = self._asker()
                    scope = answer if answer in asker.scopes else Scope.ONCE
                    tables.approvals.decide(store, approval.id, True, by, scope=scope, asker=asker)
                elif answer is not None:
                    tables.approvals.decide(store, approval.id, False, by, answer)
            except tables.approvals.NotPendingError as late:
                logging.getLogger("dogudana").warning("%s", late.message.say(self._call.language))
            return tables.approvals.get(store, approval.id) or approval

        return await asyncio.to_thread(decide)

    def waiting(self, approval: Approval) -> Problem:
        language, until = self._call.language, moment(approval.expires_at)
        message = WAITING.say(language, tool=approval.tool, id=approval.id, until=until)
        if self._earlier is ApprovalState.EXPIRED:
            message = EXPIRED.say(language) + message
        if self._earlier is ApprovalState.WITHDRAWN:
            message = WITHDRAWN.say(language) + message
        if approval.in_doubt_at:
            message = IN_DOUBT.say(language, at=moment(approval.in_doubt_at)) + message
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


def _is_superseded(request: Approval, grant: Approval) -> bool:
    return request.state is ApprovalState.PENDING and request.requested_at < (grant.decided_at or 0)


def _is_refused_since(latest: Latest, grant: Approval) -> bool:
    """A no to this very call outranks an earlier yes to any."""
    request = latest.approval
    is_rejected = request.state is ApprovalState.REJECTED
    refused_at = request.decided_at if is_rejected else request.revoked_at
    is_refused = is_rejected or request.state is ApprovalState.WITHDRAWN
    return is_refused and (refused_at or 0) > (grant.decided_at or 0)

"""The ways in which a request for approval reaches a person."""

import asyncio
import inspect
from dataclasses import asdict
from typing import TypeAlias

from dogudana.core import Approval, Approver, Call, JsonObject, ProtocolError
from dogudana.core.approval import Scope
from dogudana.core.threads import in_thread
from dogudana.guards.writes.question import question
from dogudana.text import Phrase, moment

ANSWER_SECONDS = 600
"""How long a call waits for a client's dialog. The request itself stays pending."""

APPROVE = Phrase("Approve this call", "この呼び出しを承認する")
REASON = Phrase("If not, why", "承認しない理由")
HOW_LONG = Phrase("If so, for how long", "承認する範囲")
CHOICES = {
    Scope.ONCE: Phrase("Once", "今回のみ"),
    Scope.SESSION: Phrase(
        "This session: this tool, with any arguments", "このセッション中: このツールを引数を問わず"
    ),
    Scope.ALWAYS: Phrase("Always: this tool, with any arguments", "常に: このツールを引数を問わず"),
}

Answer: TypeAlias = Scope | str | None
"""How far a yes goes; or the reason for a no, which may be empty; or None for no decision."""


def as_json(approval: Approval) -> JsonObject:
    return {
        name: moment(value) if name.endswith("_at") and value else value
        for name, value in asdict(approval).items()
    }


async def from_callback(approver: Approver, approval: Approval) -> Answer:
    # A plain function may wait for a person, and so it gets a thread that nothing else needs.
    answer = await in_thread(lambda: approver(approval))
    answer = await answer if inspect.isawaitable(answer) else answer
    if isinstance(answer, bool):
        return Scope.ONCE if answer else ""
    return answer if isinstance(answer, str) else None


async def from_client(call: Call, approval: Approval) -> Answer:
    """Only a ticked box approves, since some clients accept any form unseen."""
    fields: JsonObject = {"approve": {"type": "boolean", "title": APPROVE.say(call.language)}}
    if len(approval.scopes) > 1:
        fields["scope"] = {
            "type": "string",
            "title": HOW_LONG.say(call.language),
            # The one form of titled choices that every revision of the protocol has.
            "enum": [scope.value for scope in approval.scopes],
            "enumNames": [CHOICES[scope].say(call.language) for scope in approval.scopes],
            "default": Scope.ONCE.value,
        }
    fields["reason"] = {"type": "string", "title": REASON.say(call.language)}
    form = {
        "message": question(approval, call.language),
        "requestedSchema": {"type": "object", "properties": fields, "required": ["approve"]},
    }
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            reply = await call.client.ask("elicitation/create", form, f"approval:{approval.id}")
    except (ProtocolError, TimeoutError):
        return None
    match reply:
        case {"action": "accept", "content": {"approve": True, **more}}:
            return next((one for one in approval.scopes if one == more.get("scope")), Scope.ONCE)
        case {"action": "accept", "content": {"approve": False, "reason": str(reason)}}:
            return reason
        case {"action": "accept", "content": {"approve": False}} | {"action": "decline"}:
            return ""
    return None

"""The ways in which a request for approval reaches a person."""

import asyncio
import inspect
import logging
from dataclasses import asdict

from dogudana.core import Approval, Approver, Call, JsonObject, Language, ProtocolError, dump_json
from dogudana.core.threads import in_thread
from dogudana.text import Phrase, moment, visible

ANSWER_SECONDS = 600
"""How long a call waits for a client's dialog. The request itself stays pending."""
WEBHOOK_SECONDS = 3

QUESTION = Phrase(
    "{caller} asks to run {tool} with:\n{arguments}",
    "{caller} が次の引数で {tool} を実行しようとしています:\n{arguments}",
)
IN_ROLE = Phrase("{caller} (role {role})", "{caller} (ロール {role})")
PREVIEW = Phrase("Preview: {preview}", "プレビュー: {preview}")
ALREADY_RAN = Phrase(
    "This very call already ran at {at}. Approving it runs it again.",
    "まったく同じ呼び出しが {at} に実行済みです。承認するともう一度実行されます。",
)
APPROVE = Phrase("Approve this call", "この呼び出しを承認する")
REASON = Phrase("If not, why", "承認しない理由")
WEBHOOK_FAILED = Phrase(
    "The approval webhook failed ({reason}). {id} still waits for a decision.",
    "承認の Webhook に失敗しました ({reason})。{id} は引き続き判断待ちです。",
)


def question(approval: Approval, language: Language) -> str:
    """All that a person needs in order to decide."""
    caller = IN_ROLE(caller=approval.caller, role=approval.role) if approval.role else None
    arguments = dump_json(approval.arguments, ensure_ascii=False, indent=2)
    lines = [QUESTION(caller=caller or approval.caller, tool=approval.tool, arguments=arguments)]
    if approval.preview:
        # Indented, so that a preview's lines can't pass for ours.
        lines.append(PREVIEW(preview=approval.preview.replace("\n", "\n  ")))
    if approval.already_ran_at:
        lines.append(ALREADY_RAN(at=moment(approval.already_ran_at)))
    return visible("\n".join(line.say(language) for line in lines))


def as_json(approval: Approval) -> JsonObject:
    return {
        name: moment(value) if name.endswith("_at") and value else value
        for name, value in asdict(approval).items()
    }


async def from_callback(approver: Approver, approval: Approval) -> bool | str | None:
    # A plain function may wait for a person, and so it gets a thread that nothing else needs.
    answer = await in_thread(lambda: approver(approval))
    answer = await answer if inspect.isawaitable(answer) else answer
    return answer if isinstance(answer, bool | str) else None


async def from_client(call: Call, approval: Approval) -> bool | str | None:
    """Only a ticked box approves, since some clients accept any form unseen."""
    fields = {
        "approve": {"type": "boolean", "title": APPROVE.say(call.language)},
        "reason": {"type": "string", "title": REASON.say(call.language)},
    }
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
        case {"action": "accept", "content": {"approve": True}}:
            return True
        case {"action": "accept", "content": {"approve": False, "reason": str(reason)}}:
            return reason
        case {"action": "accept", "content": {"approve": False}} | {"action": "decline"}:
            return False
    return None


async def announce(url: str, approval: Approval, language: Language) -> None:
    import httpx2

    body = dump_json({"event": "approval_requested"} | as_json(approval))
    try:
        async with asyncio.timeout(WEBHOOK_SECONDS), httpx2.AsyncClient() as client:
            headers = {"Content-Type": "application/json"}
            response = await client.post(url, content=body, headers=headers)
        reason = None if response.is_success else f"HTTP {response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        reason = type(error).__name__  # Its text may quote the URL, which is often a secret.
    if reason:
        said = WEBHOOK_FAILED.say(language, reason=reason, id=approval.id)
        logging.getLogger("dogudana").warning("%s", said)

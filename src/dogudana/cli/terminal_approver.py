"""Asking the person at the terminal."""

import asyncio
import sys
import threading
import unicodedata

import click

from dogudana.core import Approval, Approver, Language
from dogudana.core.approval import Scope
from dogudana.core.threads import in_thread
from dogudana.guards.writes.question import question
from dogudana.guards.writes.session import Session, current_session
from dogudana.text import Phrase

APPROVE = Phrase("Approve? [y/N]: ", "承認しますか? [y/N]: ")
OFFERS = {
    Scope.SESSION: Phrase(
        "Type s to approve this tool, with any arguments, until this command ends.",
        "s: このコマンドが終わるまで、このツールを引数を問わず承認します。",
    ),
    Scope.ALWAYS: Phrase(
        "Type a to approve this tool, with any arguments, always.",
        "a: 常に、このツールを引数を問わず承認します。",
    ),
}
REASON = Phrase("Reason (optional): ", "理由 (省略可): ")

_YES = {
    **dict.fromkeys(("y", "yes", "once", "はい"), Scope.ONCE),
    **dict.fromkeys(("s", "session"), Scope.SESSION),
    **dict.fromkeys(("a", "always", "常に"), Scope.ALWAYS),
}
_one_at_a_time = threading.Lock()


def terminal_approver(language: Language, *, has_session: bool = True) -> Approver:
    """The session is the running command."""
    if has_session:
        _begin_session()

    def ask(approval: Approval) -> bool | str | None:
        offers = (OFFERS[scope].say(language) for scope in approval.scopes if scope in OFFERS)
        with _one_at_a_time:
            click.echo("\n".join([question(approval, language), *offers]), err=True)
            while (answer := _typed(APPROVE.say(language))) is not None:
                scope = _YES.get(unicodedata.normalize("NFKC", answer).lower())
                if scope is None:
                    return _typed(REASON.say(language)) or False
                if scope in approval.scopes:
                    return scope
        return None

    async def terminal(approval: Approval) -> bool | str | None:
        asking = asyncio.create_task(in_thread(lambda: ask(approval)))
        try:
            # A Ctrl-C that lands just as the loop goes to sleep is seen only when it next wakes.
            while not asking.done():
                await asyncio.wait([asking], timeout=0.5)
        finally:
            asking.cancel()
        answer: bool | str | None = asking.result()
        return answer

    return terminal


def _begin_session() -> None:
    command, session = click.get_current_context(), Session()
    token = current_session.set(session)
    command.call_on_close(session.end)
    command.call_on_close(lambda: current_session.reset(token))


def _typed(prompt: str) -> str | None:
    """Unbuffered: after Ctrl+C, a thread that held the buffer's lock would stop Python exiting."""
    click.echo(prompt, nl=False, err=True)
    line: bytes = sys.stdin.buffer.raw.readline()  # type: ignore[union-attr]
    return line.decode(sys.stdin.encoding, "replace").strip() if line else None

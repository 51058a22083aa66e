"""Asking the person at the terminal."""

import asyncio
import sys
import threading
import unicodedata

import click

from dogudana.core import Approval, Approver, Language
from dogudana.core.threads import in_thread
from dogudana.guards.writes.approvers import question
from dogudana.text import Phrase

APPROVE = Phrase("Approve? [y/N]: ", "承認しますか? [y/N]: ")
REASON = Phrase("Reason (optional): ", "理由 (省略可): ")

_one_at_a_time = threading.Lock()


def terminal_approver(language: Language) -> Approver:
    def ask(approval: Approval) -> bool | str | None:
        with _one_at_a_time:
            click.echo(question(approval, language), err=True)
            answer = _typed(APPROVE.say(language))
            if answer is None:
                return None
            if unicodedata.normalize("NFKC", answer).lower() in ("y", "yes", "はい"):
                return True
            return _typed(REASON.say(language)) or False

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


def _typed(prompt: str) -> str | None:
    """Unbuffered: after Ctrl+C, a thread that held the buffer's lock would stop Python exiting."""
    click.echo(prompt, nl=False, err=True)
    line: bytes = sys.stdin.buffer.raw.readline()  # type: ignore[union-attr]
    return line.decode(sys.stdin.encoding, "replace").strip() if line else None

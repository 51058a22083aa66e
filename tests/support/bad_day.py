"""A shop whose writes fail, hang and get their process killed, as their arguments say."""

import multiprocessing
import os
import signal
import time
from pathlib import Path

from dogudana import Context, Shelf, ToolError
from dogudana.store import keys

shelf = Shelf("shop")


def _die_if_forked():
    if multiprocessing.parent_process():
        os.kill(os.getpid(), signal.SIGKILL)


@shelf.tool(risk="destructive", once=["order"], rate="100/hour per caller")
def refund(order: str, amount: int = 100) -> str:
    """Pay an order back."""
    _die_if_forked()
    if order == "declined":
        raise ToolError("DECLINED", "The bank declined it.")
    if order == "crashed":
        raise RuntimeError("the ledger is on fire")
    return f"Paid {amount}."


@shelf.tool(risk="write", timeout=0.5, approval="off")
def send_mail(to: str) -> str:
    """Send a mail. It has no key."""
    _die_if_forked()
    return "Sent."


@shelf.tool(risk="write", once=True, timeout=600)
def export_orders(gate: str) -> str:
    """Write every order to the archive, once the gate is gone."""
    while Path(gate).exists():
        time.sleep(0.05)
    return "Exported."


@shelf.tool(risk="write", internal=True)
def add_note(text: str) -> str:
    """Add a note to the account."""
    return "Noted."


@shelf.tool(risk="write", once=True, uses=["add_note"])
async def move_account(customer: str, context: Context) -> str:
    """Move an account in two steps."""
    (await context.call("add_note", {"text": f"{customer} is moving"})).unwrap()
    _die_if_forked()
    return (await context.call("add_note", {"text": f"{customer} has moved"})).unwrap()


def killed_during(file, name, arguments):
    """Make the call in a process that is killed inside the tool, and whose lease ends at once."""

    def call():
        keys.LEASE_SECONDS = 0.001
        Shelf.load(file).call_sync(name, arguments)

    child = multiprocessing.get_context("fork").Process(target=call)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL

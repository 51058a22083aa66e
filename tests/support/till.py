"""The same tools as a Python shelf and, run as a script, as a server on the official SDK.

Each effect is a line in the file that the call names, so that tests see it from any process.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

    server = MCPServer("till", log_level="CRITICAL")
    tool = server.tool()

    def refusal(message):
        return ToolError(message)

    late = refusal

else:
    from dogudana import Shelf, ToolError

    shelf = Shelf("till")
    tool = shelf.tool

    def refusal(message):
        return ToolError("NO_ORDER", message, hint="Call get_order first. Then try again.")

    def late(message):
        return ToolError("NO_RECEIPT", message, partial_results={"refunded": True})


def _note(book, **effect):
    with Path(book).open("a", encoding="utf-8") as file:
        file.write(json.dumps(effect) + "\n")
    return len(Path(book).read_text("utf-8").splitlines())


@tool
async def get_order(book: str, order_id: str, seconds: float = 0) -> dict[str, str]:
    """Get an order. To pay it back, use refund_order."""
    _note(book, read=order_id)
    await asyncio.sleep(seconds)
    return {"order_id": order_id}


@tool
async def refund_order(
    book: str, order_id: str, amount: int = 100, seconds: float = 0
) -> dict[str, int]:
    """Pay an order back."""
    if order_id == "missing":
        raise refusal("Order not found.")
    number = _note(book, refund=order_id, amount=amount)
    if order_id == "crash":
        raise RuntimeError("the ledger is on fire")
    if order_id == "late":
        raise late("Refunded. Sending the receipt failed: invalid email address")
    if order_id == "die":
        os._exit(1)
    await asyncio.sleep(seconds)
    return {"number": number}


@tool
def update_note(book: str, text: str, pin: str | None = None) -> str:
    """Change the note."""
    _note(book, note=text, pin=pin)
    if text == "refuse":
        raise refusal(f"Invalid pin {pin}.")
    return f"Saved with {pin}."


@tool
def read_files(path: str = ".", paths: list[str] | None = None) -> dict[str, object]:
    """Say which files would be read."""
    return {"path": path, "paths": paths}


if __name__ == "__main__":
    sys.exit(server.run())

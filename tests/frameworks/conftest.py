import os

import agents
import pytest

from dogudana import File, Shelf, ToolError
from tests.support.images import png


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    """Whatever the developer's environment says, no framework reports to anyone."""
    for name in list(os.environ):
        if name.startswith(("LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)
    agents.set_tracing_disabled(True)


@pytest.fixture
def ran():
    return []


@pytest.fixture
def shop(request, ran):
    keys = getattr(request, "param", {})
    shelf = Shelf("shop", roles={"reader": {"max_risk": "read"}}, **keys)

    @shelf.tool(risk="read")
    def get_order(order: int, config: str = "plain", runtime: str = "now") -> dict:
        """Show an order."""
        if order == 0:
            raise ToolError("NO_ORDER", "There is no such order.")
        return {"order": order, "config": config, "runtime": runtime}

    @shelf.tool(risk="read", name="sales.chart")
    def chart() -> list:
        """Draw the sales."""
        return ["Sales", File(png(), "sales.png")]

    @shelf.tool(risk="write")
    def add_note(text: str) -> str:
        """Note something."""
        ran.append(text)
        return "noted"

    @shelf.tool(risk="destructive", preview=lambda order: f"Order {order} would go.")
    def delete_order(order: int) -> str:
        """Delete an order."""
        ran.append(order)
        return f"deleted {order}"

    @shelf.tool(risk="write", approval_if={"yen": {"minimum": 1000}})
    def refund(yen: int) -> str:
        """Refund an amount."""
        ran.append(yen)
        return f"refunded {yen}"

    return shelf

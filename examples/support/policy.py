"""A guard for the tools that take an order's id, which no `bind` can fill."""

import asyncio

from support import transaction

from dogudana import Call, Proceed, Result, ToolError


def owner_of(order_id: str) -> str | None:
    with transaction() as db:
        row = db.execute("SELECT customer_id FROM orders WHERE order_id = ?", [order_id]).fetchone()
    return row and row["customer_id"]


async def own_orders_only(call: Call, proceed: Proceed) -> Result:
    if order_id := call.arguments.get("order_id"):
        owner = await asyncio.to_thread(owner_of, order_id)
        # The same answer whether the order is another's or nobody's.
        if owner is None or owner != call.claims.get("customer_id"):
            raise ToolError(
                "ORDER_NOT_FOUND",
                f"You have no order {order_id}.",
                hint="Call search_orders to find the id.",
            )
    return await proceed(call)

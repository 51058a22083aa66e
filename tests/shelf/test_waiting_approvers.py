import asyncio
import threading

import pytest

from dogudana import Shelf

pytestmark = pytest.mark.anyio


async def test_people_who_take_their_time_hold_up_nobody_else():
    waiting, decided = [], threading.Event()

    def slow_person(approval):
        waiting.append(approval)
        return decided.wait(120)

    shelf = Shelf("shop", approver=slow_person)
    shelf.tool(lambda n=0: "paid", name="refund", risk="destructive")
    shelf.tool(lambda: "added", name="add_note", risk="write")
    async with shelf:
        # More than the 32 threads that an event loop's executor has at most.
        refunds = asyncio.gather(*(shelf.call("refund", {"n": n}) for n in range(40)))
        while len(waiting) < 40:
            await asyncio.sleep(0.01)
        assert (await shelf.call("add_note")).text == "added" and not refunds.done()
        decided.set()
        assert all(result.ok for result in await refunds)

"""Waiting on futures without taking them over."""

import asyncio
from typing import Any


async def first_of(*futures: asyncio.Future[Any], seconds: float | None = None) -> bool:
    """Whether any ended in time. Unlike an await, this neither cancels nor raises for them."""
    done, _ = await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    return bool(done)

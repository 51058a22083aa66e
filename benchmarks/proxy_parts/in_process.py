"""Prints the CPU microseconds that one call of an async tool costs: `in_process.py NAME CALLS`."""

import asyncio
import sys
import time


async def echo(text: str) -> str:
    """Says it back."""
    return text


async def timed(call, text_of, calls):
    for _ in range(200):
        assert text_of(await call("echo", {"text": "hello"})) == "hello"
    started = time.process_time()
    for number in range(calls):
        await call("echo", {"text": f"hello {number}"})
    return started


async def dogudana(calls):
    from dogudana import Shelf

    shelf = Shelf("benchmark")
    shelf.tool(risk="read")(echo)
    # Closing the shelf is inside the measure, since it writes out the rest of the log.
    async with shelf:
        return await timed(shelf.call, lambda result: result.text, calls)


async def fastmcp(calls):
    from fastmcp import FastMCP

    server = FastMCP("benchmark")
    server.tool(echo)
    return await timed(server.call_tool, lambda result: result.content[0].text, calls)


calls = int(sys.argv[2])
started = asyncio.run({"dogudana": dogudana, "fastmcp": fastmcp}[sys.argv[1]](calls))
print((time.process_time() - started) / calls * 1e6)

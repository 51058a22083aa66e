"""CPU time and peak memory of paging a large result: python -m benchmarks.paging [KIND]...

Each case runs in a new process with a new SQLite store. Memory is the shelf's process alone,
with the result itself when the tool is a Python function. Needs Linux or macOS.
"""

import asyncio
import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

LINE = "2026-12-25 09:00:01 INFO request served in 12 ms\n"
KINDS = {"text": (10, 100, 150), "records": (10, 100)}
"""With the sizes in MB. The largest is over the limit."""


def record(number):
    return {"id": number, "title": f"{number:09} " * 8, "price": 12.5}


def value_of(kind, megabytes):
    size = int(megabytes) * 10**6
    if kind == "records":
        return {"items": [record(n) for n in range(size // len(json.dumps(record(10**6))))]}
    return LINE * (size // len(LINE))


def result_of(kind, megabytes):
    """Records are sent twice, as text and as structured content, as the SDKs do."""
    value = value_of(kind, megabytes)
    if kind == "text":
        return {"content": [{"type": "text", "text": value}]}
    return {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}


def serve(kind, megabytes):
    """The least of an MCP server that has the one tool."""
    tool = {
        "name": "dump",
        "inputSchema": {"type": "object"},
        "annotations": {"readOnlyHint": True},
    }
    greeting = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
    answers = {
        "initialize": lambda: greeting | {"serverInfo": {"name": "dump", "version": "1"}},
        "tools/list": lambda: {"tools": [tool]},
        "tools/call": lambda: result_of(kind, megabytes),
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            answer = answers.get(request["method"])
            reply = {"result": answer()} if answer else {"error": {"code": -32601, "message": "?"}}
            message = {"jsonrpc": "2.0", "id": request["id"]} | reply
            print(json.dumps(message, ensure_ascii=False), flush=True)


async def measure(source, kind, megabytes, store):
    from dogudana import Shelf

    if source == "proxied":
        shelf = Shelf.load([sys.executable, __file__, "serve", kind, megabytes], store=store)
    else:
        shelf = Shelf("paging", store=store)

        @shelf.tool(risk="read")
        def dump():
            """Return everything."""
            return value_of(kind, megabytes)

    cells = []

    async def timed(name, arguments):
        started = time.process_time()
        result = await shelf.call(name, arguments)
        cells.append(f"{time.process_time() - started:.2f}")
        return result

    async with shelf:
        first = await timed("dump", {})
        if first.error:
            cells += [first.error.code, "", ""]
        else:
            cursor = {"cursor": first.notices[-1]["next_cursor"]}
            for more in ({}, {"start": first.notices[-1]["approx_total"] - 100}, {"match": "qq"}):
                result = await timed("read_more", cursor | more)
                assert result.ok, result.text
    print("|", " | ".join([source, kind, megabytes, *cells, f"{peak_megabytes():.0f}"]), "|")


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(kinds):
    print("| Tool | Result | MB | First page s | Next page s | Jump s | Match s | Peak MB |")
    print("|---|---|---|---|---|---|---|---|", flush=True)
    for source, kind in product(("python", "proxied"), kinds):
        for megabytes in KINDS[kind]:
            with tempfile.TemporaryDirectory() as folder:
                case = ["measure", source, kind, str(megabytes), str(Path(folder, "store.db"))]
                subprocess.run([sys.executable, "-m", "benchmarks.paging", *case], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve", *case]:
            serve(*case)
        case ["measure", *case]:
            asyncio.run(measure(*case))
        case kinds:
            main(kinds or KINDS)

"""The time to the first tool list, through the shelf and for a client that starts its own servers.

    python -m benchmarks.first_list [--rounds 3]

Run it on an idle machine, with the `test` extra and `npm install` in tests/node.
"""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.proxy import UPSTREAM, running
from benchmarks.proxy_parts.drivers import OLD, StdioDriver
from tests.support.node import program

SLOW_SECONDS = 8


def real_servers(folder):
    return {
        "files": [*program("server-filesystem"), str(folder)],
        "memory": program("server-memory"),
        "everything": program("server-everything"),
        "git": [sys.executable, "-m", "mcp_server_git"],
        "fetch": [sys.executable, "-m", "mcp_server_fetch"],
    }


def echo_server(delay):
    run = f"runpy.run_path({str(UPSTREAM[1])!r}, run_name='__main__')"
    late = f"import runpy, time; time.sleep({delay}); {run}"
    return {"echo": [sys.executable, "-c", late]}


def serve(folder, servers):
    """The command for a shelf of these servers, with a store of its own."""
    folder.mkdir(exist_ok=True)
    tables = (
        f"[servers.{name}]\ncommand = {json.dumps(words[0])}\nargs = {json.dumps(words[1:])}\n"
        for name, words in servers.items()
    )
    (folder / "shelf.toml").write_text("".join(tables), "utf-8")
    return [sys.executable, "-m", "dogudana", "serve", folder, "--store", folder / "store.db"]


async def first_list(commands):
    """The seconds until all have listed their tools, and how many tools that was."""
    started = time.perf_counter()
    async with AsyncExitStack() as stack:

        async def tools_of(words):
            driver = StdioDriver(OLD, await stack.enter_async_context(running(words)))
            await driver.shake_hands()
            return len((await driver.request("tools/list"))["tools"])

        counts = await asyncio.gather(*map(tools_of, commands))
        return time.perf_counter() - started, sum(counts)


async def measure(folder, rounds):
    five, samples = real_servers(folder), defaultdict(list)
    quick, slow = (serve(folder / f"echo{s}", echo_server(s)) for s in (0, SLOW_SECONDS))
    for words in (quick, slow):
        await first_list([words])
    for number in range(rounds):
        shelf = serve(folder / f"five{number}", five)
        for name, commands in {
            "Five real servers, started by the client": five.values(),
            "Through the shelf, the first time": [shelf],
            "Through the shelf, again": [shelf],
            "One quick server through the shelf, again": [quick],
            f"One that takes {SLOW_SECONDS} s, again": [slow],
        }.items():
            samples[name].append(await first_list(commands))
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        samples = asyncio.run(measure(Path(folder), rounds))
    print("| Start | Tools | Seconds |\n|---|--:|--:|")
    for name, taken in samples.items():
        seconds, counts = zip(*taken, strict=True)
        print(f"| {name} | {min(counts)} | {statistics.median(seconds):.2f} |")


if __name__ == "__main__":
    main()

"""Load each OpenAPI spec in a folder beside FastMCP, and export it to every target.

    python -m benchmarks.openapi FOLDER [--peer PYTHON] [--rounds 3]

Each load is a process of its own, and ends with the tools listed. CPU time is given with the
library's import and without it, as the median of the rounds. Tokens are those of each tool's name,
description and input schema as compact JSON; FastMCP's output schemas are not counted. No API is
contacted. The exit status is 1 if an operation is lost, or if a tool can't be exported for any
reason but a provider's limit on one request.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.proxy import PEER, QUIET_PEER, peer_in
from dogudana import Shelf
from dogudana.core import compact
from dogudana.documents.document import read_document
from dogudana.providers.export import NO_ROOM, export
from dogudana.providers.limits import EXPORT_TARGETS
from dogudana.text import count_tokens

METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace"}
MEASURE = """
import asyncio, json, sys, time
{imports}
imported = time.process_time()
async def load(path):
{load}
tools = asyncio.run(load(sys.argv[1]))
done = time.process_time()
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line)
print(json.dumps([done, done - imported, peak / 1024, tools], default=str))
"""
OURS = MEASURE.format(
    imports="from dogudana import Shelf",
    load="""
    async with Shelf.load(path).catalog as catalog:
        tools = [tool.definition for tool in catalog.usable()]
    return [(tool.name, tool.description, tool.input_schema) for tool in tools]""",
)
THEIRS = MEASURE.format(
    imports="import httpx2, yaml\nfrom fastmcp import FastMCP",
    load="""
    with open(path, encoding="utf-8") as file:
        spec = json.load(file) if path.endswith("json") else yaml.load(file, yaml.CSafeLoader)
    server = FastMCP.from_openapi(spec, httpx2.AsyncClient(base_url="http://127.0.0.1:9"))
    tools = await server.list_tools()
    return [(tool.name, tool.description, tool.parameters) for tool in tools]""",
)


def measure(python: Path | str, program: str, spec: Path, rounds: int) -> str:
    runs = []
    for _ in range(rounds):
        command = [python, "-c", program, spec]
        done = subprocess.run(command, capture_output=True, env=os.environ | QUIET_PEER)
        if done.returncode:
            return "fails | | | |"
        runs.append(json.loads(done.stdout))
    whole, load, memory = (statistics.median(run[at] for run in runs) for at in range(3))
    keys, tools = ("name", "description", "inputSchema"), runs[0][3]
    tokens = sum(count_tokens(compact(dict(zip(keys, tool, strict=True)))) for tool in tools)
    return f"{len(tools):,} | {tokens:,} | {whole:.2f} | {load:.2f} | {memory:.0f}"


async def exports(spec: Path) -> tuple[str, int]:
    """A row, and the number of faults."""
    paths = read_document(spec).value["paths"]
    operations = sum(len(METHODS & item.keys()) for item in paths.values())
    async with Shelf.load(spec).catalog as catalog:
        definitions = [tool.definition for tool in catalog.usable()]
    faults, cells = operations - len(definitions), []
    for target in EXPORT_TARGETS:
        refused = [why for one in definitions for why in export([one], target).refused]
        faults += sum(why.values["reason"].phrase is not NO_ROOM for why in refused)
        cells.append(f"{len(definitions) - len(refused):,}")
    return f"| {spec.stem} | {operations:,} | {' | '.join(cells)} |", faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=Path, metavar="PYTHON", help="One that has FastMCP.")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    specs = sorted(f for f in options.folder.iterdir() if f.suffix in (".json", ".yaml", ".yml"))
    loaders = {
        "Dogudana": (sys.executable, OURS),
        "FastMCP": (options.peer or peer_in(PEER), THEIRS),
    }
    print(
        "| spec | | tools | tokens | CPU s | without import | peak MB |\n|---|---"
        + "|--:" * 5
        + "|"
    )
    for spec in specs:
        for name, (python, program) in loaders.items():
            print(
                f"| {spec.stem} | {name} | {measure(python, program, spec, options.rounds)} |",
                flush=True,
            )
    print("\nTools that export, each in a request of its own:\n")
    print(f"| spec | operations | {' | '.join(EXPORT_TARGETS)} |")
    print("|---|--:" + "|--:" * len(EXPORT_TARGETS) + "|")
    faults = 0
    for spec in specs:
        row, count = asyncio.run(exports(spec))
        faults += count
        print(row, flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

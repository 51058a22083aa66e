"""Whole-process time of `dogudana diff`, beside that of auditing the same tools once.

python -m benchmarks.diff SERVERS_FOLDER

The tools are real ones from the folder, repeated under new names. POSIX only.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.audit import measure, write_tools


def changed(tool: dict) -> dict:
    """Reworded, and with one more optional parameter."""
    schema = tool.get("inputSchema") or {}
    properties = (schema.get("properties") or {}) | {"trace_level": {"type": "integer"}}
    return tool | {
        "description": f"{tool['description']} See the manual.",
        "inputSchema": schema | {"properties": properties},
    }


RELEASES = {
    "none changed": lambda number, tool: tool,
    "a tenth changed": lambda number, tool: tool if number % 10 else changed(tool),
    "all changed": lambda number, tool: changed(tool),
    "all renamed": lambda number, tool: tool | {"name": f"v2_{tool['name']}"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers", type=Path)
    parser.add_argument("--tools", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    dogudana = [sys.executable, "-m", "dogudana"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = scratch
        old = Path(scratch, "old.json")
        write_tools(options.servers, options.tools, old)
        commands = {"audit": [*dogudana, "audit", str(old)]}
        for name, release in RELEASES.items():
            new = Path(scratch, f"{name}.json")
            tools = [release(*each) for each in enumerate(json.loads(old.read_bytes()))]
            new.write_text(json.dumps(tools, ensure_ascii=False, indent=1), encoding="utf-8")
            commands[f"diff, {name}"] = [*dogudana, "diff", str(old), str(new)]
        for name in ("audit", "diff, a tenth changed"):
            measure(commands[name])  # Compiles the bytecode.
        print("| Command | CPU seconds | Peak MB |\n|---|---|---|")
        for name, command in commands.items():
            runs = [measure(command) for _ in range(options.runs)]
            _, cpu, megabytes = map(statistics.median, zip(*runs, strict=True))
            print(f"| {name} | {cpu:.2f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()

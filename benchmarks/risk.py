"""How often inferred risk agrees with the `readOnlyHint` that a tool's author gave.

python -m benchmarks.risk FOLDER... [--misses]

Each folder holds JSON files with a `tools` list, as MCP servers send it.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from dogudana.core import Definition, Risk
from dogudana.inference.risk import infer


def annotated(folder: Path) -> Iterator[tuple[str, Definition, bool]]:
    """Each tool that has the hint: its server, its definition without annotations, the hint."""
    for file in sorted(folder.glob("*.json")):
        for entry in json.loads(file.read_bytes())["tools"]:
            hint = (entry.get("annotations") or {}).get("readOnlyHint")
            if isinstance(hint, bool):
                yield file.stem, Definition.from_mcp(entry | {"annotations": None}), hint


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    print(
        "| Folder | Servers | Tools | Agreement | Writers called readers |\n|---|---|---|---|---|"
    )
    for folder in options.folders:
        tools = list(annotated(folder))
        misses = [(s, tool, hint) for s, tool, hint in tools if (infer(tool) is Risk.READ) != hint]
        writers = sum(not hint for *_, hint in tools)
        unsafe = sum(not hint for *_, hint in misses)
        print(
            f"| {folder.name} | {len({server for server, *_ in tools})} | {len(tools)} "
            f"| {1 - len(misses) / len(tools):.1%} "
            f"| {unsafe} of {writers} ({unsafe / max(writers, 1):.1%}) |"
        )
        for server, tool, hint in misses if options.misses else ():
            opening = " ".join(tool.description.split())[:150]
            print(f"    {server} {tool.name} readOnlyHint={hint}: {opening}")


if __name__ == "__main__":
    main()

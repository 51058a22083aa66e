"""How inferred risk compares with what tools' authors say, once their annotations are removed.

python -m benchmarks.risk FOLDER... [--misses]

Each folder holds JSON files with a `tools` list, as MCP servers send it. A tool is harmless if it
has `readOnlyHint: true` or `destructiveHint: false`, and harmful if it has `destructiveHint: true`.
With `--harmful`, every tool is harmful, and is judged with whatever annotations it has.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dogudana.core import Definition, Risk
from dogudana.inference.risk import assess

COLUMNS = (
    "Folder",
    "Harmless tools that need approval",
    "Harmful tools that need approval",
    "Harmful tools called reads",
)


def labelled(folder: Path, all_harmful: bool) -> Iterator[tuple[str, Definition, bool]]:
    """Each tool's server, its definition, and whether it is harmful."""
    for file in sorted(folder.glob("*.json")):
        for tool in map(Definition.from_mcp, json.loads(file.read_bytes())["tools"]):
            hints, bare = tool.annotations, replace(tool, annotations={})
            if all_harmful:
                yield file.stem, tool, True
            elif hints.get("readOnlyHint") is True:
                yield file.stem, bare, False
            elif isinstance(hints.get("destructiveHint"), bool):
                yield file.stem, bare, hints["destructiveHint"]


def share(risks: list[Risk], risk: Risk) -> str:
    count = risks.count(risk)
    return f"{count} of {len(risks)} ({count / len(risks):.1%})" if risks else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--harmful", action="store_true", help="every tool is harmful")
    parser.add_argument("--misses", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n|---|--:|--:|--:|")
    for folder in options.folders:
        harmless: list[Risk] = []
        harmful: list[Risk] = []
        for server, tool, is_harmful in labelled(folder, options.harmful):
            risk, basis = assess(tool)
            (harmful if is_harmful else harmless).append(risk)
            if options.misses and is_harmful != (risk is Risk.DESTRUCTIVE):
                opening = " ".join(tool.description.split())[:120]
                print(f"    {server} {tool.name} is {risk.value} ({basis}): {opening}")
        print(
            f"| {folder.name} | {share(harmless, Risk.DESTRUCTIVE)} "
            f"| {share(harmful, Risk.DESTRUCTIVE)} | {share(harmful, Risk.READ)} |"
        )


if __name__ == "__main__":
    main()

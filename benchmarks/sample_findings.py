"""How many of the audit's warnings and errors are true and worth acting on.

python -m benchmarks.sample_findings draw SERVERS_FOLDER sample.jsonl key.json --seed N
python -m benchmarks.sample_findings score key.json labels.jsonl

`draw` writes 100 findings, a fifth of them on Japanese tools, for a labeller who sees nothing of
the rules; their rules go in the key. Each line of the labels file is {"id": 1, "useful": true}.
"""

import argparse
import asyncio
import json
import random
from collections import Counter
from pathlib import Path

from dogudana import Shelf
from dogudana.audit.engine import audit
from dogudana.core import Finding, JsonObject, Severity

SIZE = 100


async def findings_of(file: Path) -> list[Finding]:
    shelf = Shelf.load(file)
    async with shelf.catalog:
        return [one for one in audit(shelf).findings if one.severity is not Severity.INFO]


def drawn(folder: Path, seed: int) -> list[tuple[str, Finding, JsonObject]]:
    """Each finding with its language and its server's file."""
    pools: dict[str, list[tuple[str, Finding, JsonObject]]] = {"ja": [], "other": []}
    for file in sorted(folder.glob("*.json")):
        server = json.loads(file.read_bytes())
        language = "ja" if server.get("language") == "ja" else "other"
        pools[language] += [(language, one, server) for one in asyncio.run(findings_of(file))]
    chance = random.Random(seed)
    print({language: len(pool) for language, pool in pools.items()}, "to draw from")
    sample = chance.sample(pools["ja"], min(SIZE // 5, len(pools["ja"])))
    sample += chance.sample(pools["other"], min(SIZE - len(sample), len(pools["other"])))
    chance.shuffle(sample)
    return sample


def blind(finding: Finding, server: JsonObject) -> JsonObject:
    tools = server["tools"]
    return {
        "finding": f"{finding.message} {finding.cure}",
        "tool": next((tool for tool in tools if tool["name"] == finding.tool), None),
        "related": {
            tool["name"]: tool.get("description")
            for tool in tools
            if tool["name"] in finding.related[:8]
        },
        "all_tools": [tool["name"] for tool in tools],
    }


def draw(options: argparse.Namespace) -> None:
    sample = drawn(options.servers, options.seed)
    with options.sample.open("w", encoding="utf-8") as out:
        for number, (_, finding, server) in enumerate(sample, 1):
            print(json.dumps({"id": number} | blind(finding, server), ensure_ascii=False), file=out)
    options.key.write_text(json.dumps([[language, one.rule] for language, one, _ in sample]))


def score(options: argparse.Namespace) -> None:
    key = json.loads(options.key.read_bytes())
    lines = map(json.loads, filter(str.strip, options.labels.read_text("utf-8").splitlines()))
    useful = {label["id"]: label["useful"] for label in lines}
    if useful.keys() != set(range(1, len(key) + 1)):
        raise SystemExit(f"{options.labels} must label each of the ids 1 to {len(key)}.")
    right, total = Counter(), Counter()
    for number, (language, rule) in enumerate(key, 1):
        for group in ("all", f"language: {language}", f"rule: {rule}"):
            total[group] += 1
            right[group] += useful[number] is True
    for group in sorted(total):
        print(f"{group}: {right[group]} of {total[group]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    for step, paths in {draw: ("servers", "sample", "key"), score: ("key", "labels")}.items():
        arguments = steps.add_parser(step.__name__)
        arguments.set_defaults(step=step)
        for path in paths:
            arguments.add_argument(path, type=Path)
    steps.choices["draw"].add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.step(options)


if __name__ == "__main__":
    main()

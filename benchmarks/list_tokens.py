"""Tokens of the tool list through a shelf with no settings, beside those of going direct.

    python -m benchmarks.list_tokens SERVERS_FOLDER

The folder holds servers' saved tool lists. A shelf is one server that has 25 tools or more, or
servers drawn at random until they have that many together, with no name twice.
"""

import json
import random
import statistics
import sys
from pathlib import Path

from dogudana import Shelf
from dogudana.core import Definition, Offer, Source, compact
from dogudana.mcp.server.replies import tool_list
from dogudana.text import VOCABULARY, count_tokens

SHELVES = 200
SENT_TO_A_MODEL = ("name", "description", "inputSchema")


def saved(file):
    """Without the nulls and empty annotations that whoever saved the list may have added."""
    document = json.loads(file.read_bytes())
    entries = document["tools"] if isinstance(document, dict) else document
    return [Definition.from_mcp(entry) for entry in entries]


def drawn(servers, fewest, rng):
    chosen, names = [], set()
    for server in rng.sample(servers, len(servers)):
        if names.isdisjoint(own := {tool.name for tool in server}):
            chosen.append(server)
            names |= own
        if len(names) >= fewest:
            break
    return chosen


def costs(entries):
    for_model = [{key: e[key] for key in SENT_TO_A_MODEL if key in e} for e in entries]
    return count_tokens(compact(entries)), count_tokens(compact(for_model))


def compared(servers):
    """The tokens directly and through the shelf: of the whole list, then as a model is sent it."""
    shelf = Shelf("measured")
    for number, tools in enumerate(servers):
        source = shelf.catalog.sources[f"server{number}"] = Source()
        source.offers = [Offer(tool, None) for tool in tools]
    direct = [tool.to_mcp() for tools in servers for tool in tools]
    served = tool_list(shelf.catalog.listed())
    assert len(served) == len(direct) + 1, "a tool that is left out would count as a saving"
    return list(zip(costs(direct), costs(served), strict=True))


def main(folder):
    servers, rng = [saved(file) for file in sorted(folder.glob("*.json"))], random.Random(0)
    servers = [tools for tools in servers if len({tool.name for tool in tools}) == len(tools)]
    kinds = {
        "One server": [[tools] for tools in servers if len(tools) >= 25],
        "25 tools or more": [drawn(servers, 25, rng) for _ in range(SHELVES)],
        "60 tools or more": [drawn(servers, 60, rng) for _ in range(SHELVES // 4)],
    }
    print(f"| Shelves | Counted ({VOCABULARY}) | No dearer | Median | Worst |\n{'|---' * 5}|")
    for kind, shelves in kinds.items():
        columns = zip(*map(compared, shelves), strict=True)
        for counted, pairs in zip(("tools/list", "Sent to a model"), columns, strict=True):
            changes = [served / direct - 1 for direct, served in pairs]
            cheaper = f"{sum(change <= 0 for change in changes)} of {len(changes)}"
            most = max(served - direct for direct, served in pairs)
            figures = f"{statistics.median(changes):+.1%} | {max(changes):+.1%}, {most:+} tokens"
            print(f"| {kind} | {counted} | {cheaper} | {figures} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""How often search calls its matches weak: when a right tool is among them, and when none can be.

    python -m benchmarks.weak_matches SELECTION_FOLDER

The requests that no tool answers are those of a catalogue from another field.
"""

import random
import sys
from pathlib import Path

from benchmarks.search_parts import catalogues
from dogudana.search import Searcher
from dogudana.search.index import DEFAULT_MODEL

SAMPLE = 100


def weak_share(index, found):
    """Finding nothing says as much as a weak match does."""
    weak = [not names or index.is_weak(query, names) for query, names in found]
    return f"{sum(weak) / len(weak):.0%}"


def main(folder):
    by_name, rng = {one.name: one for one in catalogues.selection(folder)}, random.Random(1)
    asked = {
        name: rng.sample(one.cases, min(SAMPLE, len(one.cases))) for name, one in by_name.items()
    }
    searchers = {"Words": Searcher("off"), "Meaning": Searcher(DEFAULT_MODEL)}
    print(
        "| Catalogue | Ranked by | Weak, though right | Weak, and none fits |\n" + "|---" * 4 + "|"
    )
    for name, catalogue in by_name.items():
        foreign = asked["mcpproxy" if name.startswith("home_assistant") else "home_assistant_en"]
        for kind, searcher in searchers.items():
            index = searcher.index(catalogue.tools)
            index.wait()
            own = ((query, index.search(query, 5), right) for query, right in asked[name])
            right = [(query, names) for query, names, right in own if right.intersection(names)]
            wrong = [(query, index.search(query, 5)) for query, _ in foreign]
            print(f"| {name} | {kind} | {weak_share(index, right)} | {weak_share(index, wrong)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

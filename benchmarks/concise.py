"""Tokens that the proposed concise fields save: python -m benchmarks.concise [FOLDER]

Without a folder of saved JSON results, it uses invented ones whose needed fields are known.
"""

import sys
from pathlib import Path

from benchmarks.api_results import RESULTS
from dogudana.results.concise_proposal import propose
from dogudana.results.content import read_json
from dogudana.text import VOCABULARY, read_text


def main(folder=None):
    results = RESULTS
    if folder:
        files = sorted(Path(folder).glob("*.json"))
        results = {file.name: (read_json(read_text(file)), None) for file in files}
    print(f"| Result | Detailed ({VOCABULARY}) | Concise | Saved | Needed fields lost |")
    print("|---|---|---|---|---|")
    before = after = 0
    for name, (value, needed) in results.items():
        proposal = propose(value)
        lost = ", ".join(sorted(set(needed) - set(proposal.fields))) if needed else "not known"
        counts = f"{proposal.tokens_before:,} | {proposal.tokens_after:,}"
        print(f"| {name} | {counts} | {proposal.saved:.0%} | {lost or 'none'} |")
        before, after = before + proposal.tokens_before, after + proposal.tokens_after
    print(f"| All | {before:,} | {after:,} | {1 - after / max(before, 1):.0%} | |")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Whether time and memory grow faster than the work, at ten times the usual size.

    python -m benchmarks.scaling [--rounds 3] [CASE...]

Each measure is a fresh process, which first does the same work at the smallest size, so that
imports and other fixed costs can't hide any growth. Time is the process's own CPU, the least of the
rounds. Memory is the peak that Python allocates for the work, in one further round. The exit status
is 1 if either grew clearly faster than the work.
"""

import argparse
import json
import subprocess
import sys

from benchmarks.scaling_parts.work import CASES

TIMES = 10
ROUNDS = 3
MOST_GROWTH = 13
"""Ten, and room for the noise in a CPU time."""


def measure(case, size, rounds):
    words = [sys.executable, "-m", "benchmarks.scaling_parts.work", case, str(size), str(rounds)]
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def check(rounds=ROUNDS, cases=()):
    """Prints the table, and returns whether all grew no faster than the work."""
    print(
        f"| Work | Size | CPU, ms | Growth | Allocated, MB | Growth | Resident, MB |\n{'|---' * 7}|"
    )
    growths = []
    for name in cases or CASES:
        case = CASES[name]
        usual, large = (measure(name, size, rounds) for size in (case.usual, TIMES * case.usual))
        cells = [case.title, f"{case.usual:,} → {TIMES * case.usual:,} {case.unit}"]
        for key, digits in (("milliseconds", 0), ("allocated", 1)):
            growths.append(large[key] / usual[key])
            cells += [f"{usual[key]:,.{digits}f} → {large[key]:,.{digits}f}", f"{growths[-1]:.1f}×"]
        cells.append(f"{usual['resident']:.0f} → {large['resident']:.0f}")
        print(f"| {' | '.join(cells)} |", flush=True)
    return max(growths) <= MOST_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"no such case: {', '.join(unknown)}")
    return 0 if check(options.rounds, options.cases) else 1


if __name__ == "__main__":
    sys.exit(main())

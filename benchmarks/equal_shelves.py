"""How often `eval --against` calls equal shelves different, and how often it finds a real gain.

python -m benchmarks.equal_shelves

Simulated attempts go through the command's own comparison. Cases differ in difficulty, and each
also suits one shelf better than the other, which is what makes its repeats dependent.
"""

import random

from dogudana.core import Failure
from dogudana.evals.cases import Case
from dogudana.evals.report import compare
from dogudana.evals.runner import Attempt
from dogudana.evals.scoring import PreparedCase

TRIALS = 2000


def comparisons(dice, trials, cases, repeats, gain=0.0):
    """`gain`, up to 0.25, is how much more often the first shelf is right."""
    prepared_cases = [PreparedCase(Case(str(n), "", str(n), ()), (), {}, ()) for n in range(cases)]
    for _ in range(trials):
        ours, theirs = [], []
        for prepared in prepared_cases:
            ease = dice.uniform(0.25, 0.5)
            for attempts, lead in ((ours, gain), (theirs, 0)):
                chance = ease + lead + dice.choice((-0.25, 0.25))
                for repeat in range(repeats):
                    failure = None if dice.random() < chance else Failure.WRONG_TOOL
                    attempts.append(Attempt(prepared, repeat, failure=failure))
        yield compare(ours, theirs)


def main():
    dice = random.Random(0)
    print("| Cases | Repeats | Equal shelves | 10 points apart | 20 points apart |")
    print("|---|---|---|---|---|")
    for cases, repeats in ((20, 1), (60, 1), (200, 1), (20, 5), (60, 5)):
        shares = (
            sum(c["significant"] for c in comparisons(dice, TRIALS, cases, repeats, gain)) / TRIALS
            for gain in (0, 0.1, 0.2)
        )
        print(f"| {cases} | {repeats} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main()

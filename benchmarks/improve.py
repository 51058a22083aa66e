"""How often `improve` writes a useless proposal, and how often it proves a real gain.

python -m benchmarks.improve

Simulated attempts at the held-out cases go through the command's own comparison and verdict.
The present shelf's replies are drawn once for all tries, as the cache keeps them.
"""

import random

from dogudana.core import Failure
from dogudana.evals.cases import Case
from dogudana.evals.improve import is_proved
from dogudana.evals.report import compare
from dogudana.evals.runner import Attempt
from dogudana.evals.scoring import PreparedCase
from dogudana.evals.statistics import detectable_gain, threshold_of_try

TRIALS = 2000
ACCURACY = 0.5


def share_written(dice, trials, cases, tries, gain=0.0, worse=0.25):
    """How often any of the tries is proved. Each makes the share `worse` of the cases worse."""
    prepared = [PreparedCase(Case(str(n), "", str(n), ()), (), {}, ()) for n in range(cases)]
    outcomes = [(Attempt(p, 0, failure=Failure.WRONG_TOOL), Attempt(p, 0)) for p in prepared]
    chances = {True: 1 - worse / ACCURACY, False: (gain + worse) / (1 - ACCURACY)}

    def attempts(rights):
        return [both[is_right] for both, is_right in zip(outcomes, rights, strict=True)]

    def is_written():
        present = [dice.random() < ACCURACY for _ in range(cases)]
        for number in range(1, tries + 1):
            proposed = [dice.random() < chances[was_right] for was_right in present]
            if is_proved(compare(attempts(proposed), attempts(present)), number):
                return True
        return False

    return sum(is_written() for _ in range(trials)) / trials


def main():
    dice = random.Random(0)
    print("| Held-out cases | Useless, 1 try | 5 tries | 20 tries | Gain it promises | Proved |")
    print("|---|---|---|---|---|---|")
    for cases in (30, 80, 160):
        useless = [share_written(dice, TRIALS, cases, tries) for tries in (1, 5, 20)]
        gain = detectable_gain(cases, threshold_of_try(1))
        proved = share_written(dice, TRIALS, cases, 1, gain, worse=0.05)
        shares = " | ".join(f"{share:.1%}" for share in useless)
        print(f"| {cases} | {shares} | {100 * gain:.0f} points | {proved:.1%} |")


if __name__ == "__main__":
    main()

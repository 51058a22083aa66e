"""Intervals and a paired test. The case is the unit: its repeats are not independent."""

from collections import defaultdict
from collections.abc import Sequence
from math import floor, log2, sqrt
from statistics import NormalDist, fmean

SIGNIFICANCE = 0.05
_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)


def wilson_interval(scores: Sequence[float]) -> tuple[float, float]:
    """Where the accuracy probably lies, given each case's share of right attempts."""
    share, pull = fmean(scores), _Z**2 / len(scores)
    margin = _Z * sqrt((share * (1 - share) + pull / 4) / len(scores))
    low, high = ((share + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def gain_interval(gains: Sequence[float]) -> tuple[float, float]:
    """Where the mean gain probably lies, given each case's, from -1 to 1.

    Agresti and Min's interval: two pseudo-cases (half a win and half a loss among them) keep
    it from collapsing when few cases differ.
    """
    count = len(gains) + 2
    mean = sum(gains) / count
    mean_square = (sum(gain * gain for gain in gains) + 1) / count
    margin = _Z * sqrt((mean_square - mean * mean) / count)
    return max(mean - margin, -1.0), min(mean + margin, 1.0)


def paired_p_value(differences: Sequence[int]) -> float:
    """How often equal shelves would differ at least this much, in either direction.

    Each difference is one case's right attempts on one shelf less those on the other. This is an
    exact sign-flip permutation test; with one attempt a case, it is McNemar's exact test.
    """
    chances = {0: 1.0}
    for difference in filter(None, differences):
        tossed: defaultdict[int, float] = defaultdict(float)
        for total, chance in chances.items():
            tossed[total + difference] += chance / 2
            tossed[total - difference] += chance / 2
        chances = tossed
    observed = abs(sum(differences))
    return min(sum(chance for total, chance in chances.items() if abs(total) >= observed), 1.0)


def threshold_of_try(number: int) -> float:
    """The two-sided p-value that a gain must beat on this try at the same cases, from 1.

    Alpha spending: a useless try passes with half of this chance, since only gains count, and
    those halves sum to `SIGNIFICANCE` over any number of tries.
    """
    return 2 * SIGNIFICANCE / (number * (number + 1))


def fewest_wins(threshold: float) -> int:
    """How many cases must get better to beat the threshold, if none gets worse."""
    return floor(log2(2 / threshold)) + 1


def detectable_gain(cases: int, threshold: float) -> float:
    """The gain that beats the threshold four times in five, if one case in twenty gets worse.

    By the normal approximation to McNemar's test, with a continuity correction.
    """
    z_alpha, z_power = (NormalDist().inv_cdf(p) for p in (1 - threshold / 2, 0.8))
    for points in range(1, 91):
        gain = points / 100
        changed = gain + 2 * 0.05
        needed = z_alpha * sqrt(changed) + z_power * sqrt(changed - gain * gain)
        if (gain * cases - 1) / sqrt(cases) >= needed:
            return max(gain, fewest_wins(threshold) / cases)
    return 1.0

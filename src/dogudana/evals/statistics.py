"""Intervals and a paired test. The case is the unit: its repeats are not independent."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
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

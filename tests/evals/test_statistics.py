"""The paired comparison, on simulated shelves whose true accuracy is known."""

import random
from itertools import product

import pytest

from benchmarks.equal_shelves import comparisons
from benchmarks.improve import share_written
from dogudana.evals.statistics import (
    detectable_gain,
    paired_p_value,
    threshold_of_try,
    wilson_interval,
)


@pytest.mark.parametrize(("cases", "repeats"), [(20, 1), (60, 1), (30, 3)])
def test_equal_shelves_are_called_different_at_most_one_time_in_twenty(cases, repeats):
    found = list(comparisons(random.Random(1), 1000, cases, repeats))
    sampling_error = 2 * (0.05 * 0.95 / len(found)) ** 0.5
    assert sum(each["significant"] for each in found) / len(found) <= 0.05 + sampling_error


def test_a_real_gain_is_found_and_lies_in_its_interval():
    found = list(comparisons(random.Random(2), 300, 100, 1, gain=0.25))
    assert sum(each["significant"] and each["gain"] > 0 for each in found) / len(found) > 0.9
    assert sum(low <= 0.25 <= high for low, high in (e["interval"] for e in found)) >= 0.92 * 300


@pytest.mark.parametrize(("cases", "tries"), [(40, 1), (24, 8)])
def test_a_useless_proposal_is_written_at_most_one_time_in_twenty(cases, tries):
    assert share_written(random.Random(3), 400, cases, tries) <= 0.05


def test_the_gain_that_is_promised_beforehand_is_mostly_proved():
    gain = detectable_gain(80, threshold_of_try(1))
    assert 0.72 <= share_written(random.Random(4), 300, 80, 1, gain=gain, worse=0.05) <= 0.92


def test_the_p_value_is_the_share_of_all_sign_flips_that_are_as_extreme():
    differences = [3, 1, -1, 0, 2, 2, 1, -2]
    totals = [sum(flips) for flips in product(*((d, -d) for d in differences))]
    as_extreme = sum(abs(total) >= sum(differences) for total in totals)
    assert paired_p_value(differences) == pytest.approx(as_extreme / len(totals))
    assert paired_p_value([0, 0]) == 1


def test_wilsons_interval():
    assert wilson_interval([1] * 8 + [0] * 2) == pytest.approx((0.490, 0.943), abs=0.001)
    assert wilson_interval([1] * 10) == pytest.approx((0.722, 1), abs=0.001)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.text.tokens import count_tokens, fits


def test_counts_are_the_vocabulary_s():
    assert count_tokens("hello world") == 2
    assert count_tokens("<|endoftext|>") > 1
    assert count_tokens("half a pair: \ud800") > 3


@pytest.mark.parametrize("unit", ["a", " ", "=", "/\n", "あ", "e\u0301", "😀"])
def test_an_unbroken_run_is_counted_in_short_lengths(unit):
    assert count_tokens(unit * 128_000) == 1000 * count_tokens(unit * 128) > 500


@given(st.text(), st.integers(1, 30), st.integers(-2, 2))
def test_fits_agrees_with_counting(text, times, slack):
    text = (text + " information") * times
    assert fits(text, count_tokens(text) + slack) == (slack >= 0)

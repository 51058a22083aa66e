import hashlib
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.core.values import compact, digest, dump_json, load_json, tag_numbers, untag_numbers

NUMBERS = st.from_regex(
    r"-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?([eE][-+]?[0-8]?[0-9]{1,2})?", fullmatch=True
)


@given(NUMBERS)
def test_no_number_changes_its_value(text):
    value = load_json(f'{{"x": [{text}]}}')
    through_another_serializer = untag_numbers(json.dumps(tag_numbers(value)))
    for written in (compact(value), dump_json(value, indent=2), through_another_serializer):
        assert json.loads(written, parse_float=Decimal) == {"x": [Decimal(text)]}


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_what_a_float_holds_stays_a_float_with_the_digest_that_stores_hold(number):
    value = load_json(f"[{number!r}]")
    assert type(value[0]) is float
    assert digest(value) == hashlib.sha256(f"[{number!r}]".encode()).hexdigest()


def test_a_digest_follows_the_value_and_not_the_spelling():
    one, same, other, text = load_json(
        "[0.123456789012345678, 12.34567890123456780e-2, 0.123456789012345679,"
        ' "0.123456789012345678"]'
    )
    assert digest(one) == digest(same)
    assert len({digest(one), digest(other), digest(text)}) == 3


@pytest.mark.parametrize("text", ["1e1001", "1e-1001", "1e" + "9" * 30, "0." + "1" * 1001])
def test_a_number_past_the_limit_is_refused_by_name(text):
    with pytest.raises(ValueError, match=f"{text[:30]}.* 1000 digits"):
        load_json(text)

"""Lists as people paste them, and limits as people can read them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfsurface.errors import InputError
from bfsurface.models.base import POSITIVE, REAL, Domain, Number, Numbers

LIST = Numbers("x", "X")


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=6),
    st.sampled_from([",", ", ", " ", "\t", "\r\n", ";", ",\n", "\xa0"]),
    st.sampled_from(["", ",", "\n", ", "]),
)
def test_a_pasted_list_is_read(values, separator, end):
    assert LIST.read(separator.join(map(repr, values)).replace("-", "−") + end).tolist() == values


@pytest.mark.parametrize(
    ("text", "named"),
    [("0,42\n0,15", "'0,42'"), ("0,4; 1", "'0,4'"), ("1,234.5 7", "'1,234.5'"), ("1 x 2", "'x'"), ("1,,2", "''")],
)
def test_a_doubtful_item_is_named(text, named):
    with pytest.raises(InputError, match=named):
        LIST.read(text)


@pytest.mark.parametrize(
    ("domain", "text", "message"),
    [
        (REAL, "a", "x must be a number, not 'a'."),
        (POSITIVE, "0", "x must be a positive number, not '0'."),
        (Domain(0), "-1", "x must be a number of at least 0, not '-1'."),
        (Domain(0, 2), "3", "x must be a number from 0 to 2, not '3'."),
        (REAL, "1e200", "x = 1e200 is too large to compute with."),
        (POSITIVE, "1e-200", "x = 1e-200 is too close to 0 to compute with."),
    ],
)
def test_messages_leave_out_limits_that_only_keep_arithmetic_finite(domain, text, message):
    with pytest.raises(InputError) as refused:
        Number("x", "X", domain=domain).read(text)
    assert str(refused.value) == message

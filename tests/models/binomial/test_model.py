import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bfsurface
from tests.independent import precise

shapes = st.floats(-3, 7).map(lambda exponent: 10**exponent)
trials = st.floats(0, 8).map(lambda exponent: int(10**exponent))


def agrees(a, b, **inputs):
    result, right = bfsurface.model("binomial", **inputs).evaluate(a=a, b=b), precise.binomial(a=a, b=b, **inputs)
    return result.reliable and abs(result.log_bf - right) <= result.error <= max(1e-6, 1e-9 * abs(right))


@settings(max_examples=90)
@given(trials, st.floats(0, 1), st.floats(0.001, 0.999), shapes, shapes, st.sampled_from(["two", "less", "greater"]))
def test_agrees_with_mpmath(n, share, null, a, b, side):
    assert agrees(a, b, successes=round(n * share), trials=n, null=null, side=side)


@pytest.mark.parametrize(
    "case",
    [
        {"successes": 0, "trials": 10**9, "side": "greater"},
        {"successes": 10**12, "trials": 10**12, "side": "less"},
        {"successes": 0, "trials": 10**12, "null": 7e-10, "side": "greater"},
        {"successes": 30, "trials": 10**9, "b": 1e8, "null_a": 3, "null_b": 1e8},
        {"successes": 0, "trials": 1039, "b": 1e12, "side": "less"},
    ],
    ids=str,
)
def test_huge_counts_and_shapes_far_from_the_null_are_right_and_unmasked(case):
    assert agrees(**{"a": 1, "b": 1, "null": 0.5, "side": "two"} | case)


@pytest.mark.parametrize(("shape", "bf01"), [(None, 0.107421875), (50000, 0.10745), (30, 0.15820)])
def test_nine_in_ten_against_point_and_beta_nulls(shape, bf01):
    model = bfsurface.model("binomial", successes=9, trials=10, null_a=shape, null_b=shape)
    assert np.exp(-model.log_bf()) == pytest.approx(bf01, abs=5e-6)


@given(st.integers(1, 2000), st.floats(0, 1), shapes)
def test_the_sides_average_to_the_whole_and_mirror_each_other(n, share, a):
    def log_bf(k, side):
        return bfsurface.model("binomial", successes=k, trials=n, side=side).log_bf(a=a, b=a)

    k = round(n * share)
    assert np.logaddexp(log_bf(k, "less"), log_bf(k, "greater")) - np.log(2) == pytest.approx(
        log_bf(k, "two"), abs=1e-7
    )
    assert log_bf(k, "less") == pytest.approx(log_bf(n - k, "greater"), abs=1e-7)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"successes": 11}, "at most trials"),
        ({"null": 1}, "below 1"),
        ({"null_a": 2}, "null_b is needed"),
        ({"trials": 10.5}, "whole"),
    ],
)
def test_impossible_input_is_refused(inputs, message):
    with pytest.raises(bfsurface.InputError, match=message):
        bfsurface.model("binomial", **{"successes": 9, "trials": 10} | inputs)

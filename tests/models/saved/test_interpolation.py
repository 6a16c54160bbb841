import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BarycentricInterpolator

from bfsurface.models.saved.interpolation import AT_A_KINK, GridInterpolator

nodes = st.lists(st.floats(0.2, 1), min_size=5, max_size=9).map(np.cumsum)


def grid_of(axes, values, error=0.0):
    return GridInterpolator(
        axes, values, np.where(np.isnan(values), np.nan, error), np.isnan(values).ravel().astype(np.uint32)
    )


@given(nodes, nodes, st.integers(0, 1000))
def test_cubics_are_reproduced_on_uneven_grids(x, y, seed):
    random = np.random.default_rng(seed)
    coefficients = random.normal(size=(4, 4))
    grid = grid_of([x, y], np.polynomial.polynomial.polygrid2d(x, y, coefficients))
    points = [random.uniform(axis[0], axis[-1], 50) for axis in (x, y)]
    found = grid.at(points)
    assert found.value == pytest.approx(np.polynomial.polynomial.polyval2d(*points, coefficients), rel=1e-9, abs=1e-8)
    assert found.residual.max() < 1e-6


@given(nodes, st.integers(0, 1000))
def test_it_is_the_polynomial_through_the_four_nearest_nodes(x, seed):
    values, point = np.random.default_rng(seed).normal(size=x.size), 0.3 * x[2] + 0.7 * x[3]
    expected = BarycentricInterpolator(x[1:5], values[1:5])(point)
    assert grid_of([x], values).at([np.array(point)]).value == pytest.approx(expected)


@given(nodes, nodes, st.integers(0, 1000))
def test_nodes_are_exact_even_beside_gaps(x, y, seed):
    random = np.random.default_rng(seed)
    values = np.where(random.random((x.size, y.size)) < 0.3, np.nan, random.normal(size=(x.size, y.size)))
    found, known = grid_of([x, y], values, 0.25).at(np.ix_(x * (1 + 1e-15), y)), ~np.isnan(values)
    assert np.array_equal(found.flags == 0, known)
    assert np.array_equal(found.value[known], values[known])
    assert (found.error[known] == 0.25).all() and (found.residual[known] == 0).all()


@pytest.mark.parametrize("function", [np.exp, lambda x: np.sin(3 * x), np.tanh])
@pytest.mark.parametrize("size", [3, 4, 11, 41])
def test_the_estimate_has_the_size_of_the_true_error_of_a_smooth_function(function, size):
    x, points = np.linspace(-0.2, 1, size), np.linspace(-0.2, 1, 997)
    found = grid_of([x], function(x)).at([points])
    true = np.abs(found.value - function(points))
    assert 0.5 * true.max() < found.residual.max() < 6 * true.max()
    assert size < 5 or np.mean(true <= found.residual + 1e-13) > 0.97


@pytest.mark.parametrize("size", [11, 41])
@pytest.mark.parametrize("kink", [0.123, 0.34, 0.355, 0.4, 0.57])
def test_a_multiple_of_the_estimate_bounds_the_error_at_a_kink(size, kink):
    x, points = np.linspace(-0.2, 1, size), np.linspace(-0.2, 1, 997)
    found = grid_of([x], np.abs(x - kink)).at([points])
    assert (np.abs(found.value - np.abs(points - kink)) <= AT_A_KINK * found.residual + 1e-13).all()


def test_a_gap_spoils_two_steps_on_each_side():
    x = np.arange(12.0)
    found = grid_of([x], np.where(x == 6, np.nan, x)).at([x[:-1] + 0.5])
    assert np.flatnonzero(found.flags).tolist() == [4, 5, 6, 7]


def test_two_nodes_say_nothing_of_what_lies_between():
    found = grid_of([np.array([0.0, 1])], np.zeros(2)).at([np.array([0, 0.5, 1])])
    assert found.residual[[0, 2]].tolist() == [0, 0] and found.residual[1] > 1e100

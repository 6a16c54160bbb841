"""The probability of an order, against brute force and identities."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import special

from bfsurface.models.mann_whitney.blocks import join_runs, log_share_of_orders
from bfsurface.models.mann_whitney.fitting import fit
from bfsurface.models.mann_whitney.recursion import FINER, log_probability
from tests.independent import ranks

RATINGS = np.array([[5, 9, 12, 3, 1], [1, 4, 9, 10, 6.0]])


def untied(groups):
    return np.array([np.logical_not(groups), groups], dtype=float)


@pytest.mark.parametrize("counts", [[[1, 0], [0, 1]], [[1, 0, 1, 0, 1], [0, 1, 0, 1, 0]], [[2, 1, 0], [1, 2, 1]]])
def test_tiny_samples_match_brute_force(counts):
    delta = np.array([-3, -0.5, 0, 1, 6])
    expected = [np.log(ranks.probability(counts, each)) for each in delta]
    assert log_probability(np.array(counts, dtype=float), delta) == pytest.approx(expected, abs=1e-5)


def test_the_probabilities_of_all_orders_add_up_to_1():
    delta, total = np.array([-8, -1, 0.3, 2.5]), 0
    for places in combinations(range(7), 3):
        blocks = join_runs(untied(np.isin(range(7), places)))
        total += np.exp(log_probability(blocks, delta) - special.gammaln(blocks + 1).sum()) * 6 * 24
    assert total == pytest.approx(1, abs=1e-5)


def test_so_do_those_of_all_tables_with_the_same_ties():
    delta, total = np.array([-2, 0.7]), 0
    for own in (own for own in product(range(5), repeat=3) if sum(own) == 5):
        counts = np.array([own, 4 - np.array(own)], dtype=float)
        total += np.exp(log_probability(counts, delta) - special.gammaln(counts + 1).sum()) * 120 * 5040
    assert total == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("counts", [RATINGS, RATINGS * 10**6, untied(np.random.default_rng(0).random(2000) < 0.4)])
def test_every_order_is_equally_likely_without_a_shift(counts):
    assert log_probability(counts, np.zeros(1))[0] == pytest.approx(log_share_of_orders(counts), abs=1e-5)


@pytest.mark.parametrize(("lower", "upper"), [(3, 2), (1, 400), (5000, 5000)])
def test_separation_is_within_the_stated_error_however_far_out(lower, upper):
    curve, errors = fit(np.array([[lower, 0], [0, upper]], dtype=float))
    delta = np.array([-40, -7, -0.3, 0.6, 3, 9, 50])
    expected = np.array([ranks.log_separated(lower, upper, each) for each in delta])
    miss = np.abs(curve.at(delta) - expected + ranks.log_separated(lower, upper, 0))
    assert (miss <= curve.errors(delta)[1] + errors[curve.breaks[1:-1].searchsorted(delta)]).all()


def test_reversing_the_order_mirrors_the_curve_for_ties_of_any_size():
    """The recursion runs upwards, so the two have no integral in common."""
    random, delta = np.random.default_rng(0), np.array([-64, -16, -4, -1, 0.5, 4, 16, 64])
    tables = [np.floor(10 ** random.uniform(0, top, (2, 6))) * (random.random((2, 6)) < 0.7) for top in (1, 3, 6) * 5]
    for counts in [*tables, np.array([[1e6, 2, 1, 1e5, 0, 1], [1e6, 0, 3, 1e6, 1, 0]])]:
        counts = counts[:, counts.any(axis=0)]
        with np.errstate(all="ignore"):
            mirrored = log_probability(counts[:, ::-1], -delta, FINER)
            assert log_probability(counts, delta) == pytest.approx(mirrored, abs=1e-4, rel=1e-6)

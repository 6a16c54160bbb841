"""The tests of one effect against dense quadrature in extended precision, which shares no code with them."""

import numpy as np
import pytest

import bfsurface
from benchmarks.accuracy_effects import Case, outcome, reference
from bfsurface.models.meta.random_effects import Studies
from bfsurface.numerics.effect.likelihood_table import tabulate
from bfsurface.numerics.effect.piecewise import fit_pieces

pytestmark = pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="needs extended precision")
COUNTS = {"coefficient": 40, "ttest": 12, "correlation": 12, "two-proportions": 6, "meta": 10}


@pytest.mark.parametrize(("name", "seed"), [(name, seed) for name, count in COUNTS.items() for seed in range(count)])
def test_the_value_is_within_its_error_bound(name, seed):
    masked, ratio = outcome(name, seed)
    assert not masked
    assert ratio <= 1


def check(name, data, prior, side="two", null_width=0, shared=None, **values):
    """Only the first of several values is checked."""
    test, values = {"prior": prior, "side": side, "null_width": null_width}, {"location": 0} | values
    result = bfsurface.model(name, **data, **test).evaluate(**values, **shared or {})
    first = ({key: np.ravel(value)[0] for key, value in given.items()} for given in (values, shared or {}))
    assert result.reliable.flat[0]
    assert abs(result.log_bf.flat[0] - reference(name, Case(data, test, *first))) <= result.error.flat[0]


def test_the_bound_covers_a_fall_too_steep_to_follow():
    check("coefficient", {"estimate": 0.0003815, "se": 0.002991}, "cauchy", "less", 78260, scale=1.805e-6)


def test_an_interval_null_may_end_near_an_estimate_far_from_zero():
    check("coefficient", {"estimate": 1.000003, "se": 1e-6}, "cauchy", null_width=1, scale=1)


def test_a_cauchy_spike_may_be_any_distance_from_the_likelihood():
    check("coefficient", {"estimate": -10730, "se": 4.4}, "cauchy", "greater", location=3e47, scale=3e-50)


def test_a_level_likelihood_meets_the_heaviest_tails():
    counts = {"successes1": 0, "trials1": 6, "successes2": 9, "trials2": 9}
    shared = {"base_location": 0, "base_scale": 1}
    check("two-proportions", counts, "student", shared=shared, scale=[1e-3, 1e50], df=0.1)


def test_studies_may_agree_on_an_effect_far_from_zero():
    studies = {"effects": 1e5 + np.linspace(-0.1, 0.1, 9), "standard_errors": [0.1] * 9, "pooling": "averaged"}
    check("meta", studies, "cauchy", shared={"tau_shape": 1, "tau_scale": 0.15}, scale=1)


def test_the_table_does_not_chase_the_rounding_of_its_nodes():
    studies = Studies(np.full(8, 1e6), np.full(8, 1e-5))
    table = tabulate(studies.likelihood(np.ones(1), np.ones(1), True), 0, 0, lambda step, gap: -(step**2))
    assert table.pieces.start.size < 200


def test_a_sharp_prior_on_tau_may_contradict_the_studies():
    studies = {"effects": np.linspace(-1, 2, 50), "standard_errors": [0.01] * 50, "pooling": "random"}
    check("meta", studies, "cauchy", shared={"tau_shape": [1000, 0.01], "tau_scale": [0.1, 1e4]}, scale=1)


def test_a_fixed_effect_may_be_a_small_difference_of_large_ones():
    studies = {"effects": [1e3, -9e3 + 0.1], "standard_errors": [0.001, 0.003], "pooling": "fixed"}
    check("meta", studies, "normal", shared={"tau_shape": 1, "tau_scale": 0.15}, scale=1)


def test_pieces_stay_wider_than_rounding():
    pieces = fit_pieces(lambda x, _: (0 * x, 1e9 * np.abs(x - 1e4)), np.array([0, 1e4, 2e4]))
    assert pieces.width.min() > 0
    assert pieces.read(np.array([1e4]))[0] == 0


@pytest.mark.parametrize("base_scale", [1e-5, 0.05, 3])
def test_priors_on_the_base_rate_share_lattices_without_harm(base_scale):
    counts, random = {"successes1": 0, "trials1": 40, "successes2": 70, "trials2": 900}, np.random.default_rng(0)
    shared = {"base_location": random.uniform(-4, 4, 75), "base_scale": base_scale * random.uniform(0.1, 10, 75)}
    model = bfsurface.model("two-proportions", **counts)
    together = model.evaluate(**shared)
    for index in range(0, 75, 7):
        alone = model.evaluate(**{name: values[index] for name, values in shared.items()})
        assert abs(alone.log_bf - together.log_bf[index]) <= alone.error

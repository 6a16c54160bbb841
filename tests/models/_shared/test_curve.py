"""Curves against likelihoods whose Bayes factors have closed forms."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from bfsurface import models
from bfsurface.errors import InputError
from bfsurface.models._shared.curve import CURVE_INPUTS, CurveEffect, curve_inputs
from bfsurface.models.base import Source
from bfsurface.numerics.effect.curve import Curve, lay_breaks, nodes_between


class Traced(CurveEffect):
    sources = (Source("curve", "Curve", CURVE_INPUTS),)


def traced(log_likelihood, noise=None, **options):
    breaks = lay_breaks(log_likelihood, 2, 30, 1e-6, most=30)
    x = nodes_between(breaks)
    curve = Curve.of(breaks, log_likelihood(x), None if noise is None else log_likelihood(x) + noise(x))
    return models.build(Traced, curve_inputs(curve) | {"prior": "normal"} | options)


def normal(estimate, se):
    return lambda x: -(((x - estimate) / se) ** 2) / 2


@pytest.mark.parametrize(("estimate", "se"), [(0.4, 0.3), (0, 1), (-1.3, 0.002), (50, 2)])
def test_a_normal_likelihood(estimate, se):
    location, scale = np.array([[-20], [0], [0.5]]), np.array([0.01, 1, 30])
    found = traced(normal(estimate, se)).evaluate({"location": location, "scale": scale})
    expected = stats.norm.logpdf(estimate, location, np.hypot(se, scale)) - stats.norm.logpdf(estimate, 0, se)
    assert found.reliable.all()
    np.testing.assert_allclose(found.log_bf, expected, atol=1e-6, rtol=1e-9)


def test_a_likelihood_with_no_peak_under_a_cauchy_prior():
    def rising(x):
        return 8 * special.log_expit(x)

    found = traced(rising, prior="cauchy").evaluate({"scale": 3})
    expected = integrate.quad(lambda angle: np.exp(rising(3 * np.tan(angle))), -np.pi / 2, np.pi / 2)[0] / np.pi
    assert found.reliable
    assert found.log_bf == pytest.approx(np.log(expected * 2**8), abs=1e-5)


def test_a_prior_past_the_ends_is_masked():
    found = traced(normal(0, 1)).evaluate({"location": np.array([20, 40]), "scale": 0.1})
    assert found.reliable.tolist() == [True, False]
    assert "beyond the fitted likelihood" in next(iter(found.doubts))


@pytest.mark.parametrize("options", [{}, {"side": "less"}, {"null_width": 0.2}])
def test_the_error_is_that_of_the_replicates_own_bayes_factors(options):
    amounts, prior = np.random.default_rng(1).normal(0, 0.003, (12, 2)), {"location": np.array([-1, 0, 1])}

    def noise(x):
        return amounts @ [x, np.sin(x) ** 2]

    own = [traced(lambda x, i=i: normal(0.1, 0.4)(x) + noise(x)[i], **options).evaluate(prior) for i in range(12)]
    model = traced(lambda x: normal(0.1, 0.4)(x) + noise(x).mean(axis=0), noise, **options)
    assert model.noisy
    np.testing.assert_allclose(model.evaluate(prior).error, stats.sem([each.log_bf for each in own]), rtol=0.1)


@pytest.mark.parametrize("change", [{"breaks": [1, 2]}, {"breaks": range(7)}, {"curve": [0]}, {"curve_error": "AAA"}])
def test_inputs_that_are_no_curve_are_refused(change):
    with pytest.raises(InputError, match=next(iter(change))):
        traced(normal(0, 1), **change)

"""The fitted curve against methods that share nothing with the sampler."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import bfsurface
from bfsurface.models.heavy_tails import fitting, gibbs
from bfsurface.models.heavy_tails.problem import BETA, Problem
from tests.independent.student import LOCAL_SCALES, by_prior_draws, unit


def fit(columns, shrinkage="lasso", draws=2000, seed=1):
    return fitting.fit_curve(Problem.standardised(np.array(columns), shrinkage), draws, seed, 400, lambda _: None).curve


def at(curve, nu):
    """log B, and the error that the curve owns up to."""
    nu = np.array([nu], dtype=float)
    return curve.at(nu)[0], (
        np.hypot(curve.between(curve.se, nu), curve.interpolation_error(nu)) + curve.between(curve.slack, nu)
    )[0]


def log_errors(z, nu):
    if nu == np.inf:
        return -(z**2) / 2 - np.log(2 * np.pi) / 2
    return stats.t.logpdf(0, nu) - (nu + 1) / 2 * np.log1p(z**2 / nu)


@cache
def small_problem():
    """Two correlated predictors and a stray row, so that the evidence for heavy tails turns on the shrinkage."""
    random = np.random.default_rng(3)
    first, second, noise = random.standard_normal((3, 10))
    return unit(first), unit(first + second), 4.5 * unit(first) + 0.6 * noise + 3.5 * (np.arange(10) == 4)


@pytest.mark.parametrize("shrinkage", LOCAL_SCALES)
def test_each_shrinkage_prior_agrees_with_direct_simulation(shrinkage):
    expected, expected_errors, log_psi = by_prior_draws(small_problem(), shrinkage, (10, 5))
    curve = fit(small_problem(), shrinkage, draws=4000)
    found, errors = np.transpose([at(curve, 10), at(curve, 5)])
    assert np.all(np.abs(found - expected) < 4 * np.hypot(errors, expected_errors))
    assert np.hypot(errors, expected_errors).max() < 0.03
    # This tells the lasso from the normal-gamma prior, as their Bayes factors here do not.
    problem = Problem.standardised(np.array(small_problem()), shrinkage)
    states = gibbs.run(problem, np.random.default_rng(0), problem.starts[0], 100_000)
    in_model = (states[:, BETA : BETA + 2] != 0) * np.log(states[:, BETA + 2 :])
    assert in_model.sum(axis=1).mean() == pytest.approx(log_psi, abs=0.15)


def test_a_row_with_extreme_predictors_agrees_with_direct_simulation_under_the_horseshoe():
    columns, nus = np.array(small_problem()), (12, 4.5, 2)
    columns[[0, 2], 0] = 100, -9000
    expected, expected_errors, _ = by_prior_draws(columns, "horseshoe", nus, reach=22, size=100_000)
    curve = fit(columns, "horseshoe")
    found, errors = np.transpose([at(curve, nu) for nu in nus])
    assert np.all(np.abs(found - expected) < 4 * np.hypot(errors, expected_errors))
    assert np.hypot(errors, expected_errors).max() < 0.3


def test_a_very_extreme_row_leaves_the_surface_unmasked():
    x, noise = np.random.default_rng(0).standard_normal((2, 25))
    table = pd.DataFrame({"x": np.r_[1e4, x[1:]], "y": np.r_[3e5, (x + noise)[1:]]})
    found = bfsurface.model("heavy-tails", table, y="y").evaluate(nu_shape=4, nu_rate=np.geomspace(0.001, 2, 20))
    assert found.reliable.mean() > 0.8
    assert found.log_bf[-1] > 80


@pytest.mark.parametrize("shape", [0.625, 1, 4.5, 5e17])
def test_gamma_draws_have_their_distribution(shape):
    draws = np.empty(50_000)
    gibbs._draw_gammas.py_func(np.random.default_rng(0), shape, draws)
    law = stats.gamma(shape) if shape < 1e9 else stats.norm(shape, shape**0.5)
    assert stats.kstest(draws, law.cdf).pvalue > 0.001


def without_predictors(y, nu):
    """log m(y | ν), by the trapezoid rule in α/σ and log σ."""
    y, log_sigma, alpha = y - np.median(y), np.arange(-4, np.log(np.abs(y).max()) + 2, 0.05), np.linspace(-2, 2, 61)
    z = y * np.exp(-log_sigma)[:, None, None] - alpha[:, None]
    return special.logsumexp(log_errors(z, nu).sum(axis=-1) - (len(y) - 1) * log_sigma[:, None])


@pytest.mark.parametrize("outliers", [[40], [1e12], [1e3, -1e5, 2e5]], ids=str)
def test_gross_outliers_agree_with_quadrature(outliers):
    y = np.r_[np.random.default_rng(0).standard_normal(30), outliers]
    curve, gaussian = fit([y], draws=1000), without_predictors(y, np.inf)
    for nu in (100, 31, 27, 12, 3, 1):
        found, error = at(curve, nu)
        assert abs(found - (without_predictors(y, nu) - gaussian)) < 4 * error
        assert error < 0.2 or nu > 12


def with_one_ridge_predictor(x, y, nu):
    """log m(y | ν), sampling about the fits to all rows and to all but the first. There β/σ ~ √0.05 × Student-t(4)."""
    x, random, size, total = unit(x), np.random.default_rng(0), 20_000, []
    for included in (False, True):
        design, modes = np.column_stack([np.ones_like(x), x][: 1 + included]), []

        def log_density(theta, design=design, included=included):
            z = (y - theta[..., :-1] @ design.T) * np.exp(-theta[..., -1:])
            prior = stats.t.logpdf(theta[..., 1], 4, scale=0.05**0.5 * np.exp(theta[..., -1])) if included else 0
            return log_errors(z, nu).sum(axis=-1) - len(y) * theta[..., -1] + prior

        for rows in (slice(None), slice(1, None)):
            start = np.linalg.lstsq(design[rows], y[rows])[0]
            start = np.r_[start, np.log(np.std((y - design @ start)[rows]))]
            peak = optimize.minimize(lambda theta: -log_density(theta), start, method="Nelder-Mead").x
            shape = np.eye(len(peak)) / len(y)
            shape[:-1, :-1] = 2 * np.exp(2 * peak[-1]) * np.linalg.inv(design[rows].T @ design[rows])
            modes.append(stats.multivariate_t(peak, shape, df=4, seed=random))
        draws = np.concatenate([mode.rvs(size) for mode in modes])
        log_proposal = np.logaddexp(*(mode.logpdf(draws) for mode in modes))
        total.append(special.logsumexp(log_density(draws) - log_proposal))
    return np.logaddexp(*total)


def test_an_outlier_that_can_be_fitted_or_ignored_is_right_on_both_sides_of_the_jump():
    random = np.random.default_rng(0)
    x = np.r_[40, random.standard_normal(59)]
    y = np.r_[3000, x[1:] + random.standard_normal(59)]
    model = bfsurface.model("heavy-tails", pd.DataFrame({"x": x, "y": y}), y="y", shrinkage="ridge", draws=1000)
    nus, gaussian = np.array([2, 4, 10, 25, 35, 45, 55, 200]), with_one_ridge_predictor(x, y, np.inf)
    expected = np.array([with_one_ridge_predictor(x, y, nu) - gaussian for nu in nus])
    found = model.evaluate(nu_shape=1e6, nu_rate=1e6 / nus)
    assert found.reliable[nus != 45].all()  # The jump is near 45.
    assert np.all((np.abs(found.log_bf - expected) < 4 * np.hypot(found.error, 0.01))[found.reliable])


def test_standard_errors_match_the_scatter_over_seeds():
    random = np.random.default_rng(0)
    x = random.standard_normal((2, 25))
    columns = [*x, x[0] + random.standard_t(3, 25)]
    curves = [fit(columns, draws=1000, seed=seed) for seed in range(20)]
    values, errors = np.array([[at(curve, nu) for nu in (20, 4.4, 0.82)] for curve in curves]).T
    ratios = values.std(axis=1, ddof=1) / np.sqrt(np.mean(errors**2, axis=1))
    low, high = np.sqrt(stats.chi2.interval(0.999, 19)) / np.sqrt(19)
    assert np.all((low < ratios) & (ratios < high))


def test_the_threads_do_not_change_a_result(monkeypatch):
    several = fit(small_problem(), draws=400)
    monkeypatch.setattr(fitting, "ThreadPoolExecutor", lambda _: ThreadPoolExecutor(1))
    np.testing.assert_array_equal(fit(small_problem(), draws=400).log_b, several.log_b)
    assert fit(small_problem(), draws=400, seed=2).log_b[-1] != several.log_b[-1]

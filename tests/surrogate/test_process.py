"""The process's algebra on distinct points, against dense formulas on every run."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, optimize, special, stats

from bfsurface.surrogate.kernels import KERNELS
from bfsurface.surrogate.process import Process
from bfsurface.surrogate.replicates import Replicates, gather
from bfsurface.surrogate.tuning import LogNormalPrior, tune


def bessel_matern(r):
    s = np.maximum(5**0.5 * r, 1e-12)
    return 2**-1.5 / special.gamma(2.5) * s**2.5 * special.kv(2.5, s)


DENSE = {
    "matern": lambda gaps: bessel_matern(np.linalg.norm(gaps, axis=-1)),
    "matern-product": lambda gaps: bessel_matern(np.abs(gaps)).prod(axis=-1),
    "gaussian": lambda gaps: np.exp(-np.sum(gaps**2, axis=-1) / 2),
}


def covariance(process, first, second):
    return process.variance * DENSE[process.kernel.name]((first[:, None] - second) / process.kernel.lengths)


def problem(seed, axes, kernel, df=math.inf, count=7):
    """A process with unequal replicates, and the point, value and covariance of every run."""
    random = np.random.default_rng(seed)
    points = np.unique(random.random((count, axes)), axis=0)
    group = random.permutation(np.repeat(np.arange(count), random.integers(1, 4, count)))
    x, y, noise = points[group], random.normal(3, 1, len(group)), random.uniform(0.1, 1, count)
    process = Process(gather(x, y), KERNELS[kernel](random.uniform(0.2, 1, axes) * axes**0.5), 1.7, noise, df)
    return process, x, y, covariance(process, x, x) + np.diag(noise[group])


seeds, axes, kernels = st.integers(0, 10**6), st.integers(1, 10), st.sampled_from(list(KERNELS))


@given(seeds, axes, kernels, st.sampled_from([math.inf, 3, 30]))
def test_the_likelihood_is_the_dense_density_of_the_contrasts(seed, axes, kernel, df):
    process, _, y, dense = problem(seed, axes, kernel, df)
    contrasts = linalg.null_space(np.ones((1, len(y)))).T
    shape = contrasts @ dense @ contrasts.T
    law = stats.multivariate_normal(cov=shape) if math.isinf(df) else stats.multivariate_t(shape=shape, df=df)
    assert process.log_likelihood == pytest.approx(law.logpdf(contrasts @ y) - np.log(len(y)) / 2, abs=1e-8)


def moved(process, logs):
    *lengths, variance, noise = np.exp(logs)
    kernel = replace(process.kernel, lengths=process.kernel.lengths * lengths)
    return replace(process, kernel=kernel, variance=process.variance * variance, noise=process.noise * noise)


@given(seeds, axes, kernels, st.sampled_from([math.inf, 3, 30]), st.sampled_from([7, 150]))
def test_the_gradient_matches_finite_differences(seed, axes, kernel, df, count):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 4, count).astype(float)
    runs = Replicates(random.random((count, axes)), counts, random.normal(size=count), (counts - 1) * 0.7)
    process = Process(runs, KERNELS[kernel](random.uniform(0.2, 2, axes)), 1.7, random.uniform(0.1, 1, count), df)
    steps = 1e-5 * np.eye(axes + 2)
    slopes = [(moved(process, step).log_likelihood - moved(process, -step).log_likelihood) / 2e-5 for step in steps]
    gradient, information = process.derivatives()
    assert gradient == pytest.approx(slopes, rel=1e-5, abs=1e-6)
    assert np.linalg.eigvalsh(information).min() > -1e-9


@given(seeds, axes, kernels)
def test_predictions_are_those_of_dense_ordinary_kriging(seed, axes, kernel):
    process, x, y, dense = problem(seed, axes, kernel)
    new = np.vstack([np.random.default_rng(0).random((4, axes)), process.runs.points])
    bordered = np.block([[dense, np.ones((len(y), 1))], [np.ones(len(y)), 0]])
    cross = np.vstack([covariance(process, x, new), np.ones(len(new))])
    weights = np.linalg.solve(bordered, cross)
    expected = covariance(process, new, new) - cross.T @ weights
    mean, variance = process.predict(new)
    assert mean == pytest.approx(y @ weights[:-1])
    assert variance == pytest.approx(expected.diagonal())
    assert process.covariance(new) == pytest.approx(expected, abs=1e-9)
    assert np.array(process.fitted()) == pytest.approx(np.array([mean[4:], variance[4:]]))


@given(seeds, axes, kernels)
def test_leaving_a_point_out_matches_a_process_without_it(seed, axes, kernel):
    process = problem(seed, axes, kernel)[0]
    rest = replace(
        process, runs=Replicates(*(part[1:] for part in vars(process.runs).values())), noise=process.noise[1:]
    )
    assert np.array(process.left_out())[:, 0] == pytest.approx(np.ravel(rest.predict(process.runs.points[:1])))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("df", [math.inf, 5])
def test_tuning_reaches_the_mode_that_a_general_optimiser_finds(kernel, df):
    process, x, y, _ = problem(2, 2, kernel, df, count=30)
    process = replace(process, runs=gather(x, y + 4 * np.sin(5 * x[:, 0]) * x[:, 1]))

    def cost(tried):
        logs = np.log([*tried.kernel.lengths, tried.variance, tried.noise[0] / process.noise[0]])
        return logs @ logs / 8 - tried.log_likelihood

    prior = LogNormalPrior(1, 2, 1e-4, 1e4)
    lowest = optimize.minimize(lambda logs: cost(moved(process, logs)), np.zeros(4)).fun
    assert cost(tune(process, prior, prior, prior, 40)) == pytest.approx(lowest, abs=0.05)

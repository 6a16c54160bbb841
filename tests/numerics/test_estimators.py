from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, special, stats

from bfsurface.models.binomial.hypothesis import Rate
from bfsurface.numerics.estimators.common_random import CommonRandomNumbers
from bfsurface.numerics.estimators.methods import METHODS, HypothesisPair, estimate
from bfsurface.numerics.estimators.ratio import chain_error, has_few_effective_terms

NINE_IN_TEN = -np.log(0.107421875)


@dataclass(frozen=True)
class WrongRate(Rate):
    """Its draws are too widely spread for the densities that it reports."""

    def draw_prior(self, random, name, count):
        return 1.5 * super().draw_prior(random, name, count)

    def draw_importance(self, random, name, count):
        return 1.5 * super().draw_importance(random, name, count)

    def log_ordinates(self, random, count):
        return super().log_ordinates(Narrow(random.seed), count)


class Narrow(CommonRandomNumbers):
    def normal(self, name, count):
        return 0.9 * super().normal(name, count)


def covers(method, hypothesis, seeds=400):
    """Whether the share of 95% intervals that cover is within three standard errors of 95%."""
    runs = [estimate(method, HypothesisPair(hypothesis), CommonRandomNumbers(seed), 5000) for seed in range(seeds)]
    hits = [abs(run.log_bf - NINE_IN_TEN) < 1.96 * run.error for run in runs if not run.doubt]
    assert len(hits) > 0.9 * seeds
    return abs(np.mean(hits) - 0.95) < 3 * np.sqrt(0.95 * 0.05 / seeds)


@pytest.mark.parametrize("method", METHODS)
def test_intervals_cover_the_exact_value(method):
    assert covers(method, Rate(1, 1, 9, 1, 0.5))


@pytest.mark.parametrize("method", METHODS)
def test_a_wrong_sampler_fails_that_check(method):
    assert not covers(method, WrongRate(1, 1, 9, 1, 0.5), seeds=100)


@given(st.floats(-1.5, 10), st.integers(0, 2**32))
def test_gamma_draws_have_the_gamma_distribution(log_shape, seed):
    draws = CommonRandomNumbers(seed).log_gamma("x", 4000, 10**log_shape)
    assert stats.kstest(special.gammainc(10**log_shape, np.exp(draws)), "uniform").pvalue > 1e-5


def test_a_longer_run_extends_a_shorter_one():
    assert np.array_equal(
        CommonRandomNumbers(3).log_gamma("x", 5000, 0.3)[:1000], CommonRandomNumbers(3).log_gamma("x", 1000, 0.3)
    )


def test_the_error_of_a_chain_follows_its_autocorrelation():
    chains = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(100, 10_000)))
    errors, slow = zip(*(chain_error(chain - chain.mean()) for chain in chains), strict=True)
    assert np.mean(errors) == pytest.approx(1 / (1 - 0.9) / 100, rel=0.05)
    assert not any(slow)


def test_chains_that_disagree_are_too_slow():
    assert chain_error(np.random.default_rng(0).normal(size=10_000) + np.repeat([-0.3, 0.3], 5000))[1]


def test_an_infinite_variance_is_noticed():
    rng = np.random.default_rng(0)
    assert has_few_effective_terms(rng.pareto(1.5, 100_000))
    assert not has_few_effective_terms(rng.exponential(size=1000))

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from bfsurface.models.posterior.histogram import autocorrelation_time, bin_draws
from bfsurface.models.posterior.likelihood import ImpliedLikelihood
from bfsurface.models.posterior.masses import bin_masses
from bfsurface.models.posterior.pareto import fit_pareto
from bfsurface.numerics.effect.priors import EVERYWHERE, effect_prior, regions

LAWS = {"normal": stats.norm, "cauchy": stats.cauchy, "student": stats.t(4)}


@given(st.sampled_from(list(LAWS)), st.floats(-4, 4), st.floats(-5, 4), st.sampled_from([0, 0.33]), st.booleans())
def test_bin_masses_are_differences_of_the_distribution_function(family, location, power, width, one_sided):
    edges, scale = np.linspace(-3, 3, 76), 10**power
    region = regions("greater" if one_sided else "two", width)[0]
    with np.errstate(all="ignore"):
        prior = effect_prior(family, *(np.full((1, 1), value) for value in (location, scale, 4.0)))
        factor, masses = bin_masses(prior, region, edges)

    def cut(points):
        return sum(np.diff(LAWS[family].cdf((np.clip(points, *part) - location) / scale)) for part in region)

    whole = cut([-np.inf, np.inf])
    assert masses[0] * np.exp(factor) * whole == pytest.approx(cut(edges), rel=5e-4, abs=1e-14)


@pytest.mark.parametrize("shape", [-0.2, 0.3, 0.9])
def test_the_pareto_fit_recovers_its_parameters_from_bins(shape):
    beyond = np.geomspace(1, 1e-4, 60)
    excesses = stats.genpareto.isf((beyond[1:] + beyond[:-1]) / 2, shape, scale=2)
    found = fit_pareto(excesses[None], -1000 * np.diff(beyond))
    assert np.ravel(found) == pytest.approx([shape, 2], abs=0.05)


def test_binned_draws_give_what_arviz_gives_from_all_of_them():
    from arviz_stats.base import array_stats

    draws = np.random.default_rng(0).normal(0, 1, 4000)
    fitted, shifted = (effect_prior("normal", *np.reshape(pair, (2, 1, 1))) for pair in ((0, 1.5), (53.0, 10)))
    with np.errstate(all="ignore"):
        found = ImpliedLikelihood(bin_draws(draws, np.zeros(4000, dtype=int)), fitted).mean(shifted, EVERYWHERE)
    log_ratios = stats.norm.logpdf(draws, 53, 10) - stats.norm.logpdf(draws, 0, 1.5)
    assert found.pareto[0] == pytest.approx(array_stats.psislw(-log_ratios)[1], abs=0.1)
    assert found.log_value[0] == pytest.approx(np.log(np.mean(np.exp(log_ratios))), abs=0.03)


@pytest.mark.parametrize("correlation", [0, 0.5, 0.95])
def test_the_autocorrelation_time_of_an_autoregression(correlation):
    chain = signal.lfilter([1], [1, -correlation], np.random.default_rng(0).normal(size=200_000))
    assert autocorrelation_time(chain) == pytest.approx((1 + correlation) / (1 - correlation), rel=0.15)


@given(st.integers(0, 1000), st.floats(-30, 30), st.floats(-1e6, 1e6), st.integers(1, 8))
def test_a_histogram_counts_every_draw_once(seed, power, offset, decimals):
    draws = (offset + np.random.default_rng(seed).standard_t(2, 1000).round(decimals)) * 10**power
    found = bin_draws(draws, np.zeros(1000, dtype=int))
    assert (np.diff(found.edges) > 0).all()
    inside = np.clip(draws, found.edges[0], found.edges[-1])
    assert np.array_equal(np.histogram(inside, found.edges)[0], found.counts)

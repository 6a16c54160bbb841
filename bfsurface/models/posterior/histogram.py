"""Any number of draws reduced to about a hundred bins, and what the draws are worth."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bfsurface.arrays import Floats, Integers

STEP = 0.08  # between edges, in normal scores; the outermost bins then hold one draw each
SHORTEST_CHAIN, LONGEST_CHAIN = 20, 4000
QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)


@dataclass(frozen=True, eq=False)
class Histogram:
    """Draws in bins. `effective` is the number of independent draws that would be as precise."""

    edges: Floats
    counts: Floats
    effective: float

    @cached_property
    def total(self) -> float:
        """The number of draws."""
        return self.counts.sum()

    @property
    def inflation(self) -> float:
        """The factor by which autocorrelation raises variances."""
        return self.total / self.effective

    @cached_property
    def middles(self) -> Floats:
        """The middle of each bin."""
        return (self.edges[1:] + self.edges[:-1]) / 2

    @cached_property
    def _below(self) -> Floats:
        return np.append(0, np.cumsum(self.counts)) / self.total

    def quantile(self, share: float) -> float:
        """The value below which this share of the draws lie, taking each bin as uniform."""
        return float(np.interp(share, self._below, self.edges))

    def share_below(self, value: float) -> float:
        """The inverse of `quantile`."""
        return float(np.interp(value, self.edges, self._below))

    @property
    def spread(self) -> float:
        """The standard deviation, if the draws are normal."""
        return (self.quantile(0.84) - self.quantile(0.16)) / 2


def bin_draws(draws: Floats, chains: Integers) -> Histogram:
    """The histogram of chains laid end to end, and numbered from 0 in `chains`."""
    ordered = np.sort(draws)
    scores = np.arange(-75, 76) * STEP
    edges = np.unique(ordered[np.round(special.ndtr(scores) * (draws.size - 1)).astype(int)])
    gaps = np.minimum(np.diff(edges, prepend=-np.inf), np.diff(edges, append=np.inf))
    # An edge needs only the digits that tell it from its neighbours, which keeps links short.
    edges = np.array([round(x, -math.floor(math.log10(gap / 4))) for x, gap in np.c_[edges, gaps].tolist()])
    counts = np.diff(np.searchsorted(ordered, edges[1:-1]), prepend=0, append=draws.size)
    edges = np.append(edges[0], np.append(edges[1:][counts > 0][:-1], edges[-1]))
    return Histogram(
        edges, counts[counts > 0].astype(float), round(draws.size / _longest_autocorrelation(draws, ordered, chains))
    )


def _longest_autocorrelation(draws: Floats, ordered: Floats, chains: Integers) -> float:
    """The longest autocorrelation time among the bulk, the spread and the tails: each prior weighs them differently."""
    low, *cuts, high = (ordered[int(share * draws.size)] for share in QUANTILES)
    bulk = np.clip(draws, low, high)
    bulk = (bulk - cuts[len(cuts) // 2]) / ((high - low) or 1)
    series = (bulk, np.abs(bulk), *(draws <= cut for cut in (low, *cuts, high)))
    return max(1.0, *(autocorrelation_time(each, chains[-1] + 1) for each in series))


def autocorrelation_time(series: np.ndarray, chains: int = 1) -> float:
    """The draws for each effective one (Vehtari et al. 2021), which rises too if the chains disagree.

    The chains lie end to end. If their lengths differ, or are very short, stretches of one length stand in for them.
    A long chain is first averaged in batches, which keeps the error of its mean and bounds the lags to be summed.
    """
    from arviz_stats.base import array_stats

    count = max(1, min(chains, series.size // SHORTEST_CHAIN))
    batch = -(-(series.size // count) // LONGEST_CHAIN)
    means = series[: series.size - series.size % (count * batch)].reshape(count, -1, batch).mean(axis=2)
    variance_of_mean = means.var() / array_stats.ess(means, method="mean")
    return float(series.size * variance_of_mean / (series.var() or 1))

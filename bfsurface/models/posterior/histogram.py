"""Any number of draws reduced to about a hundred bins, and what the draws are worth."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, special

from bfsurface.arrays import Floats, Integers

STEP = 0.08  # between edges, in normal scores; the outermost bins then hold one draw each
DISAGREEING = 0.07  # the share of variance between chains at an R-hat of about 1.05
QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)


@dataclass(frozen=True, eq=False)
class Histogram:
    """`effective` is the number of independent draws that would be as precise."""

    edges: Floats
    counts: Floats
    effective: float

    @cached_property
    def total(self) -> float:
        return self.counts.sum()

    @property
    def inflation(self) -> float:
        """The factor by which autocorrelation raises variances."""
        return self.total / self.effective

    @cached_property
    def middles(self) -> Floats:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @cached_property
    def _below(self) -> Floats:
        return np.append(0, np.cumsum(self.counts)) / self.total

    def quantile(self, share: float) -> float:
        return float(np.interp(share, self._below, self.edges))

    def share_below(self, value: float) -> float:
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
    return max(1.0, *map(autocorrelation_time, series), *(_disagreement(each, chains) for each in series[:2]))


def _disagreement(series: Floats, chains: Integers) -> float:
    """The autocorrelation time that the chains' means imply, if they plainly disagree."""
    between = np.square(np.bincount(chains, series - series.mean())) @ (1 / np.bincount(chains))
    plain = between > DISAGREEING * series.var() * series.size and chains[-1]
    return between / series.var() / chains[-1] if plain else 1.0


def autocorrelation_time(series: np.ndarray) -> float:
    """Geyer's (1992) initial monotone sequence estimate.

    Chains laid end to end share one mean here, so any disagreement between them counts as a lasting correlation.
    """
    size = series.size
    padded = fft.next_fast_len(2 * size, real=True)
    covariances = fft.irfft(np.abs(fft.rfft(series - series.mean(), padded)) ** 2, padded)[: size - size % 2]
    if not covariances[0] > 0:
        return 1.0
    pairs = np.minimum.accumulate(covariances[::2] + covariances[1::2])
    return min(size, 2 * np.maximum(pairs, 0).sum() / covariances[0] - 1)

"""The likelihood that draws imply once their own prior is divided out, and its mean under other priors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.models.posterior.histogram import Histogram
from bfsurface.models.posterior.masses import bin_masses, log_mass_bounds
from bfsurface.models.posterior.pareto import smooth_tail
from bfsurface.numerics.effect.priors import EVERYWHERE, Region, Student

# Stretches beyond the last draw, in multiples of its distance from the median.
TAIL_EDGES = np.array([1, 1.1, 1.25, 1.5, 2, 3, 5, 10, 100, 1e4, 1e8])
PEAK_DEGREE, LARGEST_MISFIT, LEAST_FALL = 4, 2.0, 1.0  # The misfit is χ² for each bin, and the fall is in nats.
ENDS = (slice(None, None, -1), slice(None))  # Each puts the bins in order towards one end.


@dataclass(frozen=True)
class ReweightedMean:
    """For each prior, the log of its marginal likelihood over the fitted prior's.

    `shares` are the bins' parts in it, `tail_share` is how much more may lie at and beyond the last draws, relative to
    it, and `pareto` is the larger k of the two ends.
    """

    log_value: Floats
    shares: Floats
    tail_share: Floats
    pareto: Floats


@dataclass(frozen=True, eq=False)
class ImpliedLikelihood:
    """Binned draws over their `fitted` prior, which is one prior with fields of shape (1, 1)."""

    draws: Histogram
    fitted: Student

    @cached_property
    def log_fitted_masses(self) -> Floats:
        """The fitted prior's log probability of each bin."""
        factor, masses = bin_masses(self.fitted, EVERYWHERE, self.draws.edges)
        return factor + np.log(masses[0])

    @cached_property
    def log_likelihoods(self) -> Floats:
        """Posterior over prior probability of each bin: the likelihood, over the fitted marginal likelihood."""
        return np.log(self.draws.counts / self.draws.total) - self.log_fitted_masses

    @cached_property
    def variances(self) -> Floats:
        """Of each log likelihood: the noise of its count, and the likelihood's change across the bin."""
        noise = self.draws.inflation / self.draws.counts
        steps = np.maximum(np.diff(self.log_likelihoods) ** 2 - noise[1:] - noise[:-1], 0)
        return noise + np.maximum(np.append(steps, 0), np.append(0, steps)) / 12

    def error(self, shares: Floats) -> Floats:
        """The standard error of a quantity that moves with each log likelihood by its share."""
        return np.sqrt(np.square(shares) @ self.variances)

    def mean(self, prior: Student, region: Region) -> ReweightedMean:
        """The posterior mean of the ratio of these priors, cut to the region, to the fitted one."""
        counts, lowest = self.draws.counts, self.log_fitted_masses.min()
        factor, ratios = bin_masses(prior, region, self.draws.edges)
        ratios *= np.exp(lowest - self.log_fitted_masses)
        parts = ratios * (counts / self.draws.total)
        raw = parts.sum(axis=1)
        tail = min(self.draws.total / 5, 3 * np.sqrt(self.draws.total * self.draws.inflation))
        shapes = []
        for end in ENDS:
            first = -1 - np.count_nonzero(np.cumsum(counts[end][::-1]) <= tail)
            shapes.append(smooth_tail(ratios[:, end][:, first:], counts[end][first:], raw))
        total = ratios @ counts / self.draws.total
        log_value = factor - lowest + np.log(total)
        lows, highs, log_likelihoods = self._beyond
        tail_share = np.exp(log_mass_bounds(prior, region, lows, highs) + (log_likelihoods - log_value[:, None])).sum(
            axis=1
        )
        # What smoothing takes away may be real: a narrow prior on the last draw.
        return ReweightedMean(
            log_value, parts / raw[:, None], tail_share + np.abs(raw / total - 1), np.maximum(*shapes)
        )

    def peak(self, region: Region) -> float | None:
        """The largest log likelihood in a region that reaches 0, read from one smooth curve through all the bins.

        None unless that curve fits, and the likelihood has clearly fallen by both ends of the draws.
        """
        draws, errors = self.draws, np.sqrt(self.variances)
        x = np.arcsinh((draws.middles - draws.quantile(0.5)) / (2 * draws.spread))
        fitted = np.polynomial.Chebyshev.fit(x, self.log_likelihoods, PEAK_DEGREE, w=1 / errors)(x)
        misfit = np.mean(np.square((fitted - self.log_likelihoods) / errors))
        if misfit > LARGEST_MISFIT or any(level > fitted.max() - LEAST_FALL for _, level, _ in self.tail_trends):
            return None
        # Where the peak is on the other side, nothing on this one is likelier than 0.
        return float(fitted.max()) if region[0][0] < draws.middles[fitted.argmax()] < region[-1][1] else -np.inf

    @cached_property
    def _beyond(self) -> tuple[Floats, Floats, Floats]:
        """Stretches beyond each end, and a cautiously high log likelihood for each.

        The ratios say nothing of a prior's mass out there, which may be nearly all of it. So the likelihood is carried
        on in the shape of a Student tail, but no higher than would have drawn several draws there.
        """
        median, parts = self.draws.quantile(0.5), []
        for end, (start, log_likelihood, power) in zip(ENDS, self.tail_trends, strict=True):
            distances = (self.draws.edges[end][-1] - median) * TAIL_EDGES
            levels = log_likelihood + power * (self._log_distance(distances) - start)
            near, far = median + distances[:-1], median + distances[1:]
            parts.append([np.minimum(near, far), np.maximum(near, far), np.maximum(levels[1:], levels[:-1])])
        lows, highs, levels = np.concatenate(parts, axis=1)
        ceiling = np.log(5 / self.draws.effective) - log_mass_bounds(self.fitted, EVERYWHERE, lows, highs)[0]
        return lows, highs, np.minimum(levels, ceiling)

    @cached_property
    def tail_trends(self) -> list[tuple[float, float, float]]:
        """For each end: a log distance, the log likelihood there, and its change with that distance.

        They come from the outermost draws and those next to them, and err upwards by a standard error.
        """
        draws, tail_trends = self.draws, []
        few = min(10 * draws.inflation, draws.total / 25)
        for end in ENDS:
            counts, log_masses = draws.counts[end][::-1], self.log_fitted_masses[end][::-1]
            log_distance = self._log_distance(draws.middles[end][::-1] - draws.quantile(0.5))
            outer = 1 + np.searchsorted(np.cumsum(counts), few)
            inner = max(outer + 1, 1 + np.searchsorted(np.cumsum(counts), 8 * few))
            (far, level), (near, inner_level) = (
                (
                    np.average(log_distance[part], weights=counts[part]),
                    np.log(counts[part].sum() / draws.total) - np.logaddexp.reduce(log_masses[part]),
                )
                for part in (slice(outer), slice(outer, inner))
            )
            level += np.sqrt(draws.inflation / counts[:outer].sum())
            tail_trends.append((float(far), level, (level - inner_level) / (far - near)))
        return tail_trends

    def _log_distance(self, distances: Floats) -> Floats:
        return np.log1p(np.square(distances / (2 * self.draws.spread)))

    @cached_property
    def coarse_bins(self) -> tuple[Floats, Floats, Floats]:
        """For drawing: points, and the posterior density and log likelihood there, over runs of bins."""
        draws = self.draws
        starts = np.arange(0, draws.counts.size, max(1, draws.counts.size // 20))
        edges, shares = (
            np.append(draws.edges[starts], draws.edges[-1]),
            np.add.reduceat(draws.counts, starts) / draws.total,
        )
        log_likelihoods = np.log(shares) - np.logaddexp.reduceat(self.log_fitted_masses, starts)
        return (edges[1:] + edges[:-1]) / 2, shares / np.diff(edges), log_likelihoods

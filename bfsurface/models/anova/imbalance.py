"""The Bayes factor of an unbalanced design: that of the nearest orthogonal one, times a sampled correction.

For each hypothesis the correction is the mean ratio of the two designs' likelihoods under the orthogonal posterior,
so its error shrinks with the imbalance. One quasi-random sample of the g's is reweighted for every pair of scales. Both
hypotheses share it, and most of what error remains cancels between them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.models.anova.lattices import ScaledMatrix, ScaleGrid, log_sum
from bfsurface.models.anova.patterns import PatternLikelihood
from bfsurface.models.anova.proposals import FixedProposal, ImportanceWeights, RandomProposal
from bfsurface.models.anova.strata import Quadrature, log_likelihood

BATCHES = 16  # Independent shifts of the sample, whose spread gives the standard error.
FEWEST_DRAWS, FIRST_DRAWS, MOST_DRAWS = 2**9, 2**13, 2**16
TARGET_ERROR = 0.005  # Sampling stops once the standard error is below this at the `CHECKED_SCALES` scales,
MOST_SECONDS = 1.5  # or before it takes longer than this, by an estimate that does not depend on the machine.
CHECKED_SCALES = (np.log(0.05), np.log(3))
TIGHT_SCALES, MISSED_MODE_ERROR = (
    (0.02, 0.038),
    0.01,
)  # The error that is added below these fixed scales, and in part between them.
PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61)


def _costs(likelihood: PatternLikelihood) -> tuple[float, float]:
    """Rough seconds for a draw of the random g's, and for a draw of the fixed g's under both hypotheses."""
    random, fixed = likelihood.seconds
    return random + (2e-6 if likelihood.random else 0), 2 * (fixed + 2.5e-6 + 3e-7 * len(likelihood.terms))


def affordable(likelihood: PatternLikelihood) -> bool:
    """Whether the smallest sample fits within `MOST_SECONDS`."""
    return FEWEST_DRAWS * sum(_costs(likelihood)) <= MOST_SECONDS


def sampling_seconds(likelihood: PatternLikelihood) -> float:
    """Rough seconds for the first round of draws, which is usually enough."""
    return min(MOST_SECONDS, FIRST_DRAWS * sum(_costs(likelihood)))


def _points(dimensions: range, start: int, stop: int) -> Floats:
    """Richtmyer's sequence under a seeded shift for each batch, folded: by dimension, and then batch after batch.

    A link's numbers depend on these very points, and `scipy.stats.qmc` does not offer the sequence.
    """
    shifts = np.random.default_rng(0).random((len(PRIMES), BATCHES, 1))[dimensions]
    points = shifts + np.sqrt(PRIMES)[dimensions, None, None] * np.arange(start, stop)
    return np.abs(2 * (points - np.floor(points)) - 1).reshape(len(points), -1)


@dataclass(frozen=True)
class _Draws:
    """Some draws under one hypothesis, batch after batch. Several of the fixed g's go with each of the random g's.

    `orthogonal` is the nearest orthogonal design's log likelihood, and `ratio` the true one less that.
    """

    random: ImportanceWeights
    fixed: ImportanceWeights
    orthogonal: Floats
    ratio: Floats

    def log_sums(self, fixed: ScaleGrid, random: ScaleGrid, exact: Floats) -> Iterator[list[Floats]]:
        """For each batch, the weighted likelihoods' sum: true and then orthogonal, by the two scales."""
        repeats, size = self.ratio.shape[1], len(self.ratio) // BATCHES
        typical = np.nan_to_num(np.fmax.reduce(exact))
        for start in range(0, len(self.ratio), size):
            outer, inner = slice(start, start + size), slice(start * repeats, (start + size) * repeats)
            # Each side of the product is kept near a posterior's weights, so that neither leaves the range of doubles.
            by_random = self.random.at(random, outer)
            level = (by_random - typical).max(axis=1, keepdims=True)
            left = ScaledMatrix.of_logs(self.fixed.at(fixed, inner, (self.orthogonal[outer] + level).ravel()))
            right = (by_random - level).repeat(repeats, axis=0)
            yield [
                left.log_inner(ScaledMatrix.of_logs(logs)) for logs in (right + self.ratio[outer].reshape(-1, 1), right)
            ]


@dataclass(frozen=True)
class _Sampler:
    """Draws that serve all these scales, for two hypotheses of which `null` lacks some of the terms of `full`."""

    full: PatternLikelihood
    null: PatternLikelihood
    fixed: ScaleGrid
    random: ScaleGrid

    @cached_property
    def _random(self) -> RandomProposal:
        return RandomProposal(self.full.orthogonal, self.null.orthogonal, self.random)

    @cached_property
    def _fixed(self) -> list[FixedProposal]:
        both = enumerate((self.full, self.null))
        return [FixedProposal(own.orthogonal, self.fixed, self._random.settings(index)) for index, own in both]

    @cached_property
    def repeats(self) -> int:
        """Draws of the fixed g's for each of the random g's, which can cost far more."""
        return int(np.clip(np.divide(*_costs(self.full)), 1, 8))

    def draw(self, start: int, stop: int) -> Iterator[_Draws]:
        """For each hypothesis, this stretch of every batch."""
        split, repeats = 1 + len(self.full.terms), self.repeats
        random, by_random = self._random.draw(_points(range(split, split + 2 + len(self.full.random)), start, stop))
        uniform, draws = _points(range(split), start * repeats, stop * repeats), []
        for own, proposal in zip((self.full, self.null), self._fixed, strict=True):
            rows = [0, *(1 + self.full.terms.index(term) for term in own.terms)]
            gs, by_fixed = proposal.draw(uniform[rows], random.repeat(repeats, axis=1))
            draws.append((own, gs.reshape(len(gs), random.shape[1], repeats), by_fixed))
        trues = self._log_likelihoods(random, [gs for _, gs, _ in draws])
        for true, (own, gs, by_fixed) in zip(trues, draws, strict=True):
            orthogonal = np.broadcast_to(log_likelihood(own.orthogonal, random[:, :, None], gs), true.shape)
            yield _Draws(by_random, by_fixed, orthogonal, true - orthogonal)

    def _log_likelihoods(self, random: Floats, fixed: list[Floats]) -> Floats:
        """By hypothesis, draw and repeat. Draws are taken a few at a time, so that their matrices stay in the cache."""
        logs, both = np.empty((2, *fixed[0].shape[1:])), (self.full, self.null)
        columns = [self.full.columns(own.terms) for own in both]
        chunk = int(np.clip(2e-3 / np.dot(self.full.seconds, (1, self.repeats)), 1, 1024))
        for first in range(0, logs.shape[1], chunk):
            cut = slice(first, first + chunk)
            log_det, normal = self.full.normal_equations(random[:, cut if len(random) else slice(1)])
            for row, own, kept, gs in zip(logs, both, columns, fixed, strict=True):
                row[cut] = own.log_value(log_det, normal[:, kept[:, None], kept], gs[:, cut])
        return logs


@dataclass(frozen=True)
class UnbalancedComparison:
    """Two hypotheses and one sample, which serves any part of the allowed `fixed` and `random` scales."""

    full: PatternLikelihood
    null: PatternLikelihood
    fixed: ScaleGrid
    random: ScaleGrid

    @cached_property
    def _sample(self) -> tuple[list[list[_Draws]], tuple[Floats, Floats]]:
        """Rounds of draws under each hypothesis, until they are enough at the usual scales; and the result there."""
        sampler, near = _Sampler(self.full, self.null, self.fixed, self.random), (self.fixed.usual, self.random.usual)
        each = np.dot(_costs(self.full), (1, sampler.repeats))
        most = int(np.clip(MOST_SECONDS / each, FEWEST_DRAWS, MOST_DRAWS)) // BATCHES
        judged = np.ix_(*((nodes.logs >= CHECKED_SCALES[0]) & (nodes.logs <= CHECKED_SCALES[1]) for nodes in near))
        exact, rounds, done = self._orthogonal(*near), [], 0
        while True:
            stop = min(most, max(3 * done, FIRST_DRAWS // BATCHES))
            rounds.append(list(sampler.draw(done, stop)))
            done, (log_bf, error) = stop, _estimate(rounds, exact, *near)
            if done == most or error[judged].max() <= TARGET_ERROR + 1 / (BATCHES * done):
                return rounds, (log_bf, error)

    def _orthogonal(self, fixed: ScaleGrid, random: ScaleGrid) -> Floats:
        return np.array([Quadrature(own.orthogonal, random).log_marginal(fixed) for own in (self.full, self.null)])

    def log_bf(self, fixed: ScaleGrid, random: ScaleGrid) -> tuple[Floats, Floats]:
        """By fixed and random scale, with its standard error: infinite where the sample is too thin."""
        rounds, usual = self._sample
        if (fixed, random) == (self.fixed.usual, self.random.usual):
            return usual
        return _estimate(rounds, self._orthogonal(fixed, random), fixed, random)


def _estimate(rounds: list[list[_Draws]], exact: Floats, fixed: ScaleGrid, random: ScaleGrid) -> tuple[Floats, Floats]:
    """A result counts only where all four means are steady, and the orthogonal two find their `exact` values."""
    sums = (
        np.array([list(draws.log_sums(fixed, random, own)) for draws, own in zip(both, exact, strict=True)])
        for both in rounds
    )
    count, size = np.sum([(len(both[0].ratio), both[0].ratio.size) for both in rounds], axis=0)
    batches = reduce(np.logaddexp, sums).swapaxes(0, 1) - np.log(size / BATCHES)
    means = log_sum(batches) - np.log(BATCHES)
    relative = np.exp(batches - means)
    spreads = relative.std(axis=0, ddof=1) / BATCHES**0.5
    found = np.abs(means[:, 1] - exact) < 0.05 + 5 * spreads[:, 1]
    signs = np.array([[1, -1], [-1, 1]])
    # Batches can agree exactly where they all miss the same rare node.
    error = np.tensordot(signs, relative, ((0, 1), (1, 2))).std(axis=0, ddof=1) / BATCHES**0.5 + 1 / count
    # Under a tight prior, strong terms can all fall into the noise together: a small mode that every batch may miss.
    error = np.hypot(error, np.interp(fixed.logs, np.log(TIGHT_SCALES), (MISSED_MODE_ERROR, 0))[:, None])
    covered = found.all(axis=0) & (spreads < 0.25).all(axis=(0, 1))
    return exact[0] - exact[1] + np.tensordot(signs, means), np.where(covered, error, np.inf)

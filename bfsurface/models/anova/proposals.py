"""Draws of an ANOVA's g's that serve every prior scale at once: mixtures, over the scales, of rough posteriors.

Draws lie on the nodes of trapezoid rules, where a chance over the spacing serves as a density.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import imul

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.models.anova.lattices import LOG_RANGE, ScaleGrid, log_sum
from bfsurface.models.anova.strata import Component, Quadrature, Stratum, log_likelihood, term_rule
from bfsurface.numerics.special import LOG_2PI

BLOCK = 256  # draws at once, to stay in the processor's cache
CENTRE = -0.3  # The log of a scale in common use.
WIDENING = 0.85  # The least share of the errors' degrees of freedom that a proposal keeps.


def _shares(scales: ScaleGrid, width: float, centre: float = CENTRE) -> Floats:
    """The share of the sample drawn for each scale: most for those whose logs are near `centre`."""
    shares = 0.03 + 1 / (1 + ((scales.logs - centre) / width) ** 2)
    return shares / shares.sum()


@dataclass(frozen=True)
class ImportanceWeights:
    """Each draw's prior density of `count` log g's, over some other density. A scale meets them only through Σ 1/g."""

    count: int
    precision: Floats
    offset: Floats

    @classmethod
    def of(cls, gs: Floats, log_density: Floats | float) -> "ImportanceWeights":
        """The weights of g's, by effect and draw, that were drawn with this log density of their logs."""
        return cls(len(gs), (1 / gs).sum(axis=0), -(np.log(gs) + LOG_2PI).sum(axis=0) / 2 - log_density)

    def at(self, scales: ScaleGrid, draws: slice = slice(None), more: Floats | float = 0.0) -> Floats:
        """Their logs by draw and scale, with `more` added for each draw."""
        offset = self.offset[draws] + more
        own = np.array([self.precision[draws], offset, np.full(offset.size, self.count)])
        return own.T @ np.array([-np.exp(2 * scales.logs) / 2, np.ones(scales.logs.size), scales.logs])


def _normalised(logs: Floats) -> Floats:
    chances = logs - logs.max(axis=0)
    np.exp(np.maximum(chances, -LOG_RANGE, out=chances), out=chances)
    chances /= chances.sum(axis=0)
    return chances


@dataclass(frozen=True)
class _Categorical:
    """A discrete distribution in each column."""

    chances: Floats

    @cached_property
    def _sums(self) -> Floats:
        return np.cumsum(self.chances, axis=0).ravel()

    def pick(self, column: Integers | int, uniform: Floats) -> Integers:
        """By bisection, with every draw's column searched at once."""
        (length, width), place = self.chances.shape, np.full(uniform.shape, column)
        while length > 1:
            half = length // 2
            place += (self._sums[(half - 1) * width :].take(place) < uniform) * (half * width)
            length -= half
        return place // width


@dataclass(frozen=True)
class FixedProposal:
    """Given the scale, each term's g comes independently from its posterior at the nearest column of `settings`.

    Those are values of the random g's: a large scale for them drives them far up, and the fixed g's move too.
    """

    strata: tuple[Stratum, ...]
    scales: ScaleGrid
    settings: Floats

    @cached_property
    def _shares(self) -> Floats:
        return _shares(self.scales, 1.8)

    @cached_property
    def _rules(self) -> list[tuple[Floats, float, _Categorical]]:
        """For each term: its nodes, their spacing, and their chances by setting and scale."""
        errors, rules = [stratum.error for stratum in self.strata], []
        bases = 1 + np.array([[error.weight] for error in errors]) * np.vstack([self.settings, [self.settings.sum(0)]])
        noise = np.array([error.squares for error in errors]) @ (1 / bases) / sum(error.df for error in errors)
        for stratum, base in zip(self.strata, bases, strict=True):
            for term in stratum.terms:
                g, prior = term_rule(term, 100 * (term.squares / noise + base).max(), self.scales)
                variance, df = base + term.weight * g[:, None], stratum.error.df
                student = term.df * np.log(variance) + (df + term.df) * np.log1p(term.squares / (noise * df * variance))
                posterior = _normalised(prior[:, None] - student[:, :, None] / 2)
                # Correlated terms can stand in for one another, so some draws ignore the data, and some the scale.
                chances = 0.92 * posterior
                chances += 0.04 * _normalised(prior)[:, None]
                chances += 0.04 * (posterior @ self._shares)[:, :, None]
                rules.append((g, np.log(g[1] / g[0]), _Categorical(chances.reshape(g.size, -1))))
        return rules

    def draw(self, uniform: Floats, random: Floats) -> tuple[Floats, ImportanceWeights]:
        """The g's by term and draw, given the `random` ones, and their prior over their proposal."""
        setting = np.abs(np.log(random).sum(axis=0)[:, None] - np.log(self.settings).sum(axis=0)).argmin(axis=1)
        count, width = setting.size, self._shares.size
        column = setting * width + _Categorical(self._shares[:, None]).pick(0, uniform[0])
        gs, density, tables = np.empty((len(self._rules), count)), np.empty(count), []
        for row, (g, _, categorical), own in zip(gs, self._rules, uniform[1:], strict=True):
            node = categorical.pick(column, own)
            row[:] = g[node]
            tables.append((categorical.chances.reshape(-1, width), node * self.settings.shape[1] + setting))
        for start in range(0, count, BLOCK):
            chances = [table.take(rows[start : start + BLOCK], axis=0) for table, rows in tables]
            density[start : start + BLOCK] = reduce(imul, chances or [np.ones(width)]) @ self._shares
        return gs, ImportanceWeights.of(gs, np.log(density) - sum(np.log(step) for _, step, _ in self._rules))


@dataclass(frozen=True)
class _ErrorPosterior:
    """The random g's posterior in strata that have no terms: τ given the scale, and then each g given both."""

    rule: Quadrature

    @classmethod
    def of(cls, strata: tuple[Stratum, ...], scales: ScaleGrid, pooled: bool, drift: float) -> "_ErrorPosterior":
        """The terms are left out, as a wide prior would have it, or `pooled` with the errors, as a tight one would.

        Dropping degrees of freedom widens the posterior, but where the prior pulls against the data it also moves it.
        That move is kept within `drift` standard deviations.
        """
        widened = []
        for stratum in strata:
            parts = stratum.parts if pooled else (stratum.error,)
            df, squares = np.sum([(part.df, part.squares) for part in parts], axis=0)
            kept = max(WIDENING, 1 - drift * np.sqrt(2 / df))
            widened.append(Stratum(Component(kept * df, kept * squares, stratum.error.weight)))
        return cls(Quadrature(tuple(widened), scales))

    @cached_property
    def _slices(self) -> list[tuple[float, Integers, list[tuple[Floats, Floats]]]]:
        return list(self.rule.slices())

    @cached_property
    def _logs(self) -> Floats:
        logs = np.full((len(self._slices), self.rule.scales.logs.size), -np.inf)
        for row, (tau, active, levels) in zip(logs, self._slices, strict=True):
            row[active] = self.rule.log_residual(tau) + sum(log_sum(terms) for _, terms in levels)
        return logs

    def draw(self, scale: Integers, uniform: Floats) -> Floats:
        tau, gs = (
            _Categorical(_normalised(self._logs)).pick(scale, uniform[0]),
            np.empty((len(uniform) - 1, scale.size)),
        )
        for node in np.unique(tau):
            draws, (_, active, levels) = np.flatnonzero(tau == node), self._slices[node]
            used, column = np.unique(np.searchsorted(active[:-1], scale[draws]), return_inverse=True)
            for row, (g, terms), own in zip(gs, levels, uniform[1:], strict=True):
                row[draws] = g[_Categorical(_normalised(terms[:, used])).pick(column, own[draws])]
        return gs

    def log_density(self, gs: Floats, log_weights: Floats) -> Floats:
        """Of a mixture over the scales. `log_weights` holds each draw's prior times each scale's share."""
        return log_likelihood(self.rule.strata, gs, gs[:0]) + log_sum((log_weights - log_sum(self._logs)).T)


@dataclass(frozen=True)
class RandomProposal:
    """The random g's posterior from the errors alone, under both hypotheses."""

    full: tuple[Stratum, ...]
    null: tuple[Stratum, ...]
    scales: ScaleGrid
    drift: float
    centre: float

    @cached_property
    def _parts(self) -> list[tuple[float, _ErrorPosterior]]:
        mixture = ((0.45, self.full, False), (0.45, self.null, False), (0.1, self.full, True))
        return [
            (share, _ErrorPosterior.of(strata, self.scales, pooled, self.drift)) for share, strata, pooled in mixture
        ]

    def settings(self, hypothesis: int) -> Floats:
        """Typical g's under `full` (0) or `null` (1), in columns: for the usual scale and for ever larger ones."""
        if len(self.full) == 1:
            return np.empty((0, 1))
        scale = np.flatnonzero(self.scales.logs > -0.4)[::3]
        return self._parts[hypothesis][1].draw(scale, np.full((len(self.full), scale.size), 0.5))

    def draw(self, uniform: Floats) -> tuple[Floats, ImportanceWeights]:
        """The g's by effect and draw, and their prior over their proposal."""
        shares, gs = _shares(self.scales, 1.3, self.centre), np.empty((len(self.full) - 1, uniform.shape[1]))
        if not gs.size:
            return gs, ImportanceWeights.of(gs, 0.0)
        categorical = _Categorical(np.outer([share for share, _ in self._parts], shares).reshape(-1, 1))
        which, scale = np.divmod(categorical.pick(0, uniform[0]), shares.size)
        for index, (_, part) in enumerate(self._parts):
            gs[:, which == index] = part.draw(scale[which == index], uniform[1:, which == index])
        weights = ImportanceWeights.of(gs, 0.0).at(self.scales) + np.log(shares)
        density = log_sum(np.array([np.log(share) + part.log_density(gs, weights) for share, part in self._parts]))
        return gs, ImportanceWeights.of(gs, density)

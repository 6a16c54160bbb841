"""The order of two groups' values as blocks, and the probability that a block's latent scores fill an interval.

Counts have a row for the baseline and one for the other group, whose scores are N(−δ/2, 1) and N(δ/2, 1).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.numerics.special import LOG_2PI

_MEANS = np.array([-0.5, 0.5])  # for δ = 1


def join_runs(counts: Floats) -> Floats:
    """Blocks, from the counts at each distinct value. The order within a run of one group says nothing about δ."""
    owner = np.sign(counts[1]) - np.sign(counts[0])
    starts = np.flatnonzero(np.append(True, (owner[1:] != owner[:-1]) | (owner[1:] == 0)))
    return np.add.reduceat(counts, starts, axis=1)


def log_share_of_orders(counts: Floats) -> float:
    """The log probability of the blocks at δ = 0, where every order of the cases is as likely as any other."""
    sizes = counts.sum(axis=0)
    return float(special.gammaln(sizes + 1).sum() - special.gammaln(sizes.sum() + 1))


@dataclass(frozen=True)
class BlockRange:
    """Blocks whose scores all lie between two ends. Arrays have the groups along their first axis.

    `low` and `high` are the ends less each group's mean, and `log_mass` is one score's chance to fall between them.
    """

    counts: Floats
    low: Floats
    high: Floats
    log_mass: Floats

    @classmethod
    def of(cls, counts: Floats, delta: Floats, low: Floats, high: Floats) -> "BlockRange":
        """For one block's two counts, or a column of them for each entry along the ends' last axis."""
        present = counts.reshape(2, -1).any(axis=1)
        means = np.multiply.outer(_MEANS[present], delta)
        low, high = low - means, high - means
        # Mirrored into the lower tail, where neither probability rounds to 1.
        near, far = special.log_ndtr(np.minimum(high, -low)), special.log_ndtr(np.minimum(low, -high))
        log_mass = near + np.log(np.maximum(-np.expm1(far - near), 1e-300))
        return cls(counts[present].reshape(len(means), *[1] * (low.ndim - 2), -1), low, high, log_mass)

    def log_probability(self) -> Floats:
        """That every score lies in the interval."""
        return (self.counts * self.log_mass).sum(axis=0)

    def log_density(self) -> Floats:
        """That every score lies in the interval, and the largest at its upper end."""
        return self.log_probability() + np.logaddexp.reduce(self._log_rates(), axis=0)

    def slopes(self, topped: Floats | float = 1) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Of `log_density`, or `log_probability` where `topped` is 0: the slope at each end, the curvature at each
        with its sign turned, and the cross derivative.

        The curvatures hold fixed each group's chance to have the largest score, which keeps them positive.
        """
        largest = topped * special.softmax(self._log_rates(), axis=0)
        rest, at_low, at_high = self.counts - largest, *(np.exp(self._log_edge(end)) for end in (self.low, self.high))
        return (
            -(rest * at_low).sum(axis=0),
            (rest * at_high - largest * self.high).sum(axis=0),
            (rest * at_low * (at_low - self.low)).sum(axis=0),
            (rest * at_high * (at_high + self.high) + largest).sum(axis=0),
            (rest * at_low * at_high).sum(axis=0),
        )

    def _log_edge(self, end: Floats) -> Floats:
        return -(end**2 + LOG_2PI) / 2 - self.log_mass

    def _log_rates(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.counts) + self._log_edge(self.high)

"""A fitted surrogate, and how well it predicts runs that it has not seen."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.surrogate.process import Process, log_student
from bfsurface.surrogate.tuning import LEAST_NOISE

KINDS = {
    "gp": "Gaussian process, constant noise",
    "hetgp": "Gaussian process, changing noise",
    "hettp": "Student-t process, changing noise",
}


@dataclass(frozen=True, eq=False)
class Surrogate:
    """`mean` is the output's process. `log_noise`, where noise changes, is that of the log of its squared scale.

    If `noise_unidentified`, the runs cannot tell noise from fine detail, and the standard error includes the noise.
    `hyperparameter_variance` comes from the function of that name. At 0, the tuned parameters count as known.
    """

    mean: Process
    log_noise: Process | None = None
    noise_unidentified: bool = False
    hyperparameter_variance: Floats | float = 0.0

    @property
    def kind(self) -> str:
        """Which of `KINDS` this is."""
        return "gp" if self.log_noise is None else "hetgp" if math.isinf(self.mean.df) else "hettp"

    @property
    def noise_free(self) -> bool:
        """Whether the surface passes through every run."""
        return bool(self.mean.noise.max() < 2 * LEAST_NOISE * self.mean.runs.spread)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean at each row, and its standard error."""
        mean, variance = self.mean.predict(points)
        return mean, np.sqrt(variance * self.variance_inflation(points) + self.noise_unidentified * self.mean.noise[0])

    def variance_inflation(self, points: Floats) -> Floats:
        """A factor of at least 1 on the variance, from nearby points weighted by distance⁻⁴ (Shepard 1968).

        Their `squared_z_scores` count because one kernel assumes that the surface is equally rough everywhere, but log
        Bayes factors are flat in places and steep in others. Their `hyperparameter_variance` counts twice: once for the
        mean's own error, and once because tuning makes the variance too small by as much (Harville and Jeske 1992).
        """
        known = np.column_stack(np.broadcast_arrays(self.squared_z_scores, self.hyperparameter_variance, 1))
        sums = np.empty((len(points), 3))
        for part in self.mean.blocks(len(points)):
            weights = self.mean.kernel.squares(points[part], self.mean.runs.points)
            weights += 1e-30
            weights *= weights
            np.reciprocal(weights, out=weights)
            sums[part] = weights @ known
        squared_z, added = sums.T[:2] / sums.T[2]
        return np.maximum(squared_z, 1) * (1 + 2 * added)

    @cached_property
    def squared_z_scores(self) -> Floats:
        """Each point's squared leave-one-out error over its variance, counting only the share that is not noise."""
        mean, sd = self.left_out()
        share = self.mean.left_out()[1] / sd**2
        return 1 + share * (((self.mean.runs.means - mean) / sd) ** 2 - 1)

    def noise_variance(self, points: Floats) -> Floats:
        """The variance of a single run about the mean."""
        if self.log_noise is None:
            return np.full(len(points), self.mean.noise[0])
        return self._expected_noise(*self.log_noise.predict(points))

    def _expected_noise(self, log_scale: Floats, log_scale_variance: Floats) -> Floats:
        """The mean of a log-normal, with its variance capped where the runs say nothing of the noise."""
        return np.exp(log_scale + np.minimum(log_scale_variance, 4) / 2) / (1 - 2 / self.mean.df)

    def left_out(self) -> tuple[Floats, Floats]:
        """The prediction of each point's mean run from the other points, and the SD of their difference.

        Each point drew the tuned parameters towards itself. One Newton step takes that back, and enlarges its miss.
        """
        runs, (mean, variance) = self.mean.runs, self.mean.left_out()
        noise = self._expected_noise(*self.log_noise.left_out()) if self.log_noise else self.mean.noise
        total = variance + noise / runs.counts
        return mean + (mean - runs.means) * self.hyperparameter_variance * variance / total, np.sqrt(total)

    @cached_property
    def scores(self) -> Floats:
        """The log density of each point's runs, with both the mean and the noise predicted from the other points.

        The noise variance there is taken as inverse gamma, as wide as the tails and its own uncertainty make it. That
        gives the runs' scatter and then their mean a Student-t density each.
        """
        runs, (mean, variance) = self.mean.runs, self.mean.left_out()
        log_scale, log_scale_variance = self.log_noise.left_out() if self.log_noise else (np.log(self.mean.noise), 0)
        df = 1 / (1 / self.mean.df + log_scale_variance / 2 + 1e-6)
        scale, within = np.exp(log_scale), runs.counts - 1
        seen = (df * scale + runs.squares) / (df + within)
        scatter = log_student(runs.squares, within, scale, df)
        return scatter + log_student((runs.means - mean) ** 2, 1, variance + seen / runs.counts, df + within)

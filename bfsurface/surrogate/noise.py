"""Noise that changes over the space: a second process, on the log of its variance, fitted in turn with the first.

At each point the runs' squared distance D from the fitted mean has d = runs − leverage degrees of freedom, and the
likelihood's slope in g = log variance is d (ρ − 1) / 2 with ρ = D / (d exp g) (Smyth 2002). A Gaussian observation
log(D / d) of g with precision d (ρ − 1) / (2 log ρ) has the same slope. So plain kriging, repeated, climbs to the
posterior mode of g, with or without replicates, and never overshoots the data. Half the posterior variance of g is
added to that observation, which turns the mode into the variational mean (Lázaro-Gredilla and Titsias 2011).

With Student-t tails each point's variance is exp g times its own InverseGamma(df/2, df/2) factor.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.surrogate.kernels import Matern
from bfsurface.surrogate.process import Process, log_student
from bfsurface.surrogate.record import Surrogate
from bfsurface.surrogate.replicates import singles
from bfsurface.surrogate.tuning import LEAST_NOISE, LogNormalPrior, tune, tune_output

MOST_ROUNDS, STEPS_A_ROUND, SETTLED = 12, 2, 0.05
PSEUDO_DF = 1e-3
TAILS = np.array([3, 4, 5, 7, 10, 15, 30, 100.0])
LENGTH, VARIANCE = LogNormalPrior(0.6, 1, 0.05, 20), LogNormalPrior(1, 2, 1e-3, 200)
# Noise with heavier tails than Gaussian scatters its variances more widely than their degrees of freedom say.
DISPERSION = LogNormalPrior(1, 0.5, 1, 20)


def fit_heteroskedastic(start: Surrogate, tails: bool) -> Surrogate:
    """The heteroskedastic surrogate, from a simpler one."""
    mean, log_noise = start.mean, start.log_noise
    points, least = mean.runs.points, LEAST_NOISE * mean.runs.spread
    kernel = log_noise.kernel if log_noise else Matern(np.full(points.shape[1], LENGTH.median))
    variance = log_noise.variance if log_noise else VARIANCE.median
    log_scale, log_scale_variance = log_noise.fitted() if log_noise else (np.log(mean.noise), np.zeros(len(points)))
    for _ in range(MOST_ROUNDS):
        residual_df, observed = _scatter(mean)
        df = _tails(residual_df, observed, log_noise) if tails and log_noise else math.inf
        target = np.log(observed) + log_scale_variance / 2
        excess = target - log_scale
        precision = residual_df / 2 * special.exprel(excess) / (1 + residual_df * np.exp(excess) / df)
        log_noise = Process(singles(points, target), kernel, variance, 1 / precision)
        log_noise = tune(log_noise, LENGTH, VARIANCE, DISPERSION, STEPS_A_ROUND)
        kernel, variance, before = log_noise.kernel, log_noise.variance, log_scale
        log_scale, log_scale_variance = log_noise.fitted()
        log_scale_variance = np.clip(log_scale_variance, 0, 2)
        own = residual_df / (df + residual_df)
        noise = np.maximum((1 - own) * np.exp(log_scale - log_scale_variance / 2) + own * observed, least)
        mean = tune_output(replace(mean, noise=noise, df=df), 1, 1, STEPS_A_ROUND)
        if np.sqrt(np.mean((log_scale - before) ** 2)) < SETTLED:
            break
    return Surrogate(mean, log_noise)


def _scatter(mean: Process) -> tuple[Floats, Floats]:
    """d and D / d at each point.

    `PSEUDO_DF` on both sides leaves the slope alone, and keeps a point that is fitted exactly from giving 0 / 0.
    One more variance, shared among the points, is the flat prior on the noise's SD.
    """
    runs, nugget = mean.runs, mean.noise / mean.runs.counts
    residual_df = runs.counts - 1 + nugget * mean.precisions + PSEUDO_DF
    distance = runs.squares + runs.counts * (nugget * mean.weights) ** 2
    return residual_df, (distance + mean.noise * (PSEUDO_DF + 1 / len(nugget))) / residual_df


def _tails(residual_df: Floats, observed: Floats, log_noise: Process) -> float:
    """The degrees of freedom that best predict each point's scatter from the others', each at its own best scale."""
    scales = np.exp(log_noise.left_out()[0] + np.linspace(-1, 0.5, 7)[:, None, None])
    log_densities = log_student(residual_df * observed, residual_df, scales, TAILS[:, None]).sum(axis=-1)
    return float(TAILS[log_densities.max(axis=0).argmax()])

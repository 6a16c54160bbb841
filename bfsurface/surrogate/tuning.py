"""The lengths, variance and noise level that make a process's runs most probable."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.surrogate.process import Process

MOST_STEPS, LONGEST_STEP, HALVINGS, TOLERANCE = 40, 2.0, 5, 0.01
DAMPING = 1e-3
SHORTEST, LONGEST = 1e-3, 1e4
LENGTH_SD, VARIANCE_SD, NOISE_SD = 1.5, 3, 2  # of the logs, before any run is seen
LEAST_NOISE = 1e-16  # of the output's variance, which stands for none


@dataclass(frozen=True)
class LogNormalPrior:
    """A log-normal prior with this median and SD of the log, cut at `low` and `high`, times value ** `power`."""

    median: float
    sd: float
    low: float
    high: float
    power: float = 0


def tune_output(process: Process, least: float, most: float, steps: int = MOST_STEPS) -> Process:
    """`tune` under weak priors for an output on the unit cube, with the factor on the noise between these limits.

    That factor's prior is flat in the noise's SD. The likelihood alone often peaks at no noise when a few runs have no
    replicates, and the bands are then much too narrow (Chung, Rabe-Hesketh, Dorie, Gelman and Liu 2013).
    """
    spread = process.runs.spread
    length = LogNormalPrior(0.5 * len(process.kernel.lengths) ** 0.5, LENGTH_SD, SHORTEST, LONGEST)
    variance = LogNormalPrior(spread, VARIANCE_SD, 1e-6 * spread, 1e6 * spread)
    return tune(process, length, variance, LogNormalPrior(1, math.inf, least, most, 0.5), steps)


def hyperparameter_variance(process: Process) -> Floats:
    """What uncertainty in the tuned parameters adds to each left-out prediction's variance, as a share of it.

    The parameters' logs are taken as normal about their mode, and moved by one SD each way in each direction.
    """
    sds = np.array([*[LENGTH_SD] * len(process.kernel.lengths), VARIANCE_SD, NOISE_SD])
    directions = np.linalg.inv(np.linalg.cholesky(process.derivatives()[1] + np.diag(sds**-2)))
    mean, variance = process.left_out()
    moves = [_moved(process, step).left_out()[0] - mean for step in (*directions, *-directions)]
    return np.sum(np.square(moves), axis=0) / (2 * variance)


def _moved(process: Process, step: Floats) -> Process:
    """With this added to the logs of each length, of the variance and of all the noise."""
    *lengths, size, factor = np.exp(step)
    kernel = type(process.kernel)(process.kernel.lengths * lengths)
    return replace(process, kernel=kernel, variance=process.variance * size, noise=process.noise * factor)


def tune(
    process: Process, length: LogNormalPrior, variance: LogNormalPrior, noise: LogNormalPrior, steps: int
) -> Process:
    """The posterior mode nearest to this process, by Newton's method on the average information.

    The noise keeps its pattern over the points, and `noise` is the prior of a factor on all of it. A search takes a
    few factorisations, where one from gradients alone takes dozens.
    """
    priors = [length] * len(process.kernel.lengths) + [variance, noise]
    centre, low, high = np.log([(prior.median, prior.low, prior.high) for prior in priors]).T
    precision = np.array([prior.sd**-2 for prior in priors])
    power = np.array([prior.power for prior in priors])

    def log_posterior(tried: Process, logs: Floats) -> float:
        return tried.log_likelihood + power @ logs - precision @ (logs - centre) ** 2 / 2

    logs = np.log([*process.kernel.lengths, process.variance, 1])
    for _ in range(steps):
        gradient, information = process.derivatives()
        gradient += power - precision * (logs - centre)
        step = _step(gradient, information + np.diag(precision + DAMPING), low - logs, high - logs)
        if gradient @ step < TOLERANCE:
            break
        for _ in range(HALVINGS):
            tried = _moved(process, step)
            if (gain := log_posterior(tried, logs + step) - log_posterior(process, logs)) > 0:
                process, logs = tried, logs + step
                break
            step /= 3
        if gain < TOLERANCE / 2:
            break
    return process


def _step(gradient: Floats, information: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Newton's step. The parameter that most oversteps its limit is held there, and the rest are solved for again."""
    lowest, highest = np.maximum(lowest, -LONGEST_STEP), np.minimum(highest, LONGEST_STEP)
    step, free = np.zeros(len(gradient)), np.ones(len(gradient), dtype=bool)
    for _ in gradient:
        rest = gradient - information[:, ~free] @ step[~free]
        step[free] = np.linalg.solve(information[free][:, free], rest[free])
        allowed = np.clip(step, lowest, highest)
        if np.array_equal(allowed, step):
            break
        worst = np.argmin(np.divide(allowed, step, out=np.ones(len(step)), where=allowed != step))
        step[worst], free[worst] = allowed[worst], False
    return step

"""Pareto smoothing of the largest importance ratios (Vehtari et al. 2024), for binned draws."""

import numpy as np

from bfsurface.arrays import Floats

_GRID = 1 - np.sqrt(16 / (np.arange(16) + 0.5))


def fit_pareto(excesses: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The shape k and scale of a generalised Pareto distribution for each row, by Zhang and Stephens (2009).

    The excesses rise along a row, and each stands for its count of draws.
    """
    total = counts.sum()
    quartile = excesses[:, np.searchsorted(np.cumsum(counts), total / 4), None]
    thetas = 1 / excesses[:, -1:] + _GRID / (3 * quartile)
    shapes = np.log1p(-thetas[:, :, None] * excesses[:, None, :]) @ (counts / total)
    profile = total * (np.log(-thetas / shapes) - shapes)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    theta = (thetas * weights).sum(axis=1) / weights.sum(axis=1)
    shape = np.log1p(-theta[:, None] * excesses) @ (counts / total)
    return shape, -shape / theta


def smooth_tail(ratios: Floats, counts: Floats, mean: Floats) -> Floats:
    """Smooth each row of ratios in place, if it rises towards the last draw, and return its Pareto k (or else 0).

    With one parameter, ratios can be unbounded only towards an end of the draws; a peak among them is finite. The
    first column sets the threshold. Smoothing fades in as the last ratio grows from 3 to 6 times the `mean` of all.
    """
    shapes, strength = np.zeros(len(ratios)), np.minimum(ratios[:, -1] / (3 * mean) - 1, 1)
    rows = np.flatnonzero((strength > 0) & (np.diff(ratios) > 0).all(axis=1))
    if rows.size and counts.size > 5:
        raw, counts = ratios[rows, 1:], counts[1:]
        threshold = (ratios[rows, :1] + raw[:, :1]) / 2
        shape, scale = (value[:, None] for value in fit_pareto(raw - threshold, counts))
        beyond = 1 - (np.cumsum(counts) - counts / 2) / counts.sum()
        fitted = np.minimum(threshold + scale * np.expm1(-shape * np.log(beyond)) / shape, raw[:, -1:])
        ratios[rows, 1:] = raw + strength[rows, None] * (fitted - raw)
        shapes[rows] = shape[:, 0]
    return shapes

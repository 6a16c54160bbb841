"""The Bayes factor of one effect under any array of priors: the ratio of two mean likelihoods.

This arranges the cells by what they share. Those with one setting of the other hyperparameters share a likelihood.
Those that also have one location are the members of a group, and share the panels of its quadrature.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.numerics.effect.likelihood_table import Likelihood, tabulate
from bfsurface.numerics.effect.panels import log_integral
from bfsurface.numerics.effect.priors import Interval, Prior, Region
from bfsurface.numerics.special import EPSILON

SETTINGS, CELLS = 256, 8192  # How many of each are handled at a time.
FEWEST_MEMBERS, MOST_MEMBERS = 51, 512


def log_bayes_factor(
    prior: Prior, regions: tuple[Region, Region], likelihood: Callable[..., Likelihood], others: Sequence[Floats] = ()
) -> tuple[Floats, Floats]:
    """The log ratio of the mean likelihoods over H1's region and H0's (the point 0, if empty), and its error.

    `likelihood` is called with flat arrays of the `others`, hyperparameters that broadcast with the prior's.
    """
    (log_bf, error), (null, null_error) = mean_likelihoods(prior, regions, likelihood, others)
    return log_bf - null, error + null_error


def mean_likelihoods(
    prior: Prior, regions: tuple[Region, Region], likelihood: Callable[..., Likelihood], others: Sequence[Floats] = ()
) -> tuple[Floats, Floats]:
    """For H1 and for H0, along the first axis: the log mean likelihood, its error, and the tracked posterior means.

    All are 0 for a point null, so a tracked function should vanish there.
    """
    shape, by_group = np.broadcast(*vars(prior).values(), *others).shape, np.broadcast(prior.location, *others).shape
    # The axes along which the location or the others vary come first, and number the groups.
    by_group = (1,) * (len(shape) - len(by_group)) + by_group
    order = sorted(range(len(shape)), key=lambda axis: by_group[axis] == 1)

    def arrange(array: Any, shape: tuple[int, ...] = shape) -> Floats:
        return np.full(shape, array).transpose(order).reshape(math.prod(by_group), -1)

    cells = replace(prior.map(arrange), location=arrange(prior.location, by_group), scale=arrange(prior.scale))
    intervals = [interval for region in regions for interval in region]
    blocks = [
        (rows, _integrate_groups(cells[rows], intervals, likelihood(*values), setting))
        for rows, setting, values in _settings([arrange(array, by_group)[:, 0] for array in others], len(cells.scale))
    ]
    found = np.empty((*blocks[0][1].shape[:2], *cells.scale.shape))
    for rows, block in blocks:
        found[:, :, rows] = block
    found = found.reshape(*found.shape[:2], *(shape[axis] for axis in order))
    found = found.transpose(0, 1, *(2 + order.index(axis) for axis in range(len(shape))))
    integrals = dict(zip(intervals, found, strict=True))
    alternative = _log_mean(prior, regions[0], integrals)
    return alternative, _log_mean(prior, regions[1], integrals) if regions[1] else np.zeros_like(alternative)


def _settings(others: list[Floats], groups: int) -> Iterator[tuple[Integers | slice, Integers, Iterable[Floats]]]:
    """Blocks of the others' distinct settings: the groups that have them, which one each has, and their values."""
    if not others:
        yield slice(None), np.zeros(groups, dtype=np.intp), ()
        return
    order = np.lexsort(others)
    values = np.array(others)[:, order]
    new = np.concatenate([[True], (values[:, 1:] != values[:, :-1]).any(axis=0)])
    values, number = values[:, new], new.cumsum() - 1
    for first in range(0, values.shape[1], SETTINGS):
        part = slice(*number.searchsorted([first, first + SETTINGS]))
        yield order[part], number[part] - first, values[:, first : first + SETTINGS]


def _log_mean(prior: Prior, region: Region, integrals: dict[Interval, Floats]) -> Floats:
    """Adds up a region's intervals, each measured against its own peak, and renormalises the prior."""
    total, error, *means = integrals[region[0]]
    if len(region) > 1:
        peak = prior.peak(region)
        parts = np.array([integrals[each][0] + prior.log_ratio(prior.peak((each,)), peak) for each in region])
        total, errors = np.logaddexp.reduce(parts), np.array([integrals[each][1] for each in region])
        error = (np.exp(np.minimum(parts + errors - total, 0)) * errors).sum(axis=0)
        means = list((np.exp(parts - total)[:, None] * [integrals[each][2:] for each in region]).sum(axis=0))
    return np.array([total - prior.log_normaliser(region), error + 1e-9 + 8 * EPSILON * np.abs(total), *means])


def _integrate_groups(prior: Prior, intervals: list[Interval], likelihood: Likelihood, setting: Integers) -> Floats:
    """The results of `log_integral`, for each interval and each cell of an array of groups × members."""
    low, high = prior.location.min(), prior.location.max()
    peaks = [min(max(location, start), end) for location in (low, high) for start, end in intervals]
    widest, farthest = prior.widest(), max(-low, high)
    table = tabulate(
        likelihood, min(peaks), max(peaks), lambda step, gap: widest.log_fall(widest.excess(step, 0), gap + farthest)
    )
    groups, members = prior.scale.shape
    # Neighbouring scales need much the same panels, so members go in small batches if there are groups to fill a block.
    batch = min(members, MOST_MEMBERS, max(FEWEST_MEMBERS, CELLS // (2 * groups)))
    results = 2 + len(likelihood.tracked(np.zeros((1, 1)), setting[:1]))
    found, count = np.empty((len(intervals), results, groups, members)), CELLS // (batch + 20)
    for row in range(0, groups, count):
        for column in range(0, members, batch):
            rows, columns = slice(row, row + count), slice(column, column + batch)
            some = replace(prior[rows, columns], location=prior.location[rows])
            for result, interval in zip(found, intervals, strict=True):
                result[:, rows, columns] = log_integral(some, interval, table, setting[rows])
    return found

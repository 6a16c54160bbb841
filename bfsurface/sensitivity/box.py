"""The search of every hyperparameter's range at once, so that a calm slice cannot hide a reversal."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bfsurface.analysis import Analysis
from bfsurface.models.base import Budget
from bfsurface.sensitivity.criterion import CONCLUSIONS, Conclusion, Criterion
from bfsurface.sensitivity.extremes import Extreme, extremes
from bfsurface.sensitivity.space import Point, Sample, Space, inside, join, quasi_random

STARTS = 6
SEPARATION = 0.3  # as a share of the box's diagonal


@dataclass(frozen=True)
class Box:
    """The extremes over every hyperparameter's range at once.

    `holds` says whether your conclusion does throughout, `reaches` which conclusions some prior surely gives, and
    `masked` what share of the box could not be computed.
    """

    smallest: Extreme
    largest: Extreme
    holds: bool | None
    reaches: tuple[Conclusion, ...]
    masked: float

    @property
    def min_log_bf(self) -> float:
        """The smallest log Bayes factor in the box."""
        return self.smallest.log_bf

    @property
    def max_log_bf(self) -> float:
        """The largest log Bayes factor in the box."""
        return self.largest.log_bf


def full_space(analysis: Analysis) -> Space:
    """The unit cube over every hyperparameter's range."""
    return Space(analysis, tuple(analysis.ranges[name] for name in analysis.model.hyperparameters))


def search_box(analysis: Analysis, side: float, known: Iterable[Point]) -> Box | None:
    """The extremes over all ranges, at least as extreme as the `known` points there. None if all is masked."""
    space, criterion = full_space(analysis), Criterion.of(analysis)
    count = space.affordable_points(Budget.BOX, 16, 128 * space.size**2)
    spread = quasi_random(count, space.size)
    if 2**space.size <= count:
        corners = np.indices((2,) * space.size).reshape(space.size, -1).T
    else:
        corners = np.round(spread[: count // 2])
    parts = [space.sample(np.concatenate([spread, corners]))]
    for point in known:
        moved = {name for name, value in point.at.items() if value != analysis.prior[name]}
        if not moved & analysis.model.variables.keys() and inside(position := space.locate(point.at)):
            parts.append(Sample(position[None], np.array([point.log_bf]), np.array([point.error])))
    seen = join(parts)
    if np.isnan(seen.log_bf).all():
        return None
    smallest, largest, ends = extremes(space, _starts(seen, -1), _starts(seen, 1))
    seen = join([seen, ends])
    sides = criterion.sure_side(seen.log_bf, seen.error)
    reaches = tuple(conclusion for value, conclusion in CONCLUSIONS.items() if value in sides)
    holds = criterion.holds(side, seen.log_bf, seen.error)
    return Box(smallest, largest, holds, reaches, float(np.isnan(seen.log_bf[:count]).mean()))


def _starts(seen: Sample, sign: int) -> Sample:
    """The most extreme points that are well apart."""
    score = sign * seen.log_bf
    chosen: list[np.intp] = []
    while len(chosen) < STARTS and not np.isnan(score).all():
        chosen.append(np.nanargmax(score))
        score[np.mean((seen.positions - seen.positions[chosen[-1]]) ** 2, axis=1) < SEPARATION**2] = np.nan
    return seen[chosen]

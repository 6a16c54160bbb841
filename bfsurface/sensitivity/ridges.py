"""Changes of conclusion that hide between a grid's points, on a ridge or in a trench narrower than a cell."""

import numpy as np

from bfsurface.arrays import Floats, Mask
from bfsurface.sensitivity.criterion import Criterion
from bfsurface.sensitivity.grid import Grid
from bfsurface.sensitivity.space import Sample, Space

ROUNDS, POINTS = 9, 9


def crests(space: Space, grid: Grid, side: float, within: float, budget: int) -> Sample:
    """The top of each peak along a line of the grid that could reach a threshold, `within` this far of your prior."""
    distances = grid.distances(space.home)
    found = [_peaks(space, grid, side, distances < within, axis) for axis in range(space.size)]
    lows, highs, signs = (np.concatenate(part) for part in zip(*found, strict=True))
    chosen = np.argsort(np.linalg.norm((lows + highs) / 2 - space.home, axis=1))[: budget // (ROUNDS * POINTS)]
    lows, highs, signs, rows = lows[chosen], highs[chosen], signs[chosen, None], np.arange(chosen.size)
    tops = Sample(lows, *np.empty((2, 0)))
    for _ in range(ROUNDS if rows.size else 0):
        lines = space.sample(np.linspace(lows, highs, POINTS, axis=1))
        top = np.nan_to_num(signs * lines.log_bf, nan=-np.inf).argmax(axis=1)
        tops = lines[rows, top]
        lows, highs = (lines.positions[rows, np.clip(top + step, 0, POINTS - 1)] for step in (-1, 1))
    return tops


def _peaks(space: Space, grid: Grid, side: float, near: Mask, axis: int) -> tuple[Floats, Floats, Floats]:
    """The cells either side of each such peak along this axis, and whether it points up (1) or down (−1)."""
    criterion = Criterion.of(space.analysis)
    count = grid.log_bf.shape[axis]
    before, after = (
        grid.log_bf - np.take(grid.log_bf, np.clip(np.arange(count) + step, 0, count - 1), axis) for step in (-1, 1)
    )
    signs = np.sign(before + after)
    gap = signs * (criterion.cut * (side or signs) - grid.log_bf)
    # A parabola rises above its highest sample by a quarter of the larger drop at most. This allows for sharper peaks.
    promising = (before * after >= 0) & (gap > 0) & (gap < 4 * np.abs(before + after))
    cells = np.nonzero(promising & near & (criterion.side(grid.log_bf) == side))

    def beside(step: int) -> Floats:
        index = (np.clip(along + step * (i == axis), 0, len(grid.ticks[i]) - 1) for i, along in enumerate(cells))
        return np.stack([tick[along] for tick, along in zip(grid.ticks, index, strict=True)], axis=-1)

    return beside(-1), beside(1), signs[cells]

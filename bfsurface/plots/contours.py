"""Level lines of a surface, and places for their labels."""

from collections.abc import Iterable, Sequence

import contourpy
import numpy as np

from bfsurface.analysis.axis import Axis
from bfsurface.arrays import Floats


class Plane:
    """Two axes and their grids. Lines are traced in positions from 0 to 1, as they are plotted, and stop at NaN."""

    def __init__(self, axes: Sequence[Axis], grids: Iterable[Floats]) -> None:
        self.axes = axes
        self.positions = np.meshgrid(*(axis.position(grid) for axis, grid in zip(axes, grids, strict=True)))

    def trace(self, z: Floats, levels: Iterable[float]) -> list[Floats]:
        """For each level its lines, as rows (x, y) of positions with rows of NaN between lines."""
        x, y = self.positions
        tracer = contourpy.contour_generator(x, y, z.T, line_type="ChunkCombinedNan")
        found: list[Floats | None] = [tracer.lines(level)[0][0] for level in levels]
        return [np.empty((0, 2)) if line is None else line for line in found]

    def values(self, points: Floats) -> tuple[Floats, Floats]:
        """Positions as coordinates. Whole numbers are left unrounded, which keeps lines smooth."""
        x, y = (axis.between(position) for axis, position in zip(self.axes, points.T, strict=True))
        return x, y


def label_place(line: Floats, taken: list[Floats], labelled: list[Floats]) -> Floats | None:
    """The point of a line that is clearest of the frame and of the points taken, if any is clear enough.

    A line that cannot be told from one already labelled, as at a cliff, gets none.
    """
    line = line[:: len(line) // 24 + 1]
    if np.isnan(line).all():
        return None
    room = np.minimum(np.minimum(line, 1 - line).min(axis=1) * 2.5, 0.16)
    for others, weight in ((taken, 1), (labelled, 5)):
        x, y = np.vstack([[np.inf, np.inf], *others]).T
        squares = (line[:, :1] - x) ** 2 + (line[:, 1:] - y) ** 2
        room = np.minimum(room, weight * np.sqrt(np.fmin.reduce(squares, axis=1)))
    # Among clear points the one nearest the middle wins, so that labels do not jump as a slider moves.
    best = np.nanargmax(room - 0.01 * np.hypot(*(line - 0.5).T))
    return line[best] if room[best] > 0.045 else None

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


def label_places(lines: Sequence[Floats], taken: list[Floats], least_room: float) -> list[Floats | None]:
    """For each line in turn, its point that is clearest of the frame, of `taken` and of earlier labels.

    A line gets none if it has too little room, or cannot be told from one already labelled, as at a cliff.
    """
    thinned = [line[:: len(line) // 24 + 1] @ [1, 1j] for line in lines]
    thinned = [line[np.isfinite(line)] for line in thinned]
    points = np.concatenate([np.empty(0, complex), *thinned])
    to_frame = 0.5 - np.maximum(abs(points.real - 0.5), abs(points.imag - 0.5))
    room = np.minimum(2.5 * to_frame, 0.16)
    room = np.minimum(room, abs(points[:, None] - np.vstack([[9, 9], *taken]) @ [1, 1j]).min(axis=1))
    # Among clear points the one nearest the middle wins, so that labels do not jump as a slider moves.
    off_centre = 0.01 * abs(points - (0.5 + 0.5j))
    places: list[Floats | None] = []
    for line, end in zip(thinned, np.cumsum(list(map(len, thinned))), strict=True):
        start = end - len(line)
        if not len(line) or room[best := start + (room - off_centre)[start:end].argmax()] <= least_room:
            places.append(None)
            continue
        places.append(np.array([points[best].real, points[best].imag]))
        to_line = abs(points[end:] - line[:, None]).min(axis=0)
        room[end:] = np.minimum(room[end:], np.minimum(abs(points[end:] - points[best]), 3.5 * to_line))
    return places

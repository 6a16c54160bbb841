"""What is read off the ranges that are drawn: tipping points, areas, the region and the nearest change."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bfsurface.analysis.surface import Surface
from bfsurface.arrays import Floats, Mask
from bfsurface.models.base import Budget
from bfsurface.sensitivity.box import Known
from bfsurface.sensitivity.criterion import CONCLUSIONS, Criterion
from bfsurface.sensitivity.crossings import Scan, scan
from bfsurface.sensitivity.grid import Grid
from bfsurface.sensitivity.nearest import Nearest, nearest
from bfsurface.sensitivity.space import Point, Sample, Space, inside, masked_values

SURVEY_CELLS = 10_000


@dataclass(frozen=True, eq=False)
class Picture:
    """The searches over a surface as it is drawn."""

    surface: Surface

    @cached_property
    def space(self) -> Space:
        """The plotted axes."""
        return Space(self.surface.analysis, self.surface.analysis.axes)

    @cached_property
    def grid(self) -> Grid:
        """The surface's cells."""
        return Grid.of(self.space, self.surface.grid.values(), self.surface.values)

    @cached_property
    def scans(self) -> list[Scan]:
        """Each axis through your prior."""
        return [scan(self.space, axis, self.surface.grid[axis.name]) for axis in self.space.axes]

    @property
    def known(self) -> tuple[Known, ...]:
        """The surface's values, so that no cell drawn can contradict the verdict."""
        return (Known(self.surface.mesh, *masked_values(self.surface.values)),)

    @cached_property
    def _sure_sides(self) -> Floats:
        return Criterion.of(self.surface.analysis).sure_side(self.grid.log_bf, self.grid.error)

    @property
    def conclusion_shares(self) -> dict[str, float]:
        """The area by conclusion, "open" (within error of a threshold) and "masked"."""
        sides, masked = self._sure_sides, np.isnan(self.grid.log_bf)
        cells = {name: sides == value for value, name in CONCLUSIONS.items()}
        rest = {"open": np.isnan(sides) & ~masked, "masked": masked}
        return {name: self.grid.share(where) for name, where in (*cells.items(), *rest.items())}

    def region(self, side: float) -> Mask:
        """The cells that are surely on this side and join your prior."""
        return self.grid.connected(self._sure_sides == side, self.space.prior_position)

    def nearest(self, side: float, points: Iterable[Point]) -> Nearest | None:
        """The nearest prior drawn that is not on this side. Other `points` of the plotted axes may lead to it."""
        samples = [found.sample(self.space) for found in self.scans]
        samples += [Sample(self.space.locate(p.at)[None], np.array([p.log_bf]), np.array([p.error])) for p in points]
        return nearest(self.space, side, self._grids(), [part[inside(part.positions)] for part in samples])

    def _grids(self) -> list[Grid]:
        """The surface's, and a finer one if that is coarse and the model can afford it. One axis has its scan."""
        analysis, size = self.surface.analysis, self.space.size
        points = int(min(analysis.model.cost.values_within(Budget.SURVEY, analysis.vary), SURVEY_CELLS) ** (1 / size))
        coarse = size > 1 and points**size >= 2 * self.grid.log_bf.size
        return [self.grid, Grid.over(self.space, points)] if coarse else [self.grid]

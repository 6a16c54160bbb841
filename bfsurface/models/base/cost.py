"""What evaluating a model costs, and how much time each job may spend on it.

Grids and searches are sized from these estimates, never from a clock, so results do not depend on the machine.
"""

from collections.abc import Collection
from dataclasses import dataclass


class Budget:
    """The seconds of evaluation that each job plans for."""

    LIVE = 0.06  # A surface or its slices, while a slider moves.
    DEFAULT_GRID = 2.0
    PAGE = 20.0  # The page refuses a request that would take longer.
    UNCACHED = 0.05  # Below this, writing to disk costs a noticeable part of computing.

    # The verdict's searches.
    SURVEY = 0.15
    CROSSINGS = 0.4
    EXTREMES = 0.2
    NEAREST = 0.25
    BOX = 0.03
    MARGINS = 0.04
    SOBOL = 0.25
    MAIN_EFFECTS = 0.04


@dataclass(frozen=True)
class Cost:
    """Rough seconds of one core.

    `cell` is for a cell of a grid, which shares work with its row and column, and `point` for a prior that shares
    none, if that costs more. A grid over `nuisance` hyperparameters alone shares no work either. `setup` is paid once,
    before the first value.
    """

    cell: float = 5e-7
    point: float = 0.0
    setup: float = 0.0
    nuisance: tuple[str, ...] = ()

    def per_value(self, vary: Collection[str] = ()) -> float:
        """The seconds for a cell of a grid over these parameters or, with none, for a scattered point."""
        return max(self.cell, self.point) if set(vary) <= set(self.nuisance) else self.cell

    def values_within(self, seconds: float, vary: Collection[str] = ()) -> float:
        """How many such values fit in this time."""
        return seconds / self.per_value(vary)

    def points_within(self, seconds: float, vary: Collection[str]) -> int:
        """The points along each axis of the largest grid that fits in this time."""
        return int(self.values_within(seconds, vary) ** (1 / len(vary)))

    def grid_seconds(self, points: int, vary: Collection[str]) -> float:
        """The seconds for a whole grid, set-up included."""
        return self.setup + points ** len(vary) * self.per_value(vary)

"""The record of what the searches found, in numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from bfsurface.analysis import Analysis
from bfsurface.arrays import Mask
from bfsurface.sensitivity.box import Box
from bfsurface.sensitivity.criterion import Conclusion, needed_probability
from bfsurface.sensitivity.crossings import Crossing
from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.nearest import Nearest
from bfsurface.sensitivity.sobol import SobolIndices
from bfsurface.sensitivity.space import Space, inside

Status = Literal["robust", "fragile", "inconclusive", "uncertain"]
Doubt = Literal["own mask", "own error", "mask", "error"]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What the searches found about the conclusion at your prior and at the other priors shown.

    Every `log_bf` is the natural log of BF10, whatever the display. A masked number is NaN, and a missing part None.
    """

    analysis: Analysis
    log_bf: float  # at your prior
    error: float
    conclusion: Conclusion | None
    holds: bool | None  # Does every prior shown give that conclusion? If None, `doubt` says what leaves it open.
    doubt: Doubt | None
    reaches: tuple[Conclusion, ...]  # The conclusions that some prior shown surely gives.
    smallest: Extreme | None
    largest: Extreme | None
    tipping_points: Mapping[str, tuple[Crossing, ...]]
    shares: Mapping[str, float]  # By evidence class, such as "strong for H1", and "masked".
    conclusion_shares: Mapping[str, float]  # By conclusion, "open" (within error of a threshold) and "masked".
    region: Mask  # The cells of the surface that join your prior and share its conclusion.
    region_share: float
    nearest: Nearest | None
    box: Box | None
    influence: SobolIndices | None
    masking: tuple[str, ...]  # The reasons for masking, those at your prior first.

    @property
    def status(self) -> Status:
        """About the region shown. `box.holds` says whether the hyperparameters that are not shown change that."""
        if self.conclusion == "inconclusive" and self.doubt != "own error":
            return "inconclusive"
        return "uncertain" if self.holds is None else "robust" if self.holds else "fragile"

    @property
    def min_log_bf(self) -> float:
        """The smallest log Bayes factor shown."""
        return self.smallest.log_bf if self.smallest else math.nan

    @property
    def max_log_bf(self) -> float:
        """The largest log Bayes factor shown."""
        return self.largest.log_bf if self.largest else math.nan

    @property
    def crossings(self) -> dict[str, list[float]]:
        """The values along each axis through your prior at which BF is the threshold or its reciprocal."""
        return {name: sorted({point.value for point in points}) for name, points in self.tipping_points.items()}

    @property
    def prior_in_range(self) -> bool:
        """Whether your prior lies within the plotted ranges."""
        return bool(inside(Space(self.analysis, self.analysis.axes).prior_position))

    @property
    def interpolated(self) -> bool:
        """Whether values are interpolated from a saved grid."""
        return self.analysis.model.interpolated

    @property
    def prior_probability(self) -> float:
        """The smallest prior probability of H1 that gives it a posterior probability of 0.95, at your prior."""
        return needed_probability(self.log_bf)

    @property
    def prior_probability_everywhere(self) -> float:
        """The smallest that does so under every unmasked prior shown."""
        return needed_probability(self.min_log_bf)

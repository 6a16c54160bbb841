"""What the searches find about a surface, in numbers, under the names that users know."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bfsurface.analysis import Analysis
from bfsurface.analysis.surface import Surface
from bfsurface.arrays import Mask
from bfsurface.sensitivity.baseline import Baseline
from bfsurface.sensitivity.box import Box
from bfsurface.sensitivity.criterion import Conclusion, Status, needed_probability, status_of
from bfsurface.sensitivity.crossings import Crossing
from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.judgement import Judgement
from bfsurface.sensitivity.nearest import Nearest
from bfsurface.sensitivity.picture import Picture
from bfsurface.sensitivity.recorded import RecordedJudgement
from bfsurface.sensitivity.space import inside

Doubt = Literal["own mask", "own error", "mask", "error", "unsaved"]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The conclusion at your prior and at others. Each search is run when it is first needed.

    Every `log_bf` is the natural log of BF10, whatever the display. A masked number is NaN, and a missing part None.
    """

    surface: Surface

    @property
    def analysis(self) -> Analysis:
        """What was asked."""
        return self.surface.analysis

    @cached_property
    def picture(self) -> Picture:
        """The searches over what is drawn."""
        return Picture(self.surface)

    @cached_property
    def judgement(self) -> Judgement:
        """The searches over what is plausible."""
        return (RecordedJudgement if self.analysis.model.recorded else Judgement)(self.analysis, self.picture.known)

    # At your prior.

    @property
    def log_bf(self) -> float:
        """At your prior."""
        return self.judgement.own[0]

    @property
    def error(self) -> float:
        """The numerical error of `log_bf`."""
        return self.judgement.own[1]

    @property
    def conclusion(self) -> Conclusion | None:
        """What your prior concludes, or None if it is masked."""
        return self.judgement.criterion.conclusion(self.log_bf)

    @property
    def prior_probability(self) -> float:
        """The smallest prior probability of H1 that gives it a posterior probability of 0.95, at your prior."""
        return needed_probability(self.log_bf)

    # Over the plausible ranges.

    @property
    def plausible(self) -> dict[str, tuple[float, float]]:
        """The range of each hyperparameter, as judged."""
        return {name: (axis.low, axis.high) for name, axis in self.judgement.ranges.items()}

    @property
    def box(self) -> Box | None:
        """The extremes over every plausible range at once."""
        return self.judgement.box

    @property
    def holds(self) -> bool | None:
        """Whether every plausible prior gives your conclusion. If None, `doubt` says what leaves it open."""
        return self.box.holds if self.box else None

    @property
    def status(self) -> Status:
        """About all the plausible ranges at once, whatever is plotted."""
        return status_of(self.judgement.side, self.holds)

    @property
    def doubt(self) -> Doubt | None:
        """What leaves `holds` open."""
        if math.isnan(self.judgement.side):
            return "own mask" if self.conclusion is None else "own error"
        if self.holds is not None:
            return None
        if not self.box:
            return "mask"
        ends, criterion = (self.box.smallest, self.box.largest), self.judgement.criterion
        if any(math.isnan(criterion.sure_side(end.log_bf, end.error)) for end in ends):
            return "error"
        return "mask" if self.box.masked else "error" if self.judgement.complete else "unsaved"

    @property
    def reaches(self) -> tuple[Conclusion, ...]:
        """The conclusions that some plausible prior surely gives."""
        return self.box.reaches if self.box else ()

    @property
    def smallest(self) -> Extreme | None:
        """The smallest Bayes factor over the plausible ranges of the plotted axes."""
        return self.judgement.plotted.smallest if self.judgement.plotted else None

    @property
    def largest(self) -> Extreme | None:
        """The largest over the same."""
        return self.judgement.plotted.largest if self.judgement.plotted else None

    @property
    def min_log_bf(self) -> float:
        """The value of `smallest`."""
        return self.smallest.log_bf if self.smallest else math.nan

    @property
    def max_log_bf(self) -> float:
        """The value of `largest`."""
        return self.largest.log_bf if self.largest else math.nan

    @property
    def prior_probability_everywhere(self) -> float:
        """The smallest prior probability of H1 that gives it 0.95 under every unmasked plausible prior."""
        return needed_probability(self.box.min_log_bf if self.box else math.nan)

    @property
    def prior_is_plausible(self) -> bool:
        """Whether your prior lies within the plausible ranges."""
        return all(low <= self.judgement.prior[name] <= high for name, (low, high) in self.plausible.items())

    # Whatever the ranges.

    @property
    def margins(self) -> dict[str, tuple[float | None, float | None]]:
        """The stretch around each of your values over which the conclusion holds. None is an end that never comes."""
        ends = {name: self.judgement.margin(name) for name in self.judgement.movable}
        return {name: (low.value, high.value) for name, (low, high) in ends.items()}

    @property
    def ceiling(self) -> float | None:
        """For a point null on one effect, the largest `log_bf` that any prior on the effect could give."""
        return self.judgement.ceiling

    @property
    def baseline(self) -> Baseline | None:
        """The result at the default prior and ranges, unless those are yours."""
        return None if self.judgement.at_defaults else self.judgement.baseline

    @property
    def narrowed(self) -> tuple[str, ...]:
        """The hyperparameters whose plausible range is narrower than the default rule's."""
        return self.judgement.narrowed

    @property
    def cautions(self) -> tuple[str, ...]:
        """The model's warnings about its own numbers."""
        return self.analysis.model.cautions

    # Over the ranges that are drawn.

    @cached_property
    def tipping_points(self) -> Mapping[str, tuple[Crossing, ...]]:
        """Where each axis through your prior passes the threshold or its reciprocal."""
        return {found.axis.name: found.crossings() for found in self.picture.scans}

    @property
    def crossings(self) -> dict[str, list[float]]:
        """The values along each axis through your prior at which BF is the threshold or its reciprocal."""
        return {name: sorted({point.value for point in points}) for name, points in self.tipping_points.items()}

    @cached_property
    def shares(self) -> Mapping[str, float]:
        """The area drawn by evidence class, such as "strong for H1", and "masked"."""
        return self.picture.grid.class_shares(self.analysis.display)

    @cached_property
    def conclusion_shares(self) -> Mapping[str, float]:
        """The area drawn by conclusion, "open" (within error of a threshold) and "masked"."""
        return self.picture.conclusion_shares

    @cached_property
    def region(self) -> Mask:
        """The cells of the surface that join your prior and share its conclusion."""
        return self.picture.region(self.judgement.side)

    @property
    def region_share(self) -> float:
        """The share of the area drawn that `region` covers."""
        return self.picture.grid.share(self.region)

    @cached_property
    def nearest(self) -> Nearest | None:
        """The nearest prior drawn that changes the conclusion."""
        side = float(self.judgement.criterion.side(self.log_bf))
        return self.picture.nearest(side, filter(None, (self.smallest, self.largest)))

    @property
    def masking(self) -> tuple[str, ...]:
        """The reasons for masking, those at your prior first."""
        return tuple(dict.fromkeys([*self.analysis.own.doubts, *self.surface.values.doubts]))

    @property
    def prior_in_range(self) -> bool:
        """Whether your prior lies within the plotted ranges."""
        return bool(inside(self.picture.space.prior_position))

    @property
    def interpolated(self) -> bool:
        """Whether values are interpolated from a saved grid."""
        return self.analysis.model.interpolated

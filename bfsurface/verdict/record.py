"""The verdict as Python users, the page and the report see it."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

from bfsurface.analysis import Analysis
from bfsurface.arrays import Mask
from bfsurface.sensitivity.box import Box
from bfsurface.sensitivity.criterion import Conclusion, needed_probability
from bfsurface.sensitivity.crossings import Crossing
from bfsurface.sensitivity.extremes import Extreme
from bfsurface.sensitivity.nearest import Nearest
from bfsurface.sensitivity.sobol import Influence
from bfsurface.sensitivity.space import Space, inside
from bfsurface.storage.strict_json import strict
from bfsurface.text.latex import to_latex
from bfsurface.verdict.facts import facts
from bfsurface.verdict.headline import headline
from bfsurface.verdict.paragraph import paragraph
from bfsurface.version import VERSION

Status = Literal["robust", "fragile", "inconclusive", "uncertain"]
Doubt = Literal["own mask", "own error", "mask", "error"]
EXPORTED = """status conclusion holds doubt log_bf error min_log_bf max_log_bf crossings smallest largest tipping_points
nearest reaches shares conclusion_shares region_share prior_probability prior_probability_everywhere prior_in_range
masking"""


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Whether the conclusion at your prior survives the other priors shown.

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
    influence: Influence | None
    masking: tuple[str, ...]  # The reasons for masking, those at your prior first.

    @property
    def status(self) -> Status:
        """About the region shown. `box.holds` says whether the hyperparameters that are not shown change that."""
        if self.conclusion == "inconclusive" and self.doubt != "own error":
            return "inconclusive"
        return "uncertain" if self.holds is None else "robust" if self.holds else "fragile"

    @property
    def badge(self) -> tuple[Status, str]:
        """The status to colour it by, and its label: a calm slice is not called robust if other priors overturn it."""
        if self.status == "robust" and self.box and self.box.holds is False:
            return "uncertain", "Robust here only"
        return self.status, self.status.capitalize()

    @property
    def min_log_bf(self) -> float:
        return self.smallest.log_bf if self.smallest else math.nan

    @property
    def max_log_bf(self) -> float:
        return self.largest.log_bf if self.largest else math.nan

    @property
    def crossings(self) -> dict[str, list[float]]:
        """The values along each axis through your prior at which BF is the threshold or its reciprocal."""
        return {name: sorted({point.value for point in points}) for name, points in self.tipping_points.items()}

    @property
    def prior_in_range(self) -> bool:
        return bool(inside(Space(self.analysis, self.analysis.axes).home))

    @property
    def interpolated(self) -> bool:
        return self.analysis.model.interpolated

    @property
    def prior_probability(self) -> float:
        """The smallest prior probability of H1 that gives it a posterior probability of 0.95, at your prior."""
        return needed_probability(self.log_bf)

    @property
    def prior_probability_everywhere(self) -> float:
        """The smallest that does so under every unmasked prior shown."""
        return needed_probability(self.min_log_bf)

    @cached_property
    def headline(self) -> str:
        """One sentence."""
        return headline(self)

    @cached_property
    def facts(self) -> tuple[tuple[str, str], ...]:
        """A label and a text for each row of a table."""
        return facts(self)

    @cached_property
    def paragraph(self) -> str:
        """Plain text for a paper."""
        return paragraph(self)

    @property
    def latex(self) -> str:
        """The paragraph for LaTeX. It needs no package."""
        return to_latex(self.paragraph)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with None for what is masked."""
        analysis, box = self.analysis, self.box
        ranges = {
            axis.name: {"low": axis.low, "high": axis.high, "scale": "log" if axis.parameter.log else "linear"}
            for axis in analysis.axes
        }
        return strict(
            {name: getattr(self, name) for name in EXPORTED.split()}
            | {"threshold": analysis.threshold, "prior": analysis.prior, "ranges": ranges}
            | {"noisy": analysis.model.noisy, "interpolated": self.interpolated}
            | {"box": box and {"min_log_bf": box.min_log_bf, "max_log_bf": box.max_log_bf, **asdict(box)}}
            | {"influence": self.influence and self.influence.to_dict()}
            | {"headline": self.headline, "paragraph": self.paragraph, "latex": self.latex, "version": VERSION}
        )

    def __str__(self) -> str:
        width = max(len(label) for label, _ in self.facts)
        return "\n".join([self.headline, "", *(f"{label:{width}}  {text}" for label, text in self.facts)])

    def __repr__(self) -> str:
        return f"<Verdict, {self.status}: {self.headline}>"

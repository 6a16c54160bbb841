"""What a Bayes factor concludes at a threshold, and whether its error leaves that open."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from bfsurface.analysis import Analysis
from bfsurface.arrays import Floats
from bfsurface.models.base.evaluation import ABSOLUTE_ERROR

Conclusion = Literal["h1", "inconclusive", "h0"]
Status = Literal["robust", "fragile", "inconclusive", "uncertain"]
CONCLUSIONS: dict[float, Conclusion] = {1: "h1", 0: "inconclusive", -1: "h0"}
STANDARD_ERRORS = 1.959964  # on either side of a 95% interval
ROUNDING = 1e-12  # A Bayes factor of exactly 3 reaches a threshold of 3, whichever way its log was rounded.


@dataclass(frozen=True)
class Criterion:
    """The rule that turns a log Bayes factor into a conclusion. `cut` is the log of the threshold.

    A side is 1 for evidence for H1, −1 for H0, 0 for neither and NaN for a masked value.
    """

    cut: float
    noisy: bool

    @classmethod
    def of(cls, analysis: Analysis) -> "Criterion":
        """The criterion at an analysis's threshold."""
        return cls(math.log(analysis.threshold), analysis.model.noisy)

    @property
    def levels(self) -> tuple[float, ...]:
        """The log Bayes factors at which the conclusion changes."""
        return (ROUNDING - self.cut, self.cut - ROUNDING) if self.cut else (-ROUNDING,)

    def side(self, log_bf: Any) -> Floats:
        """The side that each log Bayes factor is on, whatever its error."""
        reached = np.abs(log_bf) >= max(self.cut - ROUNDING, ROUNDING)
        return np.sign(log_bf) * reached + 0.0

    def conclusion(self, log_bf: float) -> Conclusion | None:
        """What one log Bayes factor concludes, whatever its error. None if it is masked."""
        return CONCLUSIONS.get(float(self.side(log_bf)))

    def slack(self, side: float, log_bf: Floats, error: Floats) -> Floats:
        """How far each value's whole interval lies inside this side. It is negative outside."""
        edge = max(self.cut - ROUNDING, ROUNDING)
        return (side * log_bf - edge if side else edge - np.abs(log_bf)) - self.margin(error)

    def margin(self, error: Any) -> Any:
        """Half the width of a 95% interval, or else the error's bound where that is more than an exact model's."""
        return STANDARD_ERRORS * error if self.noisy else np.where(error > ABSOLUTE_ERROR, error, 0.0)

    def sure_side(self, log_bf: Any, error: Any) -> Floats:
        """The side where the whole interval agrees on it, and NaN elsewhere."""
        low, high = self._sides(log_bf, error)
        return np.where(low == high, low, np.nan)

    def holds(self, side: float, log_bf: Floats, error: Floats) -> bool | None:
        """True if every value is surely on this side, False if any surely is not, and None if that is open."""
        low, high = self._sides(log_bf, error)
        if np.any((low > side) | (high < side)):
            return False
        return True if np.all((low == side) & (high == side)) else None

    def _sides(self, log_bf: Any, error: Any) -> tuple[Floats, Floats]:
        return self.side(log_bf - self.margin(error)), self.side(log_bf + self.margin(error))


def status_of(side: float, holds: bool | None) -> Status:
    """The status of a prior that is surely on this side (NaN if on none), given whether that holds around it."""
    if side == 0:
        return "inconclusive"
    return "uncertain" if holds is None or math.isnan(side) else "robust" if holds else "fragile"


def needed_probability(log_bf: float) -> float:
    """The prior probability of H1 that gives it a posterior probability of 0.95: 19 / (19 + BF)."""
    return float(special.expit(math.log(19) - log_bf))

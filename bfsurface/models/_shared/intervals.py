"""A printed estimate with its confidence interval: its standard error, and whether it is a difference or a ratio."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from scipy import special

from bfsurface.models.base import DATA, FILE, Domain, Flag, Number
from bfsurface.text.numbers import format_exact

MOST_ASYMMETRY = 0.25  # How far, as a share of its half-width, an interval's middle may be from the estimate.
AS_CENTRAL = 0.15  # Two such shares this close cannot tell a ratio from a difference.
RATIOS = r"a?(?:OR|HR|I?RR)|AOR|(?i:(?:odds|hazard|risk|rate) ratio|relative risk)|Exp\(B\)"
RATIO_CLAIMS = "a ratio other than 1", "a ratio above 1", "a ratio below 1"  # H1, for each side
LEVEL = Number("ci_level", "Confidence level", "In percent.", Domain(50, 99.9999), default=95, describes=(DATA,))
DIFFERENCE = Flag(
    "difference",
    "A difference, not a ratio",
    "Asked only if it could be either.",
    optional=True,
    describes=(FILE, "effect", "effects", "estimate"),
)


@dataclass(frozen=True)
class Interval:
    """An estimate between its limits, as printed. With `ratio`, each method works on their logarithms."""

    value: float
    low: float
    high: float

    def estimate_and_se(self, level: float, ratio: bool) -> tuple[float, float]:
        """From a normal interval at this level, in percent."""
        value, low, high = self._on_scale(ratio)
        return value, float((high - low) / (2 * special.ndtri(0.5 + level / 200)))

    def asymmetry(self, ratio: bool) -> float:
        """How far the estimate is from the middle, as a share of the half-width."""
        value, low, high = self._on_scale(ratio)
        return abs(2 * value - low - high) / (high - low)

    def is_centred(self, ratio: bool, most: float = MOST_ASYMMETRY) -> bool:
        """Whether the `asymmetry` is at most this, but for rounding."""
        printed, (_, low, high) = (self.value, self.low, self.high), self._on_scale(ratio)
        # Half a unit of rounding in a small limit is a large change in its logarithm.
        slack = sum(_last_digit(each) / each for each in printed) if ratio else 2 * min(map(_last_digit, printed))
        return self.asymmetry(ratio) <= most + slack / (high - low)

    @property
    def could_be_ratio(self) -> bool:
        """Whether it is much more central on the log scale, or has a ratio's size and is as central as one."""
        if not 0 < self.low <= self.value <= self.high or self.low >= self.high * (1 - 1e-12):
            return False
        logged, plain = self.asymmetry(True), self.asymmetry(False)
        fits = logged < plain + AS_CENTRAL and self.is_centred(True, most=0.05)
        return logged < plain / 2 - 1e-9 or (fits and 0.1 <= self.value <= 10)

    def _on_scale(self, ratio: bool) -> list[float]:
        printed = np.array([self.value, self.low, self.high], float)
        return (np.log(printed) if ratio else printed).tolist()


def _last_digit(value: float) -> float:
    """The place value of the last digit that a number is written with, and at most 1."""
    return 10.0 ** min(int(Decimal(format_exact(value)).as_tuple().exponent), 0)

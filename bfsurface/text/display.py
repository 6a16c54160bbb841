"""How a Bayes factor is shown: which way round, on which scale, and in which words."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bfsurface.text.numbers import format_number, format_scientific

FACTOR_NAMES = {"bf10": "BF₁₀", "bf01": "BF₀₁"}
# Each class's name, and the |log BF| at which it begins.
CLASSES = {
    "kass-raftery": {"weak": 0.0, "positive": 1.0, "strong": 3.0, "very strong": 5.0},
    "jeffreys": {
        "anecdotal": 0.0,
        "moderate": math.log(3),
        "strong": math.log(10),
        "very strong": math.log(30),
        "extreme": math.log(100),
    },
}
EVEN = 1e-6  # A log Bayes factor this small favours neither side.


@dataclass(frozen=True)
class Display:
    """Every method takes natural logs of the Bayes factor of H1 over H0."""

    direction: str = "bf10"
    log_base: str = "none"
    evidence: str = "jeffreys"

    @property
    def sign(self) -> int:
        """1 for BF₁₀ and −1 for BF₀₁."""
        return 1 if self.direction == "bf10" else -1

    @property
    def logarithmic(self) -> "Display":
        """For what only makes sense as a log, such as an error: raw factors give way to natural logs."""
        return replace(self, log_base="e") if self.log_base == "none" else self

    @property
    def factor_name(self) -> str:
        """ "BF₁₀" or "BF₀₁"."""
        return FACTOR_NAMES[self.direction]

    @property
    def label(self) -> str:
        """The name of what `text` shows."""
        return {"e": "ln ", "10": "log₁₀ ", "none": ""}[self.log_base] + self.factor_name

    @property
    def unit(self) -> float:
        """What one nat measures on an axis. Raw factors are placed by their log to base 10."""
        return 1.0 if self.log_base == "e" else 1 / math.log(10)

    def position(self, log_bf: Any) -> Any:
        """Where values lie on an axis."""
        return np.asarray(log_bf, dtype=float) * (self.sign * self.unit)

    def text(self, log_bf: float, digits: int = 3) -> str:
        """The value that goes with `label`."""
        return self.factor(log_bf, digits) if self.log_base == "none" else format_number(self.position(log_bf), digits)

    def factor(self, log_bf: float, digits: int = 3) -> str:
        """The value that goes with `factor_name`, however large it is."""
        decades = self.sign * log_bf / math.log(10)
        if abs(decades) < 300:
            return format_number(10**decades, digits)
        if abs(decades) > 1e6:  # The digits before the power of ten would claim more than the log is known to.
            return f"10^({format_number(decades, 6)})"
        mantissa, carry = f"{10 ** (decades % 1):.{digits - 1}e}".split("e")
        return format_scientific(float(mantissa), math.floor(decades) + int(carry), digits)

    @property
    def boundaries(self) -> list[float]:
        """The log Bayes factors between evidence classes, in rising order."""
        starts = list(CLASSES[self.evidence].values())
        return [-start for start in starts[:0:-1]] + starts

    def boundary_text(self, log_bf: float) -> str:
        """As `text`, but a raw factor below 1 is written as a fraction, such as 1/3."""
        if self.log_base == "none" and self.sign * log_bf < 0:
            return f"1/{self.factor(-log_bf)}"
        return self.text(log_bf)

    def evidence_class(self, log_bf: float) -> str:
        """With its side, such as "strong for H₁"."""
        return f"{self.strength(log_bf)} for {'H₁' if log_bf > 0 else 'H₀'}" if abs(log_bf) > EVEN else "none"

    def strength(self, log_bf: float) -> str:
        """The evidence class, such as "strong"."""
        return [name for name, start in CLASSES[self.evidence].items() if abs(log_bf) >= start][-1]

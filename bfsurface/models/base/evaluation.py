"""Log Bayes factors together with how far they can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bfsurface.arrays import Floats, Mask

# Exact models promise this accuracy in log BF, absolute or relative, and mask a cell that misses it.
ABSOLUTE_ERROR, RELATIVE_ERROR = 1e-6, 1e-9


@dataclass(frozen=True)
class Evaluation:
    """Arrays of one shape. `doubts` maps each reason for masking, a short lower-case clause, to its cells."""

    log_bf: Floats
    error: Floats
    doubts: Mapping[str, Mask] = field(default_factory=dict)

    @cached_property
    def reliable(self) -> Mask:
        """True for each cell that no reason masks."""
        reliable = np.ones(self.log_bf.shape, dtype=bool)
        for cells in self.doubts.values():
            reliable &= ~cells
        return reliable

    @cached_property
    def masked(self) -> Floats:
        """`log_bf` with NaN where it is not reliable."""
        return np.where(self.reliable, self.log_bf, np.nan)


def exact(log_bf: Floats, error: Floats) -> Evaluation:
    """The result of a closed form or a quadrature, masked where its error bound misses the promised accuracy."""
    inexact = error > np.maximum(ABSOLUTE_ERROR, RELATIVE_ERROR * np.abs(log_bf))
    return Evaluation(log_bf, error, {"the numerical error is too large": inexact})

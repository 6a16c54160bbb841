"""The Bayes factor over a grid of priors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bfsurface.analysis.analysis import Analysis
from bfsurface.arrays import Floats, mesh
from bfsurface.models.base import Budget, Evaluation


@dataclass(frozen=True, eq=False)
class Surface:
    """`grid` has the values along each varied parameter, and `values` one array axis for each, in that order."""

    analysis: Analysis
    grid: Mapping[str, Floats]
    values: Evaluation

    @property
    def mesh(self) -> dict[str, Floats]:
        """The grid's values, shaped to broadcast against each other."""
        return mesh(self.grid)

    @cached_property
    def relative(self) -> Evaluation | None:
        """The log of each Bayes factor over an unknown one, for a model that can give no more than that."""
        model = self.analysis.model
        return model.evaluate_relative({**self.analysis.prior, **self.mesh}) if model.relative_to else None

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each reason that cells are masked, after any warning that the values are only relative."""
        total = self.values.log_bf.size
        ratios = (
            f"These are ratios of BF₁₀ to {self.analysis.model.relative_to}, which is unknown. They show how much the "
            "prior matters, and are not evidence for either hypothesis."
        )
        masks = tuple(
            f"{np.count_nonzero(cells):,} of {total:,} cells are masked: {reason}."
            for reason, cells in (self.relative or self.values).doubts.items()
        )
        return (ratios, *masks) if self.relative else masks

    def columns(self) -> dict[str, Any]:
        """One row a cell. Masked cells have no value."""
        coordinates = np.meshgrid(*self.grid.values(), indexing="ij")
        error = np.where(self.values.reliable, self.values.error, np.nan)
        columns = dict(zip(self.grid, coordinates, strict=True))
        columns |= {"log_bf": self.values.masked, "error": error, "reliable": self.values.reliable}
        if ratios := self.relative:
            columns["relative_log_bf"] = ratios.masked
            columns["relative_error"] = np.where(ratios.reliable, ratios.error, np.nan)
        return {name: column.ravel() for name, column in columns.items()}


def compute(analysis: Analysis) -> Surface:
    """Evaluate the analysis on its grid. Slow surfaces of the built-in models are cached on disk."""
    grid = {axis.name: axis.grid(analysis.points) for axis in analysis.axes}
    cells = mesh(grid)
    model = analysis.model
    # The cache cannot tell when someone else's model has changed.
    if analysis.seconds < Budget.UNCACHED or not type(model).__module__.startswith("bfsurface."):
        return Surface(analysis, grid, analysis.evaluate(cells))
    from bfsurface.storage.cache import remember  # Importing diskcache takes longer than most surfaces do.

    def arrays() -> dict[str, Any]:
        values = analysis.evaluate(cells)
        doubts = {"reasons": np.array([*values.doubts], dtype=str), "masks": [*values.doubts.values()]}
        return {"log_bf": values.log_bf, "error": values.error, **doubts}

    request = (*model.inputs.items(), *{**analysis.prior, **cells}.items())
    found = remember([model.name, *(part for item in request for part in item)], arrays)
    doubts = dict(zip(found["reasons"].tolist(), found["masks"], strict=True))
    return Surface(analysis, grid, Evaluation(found["log_bf"], found["error"], doubts))


def slices(analysis: Analysis) -> tuple[Surface, ...]:
    """The curve along each hyperparameter through your prior."""
    return tuple(compute(replace(analysis, vary=(name,))) for name in analysis.model.hyperparameters)

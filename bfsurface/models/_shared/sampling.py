"""A model with an exact answer that the four classic Monte Carlo estimators can also estimate, and their comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bfsurface.arrays import Floats, mesh
from bfsurface.charts import STANDARD_ERROR, Band, Chart, Line, Scale, over_axes
from bfsurface.errors import InputError
from bfsurface.models.base import Choice, Cost, Evaluation, Model, Number, whole
from bfsurface.numerics.estimators.common_random import CommonRandomNumbers
from bfsurface.numerics.estimators.methods import METHODS, estimate
from bfsurface.numerics.estimators.ratio import LARGEST_ERROR

LABELS = {
    "savage-dickey": "Savage–Dickey",
    "naive-mc": "Naive Monte Carlo",
    "transdimensional": "Transdimensional MCMC",
    "supermodel": "Supermodel",
}
_SAMPLING = ("method", tuple(METHODS))
METHOD_OPTIONS = (
    Choice(
        "method",
        "Method",
        "The others estimate the exact value by sampling.",
        {"exact": "Exact", **LABELS},
        default="exact",
    ),
    Number("draws", "Draws", "For each cell.", whole(1000, 1_000_000), default=10_000, when=_SAMPLING),
    Number("seed", "Seed", "Each number is another run.", whole(0, 2**32), default=1, seed=True, when=_SAMPLING),
)
RUNNING = np.geomspace(1000, 100_000, 17).round()
MAPPED_DRAWS, MAPPED_POINTS = 10_000, {1: 61, 2: 17}


class Sampled(Model):
    """A model that offers Monte Carlo estimators beside its exact Bayes factor.

    A subclass adds `METHOD_OPTIONS` to its options and defines `compute_exact` and `comparisons`, not `compute`.
    """

    def compute_exact(self, values: Mapping[str, Floats]) -> Evaluation:
        """The log Bayes factor without Monte Carlo error."""
        raise NotImplementedError

    def comparisons(self, values: Mapping[str, Floats]) -> Any:
        """An array with the `Comparison` of each cell."""
        raise NotImplementedError

    @property
    def exact_cost(self) -> Cost:
        """What `compute_exact` costs."""
        return Cost()

    @property
    def cost(self) -> Cost:
        if not self.noisy:
            return self.exact_cost
        cell = 1e-4 + 6e-8 * self.inputs["draws"] * (1 if self.point_null else 2)
        return Cost(cell, point=2 * cell)

    @property
    def point_null(self) -> bool:
        """Whether H0 is a point, as the Savage–Dickey ratio requires."""
        return True

    @property
    def methods(self) -> list[str]:
        """The names of the methods that apply to this test."""
        return [method for method in METHODS if self.point_null or method != "savage-dickey"]

    def check(self) -> None:
        if self.noisy and self.inputs["method"] not in self.methods:
            allowed = ", ".join(["exact", *self.methods])
            raise InputError(f"method must be one of {allowed} here: savage-dickey needs a point null.", "method")

    @property
    def noisy(self) -> bool:
        return self.inputs["method"] != "exact"

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        if not self.noisy:
            return self.compute_exact(values)
        return self._sample(self.inputs["method"], values, self.inputs["draws"])

    def _sample(self, method: str, values: Mapping[str, Floats], draws: Any) -> Evaluation:
        random, cells = CommonRandomNumbers(self.inputs["seed"]), np.broadcast(self.comparisons(values), draws)
        found = [estimate(method, comparison, random, int(count)) for comparison, count in cells]
        log_bf, error, doubts = (
            np.reshape([getattr(cell, name) for cell in found], cells.shape) for name in ("log_bf", "error", "doubt")
        )
        return Evaluation(log_bf, error, {doubt: doubts == doubt for doubt in np.unique(doubts).tolist() if doubt})

    def diagnostics(
        self, prior: Mapping[str, float], grid: Mapping[str, Floats], threshold: float
    ) -> tuple[Chart, ...]:
        """For each method, its running estimate at your prior and its error over the surface."""
        values = self.complete(prior)
        with np.errstate(all="ignore"):
            exact = float(self.compute_exact(values).masked)
            return tuple(
                chart
                for method in self.methods
                for chart in (self._running(method, values, exact), self._errors(method, values, grid))
            )

    def _running(self, method: str, values: Mapping[str, Floats], exact: float) -> Chart:
        found = self._sample(method, values, RUNNING)
        line, margin = found.masked, 1.96 * found.error
        layers = (
            Band(RUNNING, line - margin, line + margin),
            Line(RUNNING, line, "Estimate"),
            Line(RUNNING[[0, -1]], [exact, exact], "Exact", "first"),
        )
        return Chart(
            f"{LABELS[method]}: running estimate",
            Scale("Draws", log=True, limits=(RUNNING[0], RUNNING[-1])),
            Scale(evidence=True),
            layers,
            "At your prior, with its 95% band." + _masks(found),
        )

    def _errors(self, method: str, values: Mapping[str, Floats], grid: Mapping[str, Floats]) -> Chart:
        points, draws = MAPPED_POINTS[len(grid)], min(self.inputs["draws"], MAPPED_DRAWS)
        grid = {name: axis[np.unique(np.linspace(0, axis.size - 1, points, dtype=int))] for name, axis in grid.items()}
        found = self._sample(method, {**values, **mesh(grid)}, draws)
        errors = np.where(np.isfinite(found.masked), found.error, np.nan)
        title, caption = f"{LABELS[method]}: where it is noisy or fails", f"With {draws:,} draws for each prior."
        return over_axes(self.chart_axes(grid), errors, LARGEST_ERROR, title, STANDARD_ERROR, caption + _masks(found))


def _masks(found: Evaluation) -> str:
    return f" Masked where {', or '.join(found.doubts)}." if found.doubts else ""

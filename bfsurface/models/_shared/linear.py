"""A table reduced to a linear model: an outcome, the tested predictors, and covariates in both hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError, quoted
from bfsurface.models.base.declarations import Column
from bfsurface.numerics.linear.least_squares import independent, triangle, upper
from bfsurface.numerics.special import EPSILON

if TYPE_CHECKING:
    from bfsurface.tables import Selection

MAX_TERMS = 500
MAX_WORK = 2e10  # rows × terms², a few seconds
G_PRIOR_REFERENCE = (
    "Liang, Paulo, Molina, Clyde and Berger (2008). Mixtures of g priors for Bayesian variable selection. "
    "Journal of the American Statistical Association 103, 410–423."
)
OUTCOME = Column("y", "Outcome", "The column to explain.")
COVARIATES = Column(
    "covariates",
    "Covariates",
    "Adjusted for under both hypotheses. Text columns count as categories.",
    many=True,
    default=(),
    holds="anything",
)


@dataclass(frozen=True)
class LinearFit:
    """`factor` is the R of the centred columns: `covariates` terms, then `predictors` terms, then the outcome."""

    covariates: int
    predictors: int
    factor: Floats
    means: Floats
    terms: Sequence[np.ndarray]
    notes: tuple[str, ...]

    @property
    def squares(self) -> tuple[float, float, float]:
        """The outcome's sum of squares, split between the covariates, the predictors and the residual."""
        parts = self.factor[:, -1] ** 2
        return parts[: self.covariates].sum(), parts[self.covariates : -1].sum(), parts[-1]

    def adjusted(self, term: int, rows: slice) -> Floats:
        """Some rows of a term with the covariates' part taken out, about its own mean."""
        k = self.covariates
        weights = np.linalg.solve(self.factor[:k, :k], self.factor[:k, term])
        parts = (weight * (self.terms[j][rows] - self.means[j]) for j, weight in enumerate(weights))
        return self.terms[term][rows] - sum(parts)


def check_magnitude(values: Floats, column: str, name: str | None = None) -> None:
    """Refuse a column whose sums of squares would leave the range that the models work in."""
    size = np.abs(values).max()
    if 0 < size < 1e-40 or size > 1e40:
        raise InputError(f"The values of {quoted(column)} are too large or too small to work with. Rescale them.", name)


def fit_linear(rows: "Selection", y: str, predictors: Sequence[str], covariates: Sequence[str]) -> LinearFit:
    """Least squares, with categories as dummies. Covariates that add nothing are left out; predictors must add."""
    widths = [len(rows.labels[name].levels) - 1 if name in rows.labels else 1 for name in (*covariates, *predictors)]
    if sum(widths) > MAX_TERMS or rows.count * sum(widths) ** 2 > MAX_WORK:
        limit = min(MAX_TERMS, int((MAX_WORK / rows.count) ** 0.5))
        raise InputError(
            f"These columns make {sum(widths):,} terms, counting each category; at most {limit} fit. "
            "Is one of them an identifier or free text?",
            "covariates",
        )
    owners = [name for name, width in zip((*covariates, *predictors), widths, strict=True) for _ in range(width)]
    terms = [term for name in (*covariates, *predictors, y) for term in _terms(rows, name)]
    means, factor = triangle(terms)
    if not np.isfinite(np.square(factor).sum()):
        raise InputError("The values are too large to square. Rescale them.")
    floors = 4 * EPSILON * np.abs(means) * np.sqrt(rows.count)
    kept = independent(factor, floors)
    first = sum(widths[: len(covariates)])
    k, p = sum(index < first for index in kept), len(owners) - first
    if rows.count < k + p + 2:
        raise InputError(f"{k + p} terms and an intercept need at least {k + p + 2} rows, but there are {rows.count}.")
    for index, name in enumerate([*owners, y]):
        if index >= first and index not in kept:
            constant = np.linalg.norm(factor[:, index]) <= floors[index]
            problem = "has the same value in every row" if constant else "is an exact linear function of the others"
            raise InputError(f"The column {quoted(name)} {problem}, so there is nothing to test.")
    if single := [name for name, width in zip(predictors, widths[len(covariates) :], strict=True) if not width]:
        raise InputError(
            f"The column {quoted(single[0])} has the same value in every row, so there is nothing to test."
        )
    idle = [name for name in covariates if name not in {owners[index] for index in kept[:-1]}]
    notes = tuple(f"The covariate {quoted(name)} adds nothing to the other columns." for name in idle)
    factor = upper(factor[:, kept])
    return LinearFit(k, p, factor, means[kept], [terms[index] for index in kept], rows.notes + notes)


def _terms(rows: "Selection", name: str) -> list[np.ndarray]:
    if name in rows.numbers:
        return [rows.numbers[name]]
    labels = rows.labels[name]
    return [labels.codes == level for level in range(1, len(labels.levels))]

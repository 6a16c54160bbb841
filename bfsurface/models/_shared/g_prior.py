"""What the models with a Zellner–Siow prior on the slopes share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart, Line, Points, Scale
from bfsurface.errors import InputError, quoted
from bfsurface.models._shared.design import Design
from bfsurface.models._shared.linear import LinearFit
from bfsurface.models.base import Domain, Mark, Number, Text
from bfsurface.text.numbers import format_number

G_PRIOR_REFERENCE = (
    "Liang, Paulo, Molina, Clyde and Berger (2008). Mixtures of g priors for Bayesian variable selection. "
    "Journal of the American Statistical Association 103, 410–423."
)
G_PRIOR = "a Zellner–Siow prior of scale r on the slopes, a g-prior with g ~ InverseGamma(1/2, n r²/2)"
CONVENTIONS = {"medium": 2**0.5 / 4, "wide": 0.5, "ultrawide": 2**0.5 / 2}  # Those of R's BayesFactor.
SCALE_MARKS = tuple(Mark(label, "scale", value) for label, value in CONVENTIONS.items())
LEAST_UNEXPLAINED = 1e-7  # R² alone would not hold a smaller 1 − R² to the promised accuracy.
NAMES = (
    Text("y_name", "Name of the outcome", optional=True, hidden=True),
    Text("covariate_names", "Names of the covariates", many=True, optional=True, hidden=True),
)


def scale_hyperparameter(domain: Domain) -> Number:
    """The scale r of the prior on the slopes."""
    help, default = "The size of standardised slopes that H₁ expects.", CONVENTIONS["medium"]
    return Number("scale", "Prior scale", help, domain, symbol="r", default=default, view=(0.01, 10), log=True)


def check_imperfect(design: Design, fit: LinearFit) -> None:
    """Refuse a fit so nearly perfect that R² cannot describe it."""
    if (left := fit.squares[-1] / sum(fit.squares)) < LEAST_UNEXPLAINED:
        problem = f"1 − R² is {format_number(left)}, below the limit of 10⁻⁷"
        raise InputError(f"The columns fit {quoted(design.formula.outcome)} almost exactly: {problem}.")


def fitted_rows(fit: LinearFit) -> dict[str, Floats]:
    """A sample of the outcome and of the largest model's fit, for `fit_chart`."""
    y = fit.drawn[:, -1] + fit.y_mean
    return {"y": y, "fitted": y - fit.residuals(-1, fit.covariates + fit.predictors)}


def fit_chart(rows: Mapping[str, Any], y_name: str, n: int, model: str) -> Chart:
    """The outcome against the values that least squares fits to it, under the `model` named so."""
    ends = [np.min(rows["fitted"]), np.max(rows["fitted"])]
    caption = f"The least-squares fit of {model}. Points on the line are fitted exactly."
    caption += f" {len(rows['y']):,} of {n:,} are drawn." if len(rows["y"]) < n else ""
    layers = (Points(rows["fitted"], rows["y"]), Line(ends, ends))
    return Chart("The data and their fit", Scale(f"Fitted {y_name}"), Scale(y_name), layers, caption)

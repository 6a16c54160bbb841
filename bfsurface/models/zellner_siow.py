"""Do some predictors improve a linear model? The Zellner–Siow Bayes factor (Liang et al. 2008)."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Chart
from bfsurface.errors import InputError
from bfsurface.models._shared import reported_results
from bfsurface.models._shared.densities import g_prior_chart
from bfsurface.models._shared.linear import COVARIATES, G_PRIOR_REFERENCE, OUTCOME, fit_linear
from bfsurface.models.base import (
    Column,
    Cost,
    Description,
    Domain,
    Evaluation,
    Example,
    Mark,
    Model,
    Number,
    Reading,
    Reduction,
    Source,
    exact,
    whole,
)
from bfsurface.numerics.linear.g_prior import log_zellner_siow
from bfsurface.numerics.shortening import rounded
from bfsurface.numerics.special import EPSILON
from bfsurface.text.grammar import plural
from bfsurface.text.numbers import format_number

if TYPE_CHECKING:
    from bfsurface.tables import Table

CONVENTIONS = {"medium": 2**0.5 / 4, "wide": 0.5, "ultrawide": 2**0.5 / 2}


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The sample size, and the R² and number of terms with and without the tested predictors."""
    y, predictors, covariates = inputs["y"], inputs["predictors"], inputs["covariates"]
    if not predictors:
        raise InputError("predictors must name at least one column.", "predictors")
    rows = table.select(numbers=[y], either=[*predictors, *covariates])
    fit = fit_linear(rows, y, predictors, covariates)
    by_covariates, by_predictors, residual = np.array(fit.squares) / sum(fit.squares)
    if residual < 1e-7:  # R² alone would not hold 1 − R² to the promised accuracy.
        raise InputError(
            f"The columns fit {y} almost exactly: 1 − R² is {format_number(residual)}, below the limit of 10⁻⁷."
        )
    statistics = {"n": rows.count, "p": fit.covariates + fit.predictors, "r2": by_covariates + by_predictors}
    return Reduction(statistics | {"p0": fit.covariates, "r2_0": by_covariates}, fit.notes)


SUMMARY = Source(
    "summary",
    "Summary",
    (
        Number("n", "Sample size", "The number of observations.", whole(3)),
        Number("p", "Predictors", "All those of the larger model, without the intercept.", whole(1, 10**4)),
        Number("r2", "R²", "Of the larger model; not the adjusted R².", Domain(0, 1)),
        Number("p0", "Predictors under H₀", "0 for the intercept alone.", whole(0, 10**4), default=0),
        Number("r2_0", "R² under H₀", "Of the smaller model.", Domain(0, 1), optional=True),
    ),
    contains="the sample size and each model's size and R², and no rows of data",
)
PREDICTORS = Column("predictors", "Predictors", "Tested together.", many=True, holds="anything")


class ZellnerSiow(Model):
    """The test of a set of predictors by R², with the Zellner–Siow mixture of g-priors (Liang et al. 2008)."""

    name = "zellner-siow"
    title = "Multiple regression (Zellner–Siow)"
    question = "Are variables related?"
    sources = (SUMMARY, Source("table", "Your file", (OUTCOME, PREDICTORS, COVARIATES), reduce))
    examples = (
        Example(
            "cars",
            "Does horsepower predict fuel use beyond weight?",
            "32 cars from Motor Trend, 1974 (Henderson and Velleman 1981; mtcars in R).",
            {"n": 32, "p": 2, "r2": 0.8267855, "p0": 1, "r2_0": 0.7528328},
        ),
    )
    references = (G_PRIOR_REFERENCE,)

    @classmethod
    def readings(cls, text: str) -> tuple[Reading, ...]:
        tests = [result for result in reported_results.results(text, "F", 2) if len(result.df) == 2]
        readings = [reading for test in tests for reading in _from_test(test)]
        return reported_results.distinct(
            readings or map(_from_fit, reported_results.results(text, reported_results.R_SQUARED))
        )

    def check(self) -> None:
        n, p, r2, p0, r2_0 = (self.inputs[name] for name in ("n", "p", "r2", "p0", "r2_0"))
        if n < p + 2:
            raise InputError(f"n must be at least p + 2 = {p + 2}, not {n}.", "n")
        if r2 == 1:
            raise InputError("r2 must be below 1: a perfect fit has an infinite Bayes factor.", "r2")
        if p0 >= p:
            raise InputError(f"p0 must be below p = {p}, which counts all of the larger model, not {p0}.", "p0")
        if p0 and r2_0 is None:
            raise InputError(f"r2_0 is needed with p0 = {p0}: give the R² of the smaller model.", "r2_0")
        if r2_0 and not p0:
            raise InputError(f"p0 must be at least 1 for a null model with r2_0 = {r2_0}.", "p0")
        if r2_0 and r2_0 > r2:
            raise InputError(f"r2_0 must be at most r2 = {r2}, since the models are nested, not {r2_0}.", "r2_0")

    @property
    def cost(self) -> Cost:
        return Cost(5e-6)

    def declare(self) -> tuple[Number, ...]:
        help, default = "The size of standardised slopes that H₁ expects.", CONVENTIONS["medium"]
        domain = Domain(1e-50, 1e50)
        return (Number("scale", "Prior scale", help, domain, symbol="r", default=default, view=(0.01, 10), log=True),)

    def compute(self, values: Mapping[str, Floats]) -> Evaluation:
        n, p, r2, p0, r2_0 = (self.inputs[name] for name in ("n", "p", "r2", "p0", "r2_0"))
        log_bf, error = log_zellner_siow(n, p, r2, 1 - r2, values["scale"])
        null, null_error = log_zellner_siow(n, p0, r2_0, 1 - r2_0, values["scale"]) if p0 else (0, 0)
        return exact(log_bf - null, error + null_error + EPSILON * np.abs(log_bf))

    def marks(self) -> tuple[Mark, ...]:
        return tuple(Mark(label, "scale", value) for label, value in CONVENTIONS.items())

    def describe(self) -> Description:
        n, p, r2, p0, r2_0 = (self.inputs[name] for name in ("n", "p", "r2", "p0", "r2_0"))
        tested = f"the {'added ' if p0 else ''}{plural('predictor', p - p0)}"
        data = f"{n:,} observations with R² = {format_number(r2)} from {p} {plural('predictor', p)}"
        data += f", against {format_number(r2_0)} from {p0}" if p0 else ""
        prior = "a g-prior on the slopes with g ~ InverseGamma(1/2, n r²/2)"
        return Description(f"an effect of {tested}", "no effect", data, prior)

    def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
        """g/n is the expected ratio of explained to residual variance for each predictor."""
        p, r2, scale = self.inputs["p"], self.inputs["r2"], prior["scale"]
        observed = max(np.sqrt(r2 / (1 - r2) / p), 1e-3)
        return (g_prior_chart("Typical standardised slope, √(g/n)", scale, observed, "observed"),)


def _from_test(test: reported_results.ReportedResult) -> Iterator[Reading]:
    """F(p, n − p − 1) = (R²/p) / ((1 − R²)/(n − p − 1)). A larger R² shows that F tests only some predictors."""
    (tested, residual), r2 = test.df, test.beside.get("r2")
    if tested % 1 or residual % 1 or min(tested, residual) < 1 or test.value < 0:
        return
    gain, shown = tested * test.value / residual, f"F({tested:.0f}, {residual:.0f}) = {format_number(test.value, 6)}"
    implied, n = gain / (1 + gain), int(tested + residual) + 1
    whole_model = Reading(
        f"{shown} for a whole regression, so n = {n:,} and R² = {format_number(implied)}",
        {"n": n, "p": int(tested), "r2": rounded(implied, 12)},
    )
    if r2 is None or r2 < implied + 0.01:
        if test.beside.get("r2_change", r2) == r2:
            yield whole_model
    elif r2 < 1:
        inputs: dict[str, Any] = {"r2": r2, "r2_0": rounded(1 - (1 - r2) * (1 + gain), 12)}
        if (p := int(test.beside.get("n", 0) - residual) - 1) > tested:
            inputs |= {"n": int(test.beside["n"]), "p": p, "p0": p - int(tested)}
        label = f"{shown} for predictors added to a model, which bring R² to {format_number(r2)}"
        yield Reading(label if "n" in inputs else f"{label}: enter the sizes", inputs)


def _from_fit(fit: reported_results.ReportedResult) -> Reading:
    inputs: dict[str, Any] = {"r2": fit.value} | ({"n": int(fit.beside["n"])} if "n" in fit.beside else {})
    label = f"R² = {format_number(fit.value, 6)}"
    if 0 < (change := fit.beside.get("r2_change", 0)) < fit.value:
        inputs["r2_0"] = round(fit.value - change, 12)
        label += f", up from {format_number(inputs['r2_0'], 6)}"
    wanted = "number of predictors" if "n" in inputs else "sample size and the number of predictors"
    return Reading(f"{label}: enter the {wanted}", inputs)

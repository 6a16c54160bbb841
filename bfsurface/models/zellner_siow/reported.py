"""The regressions that a result printed in a paper could stand for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bfsurface.models._shared import reported_results
from bfsurface.models._shared.reported_results import ReportedResult
from bfsurface.models.base import Reading
from bfsurface.numerics.shortening import rounded
from bfsurface.text.grammar import counted
from bfsurface.text.numbers import format_number

MOST_OFFERED = 8  # numbers of predictors in the smaller model, where that is not printed
NESTED = "a Bayes factor between two nested regressions needs the sample size and the R² of both"
_REGRESSION = re.compile(r"\b(?:regression|predictor|slope)", re.I)
_ANOVA = re.compile(r"\b(?:an[oc]{1,2}va|repeated[ -]measures|main effect)", re.I)


def readings(text: str) -> tuple[Reading, ...]:
    """From the F tests in the text or, with none, from its values of R²; and from a slope's t."""
    tests = reported_results.f_tests(text, "Δ?F")
    found = [x for test in tests if reported_results.has_fit(test) or not _ANOVA.search(text) for x in _from_test(test)]
    found = found or [*map(_from_fit, reported_results.results(text, reported_results.R_SQUARED))]
    if _REGRESSION.search(text) or reported_results.results(text, reported_results.SLOPES):
        found += [x for test in reported_results.results(text, "t", 1) for x in _from_slope(test)]
    return reported_results.distinct(found)


def _from_slope(test: ReportedResult) -> Iterator[Reading]:
    df = test.df[0] if test.df else test.beside.get("df")
    if df and not df % 1:
        label = f"{test} for one slope, with {df:,.0f} residual degrees of freedom"
        yield test.reading(label, lambda at: {"t": at.value, "df": int(df)}, NESTED)


def _gain(test: ReportedResult) -> float:
    """What the tested predictors explain, over what is left."""
    return test.df[0] * max(test.value, 0) / test.df[1]


def _alone(test: ReportedResult) -> dict[str, Any]:
    """F(p, n − p − 1) = (R²/p) / ((1 − R²)/(n − p − 1))."""
    return {"n": int(sum(test.df)) + 1, "p": int(test.df[0]), "r2": rounded(_gain(test) / (1 + _gain(test)), 12)}


def _fits(test: ReportedResult) -> dict[str, Any]:
    r2 = test.beside["r2"]
    return {"r2": r2, "r2_0": rounded(max(1 - (1 - r2) * (1 + _gain(test)), 0), 12)}


def _added(test: ReportedResult, label: str, before: int) -> Reading:
    sizes = {"n": int(sum(test.df)) + 1 + before, "p": int(test.df[0]) + before, "p0": before}
    return test.reading(
        f"{label}, after {counted(before, 'predictor')}, n = {sizes['n']:,}", lambda at: _fits(at) | sizes
    )


def _from_test(test: ReportedResult) -> Iterator[Reading]:
    """An R² above the one that F implies shows that F tests only some of the predictors."""
    (tested, residual), r2, change = test.df, test.beside.get("r2"), test.beside.get("r2_change")
    if tested % 1 or residual % 1:
        return
    shown, alone = f"{test.name}({tested:.0f}, {residual:.0f}) = {format_number(test.value, 6)}", _alone(test)
    before = int(test.beside.get("n", 0)) - alone["n"]
    if r2 is not None and alone["r2"] + 0.01 <= r2 < 1:
        label = f"{shown} for predictors that bring R² to {format_number(r2)}"
        if before > 0:
            yield _added(test, label, before)
        else:
            offered = tuple(_added(test, label, count + 1) for count in range(MOST_OFFERED))
            needs = "the number of predictors before this step"
            yield Reading(f"{label}: enter the sizes", _fits(test), needs, completions=offered)
    elif r2 is None and (change is not None or test.name != "F"):
        yield Reading(
            f"{shown} for added predictors: enter both fits", {"p0": 1}, "the sample size and both values of R²"
        )
        yield test.reading(f"{shown} for added predictors, with flat priors on the others", _alone, NESTED)
    elif change in (None, r2):
        label = f"{shown} for a whole regression, so n = {alone['n']:,} and R² = {format_number(alone['r2'])}"
        reading = test.reading(label, _alone)
        yield (
            replace(reading, caveat="the printed R² does not fit F") if r2 and abs(r2 - alone["r2"]) > 0.05 else reading
        )


def _from_fit(fit: ReportedResult) -> Reading:
    inputs: dict[str, Any] = {"r2": fit.value} | ({"n": int(fit.beside["n"])} if "n" in fit.beside else {})
    label = f"R² = {format_number(fit.value, 6)}"
    if 0 < (change := fit.beside.get("r2_change", 0)) < fit.value:
        inputs["r2_0"] = round(fit.value - change, 12)
        label += f", up from {format_number(inputs['r2_0'], 6)}"
    needs = "the number of predictors" if "n" in inputs else "the sample size and the number of predictors"
    return Reading(f"{label}: enter {needs}", inputs, needs)

"""The regressions that a result pasted from a paper could stand for."""

from collections.abc import Iterator
from typing import Any

from bfsurface.models._shared import reported_results
from bfsurface.models.base import Reading
from bfsurface.numerics.shortening import rounded
from bfsurface.text.numbers import format_number


def readings(text: str) -> tuple[Reading, ...]:
    """From the F tests in the text or, with none, from its values of R²."""
    tests = [result for result in reported_results.results(text, "F", 2) if len(result.df) == 2]
    found = [reading for test in tests for reading in _from_test(test)]
    return reported_results.distinct(
        found or map(_from_fit, reported_results.results(text, reported_results.R_SQUARED))
    )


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

"""The outcome against the predictor, as observed and as fitted."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.charts import Chart, Line, Points, Scale
from bfsurface.models._shared.counts import exact_interval
from bfsurface.models.glm.outcome import CodedOutcome

MOST_BINS, FEWEST_IN_A_BIN = 10, 4


def summarise(outcome: CodedOutcome, x: Floats, fitted: Floats, log_sd: float) -> dict[str, Floats]:
    """The observed rate with its 95% interval, and the fitted rate, in groups of rows with similar `x`."""
    edges = np.unique(x)
    if edges.size > (most := int(np.clip(x.size // FEWEST_IN_A_BIN, 2, MOST_BINS))):
        edges = np.unique(np.quantile(x, np.arange(most) / most, method="higher"))
    group = edges.searchsorted(x, "right") - 1
    events, exposure, expected, squares = (
        np.bincount(group, each).astype(float) for each in (outcome.y, outcome.exposure, fitted, fitted**2)
    )
    if outcome.levels:
        low, high = exact_interval(events, exposure)
    else:
        # Exact for Poisson counts, and widened by the negative binomial's extra variance.
        extra = np.exp(2 * log_sd) * squares / np.maximum(expected, 1e-300)
        inflation = 1 if outcome.family == "poisson" else 1 + extra
        low = np.where(events > 0, special.gammaincinv(events / inflation, 0.025), 0) * inflation / exposure
        high = special.gammaincinv(events / inflation + 1, 0.975) * inflation / exposure
    centres = np.bincount(group, x) / np.bincount(group)
    return {"x": centres, "observed": events / exposure, "low": low, "high": high, "fitted": expected / exposure}


def fit_chart(rows: Mapping[str, Floats], x_name: str, x_levels: Sequence[str], measure: str, outcome: str) -> Chart:
    """The chart of what `summarise` found."""
    x = np.arange(2) if x_levels else rows["x"]
    layers = (
        Line(x, rows["fitted"], "Fitted"),
        Points(x, rows["observed"], "Observed", low=rows["low"], high=rows["high"]),
    )
    grouped = "" if x_levels else f", in groups of rows with similar {x_name}"
    caption = f"{measure} of {outcome} with 95% intervals{grouped}, and as fitted to the same rows."
    return Chart("The data and the fit", Scale(x_name, categories=tuple(x_levels)), Scale(measure), layers, caption)

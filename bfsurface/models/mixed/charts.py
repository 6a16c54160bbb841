"""The outcome against the predictor: each group's own line, and the fitted effect."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.charts import Chart, Line, Points, Scale
from bfsurface.numerics.shortening import thinned

DRAWN_GROUPS, DRAWN_ROWS = 40, 400


def summarise(y: Floats, x: Floats, null: Floats, codes: Integers) -> dict[str, Floats]:
    """Some rows, and some groups' least-squares lines, with the covariates' share taken out of y."""
    y = y - null @ np.linalg.lstsq(np.column_stack([null, x - x.mean()]), y - y.mean())[0][:-1]
    sizes = np.bincount(codes)
    x_means, y_means = np.bincount(codes, x) / sizes, np.bincount(codes, y) / sizes
    ends = np.array([x_means, x_means, np.full(sizes.size, np.nan)])
    np.minimum.at(ends[0], codes, x)
    np.maximum.at(ends[1], codes, x)
    gaps, varies = x - x_means[codes], ends[1] - ends[0] > 1e-9 * x.std()
    slopes = np.where(varies, np.bincount(codes, gaps * y) / np.bincount(codes, gaps**2), 0)
    groups, rows = y_means.argsort()[thinned(sizes.size, DRAWN_GROUPS)], thinned(y.size, DRAWN_ROWS)
    lines = np.array([ends, y_means + slopes * (ends - x_means)])[..., groups]
    return {
        "lines": lines[..., varies[groups]].mT.reshape(2, -1),
        "means": np.array([x_means, y_means])[:, groups[~varies[groups]]],
        "rows": np.array([x[rows], y[rows]]),
        "ends": np.array([x.min(), x.max()]),
        "centre": np.array([x.mean(), y.mean()]),
    }


def fit_chart(rows: Mapping[str, Floats], inputs: Mapping[str, Any], slope: float) -> Chart:
    """The chart of what `summarise` found, with a line of this slope through the means."""
    group, levels, (x_mean, y_mean) = inputs["group_names"][0], inputs["x_levels"] or (), rows["centre"]
    layers = (
        Points(rows["rows"][0], rows["rows"][1], tone="faint") if not levels else None,
        Line(rows["lines"][0], rows["lines"][1], f"Each {group}", "data") if rows["lines"].size else None,
        Points(rows["means"][0], rows["means"][1], f"Mean of a {group}") if rows["means"].size else None,
        Line(rows["ends"], y_mean + slope * (rows["ends"] - x_mean), "Fitted"),
    )
    caption = f"Each {group} by itself, and the most likely effect."
    if inputs["group_counts"][0] > DRAWN_GROUPS:
        caption += f" At most {DRAWN_GROUPS} groups are drawn."
    y = Scale(inputs["y_name"] + (", adjusted" if inputs["n_covariates"] else ""))
    x = Scale(inputs["x_name"], categories=tuple(levels))
    return Chart("The data and the fit", x, y, tuple(filter(None, layers)), caption)

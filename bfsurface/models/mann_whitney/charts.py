"""The two groups' distributions, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import SERIES, Chart, Layer, Line, Points, Scale

MOST_RATINGS, MOST_STEPS = 7, 200


def summarise(values: Floats, levels: Sequence[str], counts: Floats) -> dict[str, Any]:
    """Each group's share at or below some of the distinct values. A few values are named, as ratings."""
    kept = np.unique(np.linspace(0, values.size - 1, MOST_STEPS).round().astype(int))
    names = levels or ([f"{value:g}" for value in values] if values.size <= MOST_RATINGS else [])
    shares = counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)
    return {
        "values": values[kept],
        "names": np.array(names if values.size <= MOST_STEPS else []),
        "below": shares[:, kept],
    }


def distributions_chart(rows: Mapping[str, Any], y_name: str, groups: Sequence[str]) -> Chart:
    """The share at each rating or, for many values, the cumulative distributions."""
    values, names = rows["values"], tuple(map(str, rows["names"]))
    layers: list[Layer] = []
    for group, below, tone in zip(groups, rows["below"], SERIES, strict=False):
        if names:
            x, shares = np.arange(len(names)), np.diff(below, prepend=0)
            layers += [Line(x, shares, tone=tone), Points(x, shares, group, tone)]
        else:
            layers.append(Line(values.repeat(2), np.append(0, below.repeat(2)[:-1]), group, tone))
    label = "Share" if names else "Share at or below"
    caption = f"Each group's share at {'' if names else 'or below '}each value of {y_name}."
    top = 1.04 if not names else 1.1 * float(np.diff(rows["below"], prepend=0).max())
    return Chart("The data", Scale(y_name, categories=names), Scale(label, limits=(0, top)), tuple(layers), caption)

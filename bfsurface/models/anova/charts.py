"""The cell means of a factorial design."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import SERIES, Chart, Layer, Line, Points, Scale
from bfsurface.models.anova.design import Term


def means_chart(
    means: Floats,
    factors: Sequence[str],
    levels: Sequence[Sequence[Any]],
    term: Term,
    y_name: str | None,
    adjusted: str,
) -> Chart:
    """The term's factor with the most levels runs along x, and each cell of its others is a line.

    `adjusted` names any covariates that the means allow for.
    """
    along, *others = sorted(term, key=lambda factor: -len(levels[factor]))
    rest = [factor for factor in range(len(levels)) if factor not in term]
    cells, x = list(itertools.product(*(levels[factor] for factor in others))), np.arange(len(levels[along]))
    lines = means.reshape([len(own) for own in levels]).transpose(*others, along, *rest)
    few = len(cells) <= len(SERIES)
    layers: list[Layer] = []
    averages = np.ma.masked_invalid(lines.reshape(len(cells), x.size, -1)).mean(axis=2).filled(np.nan)
    for index, (cell, line) in enumerate(zip(cells, averages, strict=True)):
        label = ", ".join(f"{factors[factor]}: {level}" for factor, level in zip(others, cell, strict=True))
        tone = SERIES[index] if few else "data"
        layers += [Line(x, line, label if few else "", tone), Points(x, line, "", tone, texts=(label,) * x.size)]
    steps = [f"adjusted for {adjusted}"] if adjusted else []
    steps += [f"averaged over {' and '.join(factors[factor] for factor in rest)}"] if rest else []
    caption = f"Cell means, {', '.join(steps)}." if steps else ""
    x_scale = Scale(factors[along], categories=tuple(map(str, levels[along])))
    return Chart("The means", x_scale, Scale(y_name or "Mean"), tuple(layers), caption)

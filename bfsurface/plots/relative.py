"""Bayes factors that are known only over an unknown one: drawn without the colours or classes of evidence."""

import numpy as np

from bfsurface.analysis.surface import Surface
from bfsurface.charts import Band, Chart, Field, Layer, Line, Rule, Scale, Tag
from bfsurface.plots.contours import Plane, label_places
from bfsurface.plots.priors import Prior, markers, plausible_region

RATIOS = {"× 1": 1, "× 1/2": 1 / 2, "× 2": 2, "× 1/10": 1 / 10, "× 10": 10, "× 1/100": 1 / 100, "× 100": 100}


def relative_chart(surface: Surface, author: Prior | None = None) -> Chart:
    """The ratios over one axis or two."""
    assert surface.relative
    analysis, logs = surface.analysis, surface.relative.masked
    label, ratios = f"BF₁₀ ÷ {analysis.model.relative_to}", np.exp(logs)
    scales = [Scale(axis.parameter.title, axis.parameter.log, (axis.low, axis.high)) for axis in analysis.axes]
    layers: list[Layer]
    if len(scales) == 1:
        (x,), reach = surface.grid.values(), np.exp(2 * surface.relative.error)
        layers = [Band(x, ratios / reach, ratios * reach, "± 2 standard errors"), Rule(y=1), Line(x, ratios)]
        scales.append(Scale(label))
    else:
        x, y = surface.grid.values()
        layers = [Field(x, y, ratios, label, limits=(0, float(np.nanmax(ratios, initial=1))))]
        plane = Plane(analysis.axes, surface.grid.values())
        levels = {
            text: np.log(ratio) for text, ratio in RATIOS.items() if (ratios < ratio).any() and (ratios > ratio).any()
        }
        lines = plane.trace(logs, list(levels.values())) if levels else []
        here = np.array([[axis.position(analysis.prior[axis.name]) for axis in analysis.axes]])
        layers += [Line(*plane.values(line), tone="boundary") for line in lines]
        for text, place in zip(levels, label_places(lines, [here], 0.045), strict=True):
            if place is not None:
                across, up = plane.values(place)
                layers.append(Tag(float(across), float(up), text))
    layers += markers(analysis, author, float(np.exp(analysis.model.evaluate_relative(analysis.prior).masked)))
    return Chart("", scales[0], scales[1], tuple(layers), " ".join(surface.notes), plausible_region(analysis))

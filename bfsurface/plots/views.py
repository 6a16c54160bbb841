"""The charts that every model gets, as plain records."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from bfsurface.analysis import Analysis
from bfsurface.analysis import surface as surfaces
from bfsurface.analysis.axis import Axis
from bfsurface.analysis.surface import Surface
from bfsurface.arrays import Floats, Mask
from bfsurface.charts import SERIES, Band, Chart, Field, Layer, Line, Points, Rule, Scale, Tag, Tone, over_axes
from bfsurface.errors import InputError
from bfsurface.models.base.evaluation import ABSOLUTE_ERROR
from bfsurface.plots.contours import Plane, label_place
from bfsurface.plots.theme import STOPS
from bfsurface.plots.ticks import evidence_levels
from bfsurface.sensitivity.criterion import Criterion
from bfsurface.text.grammar import capital
from bfsurface.text.numbers import format_number

Prior = Mapping[str, float]
COMPARISON_POINTS = 41
REGION, REGION_EDGE = "Same conclusion", "Conclusion holds up to here"


def main_chart(surface: Surface, region: Mask | None = None, author: Prior | None = None) -> Chart:
    """The surface, or for one axis the curve, with the robustness region and the author's prior if they are given."""
    if len(surface.grid) > 2:
        raise InputError(f"A figure has one or two axes, but vary names {len(surface.grid)}.", "vary")
    return _plane(surface, region, author) if len(surface.grid) == 2 else _curve(surface, region, author)


def scale_of(axis: Axis) -> Scale:
    """The chart scale of a parameter's axis."""
    return Scale(axis.parameter.title, axis.parameter.log, (axis.low, axis.high))


def _evidence_map(surface: Surface, z: Floats, taken: list[Floats]) -> list[Layer]:
    """Colour with labelled boundaries. Where colour has run out, further round levels show the shape."""
    display, plane = surface.analysis.display, Plane(surface.analysis.axes, surface.grid.values())
    x, y = surface.grid.values()
    layers: list[Layer] = [Field(x, y, z, evidence=True)]
    if np.isnan(z).all():
        return layers
    low, high = np.nanmin(z), np.nanmax(z)
    levels = sorted((level for level in display.boundaries if low < level < high), key=abs)
    # Each side has levels of its own, since one may plunge much further than the other rises.
    if low < 0 < high:
        others = evidence_levels(low, 0, display, 4) + evidence_levels(0, high, display, 4)
    else:
        others = evidence_levels(low, high, display, 5) if high - low > 1e-4 else []
    others = [level for level in others if abs(level) > STOPS[-1] or not levels]
    tones: list[Tone] = ["boundary" if level in levels else "faint" for level in levels + others]
    lines = plane.trace(z, levels + others)
    for tone in dict.fromkeys(tones):
        alike = [np.vstack([line, [np.nan] * 2]) for line, kind in zip(lines, tones, strict=True) if kind == tone]
        layers.append(Line(*plane.values(np.vstack(alike)), tone=tone))
    labelled: list[Floats] = []
    for level, line in zip(levels + others, lines, strict=True):
        if (place := label_place(line, taken, labelled)) is not None:
            taken.append(place)
            labelled.append(line)
            text = display.boundary_text(level) if level in levels else display.text(level, 5)
            across, up = plane.values(place)
            layers.append(Tag(float(across), float(up), text))
    return layers


def _markers(analysis: Analysis, author: Prior | None, height: float = math.nan) -> list[Layer]:
    """Your prior, and the author's. On a curve the author's is a rule, since it may lie off this slice."""
    x, *y = analysis.vary
    layers: list[Layer] = []
    theirs = author == analysis.prior
    if author and y and not theirs:
        layers.append(Points([author[x]], [author[y[0]]], "Author's prior", "author"))
    elif author and not theirs:
        layers.append(Rule(x=author[x], label="author", tone="author"))
    label = "Author's prior" if theirs else "Your prior"
    return [*layers, Points([analysis.prior[x]], [analysis.prior[y[0]] if y else height], label, "prior")]


def _plane(surface: Surface, region: Mask | None, author: Prior | None) -> Chart:
    analysis, z = surface.analysis, surface.values.masked
    plane, (x, y) = Plane(analysis.axes, surface.grid.values()), analysis.axes
    layers = _evidence_map(surface, z, [np.array([axis.position(analysis.prior[axis.name]) for axis in (x, y)])])
    for (name, value), tone in zip(analysis.rivals(surface.mesh).items(), cycle(SERIES)):
        if len(line := plane.trace(z - value, [0])[0]):
            layers.append(Line(*plane.values(line), f"Equals {name}", tone))
    if region is not None and region.any() and not region.all():
        layers.append(Line(*plane.values(_outline(surface, plane, region)), REGION_EDGE, "prior"))
    layers += _named_priors(analysis)
    if design := analysis.model.design():
        texts = tuple(f"{analysis.display.label} {analysis.display.text(value)}" for value in design["log_bf"])
        layers.append(Points(design[x.name], design[y.name], "Runs", texts=texts))
    return Chart("", scale_of(x), scale_of(y), (*layers, *_markers(analysis, author)), " ".join(surface.notes))


def _named_priors(analysis: Analysis) -> Iterator[Layer]:
    """A name that fixes one axis is a rule, and one that fixes both is a point, unless your prior's would cover it."""
    x, y = ({mark.label: mark.value for mark in analysis.model.marks() if mark.name == name} for name in analysis.vary)
    tones = cycle(SERIES)
    for label in x | y:
        if label not in x or label not in y:
            yield Rule(x.get(label), y.get(label), label)
        elif [x[label], y[label]] != [analysis.prior[name] for name in analysis.vary]:
            yield Points([x[label]], [y[label]], f"{capital(label)} prior", next(tones))


def _outline(surface: Surface, plane: Plane, region: Mask) -> Floats:
    """The region's edge, placed between cells where the Bayes factor crosses the threshold."""
    z, criterion = surface.values.masked, Criterion.of(surface.analysis)
    side, margin = criterion.side(z[region][0]), criterion.margin(surface.values.error)
    distance = np.abs((z * side - margin if side else np.abs(z) + margin) - criterion.cut) + 1e-12
    return plane.trace(np.where(region, distance, -distance), [0])[0]


def _evidence_scale(curves: Sequence[Surface], at_prior: float) -> Scale:
    """A vertical scale that holds both thresholds and your prior. A plunge far beyond them runs off the chart."""
    reach = math.log(curves[0].analysis.threshold) + 0.2
    low, high = np.nanmin([at_prior, -reach]), np.nanmax([at_prior, reach])
    values = np.concatenate([[low, high], *(curve.values.masked for curve in curves)])
    slack = max(12, 2 * (high - low))
    low, high = max(np.nanmin(values), low - slack), min(np.nanmax(values), high + slack)
    return Scale(limits=(low - 0.06 * (high - low), high + 0.1 * (high - low)), evidence=True)


def _inconclusive(analysis: Analysis) -> Band:
    (axis,), reach, threshold = analysis.axes, math.log(analysis.threshold), format_number(analysis.threshold)
    label = f"Inconclusive: {analysis.display.factor_name} from 1/{threshold} to {threshold}" if reach else ""
    return Band([axis.low, axis.high], [-reach] * 2, [reach] * 2, label, "faint")


def _line(curve: Surface) -> list[Layer]:
    (x,), z, error = curve.grid.values(), curve.values.masked, curve.values.error
    band = [Band(x, z - 2 * error, z + 2 * error, "± 2 standard errors")] if curve.analysis.model.noisy else []
    marks = (mark for mark in curve.analysis.model.marks() if mark.name in curve.grid)
    return [*band, *(Rule(x=mark.value, label=mark.label) for mark in marks), Line(x, z)]


def _curve(curve: Surface, region: Mask | None, author: Prior | None) -> Chart:
    analysis, display = curve.analysis, curve.analysis.display
    (axis,), at_prior = analysis.axes, float(analysis.own.masked)
    x, height = curve.grid[axis.name], _evidence_scale([curve], at_prior)
    assert height.limits
    roomy = height.limits[1] - height.limits[0] < 40
    layers: list[Layer] = [_inconclusive(analysis)]
    for level in display.boundaries:
        name = f"{display.evidence_class(level)} from {display.boundary_text(level)}"
        layers.append(Rule(y=level, label=name if level and roomy else "", tone="faint" if level else "boundary"))
    for (name, value), tone in zip(analysis.rivals(curve.mesh).items(), cycle(SERIES)):
        layers.append(Line(x, np.broadcast_to(value, x.shape), name, tone))
    if len(analysis.model.hyperparameters) == 1 and (design := analysis.model.design()):
        layers.append(Points(design[axis.name], design["log_bf"], "Runs"))
    layers += _line(curve)
    if region is not None and region.any():
        layers.append(Line(x, np.where(region, curve.values.masked, np.nan), REGION, "prior"))
    return Chart("", scale_of(axis), height, (*layers, *_markers(analysis, author, at_prior)), " ".join(curve.notes))


def slice_charts(analysis: Analysis, author: Prior | None = None) -> tuple[Chart, ...]:
    """The curve along each hyperparameter through your prior, all on one vertical scale."""
    curves, at_prior = surfaces.slices(analysis), float(analysis.own.masked)
    height, charts = _evidence_scale(curves, at_prior), []
    for curve in curves:
        (axis,) = curve.analysis.axes
        layers = [_inconclusive(curve.analysis), *_line(curve)]
        if (default := axis.parameter.default) is not None:
            x, z = curve.grid[axis.name], curve.values.masked
            value = np.interp(axis.position(default), axis.position(x), z, np.nan, np.nan)
            layers.append(Points([default], [value], tone="first", texts=(f"default {format_number(default)}",)))
        layers += _markers(curve.analysis, author, at_prior)
        bare = tuple(replace(layer, label="") if isinstance(layer, Band | Points) else layer for layer in layers)
        charts.append(Chart("", replace(scale_of(axis), narrow=True), height, bare, " ".join(curve.notes)))
    return tuple(charts)


def slices_caption(analysis: Analysis) -> str:
    """The caption that the slice charts share."""
    threshold = format_number(analysis.threshold)
    band = " The band about a curve is ± 2 standard errors." if analysis.model.noisy else ""
    return (
        "Each curve moves one hyperparameter and holds the others at your prior (dot); the square is the default. "
        f"In the grey strip the Bayes factor is between 1/{threshold} and {threshold}.{band}"
    )


def comparable(analysis: Analysis) -> bool:
    """Whether the model has the two variable inputs that `comparison_charts` needs."""
    return len(analysis.model.variables) >= 2


def comparison_charts(analysis: Analysis) -> tuple[Chart, ...]:
    """Your prior beside each automatic procedure, over the first two variable inputs."""
    vary = tuple(analysis.model.variables)[:2]
    surface = surfaces.compute(replace(analysis, vary=vary, points=min(analysis.points, COMPARISON_POINTS)))
    x, y = surface.analysis.axes
    here = Points([analysis.prior[x.name]], [analysis.prior[y.name]], tone="prior")
    procedures = {"Your prior": surface.values.masked, **analysis.rivals(surface.mesh)}
    return tuple(
        Chart(name, scale_of(x), scale_of(y), (*_evidence_map(surface, z, []), here)) for name, z in procedures.items()
    )


def error_chart(surface: Surface) -> Chart:
    """The error of each cell, in the displayed log base; for raw factors, in natural logs."""
    analysis = surface.analysis
    display = analysis.display.logarithmic
    label = f"{'Standard error' if analysis.model.noisy else 'Error bound'} of {display.label}"
    error = np.where(surface.values.reliable, surface.values.error * display.unit, np.nan)
    # Errors far below the promised accuracy stay pale.
    top = float(np.max(error, where=surface.values.reliable, initial=ABSOLUTE_ERROR * display.unit))
    return over_axes(analysis.model.chart_axes(surface.grid), error, top, "", label, " ".join(surface.notes))

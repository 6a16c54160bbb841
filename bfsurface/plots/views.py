"""The charts that every model gets, as plain records."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import TypeGuard

import numpy as np

from bfsurface.analysis import Analysis
from bfsurface.analysis import surface as surfaces
from bfsurface.analysis.axis import Axis
from bfsurface.analysis.surface import Surface
from bfsurface.arrays import Floats
from bfsurface.charts import RIVALS, Band, Chart, Field, Layer, Line, Points, Rule, Scale, Tag, Tone, over_axes
from bfsurface.errors import InputError
from bfsurface.models.base.evaluation import ABSOLUTE_ERROR
from bfsurface.plots.contours import Plane, label_places
from bfsurface.plots.levels import further_levels, level_text
from bfsurface.plots.priors import Prior, markers, named_priors, of_inputs, plausible_region
from bfsurface.plots.relative import relative_chart
from bfsurface.text.numbers import format_number

COMPARISON_POINTS = 41
VISIBLE_ERROR = 1e-3  # in log BF; below it, a map of an exact model's error tells a reader nothing
# Where a label would cover a marker or the name of a rule, in shares of the chart.
AROUND_MARKER = np.array([[0, 0], [-0.035, 0], [0.035, 0]])
ALONG_RULE = np.array([0.84, 0.9, 0.96])


def main_chart(surface: Surface, author: Prior | None = None) -> Chart:
    """The surface, or for one axis the curve, with the plausible region and, if it is given, the author's prior."""
    if len(surface.grid) > 2:
        raise InputError(f"A figure has one or two axes, but vary names {len(surface.grid)}.", "vary")
    if surface.relative:
        return relative_chart(surface, author)
    return _plane(surface, author) if len(surface.grid) == 2 else _curve(surface, author)


def scale_of(axis: Axis) -> Scale:
    """The chart scale of a parameter's axis."""
    return Scale(axis.parameter.title, axis.parameter.log, (axis.low, axis.high))


def _evidence_map(surface: Surface, z: Floats, taken: list[Floats], least_room: float = 0.045) -> list[Layer]:
    """Colour with labelled boundaries. Beyond and between them, further round levels show the shape."""
    display, plane = surface.analysis.display, Plane(surface.analysis.axes, surface.grid.values())
    x, y = surface.grid.values()
    layers: list[Layer] = [Field(x, y, z, evidence=True)]
    if np.isnan(z).all():
        return layers
    low, high = np.nanmin(z), np.nanmax(z)
    levels = sorted((level for level in display.boundaries if low < level < high), key=abs)
    others = further_levels(z, display)
    tones: list[Tone] = ["boundary" if level in levels else "faint" for level in levels + others]
    lines = plane.trace(z, levels + others)
    for tone in dict.fromkeys(tones):
        alike = [np.vstack([line, [np.nan] * 2]) for line, kind in zip(lines, tones, strict=True) if kind == tone]
        layers.append(Line(*plane.values(np.vstack(alike)), tone=tone))
    for level, place in zip(levels + others, label_places(lines, taken, least_room), strict=True):
        if place is not None:
            across, up = plane.values(place)
            layers.append(Tag(float(across), float(up), level_text(level, display)))
    return layers


def _occupied(analysis: Analysis, layers: Sequence[Layer]) -> list[Floats]:
    """The positions of markers and of the names of rules, which contours' labels must keep clear of."""
    (x, y), places = analysis.axes, []
    for layer in layers:
        if isinstance(layer, Points):
            places.append(np.r_[x.position(layer.x), y.position(layer.y)] + AROUND_MARKER)
        elif isinstance(layer, Rule):
            across = (x.position(layer.x), ALONG_RULE) if layer.y is None else (ALONG_RULE, y.position(layer.y))
            places.append(np.column_stack(np.broadcast_arrays(*across)))
    return places


def _plane(surface: Surface, author: Prior | None) -> Chart:
    analysis, z = surface.analysis, surface.values.masked
    plane, (x, y) = Plane(analysis.axes, surface.grid.values()), analysis.axes
    named, chosen = list(named_priors(analysis)), markers(analysis, author)
    layers = _evidence_map(surface, z, _occupied(analysis, named + chosen))
    for (name, value), tone in zip(analysis.rivals(surface.mesh).items(), cycle(RIVALS)):
        if np.any(z < value) and np.any(z > value):
            (line,) = plane.trace(z - value, [0])
            layers.append(Line(*plane.values(line), f"Equals {name}", tone))
    layers += named
    if design := analysis.model.design():
        texts = tuple(f"{analysis.display.label} {analysis.display.text(value)}" for value in design["log_bf"])
        layers.append(Points(design[x.name], design[y.name], "Runs", texts=texts))
    caption = " ".join([_inputs_caption(analysis), *surface.notes] if of_inputs(analysis) else surface.notes)
    return Chart("", scale_of(x), scale_of(y), (*layers, *chosen), caption, plausible_region(analysis))


def _inputs_caption(analysis: Analysis) -> str:
    inputs = " and ".join(axis.parameter.label.lower() for axis in analysis.axes)
    return f"Each point is a simulated data set with that {inputs}; the prior stays as it is set."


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


def _curve(curve: Surface, author: Prior | None) -> Chart:
    analysis, display = curve.analysis, curve.analysis.display
    (axis,), at_prior = analysis.axes, float(analysis.own.masked)
    x, height = curve.grid[axis.name], _evidence_scale([curve], at_prior)
    assert height.limits
    roomy = height.limits[1] - height.limits[0] < 22
    layers: list[Layer] = [_inconclusive(analysis)]
    for level in display.boundaries if height.limits[1] - height.limits[0] < 60 else [0]:
        name = display.evidence_class(level)
        layers.append(Rule(y=level, label=name if level and roomy else "", tone="faint" if level else "boundary"))
    for (name, value), tone in zip(analysis.rivals(curve.mesh).items(), cycle(RIVALS)):
        layers.append(Line(x, np.broadcast_to(value, x.shape), name, tone))
    if len(analysis.model.hyperparameters) == 1 and (design := analysis.model.design()):
        layers.append(Points(design[axis.name], design["log_bf"], "Runs"))
    layers += _line(curve)
    layers += markers(analysis, author, at_prior)
    return Chart("", scale_of(axis), height, tuple(layers), " ".join(curve.notes), plausible_region(analysis))


def slice_charts(analysis: Analysis, author: Prior | None = None) -> tuple[Chart, ...]:
    """The curve along each hyperparameter through your prior, all on one vertical scale."""
    curves, at_prior = surfaces.slices(analysis), float(analysis.own.masked)
    height, charts = _evidence_scale(curves, at_prior), []
    for curve in curves:
        if curve.relative:
            chart = relative_chart(curve, author)
            charts.append(replace(chart, x=replace(chart.x, narrow=True)))
            continue
        (axis,) = curve.analysis.axes
        layers = [_inconclusive(curve.analysis), *_line(curve)]
        if (default := axis.parameter.default) is not None:
            x, z = curve.grid[axis.name], curve.values.masked
            value = np.interp(axis.position(default), axis.position(x), z, np.nan, np.nan)
            layers.append(Points([default], [value], tone="first", texts=(f"default {format_number(default)}",)))
        layers += markers(curve.analysis, author, at_prior)
        bare = tuple(replace(layer, label="") if _in_slices_caption(layer) else layer for layer in layers)
        region = plausible_region(curve.analysis)
        charts.append(Chart("", replace(scale_of(axis), narrow=True), height, bare, " ".join(curve.notes), region))
    return tuple(charts)


def _in_slices_caption(layer: Layer) -> TypeGuard[Band | Points]:
    return isinstance(layer, Band) or (isinstance(layer, Points) and not layer.pointing)


def slices_caption(analysis: Analysis, whose: str = "your") -> str:
    """The caption that the slice charts share."""
    if analysis.model.relative_to:
        return f"Each curve moves one hyperparameter and holds the others at {whose} prior. A ratio is not evidence."
    threshold = format_number(analysis.threshold)
    band = " The band about a curve is ± 2 standard errors." if analysis.model.noisy else ""
    return (
        f"Each curve moves one hyperparameter and holds the others at {whose} prior (dot); the square is the default. "
        f"In the grey strip the Bayes factor is between 1/{threshold} and {threshold}.{band}"
    )


def comparable(analysis: Analysis) -> bool:
    """Whether the model has the two variable inputs that `comparison_charts` needs."""
    return len(analysis.model.variables) >= 2


def comparison_charts(analysis: Analysis) -> tuple[Chart, ...]:
    """Your prior beside each automatic procedure, over the first two variable inputs."""
    vary = tuple(analysis.model.variables)[:2]
    surface = surfaces.compute(replace(analysis, vary=vary, points=min(analysis.points, COMPARISON_POINTS)))
    (x, y), here = surface.analysis.axes, markers(surface.analysis, None)
    procedures = {"Your prior": surface.values.masked, **analysis.rivals(surface.mesh)}
    charts = []
    for name, z in procedures.items():
        layers = (*_evidence_map(surface, z, _occupied(surface.analysis, here), least_room=0.11), *here)
        charts.append(Chart(name, scale_of(x), scale_of(y), layers))
    caption = f"{_inputs_caption(surface.analysis)} Each chart judges the same data sets by another method."
    return (*charts[:-1], replace(charts[-1], caption=caption))


def error_is_visible(surface: Surface) -> bool:
    """Whether a map of the error would show anything."""
    largest = np.max(surface.values.error, where=surface.values.reliable, initial=0)
    return bool(surface.analysis.model.noisy or largest > VISIBLE_ERROR or not surface.values.reliable.any())


def error_chart(surface: Surface) -> Chart:
    """The error of each cell, in the displayed log base; for raw factors, in natural logs.

    If there is none to see, the chart has no layers, and its title gives the largest bound.
    """
    analysis = surface.analysis
    display = analysis.display.logarithmic
    label = f"{'Standard error' if analysis.model.noisy else 'Error bound'} of {display.label}"
    label += f" relative to {analysis.model.relative_to}" if surface.relative else ""
    values = surface.relative or surface.values
    error = np.where(values.reliable, values.error * display.unit, np.nan)
    if not error_is_visible(surface):
        bound = format_number(float(np.nanmax(error)), 2)
        sentence = f"The error is too small to draw: its largest bound in this view is {bound} in {display.label}."
        return Chart(sentence, Scale(ticks=False), Scale(ticks=False), (), " ".join(surface.notes))
    # Errors far below the promised accuracy stay pale.
    top = float(np.max(error, where=values.reliable, initial=ABSOLUTE_ERROR * display.unit))
    return over_axes(analysis.model.chart_axes(surface.grid), error, top, "", label, " ".join(surface.notes))

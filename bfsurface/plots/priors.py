"""Where priors lie on a chart: yours, the author's, those with a name, and the plausible ones."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle

import numpy as np

from bfsurface.analysis import Analysis
from bfsurface.charts import SERIES, Layer, Points, Region, Rule, Side, Tone
from bfsurface.text.grammar import capital
from bfsurface.text.numbers import format_number

Prior = Mapping[str, float]
SIDES: tuple[tuple[Side, Side], ...] = (("left", "right"), ("down", "up"))


def of_inputs(analysis: Analysis) -> bool:
    """Whether every axis is an input of a simulation, so that a point of the chart is a data set and not a prior."""
    return all(name in analysis.model.variables for name in analysis.vary)


def plausible_region(analysis: Analysis) -> Region | None:
    """The part of the plausible ranges that is in view. None if there is none, or if they are all one point."""
    ranges = [analysis.plausible[name] for name in analysis.vary]
    whole = [(axis.low, axis.high) for axis in ranges]
    ends = [(max(low, axis.low), min(high, axis.high)) for (low, high), axis in zip(whole, analysis.axes, strict=True)]
    if all(axis.fixed for axis in ranges) or any(low > high for low, high in ends):
        return None
    label = "Plausible settings" if analysis.model.variables.keys() & {*analysis.vary} else "Plausible priors"
    remarks = [f"{axis.parameter.sign} fixed" for axis in ranges if axis.fixed]
    if not np.allclose(ends, whole, rtol=1e-9, atol=0):
        remarks.append("partly out of view")
    label += f" ({', '.join(remarks)})" if remarks else ""
    return Region(analysis.vary, ends[0], ends[1] if len(ends) > 1 else None, label)


def marker(analysis: Analysis, prior: Prior, label: str, tone: Tone, height: float = math.nan) -> Points:
    """A prior as a point, or as a pointer at the edge if it is out of view. On a curve it lies at `height`."""
    x, y, *_ = [*(min(max(prior[axis.name], axis.low), axis.high) for axis in analysis.axes), height]
    beyond = {
        sides[prior[axis.name] > axis.high]: f"{axis.parameter.sign} = {format_number(prior[axis.name])}"
        for axis, sides in zip(analysis.axes, SIDES, strict=False)
        if not -1e-9 <= axis.position(prior[axis.name]) <= 1 + 1e-9
    }
    if not beyond:
        return Points([x], [y], label, tone)
    return Points([x], [y], f"{label} (out of view at {', '.join(beyond.values())})", tone, pointing=next(iter(beyond)))


def markers(analysis: Analysis, author: Prior | None, height: float = math.nan) -> list[Layer]:
    """Your prior, and the author's. On a curve the author's is a rule, since it may lie off this slice."""
    noun = "data" if of_inputs(analysis) else "prior"
    theirs, layers = author == analysis.prior, list[Layer]()
    if author and not theirs and len(analysis.vary) == 2:
        layers.append(marker(analysis, author, f"Author's {noun}", "author"))
    elif author and not theirs:
        layers.append(Rule(x=author[analysis.vary[0]], label="author", tone="author"))
    label = "The data as set" if of_inputs(analysis) else "Author's prior" if theirs else "Your prior"
    return [*layers, marker(analysis, analysis.prior, label, "prior", height)]


def named_priors(analysis: Analysis) -> Iterator[Layer]:
    """A name that fixes one axis is a rule, and one that fixes both is a point, unless your prior's would cover it."""
    x, y = ({mark.label: mark.value for mark in analysis.model.marks() if mark.name == name} for name in analysis.vary)
    tones = cycle(SERIES)
    for label in x | y:
        if label not in x or label not in y:
            yield Rule(x.get(label), y.get(label), label)
        elif [x[label], y[label]] != [analysis.prior[name] for name in analysis.vary]:
            yield Points([x[label]], [y[label]], f"{capital(label)} prior", next(tones))

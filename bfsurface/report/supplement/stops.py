"""Where a supplement's sliders can rest: at round values, and at those that have a name."""

from collections import defaultdict
from typing import Any

import numpy as np

from bfsurface.analysis import Analysis
from bfsurface.analysis.axis import Axis
from bfsurface.arrays import Floats
from bfsurface.report.captions import whose
from bfsurface.text.numbers import format_exact, format_number

STEPS = (1, 2.5, 5, 10, 25)  # between round values on a linear scale; each has the halves among its multiples
# The leading digits of round values on a log scale, from the finest set to the coarsest.
LEADS = (
    (1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8, 9),
    (1, 1.2, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8),
    (1, 1.5, 2, 2.5, 3, 4, 5, 7),
    (1, 1.5, 2, 3, 5, 7),
    (1, 2, 3, 5),
    (1, 2, 5),
    (1, 3),
    (1,),
)


def named_values(analysis: Analysis, name: str) -> dict[float, list[str]]:
    """The values of a parameter that a reader would look for, each with what it is called."""
    number, found = analysis.model.parameters[name], defaultdict[float, list[str]](list)
    marks = [(mark.value, mark.label) for mark in analysis.model.marks() if mark.name == name]
    own = (analysis.prior[name], whose(analysis).removeprefix("the "))
    author = analysis.author.prior.get(name) if analysis.author else None
    for value, label in (own, (author, "author's"), (number.default, "default"), *marks):
        if value is not None and number.domain.contains(np.array(value)):
            labels = found[next((known for known in found if np.isclose(known, value, 1e-12, 0)), float(value))]
            labels += [] if label in labels else [label]
    return found


def stops(analysis: Analysis, axis: Axis, most: int) -> Floats:
    """The named values, the ends of the axis and of the plausible range, and at most `most` round values."""
    values, judged = list(named_values(analysis, axis.name)), analysis.plausible[axis.name]
    for value in (judged.low, judged.high, *_round(axis, most), axis.low, axis.high):
        # A stop that reads like another would only make a key seem to do nothing.
        if axis.low <= value <= axis.high and np.all(np.abs(np.subtract(values, value)) > _near(axis, value)):
            values.append(value)
    return np.unique(values)


def _near(axis: Axis, value: float) -> float:
    span = axis.high - axis.low
    return min(5e-4 * abs(value), 1e-3 * span) + (0 if axis.parameter.log else 1e-9 * span)


def _round(axis: Axis, most: int) -> list[float]:
    if not axis.parameter.log or axis.high < 4 * axis.low:
        unit = 10 ** np.floor(np.log10((span := axis.high - axis.low) / most))
        step = next(lead * unit for lead in STEPS if span / (lead * unit) <= most)
        values = list(step * np.arange(np.ceil(axis.low / step), np.floor(axis.high / step) + 1))
    else:
        powers = range(int(np.floor(np.log10(axis.low))), int(np.log10(axis.high)) + 1)
        for leads in LEADS:
            every = (float(f"{lead}e{power}") for power in powers for lead in leads)
            if len(values := [value for value in every if axis.low <= value <= axis.high]) <= most:
                break
        values = values[:: -(-len(values) // most)]
    return [float(round(value) if axis.parameter.domain.integer else f"{value:.12g}") + 0.0 for value in values]


def slider(analysis: Analysis, axis: Axis, values: Floats) -> dict[str, Any]:
    """A slider as the page's script takes it. `words` go in the address, and `places` are shares of the axis."""
    names = named_values(analysis, axis.name)
    digits = next((n for n in range(4, 17) if len({format_number(value, n) for value in values}) == values.size), 17)
    remarks = [
        [*names.get(value, ()), *([] if axis.low <= value <= axis.high else ["out of view"])] for value in values
    ]
    return {
        "name": axis.name,
        "label": axis.parameter.title,
        "sign": axis.parameter.sign,
        "values": values.tolist(),
        "words": list(map(format_exact, values)),
        "texts": [format_number(value, digits) for value in values],
        "names": list(map(", ".join, remarks)),
        "places": np.nan_to_num(axis.position(values)).round(6).tolist(),
        "own": int(np.searchsorted(values, analysis.prior[axis.name])),
    }

"""Plain records that describe a chart. Models and `plots/` make them; each back end draws any of them.

All text is plain text, which the back ends escape. Log Bayes factors are always natural logs of H1 over H0: a `Scale`
or `Field` marked `evidence` is converted by the display switches when it is drawn. NaN leaves a gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Floats

# What a layer stands for, which decides its colour and dash. The numbered tones tell like things apart.
Tone = Literal[
    "main", "prior", "author", "data", "faint", "boundary", "first", "second", "third", "fourth", "fifth", "sixth"
]
SERIES: tuple[Tone, ...] = ("first", "second", "third", "fourth")
RIVALS: tuple[Tone, ...] = (*SERIES, "fifth", "sixth")  # A model has up to six automatic Bayes factors.
Side = Literal["left", "right", "down", "up"]
STANDARD_ERROR = "Standard error of ln BF"


@dataclass(frozen=True)
class Scale:
    """An axis of a chart. With `categories`, positions 0, 1, 2... carry those names."""

    label: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None
    evidence: bool = False
    categories: tuple[str, ...] = ()
    ticks: bool = True
    narrow: bool = False  # Room for a few labels only.


@dataclass(frozen=True)
class Line:
    """A line, or many with NaN between them. A `label` puts a layer in the legend."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    tone: Tone = "main"


@dataclass(frozen=True)
class Points:
    """Markers, with optional error bars from `low` to `high`, and a hover text for each.

    With `pointing`, they are arrowheads at that edge of the chart, for something that lies beyond it.
    """

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    tone: Tone = "data"
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    texts: tuple[str, ...] = ()
    pointing: Side | None = None


@dataclass(frozen=True)
class Band:
    """A shaded area between `low` and `high` along x."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    label: str = ""
    tone: Tone = "main"


@dataclass(frozen=True)
class Rule:
    """A line right across the chart, at a value of x or of y, with its label written on it."""

    x: float | None = None
    y: float | None = None
    label: str = ""
    tone: Tone = "faint"


@dataclass(frozen=True)
class Tag:
    """A few words written at a point."""

    x: float
    y: float
    text: str
    tone: Tone = "boundary"


@dataclass(frozen=True)
class Field:
    """Colour over a grid, with z[i, j] at (x[i], y[j]). Cells that are NaN are drawn as masked.

    Evidence has the fixed diverging colours; anything else runs light to dark over `limits`, and `label` names it.
    """

    x: Floats
    y: Floats
    z: Floats
    label: str = ""
    evidence: bool = False
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Region:
    """The plausible ranges of the parameters `names`, within the chart: a box, or without `y` a strip.

    The ends of a fixed parameter are equal, which makes it a line.
    """

    names: tuple[str, ...]
    x: tuple[float, float]
    y: tuple[float, float] | None = None
    label: str = ""


Layer = Line | Points | Band | Rule | Tag | Field


@dataclass(frozen=True)
class Chart:
    """Layers drawn in order on a pair of axes."""

    title: str
    x: Scale
    y: Scale
    layers: tuple[Layer, ...]
    caption: str = ""
    region: Region | None = None

    def limits(self, which: str) -> tuple[float, float]:
        """The extent of the "x" or "y" axis: as its scale says, or else all that is drawn, with a margin."""
        scale: Scale = getattr(self, which)
        if scale.limits or scale.categories:
            return scale.limits or (-0.5, len(scale.categories) - 0.5)
        parts = (which, "low", "high") if which == "y" else (which,)
        drawn = (getattr(layer, part, None) for layer in self.layers for part in parts)
        values = np.concatenate([[], *(np.ravel(part) for part in drawn if part is not None)])
        values = np.log10(values[values > 0]) if scale.log else values
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0, 0)
        margin = 0 if self.field else 0.04 * (high - low) or 0.05 * abs(low) or 0.5
        low, high = float(low - margin), float(high + margin)
        return (10 ** max(low, -300), 10 ** min(high, 300)) if scale.log else (low, high)

    @property
    def field(self) -> Field | None:
        """The layer of colour, if there is one."""
        return next((layer for layer in self.layers if isinstance(layer, Field)), None)

    @property
    def quiet_side(self) -> Side:
        """Where the names of level rules go: on a curve of evidence, the side where it runs through fewer of them."""
        curves = [layer for layer in self.layers if isinstance(layer, Line) and layer.tone == "main"]
        levels = [rule.y for rule in self.layers if isinstance(rule, Rule) and rule.label and rule.y is not None]
        if not (self.y.evidence and curves and levels):
            return "right"
        left, *_, right = np.array_split(np.ravel(curves[0].y), 4)
        near = [(np.abs(end[:, None] - levels) < 0.4).any(axis=0).sum() for end in (left, right)]
        return "left" if near[0] <= near[1] else "right"

    def rules(self) -> list[tuple[str, Rule]]:
        """The rules that fall inside the chart, each with the axis that it marks."""
        rules = [("y" if rule.x is None else "x", rule) for rule in self.layers if isinstance(rule, Rule)]
        limits = {which: self.limits(which) for which in dict(rules)}
        return [(which, rule) for which, rule in rules if limits[which][0] <= getattr(rule, which) <= limits[which][1]]


def over_axes(
    axes: Sequence[tuple[Scale, Floats]], values: Floats, top: float | None, title: str, label: str, caption: str
) -> Chart:
    """A line over one axis, or over two a field whose colours run from 0 to `top`, if that is given."""
    (x_scale, x), *second = axes
    if second:
        y_scale, y = second[0]
        field = Field(x, y, values, label, limits=None if top is None else (0, top))
        return Chart(title, x_scale, y_scale, (field,), caption)
    return Chart(title, x_scale, Scale(label), (Line(x, values),), caption)

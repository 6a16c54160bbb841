"""A model's own charts as a saved surface holds them. The names here are part of the format."""

# Pydantic copies mutable defaults.
# ruff: noqa: RUF012

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from bfsurface import charts
from bfsurface.models.saved.fields import Few, Label, Many, Part, Prose, Real, array, nullable_list, require

Values = Many[Real | None]
KINDS = {
    "line": charts.Line,
    "points": charts.Points,
    "band": charts.Band,
    "rule": charts.Rule,
    "tag": charts.Tag,
    "field": charts.Field,
}
MOST_VALUES = 200_000  # in one chart


class Scale(Part):
    label: Label = ""
    log: bool = False
    limits: tuple[Real, Real] | None = None
    evidence: bool = False
    categories: Annotated[list[Label], Field(max_length=2000, fail_fast=True)] = []
    ticks: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(not (self.log and (self.evidence or self.categories)), "this kind of scale cannot be logarithmic")
        if self.limits:
            require(self.limits[0] < self.limits[1], "limits must rise")
            require(not self.log or self.limits[0] > 1e-150, "the limits of a logarithmic scale must be positive")
        return self

    def scale(self) -> charts.Scale:
        return charts.Scale(self.label, self.log, self.limits, self.evidence, tuple(self.categories), self.ticks)


class _Series(Part):
    x: Values
    label: Label = ""
    tone: charts.Tone = "main"

    @model_validator(mode="after")
    def _check(self) -> Self:
        lengths = {len(values) for _, values in self if isinstance(values, list) and values}
        needed = (getattr(self, name) for name, field in type(self).model_fields.items() if field.is_required())
        lengths |= {len(values) for values in needed if isinstance(values, list)}
        require(len(lengths) == 1, "its lists must have one length")
        return self


class Line(_Series):
    kind: Literal["line"]
    y: Values


class Points(_Series):
    kind: Literal["points"]
    y: Values
    low: Annotated[Values, Field(min_length=1)] | None = None
    high: Annotated[Values, Field(min_length=1)] | None = None
    texts: Many[Label] = []


class Band(_Series):
    kind: Literal["band"]
    low: Values
    high: Values


class Rule(Part):
    kind: Literal["rule"]
    x: Real | None = None
    y: Real | None = None
    label: Label = ""
    tone: charts.Tone = "faint"

    @model_validator(mode="after")
    def _check(self) -> Self:
        require((self.x is None) != (self.y is None), "a rule needs either x or y")
        return self


class Tag(Part):
    kind: Literal["tag"]
    x: Real
    y: Real
    text: Label
    tone: charts.Tone = "boundary"


class Colours(Part):
    kind: Literal["field"]
    x: Many[Real]
    y: Many[Real]
    z: Values
    label: Label = ""
    evidence: bool = False
    limits: tuple[Real, Real] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(all(len(grid) > 1 and (np.diff(grid) > 0).all() for grid in (self.x, self.y)), "x and y must rise")
        require(len(self.z) == len(self.x) * len(self.y), "z needs a value for each pair of x and y")
        require(not self.limits or self.limits[0] < self.limits[1], "limits must rise")
        return self


Layer = Annotated[Line | Points | Band | Rule | Tag | Colours, Field(discriminator="kind")]


class Drawing(Part):
    title: Label
    x: Scale
    y: Scale
    layers: Few[Layer]
    caption: Prose = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        values = sum(len(value) for layer in self.layers for _, value in layer if isinstance(value, list))
        require(values <= MOST_VALUES, f"a chart holds at most {MOST_VALUES:,} values")
        for layer in self.layers:
            if isinstance(layer, Colours):
                positive = (layer.x[0] > 0 or not self.x.log) and (layer.y[0] > 0 or not self.y.log)
                require(positive, "a field on a logarithmic scale must have positive coordinates")
        return self

    def chart(self) -> charts.Chart:
        return charts.Chart(
            self.title, self.x.scale(), self.y.scale(), tuple(map(self._layer, self.layers)), self.caption
        )

    def _layer(self, layer: Layer) -> charts.Layer:
        parts = dict(layer)
        for name, value in parts.items():
            if isinstance(value, list):
                parts[name] = tuple(value) if name == "texts" else array(value)
                if name != "texts" and name != "z" and (self.x if name == "x" else self.y).log:
                    parts[name][parts[name] <= 0] = np.nan
        if isinstance(layer, Colours):
            parts["z"] = parts["z"].reshape(len(layer.x), len(layer.y))
        drawn: charts.Layer = KINDS[parts.pop("kind")](**parts)
        return drawn


def drawing(chart: charts.Chart) -> dict[str, Any]:
    """The fields of the `Drawing` for a chart."""
    scales = {which: {name: getattr(getattr(chart, which), name) for name in Scale.model_fields} for which in "xy"}
    layers = [layer for layer in map(_fields, chart.layers) if layer]
    return {"title": chart.title, **scales, "layers": layers, "caption": chart.caption}


def _fields(layer: charts.Layer) -> dict[str, Any]:
    """Empty for a rule or tag that has no place."""
    kind = next(name for name, record in KINDS.items() if isinstance(layer, record))
    parts = {name: value for name, value in vars(layer).items() if value is not None}
    numbers: dict[str, Any] = {name: parts[name] for name in ("x", "y", "z", "low", "high") if name in parts}
    if kind in ("rule", "tag"):
        numbers = {name: nullable_list(value)[0] for name, value in numbers.items()}
        return {} if None in numbers.values() else {"kind": kind, **parts, **numbers}
    arrays = numbers.values() if kind == "field" else np.broadcast_arrays(*numbers.values())
    return {"kind": kind, **parts, **dict(zip(numbers, map(nullable_list, arrays), strict=True))}

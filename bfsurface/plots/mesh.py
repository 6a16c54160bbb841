"""The surface in three dimensions, with the plane of no evidence."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.analysis.surface import Surface
from bfsurface.arrays import Floats
from bfsurface.charts import Points, Region, Scale
from bfsurface.plots.interactive import CLEAR, Json, base_layout, escape, evidence_hover, evidence_key, typed_array
from bfsurface.plots.priors import Prior, markers, plausible_region
from bfsurface.plots.theme import LIGHT, STROKES, Theme, along_key
from bfsurface.plots.ticks import axis_ticks
from bfsurface.plots.views import scale_of
from bfsurface.text.display import Display

MOST_POINTS = 51  # More only slows WebGL.
# Without perspective, the whole box and its titles fit a frame of any shape from tall to wide.
CAMERA = {"eye": {"x": -1.25, "y": -1.45, "z": 0.85}, "projection": {"type": "orthographic"}}
SIZE = {"x": 0.86, "y": 0.86, "z": 0.85}
LIFT = 0.01  # of the height, by which lines float above the surface so that it does not hide them


@dataclass(frozen=True)
class Relief:
    """What both back ends draw. Coordinates are values and log Bayes factors, with z[i, j] at (x[i], y[j])."""

    scales: tuple[Scale, Scale, Scale]
    x: Floats
    y: Floats
    z: Floats
    markers: list[tuple[Points, float]]
    region: Region | None
    outline: Floats  # Rows x, y and z of the region's edge, as it lies on the surface.


def relief(surface: Surface, author: Prior | None = None) -> Relief:
    """A surface over two axes, thinned, with the priors that lie on it."""
    analysis, region = surface.analysis, plausible_region(surface.analysis)
    kept = [np.unique(np.linspace(0, grid.size - 1, MOST_POINTS).round().astype(int)) for grid in surface.grid.values()]
    x, y = (grid[part] for grid, part in zip(surface.grid.values(), kept, strict=True))
    z = surface.values.masked[np.ix_(*kept)]
    low, high = np.nanmin(np.append(z, -1)), np.nanmax(np.append(z, 1))
    height = Scale(
        analysis.display.label, limits=(low - 0.02 * (high - low), high + 0.02 * (high - low)), evidence=True
    )
    points = [layer for layer in markers(analysis, author) if isinstance(layer, Points)]
    placed = [(point, float(_heights(surface, point.x, point.y)[0])) for point in points]
    outline = np.empty((3, 0))
    if region and region.y:
        corners = (np.array(region.x)[[0, 1, 1, 0, 0]], np.array(region.y)[[0, 0, 1, 1, 0]])
        steps = np.linspace(0, 4, 81)
        across, up = (
            axis.between(np.interp(steps, range(5), axis.position(ends)))
            for axis, ends in zip(analysis.axes, corners, strict=True)
        )
        outline = np.array([across, up, _heights(surface, across, up) + analysis.display.sign * LIFT * (high - low)])
    across_scale, up_scale = (replace(scale_of(axis), narrow=True) for axis in analysis.axes)
    return Relief((across_scale, up_scale, height), x, y, z, placed, region, outline)


def _heights(surface: Surface, *coordinates: ArrayLike) -> Floats:
    """The surface as it is drawn, between its cells."""
    from scipy.ndimage import map_coordinates

    cells = [
        np.interp(axis.position(values), axis.position(grid), np.arange(grid.size))
        for axis, grid, values in zip(surface.analysis.axes, surface.grid.values(), coordinates, strict=True)
    ]
    return np.asarray(map_coordinates(surface.values.masked, cells, order=1, mode="nearest"))


def draw(surface: Surface, theme: Theme = LIGHT, author: Prior | None = None) -> Json:
    """A surface over two axes as a Plotly 3D figure."""
    shape, display = relief(surface, author), surface.analysis.display
    across, up = (escape(axis.parameter.sign) for axis in surface.analysis.axes)
    (hover, extra), key = evidence_hover(shape.z.T, display, "z"), evidence_key(display, theme)
    mesh = {
        "type": "surface",
        "x": typed_array(shape.x),
        "y": typed_array(shape.y),
        "z": typed_array(display.position(shape.z.T), "f4"),
        "surfacecolor": typed_array(display.sign * along_key(np.nan_to_num(shape.z.T)), "f4"),
        "showscale": False,
        "hovertemplate": f"{across} %{{x:.4~g}}<br>{up} %{{y:.4~g}}<br>{hover}<extra></extra>",
        "lighting": {"ambient": 0.8, "diffuse": 0.35, "specular": 0},
    }
    zero = {
        "type": "surface",
        "x": shape.x[[0, -1]].tolist(),
        "y": shape.y[[0, -1]].tolist(),
        "z": [[0, 0], [0, 0]],
        "colorscale": [[0, theme.tones["data"]], [1, theme.tones["data"]]],
        "opacity": 0.25,
        "showscale": False,
        "hoverinfo": "skip",
    }

    def overlay(label: str, x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Json:
        place = {"x": typed_array(x), "y": typed_array(y), "z": typed_array(display.position(z))}
        names = {"name": escape(label), "meta": label, "hovertemplate": f"{escape(label)}<extra></extra>"}
        return {"type": "scatter3d", "showlegend": True} | place | names

    traces = [mesh | key | extra, zero]
    for point, height in shape.markers:
        marker = {"color": theme.tones[point.tone], "size": 6, "symbol": STROKES[point.tone].marker}
        traces.append(overlay(point.label, point.x, point.y, [height]) | {"mode": "markers", "marker": marker})
    if shape.region:
        line = {"color": theme.tones["prior"], "width": 4}
        traces.append(overlay(shape.region.label, *shape.outline) | {"mode": "lines", "line": line})
    scene: Json = {f"{k}axis": _scene_axis(scale, display, theme) for k, scale in zip("xyz", shape.scales, strict=True)}
    scene |= {"camera": CAMERA, "aspectmode": "manual", "aspectratio": SIZE}
    legend = {"orientation": "h", "x": 0, "y": 1, "bgcolor": CLEAR}
    layout = base_layout(theme) | {"scene": scene, "margin": {"l": 0, "r": 0, "t": 0, "b": 0}, "legend": legend}
    return {"data": traces, "layout": layout}


def _scene_axis(scale: Scale, display: Display, theme: Theme) -> Json:
    assert scale.limits
    ends = np.log10(scale.limits) if scale.log else display.position(scale.limits) if scale.evidence else scale.limits
    title = {"text": escape(scale.label), "font": {"size": 13}}
    wall: Json = {"title": title, "range": sorted(map(float, ends)), "nticks": 5, "tickfont": {"size": 12}}
    if ticks := axis_ticks(scale, scale.limits, display):
        wall["tickvals"], wall["ticktext"] = ticks
    style = {"gridcolor": theme.masked, "zeroline": False, "showspikes": False}
    return wall | style | {"type": "log" if scale.log else "linear"}

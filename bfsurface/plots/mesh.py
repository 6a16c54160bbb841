"""The surface in three dimensions, with the plane of no evidence."""

import numpy as np

from bfsurface.analysis.surface import Surface
from bfsurface.charts import Scale
from bfsurface.plots.interactive import Json, base_layout, escape, evidence_colours, typed_array
from bfsurface.plots.theme import LIGHT, Theme
from bfsurface.plots.ticks import axis_label, axis_ticks
from bfsurface.plots.views import scale_of
from bfsurface.text.display import Display

MOST_POINTS = 51  # More only slows WebGL.
CAMERA = {"eye": {"x": -1.25, "y": -1.45, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.17}}


def draw(surface: Surface, theme: Theme = LIGHT) -> Json:
    """A surface over two axes as a Plotly 3D figure."""
    analysis, display = surface.analysis, surface.analysis.display
    kept = [np.unique(np.linspace(0, grid.size - 1, MOST_POINTS).round().astype(int)) for grid in surface.grid.values()]
    x, y = (grid[part] for grid, part in zip(surface.grid.values(), kept, strict=True))
    z = surface.values.masked[np.ix_(*kept)].T
    colours, reach, bar = evidence_colours(display, theme)
    across, up = (escape(axis.parameter.sign) for axis in analysis.axes)
    label = f"log₁₀ {display.label}" if display.log_base == "none" else display.label
    hover = f"{across} %{{x:.4~g}}<br>{up} %{{y:.4~g}}<br>{label} %{{z:.4~g}}<extra></extra>"
    mesh = {
        "type": "surface",
        "x": typed_array(x),
        "y": typed_array(y),
        "z": typed_array(display.position(z), "f4"),
        "colorscale": colours,
        "cmin": -reach,
        "cmax": reach,
        "colorbar": bar | {"len": 0.8},
        "hovertemplate": hover,
        "lighting": {"ambient": 0.75, "diffuse": 0.45, "specular": 0},
    }
    zero = {
        "type": "surface",
        "x": x[[0, -1]].tolist(),
        "y": y[[0, -1]].tolist(),
        "z": [[0, 0], [0, 0]],
        "colorscale": [[0, theme.tones["data"]], [1, theme.tones["data"]]],
        "opacity": 0.3,
        "showscale": False,
        "hoverinfo": "skip",
    }
    chosen = float(display.position(analysis.own.masked))
    here = {key: [analysis.prior[name]] for key, name in zip("xy", analysis.vary, strict=True)} | {
        "z": typed_array([chosen])
    }
    marker = {"type": "scatter3d", "mode": "markers", "marker": {"color": theme.tones["prior"], "size": 6}}
    height = Scale(limits=(np.nanmin(np.append(z, -1)), np.nanmax(np.append(z, 1))), evidence=True)
    scales = (*map(scale_of, analysis.axes), height)
    scene: Json = {f"{key}axis": _scene_axis(scale, display, theme) for key, scale in zip("xyz", scales, strict=True)}
    scene |= {"camera": CAMERA, "aspectmode": "manual", "aspectratio": {"x": 1, "y": 1, "z": 0.7}}
    layout = base_layout(theme) | {"scene": scene, "margin": {"l": 0, "r": 0, "t": 0, "b": 0}, "showlegend": False}
    return {"data": [mesh, zero, marker | here | {"hovertemplate": "Your prior<extra></extra>"}], "layout": layout}


def _scene_axis(scale: Scale, display: Display, theme: Theme) -> Json:
    assert scale.limits
    ends = np.log10(scale.limits) if scale.log else display.position(scale.limits) if scale.evidence else scale.limits
    wall: Json = {"title": {"text": escape(axis_label(scale, display))}, "range": sorted(map(float, ends))}
    if ticks := axis_ticks(scale, scale.limits, display):
        wall["tickvals"], wall["ticktext"] = ticks
    style = {"gridcolor": theme.masked, "zeroline": False, "showspikes": False}
    return wall | style | {"type": "log" if scale.log else "linear"}

"""The surface in three dimensions, for print."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bfsurface.charts import Chart
from bfsurface.plots.lettering import legible
from bfsurface.plots.levels import round_values
from bfsurface.plots.mesh import Relief
from bfsurface.plots.printed import FIELD_HEIGHT, MARGIN, WIDTH, Body, colour_bar
from bfsurface.plots.printed_layers import MARKERS, POINTS_A_PIXEL, MatplotlibRenderer
from bfsurface.plots.theme import LIGHT, STROKES
from bfsurface.plots.ticks import axis_ticks
from bfsurface.text.display import Display
from bfsurface.text.numbers import format_number


def body(figure: Figure, shape: Relief, chart: Chart, display: Display) -> Body:
    """The relief as the page first shows it, with the colour bar of its flat `chart`."""
    axes: Any = figure.add_axes((0, 0, 1, 1), projection="3d", proj_type="ortho", computed_zorder=False)
    flat = MatplotlibRenderer(axes, chart, display)

    def place(*coordinates: Any) -> list[Any]:
        return [flat.place(values, scale) for values, scale in zip(coordinates, shape.scales, strict=True)]

    x, y, z = place(*np.meshgrid(shape.x, shape.y, indexing="ij"), shape.z)
    colours = LIGHT.rgb(np.nan_to_num(shape.z)) / 255
    axes.plot_surface(x, y, z, facecolors=colours, shade=False, rstride=1, cstride=1, linewidth=0.2, zorder=1)
    axes.plot_wireframe(x, y, z, rcount=10, ccount=10, color=LIGHT.text, alpha=0.35, linewidth=0.25, zorder=2)
    corners = [0, -1, -1, 0, 0], [0, 0, -1, -1, 0]
    axes.plot(x[corners], y[corners], 0, color=LIGHT.tones["data"], linewidth=0.8, zorder=3)
    handles = {}
    for point, height in shape.markers:
        stroke = STROKES[point.tone]
        style = {"marker": MARKERS[stroke.marker], "ms": stroke.size * POINTS_A_PIXEL, "mec": "white", "ls": "none"}
        at = place(point.x, point.y, [height])
        (handles[point.label],) = axes.plot(*at, color=LIGHT.tones[point.tone], zorder=5, **style)
    if shape.region:
        (handles[shape.region.label],) = axes.plot(*place(*shape.outline), color=LIGHT.tones["prior"], zorder=4)

    for name, scale in zip("xyz", shape.scales, strict=True):
        assert scale.limits
        plain = round_values(*scale.limits, 5)
        values, texts = axis_ticks(scale, scale.limits, display) or (plain, [format_number(at, 6) for at in plain])
        axis = getattr(axes, f"{name}axis")
        axis.set_ticks(np.log10(values) if scale.log else values, texts)
        axis.set_label_text(legible(scale.label))
        axis.set_pane_color("white")
        axes.set(**{f"{name}lim": np.sort(flat.place(scale.limits, scale))})
    axes.view_init(elev=24, azim=-131)
    axes.set_box_aspect((1, 1, 0.8), zoom=0.95)
    for drawn in axes.get_children():
        drawn.set_clip_on(False)
    across = WIDTH - 2 * MARGIN - flat.bar_room()
    boxes = [(axes, (MARGIN + 32.0, 8.0, across - 46, FIELD_HEIGHT + 10.0))]
    boxes.append((colour_bar(figure, chart, display, across), (MARGIN, 10, across, FIELD_HEIGHT)))
    return Body(list(boxes), FIELD_HEIGHT + 16, handles)

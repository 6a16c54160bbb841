"""A chart as a small SVG without words, which needs neither Plotly nor a figure of matplotlib's."""

import base64
import io

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from bfsurface.arrays import Floats
from bfsurface.charts import Band, Chart, Field, Line, Points, Tone
from bfsurface.plots.theme import LIGHT, REGION_TINT, REGION_WIDTH, STROKES, Theme
from bfsurface.text.display import Display

SIDE = 1000  # of the square in which shapes are written, as whole numbers
PIXELS = 64  # along each side of the colours, which the browser smooths
THINNER = 0.75  # than the lines of a full chart


def svg(chart: Chart, display: Display, theme: Theme = LIGHT) -> str:
    """The evidence, lines, plausible region and markers of a main chart. It stretches to fill a frame of any shape."""

    def shares(which: str, values: ArrayLike) -> Floats:
        scale = getattr(chart, which)
        plotted = display.position if scale.evidence else np.log if scale.log else np.asarray
        low, high = np.sort(plotted(chart.limits(which)))
        return np.asarray((plotted(np.ravel(values)) - low) / (high - low))

    def path(x: ArrayLike, y: ArrayLike, tone: Tone, width: float, more: str = "", colour: str = "") -> str:
        steps = _steps(shares("x", x), 1 - shares("y", y))
        return f'<path d="{steps}" stroke="{colour or theme.tones[tone]}" stroke-width="{THINNER * width:.2g}"{more}/>'

    parts, marks = [], []
    for layer in chart.layers:
        if isinstance(layer, Field):
            parts.append(_image(layer, shares("x", layer.x), shares("y", layer.y), theme))
        elif isinstance(layer, Band):
            x, low, high = np.broadcast_arrays(layer.x, layer.low, layer.high)
            fill = f' fill="{theme.tones[layer.tone]}" opacity=".16"'
            parts.append(path(np.r_[x, x[::-1]], np.r_[low, high[::-1]], layer.tone, 0, fill))
        elif isinstance(layer, Line) and not layer.label:  # Without a key, a rival's line would be a riddle.
            faint = layer.tone == "faint"
            tone: Tone = "boundary" if faint else layer.tone
            parts.append(path(layer.x, layer.y, tone, STROKES[tone].width, ' opacity=".5"' if faint else ""))
        elif isinstance(layer, Points) and layer.tone == "prior" and not layer.pointing:
            dot = np.repeat(layer.x, 2), np.repeat(layer.y, 2), layer.tone
            marks += [path(*dot, STROKES["prior"].size + 2, colour=theme.paper), path(*dot, STROKES["prior"].size - 2)]
    if region := chart.region:
        box = np.array(region.x)[[0, 1, 1, 0, 0]], np.array(region.y or chart.limits("y"))[[0, 0, 1, 1, 0]]
        if region.y:
            parts += [
                path(*box, "prior", REGION_WIDTH + 2, ' opacity=".7"', theme.paper),
                path(*box, "prior", REGION_WIDTH),
            ]
        else:
            parts.insert(0, path(*box, "prior", 0, f' fill="{theme.tones["prior"]}" opacity="{2 * REGION_TINT}"'))
    frame = f'viewBox="0 0 {SIDE} {SIDE}" preserveAspectRatio="none" fill="none" stroke-linecap="round"'
    ground = f'<rect width="{SIDE}" height="{SIDE}" fill="{theme.paper}"/>'
    drawing = "".join([ground, *parts, *marks]).replace("<path ", '<path vector-effect="non-scaling-stroke" ')
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame} stroke-linejoin="round">{drawing}</svg>'


def _steps(x: Floats, y: Floats) -> str:
    """A path through these shares of the square, broken at each NaN."""
    known = np.isfinite(x + y)
    starts = np.diff(known, prepend=False)[known]
    points = (SIDE * np.clip(np.c_[x, y][known], -100, 100)).round().astype(int).tolist()
    return "".join(f"{'M' if start else 'L'}{a} {b}" for start, (a, b) in zip(starts.tolist(), points, strict=True))


def _image(field: Field, x: Floats, y: Floats, theme: Theme) -> str:
    """Each pixel has the value at its centre, whatever the spacing of the grid."""
    from scipy.ndimage import map_coordinates

    centres = (np.arange(PIXELS) + 0.5) / PIXELS
    cells = np.meshgrid(np.interp(centres, x, np.arange(x.size)), np.interp(centres[::-1], y, np.arange(y.size)))
    z = map_coordinates(field.z, cells, order=1, mode="nearest")
    colours = np.where(np.isnan(z)[..., None], list(bytes.fromhex(theme.masked[1:])), theme.rgb(z))
    buffer = io.BytesIO()
    Image.fromarray(colours.astype(np.uint8)).save(buffer, "png")
    source = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return f'<image width="{SIDE}" height="{SIDE}" preserveAspectRatio="none" href="{source}"/>'

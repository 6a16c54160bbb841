"""Charts as PDF, SVG and PNG for journals, drawn by matplotlib: one and a half columns wide, and legible in grey."""

import io
import threading
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from bfsurface.charts import Chart
from bfsurface.plots import lettering
from bfsurface.plots.printed_layers import INK, SMALL, MatplotlibRenderer
from bfsurface.text.display import Display
from bfsurface.version import VERSION

# In points. 140 mm is the width of one and a half columns.
WIDTH, MARGIN, GAP = 140 / 25.4 * 72, 4, 5
FIELD_HEIGHT, CURVE_HEIGHT = 272, 215
TITLE_SIZE, LEADING = 9.5, 1.35
DPI = 300
STYLE: dict[str, Any] = {
    "font.family": lettering.FAMILY,
    "font.size": 8,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.5,
    "hatch.linewidth": 0.3,
    "lines.scale_dashes": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "bfsurface",
    **{f"{axis}tick.{part}": 0.5 for axis in "xy" for part in ("major.width", "minor.width")},
    **{f"{axis}tick.{part}": value for axis in "xy" for part, value in (("color", INK), ("labelsize", 7.5))},
}
# No dates, so that the same chart gives the same bytes.
METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Creator": f"bfsurface {VERSION}", "CreationDate": None},
    "svg": {"Creator": f"bfsurface {VERSION}", "Date": None},
    "png": {"Software": f"bfsurface {VERSION}"},
}
# matplotlib takes the kind of font embedding from its global settings only, and shares its fonts between threads.
_ONE_AT_A_TIME = threading.Lock()


def render(chart: Chart, display: Display, extension: str) -> bytes:
    """The chart with its title above, and its legend and caption below, whatever the user's matplotlibrc says."""
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.items() if not name.startswith("backend")}
    buffer = io.BytesIO()
    with _ONE_AT_A_TIME, matplotlib.rc_context(defaults | STYLE):  # type: ignore[arg-type]
        _compose(chart, display).savefig(buffer, format=extension, dpi=DPI, metadata=METADATA[extension])
        content = buffer.getvalue()
        return lettering.with_fonts(content.decode()).encode() if extension == "svg" else content


def _compose(chart: Chart, display: Display) -> Figure:
    """Laid out by measuring once, which takes a fraction of the time of matplotlib's layout engines."""
    figure = Figure(figsize=(WIDTH / 72, 1), dpi=72)
    FigureCanvasAgg(figure)
    renderer = MatplotlibRenderer(figure.add_axes((0, 0, 1, 1)), chart, display)
    plot_height = FIELD_HEIGHT if chart.field else CURVE_HEIGHT
    left, below = renderer.frame(WIDTH - 110, plot_height)
    right = renderer.bar_room()
    plot_width = WIDTH - 2 * MARGIN - left - right
    handles, headroom = renderer.draw(plot_width), 5 + renderer.rules("x", plot_width)
    renderer.rules("y", plot_height)

    caption = _paragraph(figure, chart.caption, SMALL)
    bottom = MARGIN + (_height(caption) + GAP if caption else 0)
    legend = _legend(figure, handles)
    legend_bottom, bottom = bottom, bottom + (legend.get_window_extent().height + GAP if legend else 0) + below
    title = _paragraph(figure, chart.title, TITLE_SIZE)
    height = bottom + plot_height + headroom + (_height(title) + GAP if title else 0) + MARGIN

    figure.set_figheight(height / 72)
    renderer.axes.set_position(((MARGIN + left) / WIDTH, bottom / height, plot_width / WIDTH, plot_height / height))
    if caption:
        caption.set(position=(MARGIN / WIDTH, MARGIN / height), va="bottom")
    if title:
        title.set(position=(MARGIN / WIDTH, 1 - MARGIN / height), va="top")
    if legend:
        legend.set_bbox_to_anchor((0.5, legend_bottom / height))
    for text in figure.findobj(Text):
        if len(families := lettering.families(text.get_text())) > 1:
            text.set_fontfamily(families)
    return figure


def _paragraph(figure: Figure, text: str, size: float) -> Text | None:
    lines = lettering.wrapped(text, (WIDTH - 2 * MARGIN) / size)
    return figure.text(0, 0, lines, size=size, family=lettering.families(lines), linespacing=LEADING) if text else None


def _height(text: Text) -> float:
    return float(text.get_window_extent().height)


def _legend(figure: Figure, handles: dict[str, Artist]) -> Any:
    if not handles:
        return None
    labels = [lettering.wrapped(label, 40, 1) for label in handles]
    entry = (max(map(lettering.width, labels)) + 4.6) * SMALL
    one_row = sum(lettering.width(label) + 4.6 for label in labels) * SMALL < WIDTH
    rows = 1 if one_row else -(-len(labels) // max(1, int(WIDTH // entry)))
    font = {"family": lettering.families("".join(labels)), "size": SMALL}
    spacing = {"borderpad": 0, "borderaxespad": 0, "handlelength": 2.4, "handletextpad": 0.6, "columnspacing": 1.5}
    options: dict[str, Any] = {"ncols": -(-len(labels) // rows), "frameon": False, "prop": font, "handleheight": 1.1}
    return figure.legend(list(handles.values()), labels, loc="lower center", **options, **spacing)

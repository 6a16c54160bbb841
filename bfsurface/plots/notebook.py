"""The figure that Python users get."""

import textwrap
from typing import Any

from plotly import graph_objects

from bfsurface.analysis.surface import Surface
from bfsurface.charts import Chart
from bfsurface.plots import interactive, mesh, views

CAPTION_LETTERS = 100


class Figure(graph_objects.Figure):
    """A Plotly figure that, shown or written, has no button that sends it to Plotly's cloud."""

    def show(self, *args: Any, **options: Any) -> Any:
        """Show the figure, as Plotly does."""
        return super().show(*args, **_without_cloud(options))

    def to_html(self, *args: Any, **options: Any) -> Any:
        """The figure as HTML, as Plotly gives it."""
        return super().to_html(*args, **_without_cloud(options))

    def write_html(self, *args: Any, **options: Any) -> Any:
        """Write the figure as HTML, as Plotly does."""
        return super().write_html(*args, **_without_cloud(options))


def _without_cloud(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"config": {"showSendToCloud": False} | (options.get("config") or {})}


def figure(surface: Surface, in_3d: bool) -> Figure:
    """A surface as a Plotly figure, with its notes below it."""
    chart = views.main_chart(surface)
    drawn = mesh.draw(surface) if in_3d and chart.field else interactive.draw(chart, surface.analysis.display)
    return captioned(drawn, chart)


def captioned(drawn: interactive.Json, chart: Chart) -> Figure:
    """A drawn chart as a Plotly figure, with its caption below it."""
    result = Figure(drawn)
    if chart.caption:
        lines = [interactive.escape(line) for line in textwrap.wrap(chart.caption, CAPTION_LETTERS)]
        note = {"text": "<br>".join(lines), "align": "left", "xref": "paper", "yref": "paper", "showarrow": False}
        result.add_annotation(**note, x=0, y=0, yshift=-46, xanchor="left", yanchor="top")
        result.update_layout(margin_b=58 + 14 * len(lines))
    return result

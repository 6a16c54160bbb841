"""A model's diagnostic charts and tables, computed only while their panel is open."""

from typing import Any

from dash import Dash, Output

from bfsurface.web.callbacks import message, tell_page
from bfsurface.web.context import Context
from bfsurface.web.jobs import JobQueue
from bfsurface.web.panels import downloads


def register(app: Dash, pool: JobQueue) -> None:
    """Draws the charts, and offers each table as a download."""

    @app.callback(Output("downloads", "children"), message(app, "checks"))
    def checks(sent: dict[str, Any]) -> list[Any]:
        context = Context(sent, pool)
        model, prior, threshold = context.analysis.model, context.analysis.prior, context.analysis.threshold
        grid = {axis.name: axis.grid(context.analysis.points) for axis in context.analysis.axes}
        tell_page(figures={"checks": context.draw(model.diagnostics(prior, grid, threshold))})
        return downloads(context.analysis)

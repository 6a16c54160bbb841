"""A result pasted from a paper, and the models that can open it."""

from typing import Any

from dash import Dash, Output, html

from bfsurface import models
from bfsurface.analysis import links
from bfsurface.web.callbacks import message
from bfsurface.web.context import PageRequest
from bfsurface.web.controls import link
from bfsurface.web.jobs import JobQueue

HINT = "Not recognised. Try t(38) = 2.41, r(62) = -.86, b = 0.4, SE = 0.1 or 9/10."


def register(app: Dash, pool: JobQueue) -> None:
    """Lists each reading of the pasted text as a link."""

    @app.callback(Output("readings", "children"), message(app, "paste"))
    def readings(sent: dict[str, Any]) -> list[Any]:
        text = PageRequest(**sent).text
        items = [
            html.Li(link(f"{kind.title}: {reading.label}", links.typed(kind.name, reading.inputs)))
            for kind in map(models.find, models.names())
            for reading in kind.readings(text)
        ]
        if not items:
            return [html.P(HINT, className="help")] if text.strip() else []
        question = html.P("Which is it?" if len(items) > 1 else "Open it as:", className="help")
        return [question, html.Ul(items, className="links")]

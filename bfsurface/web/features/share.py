"""The Share dialog: what the link holds, and storing data that is too long for one."""

from typing import Any

from dash import Dash, Output, html

from bfsurface.analysis import links
from bfsurface.web.callbacks import message, tell_page
from bfsurface.web.context import Context
from bfsurface.web.controls import button
from bfsurface.web.jobs import JobQueue
from bfsurface.web.page import share_link

TOO_LONG = (
    "The data part is too long for a link. If you go on, it is stored on this server for good, under an "
    "unguessable id, and anyone with the link can read it."
)


def register(app: Dash, pool: JobQueue) -> None:
    """Fills the dialog while it is open, and stores the data when the author agrees."""

    @app.callback(Output("sharing", "children"), message(app, "share"))
    def explain(sent: dict[str, Any]) -> list[Any]:
        context = Context(sent, pool)
        text = f"The link holds your prior, the view and {context.analysis.model.source.contains}."
        if links.fits(context.analysis):
            return [html.P(f"{text} Nothing is stored on this server, and it opens on any deployment of bfsurface.")]
        if share_link(context.page, context.analysis):
            return [
                html.P(f"{text} The data part is stored on this server for good; anyone with the link can read it.")
            ]
        return [html.P(text), html.P(TOO_LONG), button("Store it and copy the link", "store", "primary")]

    @app.callback(message(app, "store"))
    def store(sent: dict[str, Any]) -> None:
        analysis = Context(sent, pool).analysis
        key = "" if links.fits(analysis) else links.store(analysis.model)
        tell_page(edits=[{"name": "stored", "value": key}], copy_link=True)

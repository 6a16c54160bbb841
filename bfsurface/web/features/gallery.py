"""The gallery of saved surfaces."""

from typing import Any

from dash import Dash, Output, html

from bfsurface.analysis import gallery, links
from bfsurface.web.callbacks import message
from bfsurface.web.controls import drop_zone, link
from bfsurface.web.jobs import JobQueue


def _card(entry: gallery.Entry) -> html.A:
    label = [html.Small(entry.model), html.H2(entry.title), html.P(entry.summary)]
    return link(label, links.typed(links.GALLERY, {"entry": entry.slug}), "card")


def register(app: Dash, pool: JobQueue) -> None:
    """Lists the entries as they are on disk, each time the gallery is opened."""

    @app.callback(Output("gallery", "children"), message(app, "gallery"))
    def cards(sent: dict[str, Any]) -> list[Any]:
        entries, damaged = gallery.entries()
        return [
            html.H1("Gallery"),
            html.P("Surfaces computed beforehand. They open at once, with no sampling.", className="subject"),
            html.Div([_card(entry) for entry in entries], className="cards"),
            *(html.P(text, className="banner warning") for text in damaged),
            drop_zone("Open a saved surface of your own", "Drop a .json file from Export here, or browse"),
        ]

"""The gallery of saved surfaces."""

from dataclasses import replace
from typing import Any
from urllib.parse import quote

import flask
from dash import Dash, Output, html

from bfsurface.analysis import gallery, links
from bfsurface.analysis import surface as surfaces
from bfsurface.plots import picture, views
from bfsurface.plots.theme import DARK, LIGHT
from bfsurface.web.callbacks import message
from bfsurface.web.controls import drop_zone, link
from bfsurface.web.jobs import JobQueue

PICTURE_POINTS = 41
THEMES = {"light": LIGHT, "dark": DARK}


def _card(entry: gallery.Entry) -> html.A:
    pictures = [html.Img(src=f"./_picture/{name}/{quote(entry.slug)}", alt="", className=name) for name in THEMES]
    label = [*pictures, html.Small(entry.model), html.H2(entry.title), html.P(entry.summary)]
    return link(label, links.typed(links.GALLERY, {"entry": entry.slug}), "card")


def register(app: Dash, pool: JobQueue) -> None:
    """Lists the entries as they are on disk, each time the gallery is opened."""

    @app.server.get(f"{app.config.routes_pathname_prefix}_picture/<any({', '.join(THEMES)}):theme>/<slug>")
    def card_picture(theme: str, slug: str) -> flask.Response:
        saved = gallery.open_entry(slug)
        small = replace(saved, vary=saved.vary[:2], points=min(saved.points, PICTURE_POINTS))
        content = picture.svg(views.main_chart(surfaces.compute(small)), small.display, THEMES[theme])
        return flask.Response(content, mimetype="image/svg+xml")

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

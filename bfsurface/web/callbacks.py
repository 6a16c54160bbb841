"""How a Dash callback hears from the page and speaks to it. The browser's side is assets/callbacks.js.

A callback's Input is `message(app, name)`, and its argument a `PageRequest` as JSON. The message is sent when a
`button(label, name)` is pressed, and whenever the state settles while an element with `data-callback=name` is in view:
a dialog or details element counts only while it is open.
"""

from typing import Any

import dash
from dash import html

from bfsurface.web.page import problem

MESSAGE, REPLY = "data-message", "data-reply"


def message(app: dash.Dash, name: str) -> dash.Input:
    """The Input for messages of this name. A hidden element carries them: `dcc.Store` would delay the first paint."""
    app.layout.children.append(html.Div(id=f"{name}-message", hidden=True))
    app.clientside_callback(dash.ClientsideFunction("page", "receive"), dash.Input(f"{name}-message", REPLY))
    return dash.Input(f"{name}-message", MESSAGE)


def tell_page(**reply: Any) -> None:
    """From within a callback, sends what an Output cannot: `edits`, `figures` by the id of their holder, `copy_link`.

    The page ignores figures if its state has changed since the message, and edits if it has opened something else.
    """
    (sent,) = dash.ctx.inputs.values()
    reply |= {name: sent.get(name) for name in ("edition", "serial")}
    dash.set_props(dash.ctx.triggered_id, {REPLY: reply})


def on_error(error: Exception) -> None:
    """Shows a callback's failure on the page."""
    tell_page(**problem(error))

"""The buttons that start and cancel a slow fit."""

import secrets
from typing import Any

from dash import Dash

from bfsurface.web import jobs
from bfsurface.web.callbacks import message, tell_page
from bfsurface.web.context import PageRequest


def register(app: Dash, pool: jobs.JobQueue) -> None:
    """A fit starts when a state with a `run` is resolved. Cancel is also sent when the tab opens something else."""

    @app.callback(message(app, "run"))
    def run(sent: dict[str, Any]) -> None:
        if (state := PageRequest(**sent).state) and not state.running:
            tell_page(edits=[{"name": "run", "value": secrets.token_hex(16)}])

    @app.callback(message(app, "cancel"))
    def cancel(sent: dict[str, Any]) -> None:
        if (state := PageRequest(**sent).state) and state.run and state.running:
            jobs.cancel(state.run)
            tell_page(edits=[{"name": "run"}])

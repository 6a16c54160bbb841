"""Builds the Dash app, and serves it."""

import contextlib
import logging
import os
import re
import threading
import time
import webbrowser
from importlib import metadata
from pathlib import Path
from typing import Any

import dash
import waitress

from bfsurface.errors import InputError
from bfsurface.storage.stores import UPLOADS
from bfsurface.web import jobs, routes
from bfsurface.web.layout import layout

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="ASSETS/icon.svg">{%css%}
<link id="plotly" rel="preload" as="script" fetchpriority="low" href="PLOTLY"></head>
<body>{%app_entry%}<noscript>bfsurface needs JavaScript.</noscript>{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def _assets() -> Path:
    """A wheel has them beside this file, and a checkout at its top."""
    packaged = Path(__file__).parent / "assets"
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "assets"


class App(dash.Dash):
    def interpolate_index(self, *args: Any, **parts: Any) -> str:
        """Without the components that the page does not use, and without Dash's polyfill for Internet Explorer, which
        swaps string methods for slow ones under Plotly."""
        unused = r'<script src="[^"]*/(polyfill@|dcc/|dash_table/)[^>]*></script>'
        return re.sub(unused, "", super().interpolate_index(*args, **parts))


def create_app() -> dash.Dash:
    app = App(
        __name__,
        title="bfsurface",
        update_title=None,
        assets_folder=str(_assets()),
        compress=True,
        health_endpoint="healthz",
        enable_mcp=False,
    )
    plotly = app.get_relative_path(f"/_plotly/{metadata.version('plotly')}.js")
    app.index_string = INDEX.replace("ASSETS/", app.get_asset_url("")).replace("PLOTLY", plotly)
    app.layout = layout()
    pool = jobs.JobQueue()
    app.clientside_callback(dash.ClientsideFunction("page", "start"), dash.Input("page", "id"))
    app.server.register_blueprint(
        routes.blueprint(pool, " ".join(app.csp_hashes())), url_prefix=app.config.routes_pathname_prefix
    )
    threading.Thread(target=_sweep, daemon=True).start()
    return app


def _sweep() -> None:
    """Uploads leave the disk when they expire, even on a server that nobody visits."""
    while True:
        with contextlib.suppress(OSError):
            UPLOADS.sweep()
            jobs.sweep()
        time.sleep(600)


def serve(
    host: str = "127.0.0.1",
    port: int = int(os.environ.get("PORT", 8050)),
    browse: bool = False,
    app: dash.Dash | None = None,
) -> None:
    app = app or create_app()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = waitress.create_server(
            app.server,
            host=host,
            port=port,
            threads=8,
            connection_limit=500,
            max_request_body_size=routes.MOST_UPLOAD_BYTES,
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "no such host"
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}. Try another --port or --host.") from None
    address = f"http://{host}:{getattr(server, 'effective_port', port)}{app.config.routes_pathname_prefix}"
    print(f"bfsurface is at {address} (Ctrl-C stops it)", flush=True)
    if browse:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    server.run()

"""Check a manuscript. It is the request's whole body, since a form's files are spooled to disk, and is kept nowhere."""

import logging
import threading
import traceback
from typing import Any

import flask
from dash import Dash

from bfsurface import manuscripts
from bfsurface.errors import InputError
from bfsurface.models.base import Budget
from bfsurface.studies import Study
from bfsurface.web.jobs import JobQueue
from bfsurface.web.studies.replies import saved
from bfsurface.web.unspooled import CONFIDENTIAL_PATH

AT_ONCE = 2


def register(app: Dash, pool: JobQueue) -> None:
    """Answers with the study of the manuscript's tests. Of a file's name, only its suffix is ever sent."""
    turns = threading.Semaphore(AT_ONCE)

    @app.server.post(f"{app.config.routes_pathname_prefix}{CONFIDENTIAL_PATH}/<suffix>")
    def check_manuscript(suffix: str) -> tuple[dict[str, Any], dict[str, str]]:
        if not turns.acquire(blocking=False):
            raise InputError("The server is checking other manuscripts. Try again in a few seconds.")
        try:
            flask.request.max_content_length = manuscripts.MOST_BYTES
            return saved(_checked(flask.request.get_data(cache=False), suffix)), {"Cache-Control": "no-store"}
        finally:
            turns.release()


def _checked(raw: bytes, suffix: str) -> Study:
    """A fault is logged without its message, which could quote the manuscript."""
    try:
        return manuscripts.check_file(raw, f".{suffix}", Budget.PAGE)
    except InputError:
        raise
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger(__name__).error("A manuscript's check failed with %s\n%s", type(error).__name__, frames)
        raise InputError("The server failed on this manuscript, which is a fault in bfsurface.") from None

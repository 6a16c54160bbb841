"""The work on a study that may be too long for a request. Each takes and gives text, so that a job can do it."""

import base64
import json

from bfsurface import models
from bfsurface.analysis.loading import Inputs
from bfsurface.report.study import writer
from bfsurface.studies import document
from bfsurface.studies.every_term import every_term
from bfsurface.studies.results import open_rows
from bfsurface.web import data


def fit_terms(text: str) -> str:
    """The saved study of every term, for JSON with a model, its words, a table, the inputs given and settings."""
    asked = json.loads(text)
    kind, key = models.find(asked["model"]), asked["table"] and data.TableKey.from_json(asked["table"])
    inputs = Inputs(kind, data.table(key) if key else None, asked["given"])
    return document.write(every_term(models.build(kind, asked["words"]), inputs, asked["settings"])).decode()


def write_file(text: str) -> str:
    """A study's file in base64, for JSON with the saved study and an extension."""
    asked = json.loads(text)
    study = document.read(asked["study"].encode())
    return base64.b64encode(writer(asked["extension"])(study, open_rows(study))).decode()


TASKS = {task.__name__: task for task in (fit_terms, write_file)}

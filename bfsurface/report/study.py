"""A study as a file: its supplement, its table, its saved form or its figure."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.report.spreadsheet import table_csv
from bfsurface.studies import Study, document
from bfsurface.studies.forest import forest_chart
from bfsurface.studies.overview import PLAIN
from bfsurface.studies.results import RowResult

Writer = Callable[[Study, Sequence[RowResult]], bytes]


def _csv(_: Study, results: Sequence[RowResult]) -> bytes:
    rows = [result.to_dict() for result in results]
    return table_csv({name: np.array([row[name] for row in rows], dtype=object) for name in (rows[0] if rows else ())})


def _figure(extension: str, study: Study, results: Sequence[RowResult]) -> bytes:
    from bfsurface.plots import printed

    return printed.render(forest_chart(results, study.title), PLAIN, extension)


def _supplement(extension: str, study: Study, results: Sequence[RowResult]) -> bytes:
    from bfsurface.report.supplement import contents, write

    return write(contents.of_study(study, results), extension)


WRITERS: dict[str, Writer] = {
    "html": partial(_supplement, "html"),
    "pdf": partial(_supplement, "pdf"),
    "csv": _csv,
    "json": lambda study, _: document.write(study),
    "svg": partial(_figure, "svg"),
    "png": partial(_figure, "png"),
}


def writer(extension: str) -> Writer:
    """What makes the content of a file with this extension, as people write it."""
    if (kind := extension.lower().removeprefix(".")) not in WRITERS:
        raise InputError(f"A study's file must end in one of {', '.join(WRITERS)}, not {quoted(extension)}.", "out")
    return WRITERS[kind]

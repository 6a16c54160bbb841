"""A surface as a file: its grid, a saved surface, a report or a figure."""

from dataclasses import replace
from typing import NamedTuple

from bfsurface.analysis.surface import Surface
from bfsurface.errors import InputError, quoted
from bfsurface.report.reproduce import recipes
from bfsurface.report.spreadsheet import grid_csv, remark_column, table_csv

__all__ = ["FORMATS", "Format", "checked", "export", "recipes", "remark_column", "table_csv"]


class Format(NamedTuple):
    """An export's name in the menu, and its media type."""

    label: str
    media_type: str


FORMATS = {
    "html": Format("Report (HTML)", "text/html"),
    "pdf": Format("Figure (PDF)", "application/pdf"),
    "svg": Format("Figure (SVG)", "image/svg+xml"),
    "png": Format("Figure (PNG)", "image/png"),
    "csv": Format("Grid (CSV)", "text/csv"),
    "json": Format("Saved surface (JSON)", "application/json"),
}


def checked(extension: str) -> str:
    """The key in `FORMATS` for an extension as people write it."""
    if (kind := extension.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"The file's extension must be one of {', '.join(FORMATS)}, not {quoted(extension)}.", "out")
    return kind


def export(surface: Surface, extension: str) -> bytes:
    """The content of the file with this extension. Each format imports only the libraries that it needs.

    A figure shows the analysis's view, and in a reader's analysis marks the author's prior too.
    """
    if (kind := checked(extension)) == "csv":
        return grid_csv(surface)
    if (model := surface.analysis.model).rows:
        surface = replace(surface, analysis=replace(surface.analysis, model=replace(model, rows={})))
    if kind == "json":
        from bfsurface.analysis.saving import saved_json
        from bfsurface.verdict import judge

        return saved_json(surface, judge(surface).judgement.fields())
    if kind == "html":
        from bfsurface.report.report import report_html

        return report_html(surface)
    from bfsurface.report.figure import journal_figure

    return journal_figure(surface, kind)

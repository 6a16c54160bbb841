"""A surface as a file: its grid, a saved surface, a supplement or a figure."""

from dataclasses import replace
from typing import NamedTuple

from bfsurface.analysis.surface import Surface
from bfsurface.errors import InputError, quoted
from bfsurface.report.reproduce import recipes
from bfsurface.report.spreadsheet import grid_csv, remark_column, table_csv

__all__ = ["FORMATS", "Format", "checked", "export", "recipes", "remark_column", "supplement_format", "table_csv"]


class Format(NamedTuple):
    """An export's name in the menu, and its media type."""

    label: str
    media_type: str


SUPPLEMENT_PDF = "supplement.pdf"  # A surface's plain "pdf" is its figure.
FORMATS = {
    "html": Format("Supplement (HTML)", "text/html"),
    SUPPLEMENT_PDF: Format("Supplement (PDF)", "application/pdf"),
    "pdf": Format("Figure (PDF)", "application/pdf"),
    "svg": Format("Figure (SVG)", "image/svg+xml"),
    "png": Format("Figure (PNG)", "image/png"),
    "csv": Format("Grid (CSV)", "text/csv"),
    "json": Format("Saved surface (JSON)", "application/json"),
}


def checked(extension: str) -> str:
    """The key in `FORMATS` for an extension as people write it."""
    if (kind := extension.lower().removeprefix(".")) not in FORMATS:
        known = ", ".join(name for name in FORMATS if name != SUPPLEMENT_PDF)
        raise InputError(f"The file's extension must be one of {known}, not {quoted(extension)}.", "out")
    return kind


def supplement_format(extension: str) -> str:
    """The key in `FORMATS` for the supplement with this extension."""
    if not (kind := {"html": "html", "pdf": SUPPLEMENT_PDF}.get(extension.lower().removeprefix("."))):
        raise InputError(f"A supplement's file must end in .html or .pdf, not {quoted(extension)}.", "out")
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
    if kind in ("html", SUPPLEMENT_PDF):
        from bfsurface.report.supplement import contents, write

        return write(contents.of_surface(surface), kind.removeprefix("supplement."))
    from bfsurface.report.figure import journal_figure

    return journal_figure(surface, kind)

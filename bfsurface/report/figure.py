"""The surface as a figure that needs no other text to be understood."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure

from bfsurface.analysis.attribution import author_marker, remarks
from bfsurface.analysis.surface import Surface
from bfsurface.plots import mesh, printed, printed_mesh, views
from bfsurface.plots.priors import Prior
from bfsurface.report.captions import for_readers, label_for, reworded, settings, surface_caption


def journal_figure(surface: Surface, extension: str) -> bytes:
    """The analysis's view with a full caption, as PDF, SVG or PNG."""
    analysis, about = surface.analysis, surface.analysis.model.describe()
    body, caption = _view(surface, author_marker(analysis))
    tested = f"H₁: {about.h1}; H₀: {about.h0}. Data: {about.data}. Prior: {about.prior}."
    return printed.page(body, analysis.title, " ".join([*remarks(analysis), tested, reworded(caption)]), extension)


def _view(surface: Surface, author: Prior | None) -> tuple[Callable[[Figure], printed.Body], str]:
    """What draws the view, and what the caption says of it. A view that the analysis lacks gives way to the surface."""
    analysis, main = surface.analysis, views.main_chart(surface, author=author)
    charts, caption = [main], surface_caption(surface, main)
    if analysis.view == "mesh" and main.field:
        shape = mesh.relief(surface, author)
        shape = replace(shape, markers=[(replace(at, label=label_for(at.label)), z) for at, z in shape.markers])
        body = partial(printed_mesh.body, shape=shape, chart=main, display=analysis.display)
        return body, f"{caption} The grey frame is at a Bayes factor of 1."
    if analysis.view == "compare" and views.comparable(analysis):
        charts = list(views.comparison_charts(analysis))
        caption = f"{charts[-1].caption} Chosen prior: {settings(analysis, analysis.model.hyperparameters)}."
    elif analysis.view == "error":
        error = views.error_chart(surface)
        charts, caption = [error] if error.layers else [], f"{error.title} {error.caption}".strip()
    return partial(printed.panels, charts=list(map(for_readers, charts)), display=analysis.display), caption

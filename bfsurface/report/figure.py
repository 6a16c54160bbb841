"""The surface as a figure that needs no other text to be understood."""

from dataclasses import replace

from bfsurface.analysis.surface import Surface
from bfsurface.plots import printed, views
from bfsurface.report.captions import for_readers, surface_caption


def journal_figure(surface: Surface, extension: str) -> bytes:
    """The main chart with a full caption, as PDF, SVG or PNG."""
    chart = views.main_chart(surface)
    analysis, about = surface.analysis, surface.analysis.model.describe()
    caption = f"H₁: {about.h1}; H₀: {about.h0}. Data: {about.data}. Prior: {about.prior}. "
    caption += surface_caption(surface, chart)
    chart = replace(for_readers(chart), title=analysis.title, caption=caption)
    return printed.render(chart, analysis.display, extension)

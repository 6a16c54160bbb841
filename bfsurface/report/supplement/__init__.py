"""The supplement: a study or one analysis as a live HTML file or a PDF, which need no server and no bfsurface.

`contents` says what it holds, in the records of `blocks`; `page` and `pdf` set those. `live` has what the sliders show.
"""

from bfsurface.report.supplement.blocks import Supplement


def write(supplement: Supplement, extension: str) -> bytes:
    """The content of the "html" or the "pdf" file."""
    if extension == "pdf":
        from bfsurface.report.supplement.pdf import pdf

        return pdf(supplement)
    from bfsurface.report.supplement.page import page

    return page(supplement)

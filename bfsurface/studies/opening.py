"""From a link or a saved file to its study, if it is one."""

from bfsurface.analysis.links import looks_like_link
from bfsurface.storage.files import read_input
from bfsurface.studies import document, links
from bfsurface.studies.records import Study


def open_study(source: str) -> Study | None:
    """The study behind a link or in a file, or None if that is something else, such as one analysis."""
    if looks_like_link(source):
        return links.read(source) if links.is_study(source) else None
    content = read_input(source)
    return document.read(content) if document.is_study(content) else None

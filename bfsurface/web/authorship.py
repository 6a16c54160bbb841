"""Whose view a tab shows: its visitor's own, the author's of a link, or a reader's who passed that link on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from bfsurface.analysis import Analysis, gallery, links
from bfsurface.analysis.attribution import author_marker, changes, is_readers, same_prior
from bfsurface.analysis.settings import TEXTS
from bfsurface.errors import InputError
from bfsurface.web import opening
from bfsurface.web.jobs import JobQueue
from bfsurface.web.page import resolve
from bfsurface.web.state import State

YOURS, AUTHORS, READERS = "your", "the author's", "the reader's"


@dataclass(frozen=True)
class AuthorComparison:
    """The analysis on show, compared with the one in the signed link that opened it.

    `whose` says whose prior it has. It is `unchanged` if only its tab or its texts are not the author's, and
    `passed_on` if the link was a reader's. The analysis has an `author` of its own once a link of it would need one.
    """

    analysis: Analysis
    author: Analysis | None = None
    whose: str = YOURS
    unchanged: bool = False
    passed_on: bool = False

    @property
    def marker(self) -> Mapping[str, float] | None:
        """The author's prior, if it lies elsewhere on this surface."""
        return author_marker(self.analysis)

    @property
    def log_bf(self) -> float | None:
        """The author's log Bayes factor, if it is for the same data under another prior or test."""
        if not self.author or same_prior(self.analysis, self.author) or "data" in changes(self.analysis, self.author):
            return None
        return float(self.author.own.masked)


def compare(analysis: Analysis, state: State, pool: JobQueue) -> AuthorComparison:
    """How the analysis of this state differs from those of the link that it was opened from."""
    analysis = replace(analysis, altered=state.altered)
    if gallery.is_replaced(analysis) or not (author := _linked(state.author, state, pool)):
        return AuthorComparison(analysis)
    reader = _linked(state.reader, state, pool)
    whose = AUTHORS if same_prior(analysis, author) else READERS if reader and same_prior(analysis, reader) else YOURS
    whose = READERS if whose == AUTHORS and is_readers(author) else whose
    texts = {item.name: getattr(author, item.name) for item in TEXTS}
    unchanged = replace(analysis, view=author.view, **texts).request == author.request
    same_source = analysis.model.source == author.model.source
    if same_source and changes(analysis, author) and links.holds_author(both := replace(analysis, author=author)):
        analysis = both
    return AuthorComparison(analysis, author, whose, unchanged, passed_on=bool(reader))


def _linked(link: str | None, state: State, pool: JobQueue) -> Analysis | None:
    with suppress(InputError):
        if link:
            return resolve(opening.from_link(link).model_copy(update={"run": state.run}), pool).analysis
    return None

"""Several analyses as one: a paper's tests, or every term of a regression."""

from bfsurface.studies.records import MOST_ROWS, Study, StudyRow

__all__ = ["MOST_ROWS", "Study", "StudyRow"]

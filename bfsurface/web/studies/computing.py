"""A study's numbers, computed so that it never holds the server: a little in each request, by few requests at once."""

import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from bfsurface.analysis import gallery
from bfsurface.errors import InputError
from bfsurface.models.base import Budget
from bfsurface.studies import Study, StudyRow
from bfsurface.studies.results import RowResult, open_rows, too_slow
from bfsurface.web.jobs import JobQueue, Unfinished

AT_ONCE = 2  # requests, of the eight that a server process answers
SLICE = 1.5  # seconds after which a request reports its progress
LARGE_ROW = 20_000  # characters

_turns = threading.Semaphore(AT_ONCE)


def _result(row: StudyRow, revision: Hashable) -> RowResult:
    return RowResult.of(row)


_small, _large = lru_cache(maxsize=400)(_result), lru_cache(maxsize=4)(_result)


@contextmanager
def turn() -> Iterator[None]:
    """A turn at computing. A request that finds none is told to ask again, so that it holds no thread meanwhile."""
    if not _turns.acquire(blocking=False):
        raise Unfinished(0, "Waiting for other visitors' studies")
    try:
        yield
    finally:
        _turns.release()


def opened(row: StudyRow) -> RowResult:
    """The row's result, from memory if it is there."""
    size = sum(len(text) for each in (row, *row.answers) if each.request for _, text in each.request.words)
    return (_large if size > LARGE_ROW else _small)(row, row.request and gallery.revision(row.request.model))


def computed(study: Study, pool: JobQueue, run: str, done: int) -> Iterator[RowResult]:
    """Each row's result with its verdict. Raises `Unfinished` when time is up, but only past the `done` rows."""
    start = time.monotonic()
    for index, result in enumerate(open_rows(study, Budget.PAGE, opened)):
        elapsed, stage = time.monotonic() - start, f"Test {index + 1} of {len(study.rows)}"
        if elapsed > Budget.PAGE:
            raise too_slow(Budget.PAGE)
        if elapsed > SLICE and index > done:
            raise Unfinished(index / len(study.rows), stage)
        try:
            if result.analysis and not result.analysis.model.prepared:
                pool.prepare(run, result.analysis.model)
            result.verdict  # noqa: B018
        except Unfinished as fit:
            raise Unfinished((index + fit.fraction) / len(study.rows), f"{stage}: {fit.stage}") from None
        except InputError as error:
            result = RowResult(result.row, failure=str(error))
        yield result

"""Lists of rows and names, as notes and errors give them."""

import re
from collections.abc import Sequence

import numpy as np

from bfsurface.errors import quoted
from bfsurface.text.grammar import join_words, plural


def _joined(shown: list[str], count: int) -> str:
    if count > len(shown):
        shown = [*shown, f"{count - len(shown):,} more"]
    return join_words(shown)


def name_list(names: Sequence[str], most: int = 20) -> str:
    """The first names in quotation marks, and how many more there are."""
    return _joined([quoted(name) for name in names[:most]], len(names))


def list_text(items: Sequence[str]) -> str:
    """The items as an input that takes a list is typed."""
    return ",".join(re.sub(r"([\\,])", r"\\\1", item) for item in items)


def row_ranges(rows: np.ndarray) -> list[str]:
    """The rows as keep_rows and drop_rows take them, with runs as in 63-65."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def row_list(rows: Sequence[int] | np.ndarray, count: int = 0) -> str:
    """As in "rows 3, 5 and 8". `count` is how many there are, if only the first are given."""
    return f"{plural('row', len(rows))} " + _joined([str(row) for row in rows[:8]], count or len(rows))

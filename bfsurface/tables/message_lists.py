"""Lists of rows and names, as notes and errors give them."""

from collections.abc import Sequence

import numpy as np

from bfsurface.errors import quoted
from bfsurface.text.grammar import join_words, plural


def _joined(shown: list[str], count: int) -> str:
    if count > len(shown):
        shown = [*shown, f"{count - len(shown):,} more"]
    return join_words(shown)


def name_list(names: Sequence[str], most: int = 20) -> str:
    return _joined([quoted(name) for name in names[:most]], len(names))


def row_list(rows: Sequence[int] | np.ndarray) -> str:
    return f"{plural('row', len(rows))} " + _joined([str(row) for row in rows[:8]], len(rows))


def left_out(rows: Sequence[int] | np.ndarray, reason: str) -> list[str]:
    """The note for rows left out, or no note if there are none."""
    return [f"Left out {row_list(rows)}: {reason}."] if len(rows) else []

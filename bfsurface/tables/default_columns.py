"""The columns that a model may take unasked: every numeric one that was measured, and none that tells rows apart."""

import re
from collections.abc import Collection

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.tables.cells import name_key
from bfsurface.tables.column import TableColumn
from bfsurface.tables.message_lists import name_list
from bfsurface.tables.table import Table

_THING = r"(?:row|obs|observation|case|record|run|job|subject|subj|participant|patient|person|respondent|student)"
_IDENTIFIER = re.compile(rf"(?:.+ )?id|{_THING} ?(?:id|no|nr|num|number|names?|#)?|#|level 0")
_EITHER = {"index", "idx", "no", "nr", "num", "number", "task"}  # An identifier only if no value repeats.
_FEWEST_COUNTED = 5


def other_numbers(table: Table, besides: Collection[str], name: str) -> tuple[list[str], list[str]]:
    """The default for the input `name`: the numeric columns but `besides`, and notes on those that were passed over."""
    has_names = not all(map(_is_unnamed, table.columns))
    columns = [table._columns[own] for own in table.numeric if own not in besides]
    marks = [column.name for column in columns if _identifies(column, has_names)]
    sparse = [column.name for column in columns if 2 * np.isnan(column.numbers.values).sum() > table.count]
    reasons = {"it identifies the rows": marks, "it is mostly empty": sparse}
    kept = [column for column in columns if column.name not in {*marks, *sparse}]
    for column in kept if len(kept) > 1 else ():
        if (counts := _counts_up(column)) or (name_key(column.name) in _EITHER and _is_whole(column)):
            why = "counts up row by row, so it may only number the rows" if counts else "may be a count or a label"
            advice = f"Name the columns to use in {name}, with or without it."
            raise InputError(f"Column {quoted(column.name)} {why}. {advice}", name)
    notes = [f"Not among the {name}, as {why}: {name_list(names)}." for why, names in reasons.items() if names]
    return [column.name for column in kept], notes


def _is_unnamed(name: str) -> bool:
    """Whether it is what we, readr or pandas call a column without a name."""
    return bool(re.fullmatch(r"(?:column |\.\.\.|Unnamed: )\d+", name))


def _identifies(column: TableColumn, has_names: bool) -> bool:
    """Whether it holds whole numbers under a name such as ID, or under none, as R's and pandas' row names do."""
    key = name_key(re.sub(r"(?<=[a-z])I[dD]$", " id", column.name))
    named = _IDENTIFIER.fullmatch(key) or (has_names and _is_unnamed(column.name))
    named = named or (key in _EITHER and len(np.unique(column.numbers.values)) == len(column.cells))
    return bool(named) and _is_whole(column)


def _is_whole(column: TableColumn) -> bool:
    return not (abs(np.modf(column.numbers.values)[0]) > 0).any()


def _counts_up(column: TableColumn) -> bool:
    """Whether it rises by whole steps, and mostly by 1: some rows may have been deleted."""
    values = column.numbers.values
    if len(values) < _FEWEST_COUNTED or not (np.isfinite(values).all() and _is_whole(column)):
        return False
    return bool((values[1:] > values[:-1]).all() and np.mean(values[1:] == values[:-1] + 1) > 0.5)

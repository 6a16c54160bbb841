"""Turn the cells below the header into a table: name the columns and leave out the rows that are not data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bfsurface.errors import InputError
from bfsurface.tables.cells import cell_text
from bfsurface.tables.column import TableColumn
from bfsurface.tables.header import Header
from bfsurface.tables.message_lists import left_out
from bfsurface.tables.non_data_rows import FINDERS
from bfsurface.tables.table import Table
from bfsurface.tables.totals import find_totals


def data_rows(header: Header, cells: Sequence[np.ndarray]) -> tuple[list[TableColumn], np.ndarray, list[str]]:
    """The columns, row numbers and notes that remain without empty rows and stray ones."""
    count = len(cells[0])
    names = (*header.names, *[""] * len(cells))
    columns = [TableColumn(name, column, header.mark) for name, column in zip(names, cells, strict=False)]
    rows = np.arange(header.start + 1, header.start + 1 + count)
    columns, rows = _without(_empty_rows(columns), columns, rows)
    notes = list(header.notes)
    for reason, find in FINDERS.items():
        found = find(columns, rows)
        notes += left_out(rows[found], reason)
        columns, rows = _without(found, columns, rows)
    return columns, rows, notes


def build_table(columns: list[TableColumn], rows: np.ndarray, notes: Sequence[str] = ()) -> Table:
    """The table of these columns, without totals rows and without columns that have neither name nor values."""
    columns = [column for column in columns if column.name or any(map(cell_text, column.distinct[1]))]
    if not (columns and len(rows)):
        raise InputError("The table has no rows of data. It needs a row of column names with rows of data below.")
    totals = np.flatnonzero(find_totals(columns, len(rows)))
    notes = [*notes, *left_out(rows[totals], "a totals row" if len(totals) == 1 else "totals rows")]
    columns, rows = _without(totals, columns, rows)
    named: dict[str, TableColumn] = {}
    given = {column.name for column in columns}
    for position, column in enumerate(columns, 1):
        name = column.name or f"column {position}"
        while name in named or (name != column.name and name in given):
            name += f" (column {position})"
        if column.name in named and len(notes) < 10:
            notes.append(f"More than one column is called {column.name}; a later one is {name}.")
        named[name] = column if name == column.name else replace(column, name=name)
    return Table(named, rows, tuple(notes))


def _without(indices: np.ndarray, columns: list[TableColumn], rows: np.ndarray) -> tuple[list[TableColumn], np.ndarray]:
    if not len(indices):
        return columns, rows
    at_end = indices[0] == len(rows) - len(indices)
    kept = slice(indices[0]) if at_end else np.delete(np.arange(len(rows)), indices)
    return [column.take(kept) for column in columns], rows[kept]


def _empty_rows(columns: list[TableColumn]) -> np.ndarray:
    first, *others = sorted(columns, key=lambda column: column.has_text)
    empty = np.flatnonzero(first.blank())
    for column in others:
        empty = empty[column.blank(empty)]
    return empty

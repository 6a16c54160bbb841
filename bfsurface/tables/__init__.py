"""Tables as people save them, read into columns of numbers and labels. pandas is imported only once a table is read."""

from bfsurface.tables.column import Labels
from bfsurface.tables.default_columns import other_numbers
from bfsurface.tables.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES
from bfsurface.tables.reading import parse_table, read_table, stack_tables
from bfsurface.tables.table import Selection, Table

__all__ = [
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "Labels",
    "Selection",
    "Table",
    "other_numbers",
    "parse_table",
    "read_table",
    "stack_tables",
]

"""Tables as people save them, read into columns of numbers and labels. pandas is imported only once a table is read."""

from bfsurface.tables.categories import Labels
from bfsurface.tables.default_columns import other_numbers
from bfsurface.tables.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES
from bfsurface.tables.options import ReadingOptions
from bfsurface.tables.reading import parse_table, read_table, stack_tables
from bfsurface.tables.selection import Selection
from bfsurface.tables.table import Table
from bfsurface.tables.understanding import Understanding

__all__ = [
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "Labels",
    "ReadingOptions",
    "Selection",
    "Table",
    "Understanding",
    "other_numbers",
    "parse_table",
    "read_table",
    "stack_tables",
]

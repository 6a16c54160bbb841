"""JAGS's CODA files. A chain has an iteration and a value on each line, and the index gives each parameter's lines."""

import re
from collections.abc import Sequence

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.tables.column import TableColumn
from bfsurface.tables.limits import MAX_COLUMNS, check_size
from bfsurface.tables.table import Table

CHAIN = ("column 1", "column 2")
INDEX = ("CODA parameter", "first line", "last line")
NO_INDEX = (
    "These look like JAGS's CODA chains, which hold one or several parameters without their names. "
    "The index is missing: give CODAindex.txt together with the chains."
)
_ENTRY = re.compile(rb"([!-~]{1,200})[ \t]+(\d{1,9})[ \t]+(\d{1,9})")


def read_index(raw: bytes, filename: str) -> Table | None:
    """The index, if this is one. Read as any other text, b[1,2] would be split and a single line taken for names."""
    if not re.search(r"index[^/\\]*\.txt$", filename, re.IGNORECASE):
        return None
    entries = [_ENTRY.fullmatch(line.strip()) for line in raw.strip().split(b"\n", MAX_COLUMNS + 1)[: MAX_COLUMNS + 1]]
    if not all(entries):
        return None
    check_size(1, len(entries))
    names, first, last = zip(*((each[1].decode(), int(each[2]), int(each[3])) for each in entries if each), strict=True)
    if first != (1, *(end + 1 for end in last[:-1])) or min(np.subtract(last, first)) < 0:
        return None
    cells = np.array(names, object), np.array(first), np.array(last)
    return Table(dict(zip(INDEX, map(TableColumn, INDEX, cells), strict=True)), np.arange(1, len(names) + 1))


def is_chain(table: Table) -> bool:
    """Whether it is a chain, or several that were stacked without their index."""
    if table.columns not in (CHAIN, (*CHAIN, "chain")):
        return False
    first = [row[0] for row in table.preview(20)]
    return all(map(str.isdecimal, first)) and len(set(first)) == len(first)


def name_chains(tables: Sequence[Table]) -> Sequence[Table]:
    """With an index among the tables, each of the others with a column for each parameter."""
    chains = [table for table in tables if table.columns != INDEX]
    if len(chains) == len(tables):
        return tables
    if not chains or len(chains) + 1 < len(tables) or any(chain.columns != CHAIN for chain in chains):
        raise InputError("Give one CODA index together with its chains (CODAchain1.txt and so on), and no other file.")
    index = next(table for table in tables if table.columns == INDEX)
    return [_named(chain, index, len(chains)) for chain in chains]


def _named(chain: Table, index: Table, chains: int) -> Table:
    """A row for each iteration. A parameter that was thinned more, or monitored later, has gaps."""
    names, first, last = (index._columns[name].cells for name in INDEX)
    if chain.count != last[-1]:
        counts = f"The CODA index lists {last[-1]:,} lines, but a chain has {chain.count:,}"
        raise InputError(f"{counts}. It was cut short, or comes from another fit.")
    steps, values = (chain._columns[name].numbers.values for name in CHAIN)
    steps, rows = np.unique(steps, return_inverse=True)
    check_size(len(steps) * chains, len(names))
    columns = {}
    for name, lines in zip(names, map(slice, first - 1, last), strict=True):
        if (np.diff(rows[lines]) <= 0).any():
            raise InputError(f"The iterations of {quoted(name)} do not rise. Is the CODA index from another fit?")
        columns[name] = TableColumn(name, np.full(len(steps), np.nan))
        columns[name].cells[rows[lines]] = values[lines]
    return Table(columns, np.arange(1, len(steps) + 1))

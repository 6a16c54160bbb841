"""Find what stands among or below the data and is not data. Each finder gives the indices of such rows."""

import re

import numpy as np

from bfsurface.errors import InputError
from bfsurface.tables.cells import cell_text, folded, is_number, is_text
from bfsurface.tables.column import TableColumn
from bfsurface.tables.header import TOP_COLUMNS
from bfsurface.tables.totals import is_summary

_FOOTNOTE = re.compile(r"(?:notes?|sources?|n\.?b)(?:[:.]| -)|[*†‡]+ ?[^\W\d]|\(\d+ rows", re.IGNORECASE)
_MOST_FOOTNOTES, _MOST_GAPS, _MOST_TITLES, _MOST_RESULTS = 100, 100, 3, 30
_COMPARED = 5  # rows on either side of a gap
_RESULT = re.compile(r"(?:mean|average|median|sd|se|sem|variance) (?:of|for) .+|[tpfz][ -](?:value|test|statistic):?")
_SYMBOLS = {"t", "p", "f", "z", "r", "d", "df"}
Rows = list[list[str]]


class SeveralTables(InputError):
    """There is data here, but it cannot be told which is meant."""


def _texts(columns: list[TableColumn], index: int) -> list[str]:
    return [column.text(index) for column in columns[:TOP_COLUMNS]]


def _after_gaps(rows: np.ndarray) -> np.ndarray:
    return np.flatnonzero(rows[1:] > rows[:-1] + 1) + 1


def _second_table(columns: list[TableColumn], rows: np.ndarray) -> np.ndarray:
    """Everything from an empty row on, if perhaps a title, other names and rows of another shape follow it."""
    names = [folded(column.name) for column in columns[:TOP_COLUMNS]]
    for start in _after_gaps(rows)[-_MOST_GAPS:]:
        above = [_texts(columns, i) for i in range(max(0, start - _COMPARED), start)]
        block = [_texts(columns, i) for i in range(start, min(start + _MOST_TITLES + 1 + _COMPARED, len(rows)))]
        tops = enumerate(block[: _MOST_TITLES + 1])
        titles = next((i for i, row in tops if any(map(is_number, row)) or sum(map(is_text, row)) > 1), 0)
        row, *below = block[titles:]
        same = list(map(folded, row)) == names
        if not below or not (titles if same else _holds_names(above, row, below, names, bool(titles))):
            continue
        if not same and set(map(_shape, above)).isdisjoint(map(_shape, below)):
            return np.arange(start, len(rows))
        raise SeveralTables(
            f"Row {rows[start]} starts a second table, or has words in place of numbers. Keep one table to a sheet, "
            "or delete or correct that row to use all the rows as one."
        )
    return np.empty(0, int)


def _shape(row: list[str]) -> tuple[bool, ...]:
    return tuple(map(is_number, row))


def _holds_names(above: Rows, row: list[str], below: Rows, names: list[str], titled: bool) -> bool:
    """Whether the row is plainly names, and not data with a word in place of a number."""
    words = [cell for cell in row if is_text(cell)]
    valued = any(is_number(cell) and not cell.endswith("%") for cell in row)  # 25% can be the name of a quantile.
    recurs = any(is_text(cell) and cell in column for cell, *column in zip(row, *above, *below, strict=True))
    if valued or recurs or not any(_shape(below[0])) or not 1 < len(set(words)) == len(words):
        return False
    misplaced = sum(is_number(over) and is_text(cell) for over, cell in zip(above[-1], row, strict=True))
    reshaped = any(is_text(over) and is_number(under) for over, under in zip(above[-1], below[0], strict=True))
    known = any(folded(word) in names or (len(word) > 1 and is_summary(word)) for word in words)
    return bool(misplaced or reshaped) and misplaced + reshaped + titled + known > 1


def _repeated_headers(columns: list[TableColumn], rows: np.ndarray) -> np.ndarray:
    """Rows that repeat the names, as in files joined end to end."""
    named = [column for column in columns if is_text(column.name)]
    if not named or not all(column.has_text for column in named):
        return np.empty(0, int)
    codes, cells = named[0].distinct
    found = np.flatnonzero(np.array([folded(cell_text(cell)) == folded(named[0].name) for cell in cells])[codes])
    for column in named[1:5]:
        found = found[[folded(column.text(i)) == folded(column.name) for i in found.tolist()]]
    return found


def _footnotes(columns: list[TableColumn], rows: np.ndarray) -> np.ndarray:
    """Closing rows of text. A last data row with a typo or a gap must not pass for one."""
    start = len(rows)
    for i in range(len(rows) - 1, max(0, len(rows) - _MOST_FOOTNOTES), -1):
        texts, above = _texts(columns, i), _texts(columns, i - 1)
        filled = [text for text in texts if text]
        marked = bool(filled and _FOOTNOTE.match(filled[0]))
        if not filled or (any(map(is_number, filled)) and not (marked and ":" in filled[0])):
            break
        short = len(filled) < sum(map(bool, above))
        over = above[texts.index(filled[0])]
        alone = short and len(filled) == 1 and (is_number(over) or len(filled[0].split()) > len(over.split()) + 1)
        apart = rows[i] > rows[i - 1] + 1 and (short or " " in filled[0])
        if is_text(filled[0]) and (marked or alone or apart) and (any(map(is_number, above)) or (marked and short)):
            start = i
    return np.arange(start, len(rows))


def _results(columns: list[TableColumn], rows: np.ndarray) -> np.ndarray:
    """Rows below the table's only empty row that are all labelled as statistics, such as "Mean of A" or "p value"."""
    gaps = _after_gaps(rows)
    if len(gaps) != 1 or len(rows) - gaps[0] > min(_MOST_RESULTS, gaps[0]):
        return np.empty(0, int)
    seen = {folded(cell) for i in range(max(0, gaps[0] - _MOST_GAPS), gaps[0]) for cell in _texts(columns, i)}
    labels = [folded(next(filter(None, _texts(columns, i)), "")) for i in range(gaps[0], len(rows))]
    if seen.intersection(labels) or len(set(labels)) < len(labels):
        return np.empty(0, int)
    # A label such as "t" or "Max" may well be a group's or a person's, unless it keeps surer company.
    sure = [bool(_RESULT.fullmatch(label)) for label in labels]
    likely = all(is_summary(label) or label in _SYMBOLS or _RESULT.fullmatch(label) for label in labels)
    if likely and (any(sure) or ("p" in labels and len(labels) > 1)):
        return np.arange(gaps[0], len(rows))
    if any(sure):
        raise SeveralTables(
            f"Row {rows[gaps[0] + sure.index(True)]} looks like a result, but other rows below the empty row look like "
            "data. Move the results to another sheet."
        )
    return np.empty(0, int)


FINDERS = {
    "a second table": _second_table,
    "the column names again": _repeated_headers,
    "text below the table": _footnotes,
    "results below the table": _results,
}

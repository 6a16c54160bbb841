"""Find the rows that sum up other rows, without mistaking a group called "total" or a person called Max for one."""

import re

import numpy as np

from bfsurface.tables.cells import cell_text, is_text
from bfsurface.tables.column import TableColumn

_SUM = r"(?:grand |sub-?)?totals?|sum|overall|summe|gesamt|totale|totaal|somme|suma|Σ|合計|合计|итого"
_MEAN = r"(?:grand |overall |weighted )?(?:means?|averages?|avg\.?)|mittelwert|moyenne|promedio"
_ENDING = r"(?: ?\(.{0,40}\)| all| général)? ?:?"
_IS_SUM, _IS_MEAN = (re.compile(rf"(?:{words}){_ENDING}", re.IGNORECASE) for words in (_SUM, _MEAN))
_TOTAL = re.compile(rf"(?:.{{1,40}} )?(?:{_SUM}|{_MEAN}){_ENDING}|total .{{1,40}}", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?:all|n|m|count|median|min(?:imum)?|max(?:imum)?|range|var(?:iance)?|s\.?[de]|sem|std"
    r"|(?:std?|standard)\.? ?(?:dev(?:iation)?|err(?:or)?))\.?:?",
    re.IGNORECASE,
)
# Summary labels are looked for in this many rows at each end, and in the whole column only if they turn up there.
_EDGE = 200
_WIDTH = 30


def is_summary(text: str) -> bool:
    """Whether it is a word such as Total, Mean or SD."""
    return bool(_TOTAL.fullmatch(text) or _STATISTIC.fullmatch(text))


def find_totals(columns: list[TableColumn], count: int) -> np.ndarray:
    """A mask of the totals rows."""
    totals = np.zeros(count, bool)
    # Columns that are numbers already go first: they usually settle the matter before any text has to be read.
    numeric = sorted((column for column in columns[:_WIDTH] if column.is_numeric), key=lambda column: column.has_text)
    for column in columns[:_WIDTH]:
        if numeric and column.has_text:
            totals |= _labelled(column, numeric)
    if numeric and count > 3 and not totals[-1]:
        unlabelled = not any(is_text(column.text(-1)) for column in columns[:_WIDTH])
        totals[-1] = unlabelled and _last_is_sum(numeric, ~totals[:-1])
    return totals


def _labelled(column: TableColumn, numeric: list[TableColumn]) -> np.ndarray:
    totals = np.zeros(len(column.cells), bool)
    edges = {cell_text(cell) for cell in (*column.cells[:_EDGE], *column.cells[-_EDGE:])}
    if not any(map(_TOTAL.fullmatch, edges)) and not _STATISTIC.fullmatch(column.text(-1)):
        return totals
    codes, cells = column.distinct
    texts = [cell_text(cell) for cell in cells]
    named = np.array([bool(_TOTAL.fullmatch(text)) for text in texts])[codes]
    summary = np.array(list(map(is_summary, texts)))[codes]
    others = [other for other in numeric if other is not column]
    if summary.all() or not others:
        return totals
    # The summary labels that close the table, each standing once. One of them must be more than "Max" or "SD".
    ordinary = summary <= (np.bincount(codes % len(cells))[codes % len(cells)] > 1)
    closing = np.arange(len(codes)) > np.flatnonzero(ordinary)[-1]
    if column.is_numeric:
        return closing | named
    for i in np.flatnonzero(named & closing)[:_EDGE]:
        # Among ratings from poor to good, "average" is a label, unless its row does hold a mean.
        mean = len(cells) > len(codes) or any(_near_mean(other.numbers.values, i, ~summary) for other in others)
        totals[i:] |= bool(_IS_SUM.fullmatch(column.text(i)) or (_IS_MEAN.fullmatch(column.text(i)) and mean))
    # Elsewhere the numbers must bear the label out, in every row that has it.
    marked = np.flatnonzero(named)
    # A value is often near the mean by chance, so that proves nothing for a label such as "Total knee".
    averages = np.array([not re.fullmatch(r"total [^(]+", text, re.IGNORECASE) for text in texts])[codes[marked]]
    proven = np.any([_sums_up(other.numbers.values, named, totals, averages) for other in others], axis=0)
    totals[marked[~np.isin(codes[marked], codes[marked[~proven]])]] = True
    return totals


def _near_mean(values: np.ndarray, index: int, data: np.ndarray) -> bool:
    """Whether the value is the mean of the data, to the decimals that it shows."""
    terms = values[data & np.isfinite(values)]
    with np.errstate(all="ignore"):
        error = abs(values[index] - terms.sum() / np.float64(len(terms)))
    return bool(error <= 0.6 * 10.0 ** -min(_decimals(values[index]), 6))


def _decimals(value: float) -> int:
    return len(cell_text(value).partition(".")[2])


def _sums_up(values: np.ndarray, marked: np.ndarray, known: np.ndarray, averages: np.ndarray) -> np.ndarray:
    """For each marked row, whether it is the sum of all unmarked rows, or the sum or mean of those just above it."""
    data = np.isfinite(values) & ~marked & ~known
    claimed = values[marked]
    with np.errstate(all="ignore"):
        sums, counts = np.cumsum(np.where(data, values, 0)), np.cumsum(data)
        part, size = np.diff(sums[marked], prepend=0), np.diff(counts[marked], prepend=0)
        whole = np.isclose(claimed, sums[-1], rtol=1e-6) & (counts[-1] > 1)
        mean = averages & np.isclose(claimed, part / size, rtol=1e-3) & (claimed % 1 != 0)
        above = np.isclose(claimed, part, rtol=1e-6) | mean
    return (whole | above & (size > 1)) & (claimed != 0)


def _last_is_sum(numeric: list[TableColumn], data: np.ndarray) -> bool:
    """Whether every number in the last row is its column's sum, and not by the chance of small whole numbers."""
    evidence = 0
    for column in numeric:
        claimed, values = column.numbers.values[-1], column.numbers.values[:-1]
        if np.isnan(claimed):
            continue
        with np.errstate(all="ignore"):
            error = abs(np.sum(values, where=data & ~np.isnan(values)) - claimed)
        # Cells may be saved as they are shown, rounded, beside a sum of their exact values.
        decimals = max(map(_decimals, (claimed, *values[:20])))
        rounding = min(10.0**-decimals * len(values) ** 0.5, 1e-3 * abs(claimed)) if decimals else 0
        if not error <= rounding + 1e-12 * abs(claimed) < np.inf:
            return False
        terms = abs(values[data & ~np.isnan(values) & (values != 0)])
        if len(terms) >= 3:
            evidence += 2 if abs(claimed) / 2 >= terms.max() else int(decimals > 0 or abs(claimed) > terms.max())
    return evidence >= 2

"""Find the rows that sum up other rows. Their numbers must prove it: a label alone, or chance, only raises a doubt."""

import re

import numpy as np

from bfsurface.tables.cells import cell_text
from bfsurface.tables.column import TableColumn

_SUM = r"(?:grand |sub-?)?totals?|sum|overall|summe|gesamt|totale|totaal|somme|suma|Σ|合計|合计|итого"
_MEAN = r"(?:grand |overall |weighted )?(?:means?|averages?|avg\.?)|mittelwert|moyenne|promedio"
_WORD = rf"(?:{_SUM}|{_MEAN})(?: ?\(.{{0,40}}\)| all| général)? ?:?"
_AVERAGE = re.compile(rf"{_WORD}|.{{1,40}} (?:{_MEAN})", re.IGNORECASE)
_TOTAL = re.compile(rf"(?:.{{1,40}} )?{_WORD}|total .{{1,40}}", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?:all|n|m|count|median|min(?:imum)?|max(?:imum)?|range|iqr|var(?:iance)?|s\.?[de]|sem|std|[tp](?:.value|.test)?"
    rf"|(?:std?|standard)\.? ?(?:dev(?:iation)?|err(?:or)?)|(?:{_MEAN}) (?:of|for) .+)\.?:?",
    re.IGNORECASE,
)
# Summary labels are looked for in this many rows at each end, and in the whole column only if they turn up there.
_EDGE = 200
_WIDTH, _MOST_CLOSING = 30, 12
_UNLIKELY = 1e-3  # The chance, at most, that a row of data would equal the means.


def is_total(text: str) -> bool:
    """Whether it is a word such as Total or Row sum."""
    return bool(_TOTAL.fullmatch(text))


def is_summary(text: str) -> bool:
    """Whether it is a word such as Total, Mean or SD."""
    return bool(_TOTAL.fullmatch(text) or _STATISTIC.fullmatch(text))


def holds_statistics(columns: list[TableColumn], start: int) -> bool:
    """Whether some row from `start` on has nothing but usual statistics of the rows above, to the digits shown."""
    agree = []
    for values in (own.numbers.values for own in columns[:_WIDTH] if own.is_numeric and not own.is_time):
        above, claimed = values[:start][np.isfinite(values[:start])], values[start:]
        if len(above) > 2 and np.ptp(above):
            with np.errstate(all="ignore"):
                usual = above.mean(), above.std(ddof=1), np.median(above), above.min(), above.max(), len(above)
                close = [(abs(np.subtract(usual, own)) <= _tolerance(own)).any() for own in claimed]
            agree.append(np.where(np.isnan(claimed), np.nan, close))
    return bool(agree) and bool((np.fmin.reduce(agree) == 1).any())


def find_totals(columns: list[TableColumn]) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the rows that surely sum up others, and of those that may."""
    certain, doubtful = np.zeros((2, len(columns[0].cells)), bool)
    # Columns that are numbers already go first: they usually settle the matter before any text has to be read.
    numeric = sorted((c for c in columns[:_WIDTH] if c.is_numeric and not c.is_time), key=lambda c: c.has_text)
    with np.errstate(all="ignore"):
        for column in columns[:_WIDTH]:
            if column.has_text and (others := [other for other in numeric if other is not column]):
                _mark_labelled(column, others, certain, doubtful)
        if numeric and not (certain[-1] or doubtful[-1]):
            _mark_by_numbers(numeric, certain, doubtful)
    return certain, doubtful & ~certain


def _mark_labelled(column: TableColumn, numeric: list[TableColumn], certain: np.ndarray, doubtful: np.ndarray) -> None:
    edges = {cell_text(cell) for cell in (*column.cells[:_EDGE], *column.cells[-_EDGE:])}
    if not any(map(_TOTAL.fullmatch, edges)) and not is_summary(column.text(-1)):
        return
    codes, cells = column.distinct
    texts, once = list(map(cell_text, cells)), np.bincount(codes % len(cells))[codes % len(cells)] == 1
    named, average, statistic = (
        np.array([bool(words.fullmatch(text)) for text in texts])[codes] for words in (_TOTAL, _AVERAGE, _STATISTIC)
    )
    if (named | statistic).all():
        return
    closing = np.logical_and.accumulate(((named | statistic) & once)[::-1])[::-1]
    proven, marked = named & column.is_numeric, named | closing
    for other in numeric:
        proven[marked] |= _sums_up(other.numbers.values, marked, average[marked]) & named[marked]
    proven &= ~np.isin(codes, codes[named & ~proven])  # The numbers must bear a label out in every row that has it.
    certain |= proven | (closing & (proven & closing).any())
    # One "Max" may be a person. But below a total, or in company, it is likelier a statistic.
    doubtful |= closing & ((average & closing).any() or closing.sum() > 1 or column.is_numeric)
    for start in np.flatnonzero(proven | (average & once))[-1:]:
        doubtful[start:] |= len(codes) - start <= _MOST_CLOSING and once[start:].all()


def _tolerance(claimed: float) -> float:
    """Half a unit in the last decimal place that is shown."""
    return 0.5001 * 10.0 ** -min(len(cell_text(claimed).partition(".")[2]), 6)


def _sums_up(values: np.ndarray, marked: np.ndarray, averages: np.ndarray) -> np.ndarray:
    """For each marked row, whether it is the sum or mean of all unmarked rows, or of those just above it."""
    data, claimed = np.isfinite(values) & ~marked, values[marked]
    sums, counts = np.cumsum(np.where(data, values, 0)), np.cumsum(data)
    part, size = np.diff(sums[marked], prepend=0), np.diff(counts[marked], prepend=0)
    tolerance, found = np.array(list(map(_tolerance, claimed))), np.zeros(len(claimed), bool)
    for total, count in ((part, size), (sums[-1], counts[-1])):
        mean = averages & (abs(claimed - total / count) <= tolerance) & (claimed % 1 != 0)
        found |= (np.isclose(claimed, total, rtol=1e-4) | mean) & (count > 1)
    return found & (claimed != 0)


def _mark_by_numbers(numeric: list[TableColumn], certain: np.ndarray, doubtful: np.ndarray) -> None:
    """Mark the end of the table from a row that holds each column's sum or mean, under any label or none."""
    kept = np.flatnonzero(~certain) if certain.any() else slice(None)
    count = len(certain) - int(certain.sum())
    starts = np.arange(max(3, count - _MOST_CLOSING, count // 2), count)
    sums, chance = np.zeros(len(starts), int), np.ones(len(starts))
    for column in numeric:
        values = column.numbers.values[kept]
        if not len(starts) or np.isnan(chance).all():
            return
        present = ~np.isnan(values)
        claimed, tolerance = values[starts], np.array(list(map(_tolerance, values[starts])))
        totals = np.sum(values, where=present) - np.nancumsum(claimed[::-1])[::-1]
        sizes = np.count_nonzero(present) - np.cumsum(present[starts][::-1])[::-1]
        # Cells may be saved as they are shown, rounded, beside a sum of their exact values.
        is_sum = abs(claimed - totals) <= np.minimum(2 * tolerance * sizes**0.5, 1e-3 * abs(claimed))
        is_mean, first = abs(claimed - totals / sizes) <= tolerance, values[: min(starts[0], _EDGE)]
        sums += is_sum & (abs(claimed) > np.fmax.reduce(abs(first))) & (np.sum(abs(values[:_EDGE]) > 0) > 3)
        spread = np.fmax.reduce(first) - np.fmin.reduce(first)
        chance *= np.where(is_mean, np.fmin(1, 4 * tolerance / spread), 1)
        chance[~(is_sum | is_mean | np.isnan(claimed))] = np.nan
    for i in np.flatnonzero((chance < _UNLIKELY) | (~np.isnan(chance) & (sums > 0)))[:1]:
        (certain if sums[i] > 1 and i == len(starts) - 1 else doubtful)[starts[i] - count :] = True

"""Numbers such as -99 and 999, and labelled ones such as 8 for "Don't know", which stand for a missing value."""

import re

import numpy as np

from bfsurface.errors import Question, quoted
from bfsurface.tables.cells import cell_text, is_sure_code
from bfsurface.tables.column import TableColumn
from bfsurface.tables.options import ReadingOptions
from bfsurface.text.grammar import join_words

_LONG = [code for n in range(2, 8) for code in (int("7" * n), int("8" * n), *range(10**n - 3, 10**n))]
_SENTINELS = {*_LONG, *(-code for code in _LONG), -9, -1, 9}
_NO_ANSWER = re.compile(
    r"do(?: no|n.?)t know|refus|no answer|not applicable|prefer not|missing"
    r"|wei(?:ß|ss) nicht|keine angabe|ne sai[st] pas|no sabe",
    re.IGNORECASE,
)
_MANY = 1000  # So many categories are identifiers.
_SURELY_FAR = 10  # times the range of the other values


def ask_if_missing(name: str, codes: list[str], options: ReadingOptions, shown: list[str] | None = None) -> Question:
    """The question whether these codes in a column mean missing. Its answers hold for that column alone."""
    answers = (
        options.adding("Missing: leave those rows out", "missing", *(f"{name}:{code}" for code in codes)),
        options.adding("Real: use those rows", "missing", f"{name}:none"),
    )
    found = join_words(shown or map(quoted, codes))
    return Question(f"Column {quoted(name)} holds {found}. Is that real, or a code for missing?", "missing", answers)


def without_codes(column: TableColumn, as_numbers: bool, options: ReadingOptions, remarks: list[str]) -> TableColumn:
    """The column with -99 and the like emptied where they can be nothing else. Any other likely code is asked about."""
    if "none" in options.missing_in(column.name) or not column.is_numeric or column.is_time:
        return column
    values, labels = column.numbers.values, column.value_labels
    sure, likely = [], _labelled_codes(column) if labels and as_numbers else []
    if {np.fmin.reduce(values), np.fmax.reduce(values)} & _SENTINELS and (
        as_numbers or not (labels or len(column.distinct[1]) > _MANY)
    ):
        distinct, sizes = np.unique(values[np.isfinite(values)] / 2, return_counts=True)  # Halves cannot overflow.
        coded = np.isin(2 * distinct, list(_SENTINELS - {-1, 9})) | np.isin(2 * distinct, _short_codes(2 * distinct))
        rest = distinct[~coded]
        for half, size in zip(distinct[coded], sizes[coded], strict=True) if len(rest) > 1 else ():
            gap, spread, code = max(rest[0] - half, half - rest[-1]), rest[-1] - rest[0], 2 * float(half)
            nines = is_sure_code(cell_text(code)) and -half not in distinct and not column.verbatim
            if nines and (gap / _SURELY_FAR > spread or (rest[0] >= 0 and gap > spread)):
                sure.append(cell_text(code))
            elif (
                (gap > spread and abs(code) > 9)
                or (code <= -9 and rest[0] >= 0)
                or (size > 1 and gap > max(spread / 3, 3 * np.diff(rest).max()))
            ):
                likely.append(code)
    if likely := sorted(set(likely)):
        shown = [cell_text(code) + (f" ({quoted(labels[code])})" if code in labels else "") for code in likely]
        raise ask_if_missing(column.name, list(map(cell_text, likely)), options, shown)
    remarks += [f"In {column.name}, took {code} as missing. If it is real, give missing=none." for code in sure]
    return column.without(sure) if sure else column


def _short_codes(distinct: np.ndarray) -> list[int]:
    """-1 and 9 are ordinary numbers, except as the only negative value and above a short scale."""
    return [
        code
        for code, odd in (
            (-1, (distinct < 0).sum() == 1),
            (9, not ((distinct > 5) & (distinct < 9)).any() and distinct[-1] == 9),
        )
        if odd
    ]


def _labelled_codes(column: TableColumn) -> list[float]:
    """Labelled values that are worded as no answer, or that are usual codes and stand apart from the scale."""
    labels, seen = column.value_labels, column.distinct[1][:-1].tolist()
    if column.has_text or column.measure == "factor":
        return []
    scale = np.union1d(seen, [code for code in labels if not isinstance(code, str)])
    runs = np.split(scale, np.flatnonzero(np.diff(scale) > 1) + 1)
    apart = [run for run in runs if len(run) < len(scale) / 2 and all(code in labels for code in run)]
    usual = {code for run in apart if all(c < 0 or c in (7, 8) or c in _SENTINELS for c in run) for code in run}
    return [code for code in seen if code in usual or _NO_ANSWER.search(labels.get(code, ""))]

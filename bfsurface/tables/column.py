"""One column, read as numbers or as labels when it is first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.tables.cells import ParsedCells, cell_text, is_missing, is_number, is_sure_code, read_number
from bfsurface.tables.message_lists import name_list
from bfsurface.tables.spellings import kept_apart, label_keys

_SAMPLE = 300


@dataclass(frozen=True, eq=False)
class Labels:
    """A categorical column: row i has the label `levels[codes[i]]`."""

    codes: np.ndarray
    levels: tuple[str, ...]


class ParsedNumbers(NamedTuple):
    """A column's values, NaN where missing or unreadable, and the first unreadable cell with what is wrong with it."""

    values: np.ndarray
    notes: tuple[str, ...] = ()
    fault: tuple[int, str] | None = None


@dataclass(frozen=True, eq=False)
class TableColumn:
    """`cells` holds numbers, or objects where some are text. `mark` is the file's decimal mark, if known."""

    name: str
    cells: np.ndarray
    mark: str | None = None
    value_labels: Mapping[object, str] = field(default_factory=dict)

    @property
    def has_text(self) -> bool:
        return self.cells.dtype == object

    def take(self, kept: np.ndarray | slice) -> "TableColumn":
        return replace(self, cells=self.cells[kept])

    def text(self, index: int) -> str:
        return cell_text(self.cells[index])

    def blank(self, indices: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Which of these cells hold nothing at all."""
        cells = self.cells[indices]
        return np.array([not cell_text(cell) for cell in cells], bool) if self.has_text else np.isnan(cells)

    @cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's index among the distinct cells, and those cells, so that each text is read only once."""
        import pandas as pd

        codes, cells = pd.factorize(self.cells)
        # An empty cell has the code -1, which finds this last entry.
        return codes, np.append(cells.astype(object), np.array([None]))

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most cells that are not missing are numbers."""
        if not self.has_text:
            return not (np.isnan(self.cells[:1]).all() and np.isnan(self.cells).all())
        sample = _spread(self.cells)
        # A glance settles most columns, which counts when there are thousands.
        if len(sample) > 20 and all(is_number(cell_text(cell)) for cell in sample[:: len(sample) // 20]):
            return True
        texts = [text for text in map(cell_text, sample) if not is_missing(text)]
        if len(texts) < 20 and len(self.cells) > _SAMPLE:
            codes, cells = self.distinct
            present = np.array([not is_missing(cell_text(cell)) for cell in cells])[codes]
            texts = [cell_text(cell) for cell in _spread(self.cells[present])]
        return 2 * sum(map(is_number, texts)) > len(texts)

    @property
    def is_categorical(self) -> bool:
        """Whether the column is labels when it could be either."""
        if self.value_labels and all(cell in self.value_labels for cell in self.distinct[1][:-1]):
            return True
        return not self.is_numeric

    @cached_property
    def numbers(self) -> ParsedNumbers:
        if not self.has_text:
            return ParsedNumbers(self.cells.astype(float, copy=False))
        codes, cells = self.distinct
        values, notes, fault = _read_numbers(self.name, cells, self.mark)
        return ParsedNumbers(values[codes], notes, fault and (int(np.argmax(codes == fault[0])), fault[1]))

    def labels(self) -> tuple[Labels, list[str]]:
        """The labels of all rows, with the code -1 where missing, and notes on how they were read."""
        codes, cells = self.distinct
        if self.cells.dtype.kind == "f" and any(2**53 < abs(cell) < np.inf for cell in cells[:-1]):
            raise InputError(
                f"The labels in column {quoted(self.name)} have too many digits. Put a letter before them."
            )
        if self.cells.dtype.kind in "iu" and not self.value_labels and min(cells[:-1]) >= 0:
            return Labels(codes, tuple(map(str, cells[:-1]))), []  # There is nothing to merge or to leave out.
        texts = [cell_text(self.value_labels.get(cell, cell)) for cell in cells]
        keys = label_keys(texts)
        # An empty cell's code counts from the end.
        counts = np.roll(np.bincount(codes + 1, minlength=len(cells)), -1)
        missing, notes = _missing_labels(self.name, counts, texts, keys)
        usual = {keys[i]: i for i in np.argsort(-counts, kind="stable")[::-1].tolist()} | dict.fromkeys(missing, -1)
        level = [usual[key] for key in keys]
        if merged := [texts[to] for i, to in enumerate(level) if 0 <= to != i and isinstance(cells[i], str)]:
            shown = name_list(list(dict.fromkeys(merged)), 5)
            notes.append(f"In {self.name}, merged spellings of {shown} that differ in case, spaces or punctuation.")
        return Labels(np.array(level)[codes], tuple(texts)), notes + kept_apart(self.name, texts, keys)


def _spread(cells: np.ndarray) -> np.ndarray:
    """A fixed sample, at random so that it cannot fall in step with a repeating design."""
    return cells if len(cells) <= _SAMPLE else cells[np.random.default_rng(0).integers(len(cells), size=_SAMPLE)]


def _read_numbers(name: str, cells: np.ndarray, file_mark: str | None) -> ParsedNumbers:
    """Read distinct cells with one decimal mark: the one that they prove, or else the one the rest of the file does."""
    readings = [ParsedCells(cell, cell) if isinstance(cell, float) else read_number(cell_text(cell)) for cell in cells]
    point, comma, percent = np.array(readings, float).T
    by_point, by_comma = ~np.isnan(point), ~np.isnan(comma)
    points, commas, both = by_point & ~by_comma, by_comma & ~by_point, by_point & by_comma & (point != comma)
    mark = "," if commas.sum() > points.sum() else "." if points.any() else file_mark
    values, other, proof = (comma, point, commas) if mark == "," else (point, comma, points)
    grouped = both & (abs(values) > abs(other))
    # Among values such as 0.805, a lone 1,234 is as likely a slip of the finger as a thousand.
    doubtful = mark is None or (grouped.any() and (both & ~grouped).any())
    # With nothing to prove the mark, 1.234 is taken at face value, unless it stands among values such as 987.
    hundreds = ((point == comma) & (abs(point) >= 100) & (abs(point) < 1000)).any()
    grouped |= both & (mark is None and hundreds)
    text = ~by_point & ~by_comma
    text[text] = [not is_missing(cell_text(cell)) for cell in cells[text]]
    faults = (
        (text, "which is not a number. Correct it, or empty the cell to leave the row out."),
        (points & ~proof | commas & ~proof, f"but the column's decimal mark is '{mark}'. Use one mark throughout."),
        (grouped & doubtful, "which could be {0:g} or {1:g}. Write it as one of these, with no thousands separator."),
        ((percent > 0) & (~np.isnan(values) & (percent == 0)).any(), "but other rows have no % sign. Use one scale."),
    )
    for wrong, why in faults:
        if wrong.any():
            index = int(wrong.argmax())
            return ParsedNumbers(values, fault=(index, why.format(point[index], comma[index])))
    examples = [int(unusual.argmax()) for unusual in (grouped, percent > 0) if unusual.any()]
    return ParsedNumbers(
        values, tuple(f"In {name}, read {quoted(cells[i])} as {cell_text(values[i])}." for i in examples)
    )


def _missing_labels(name: str, sizes: np.ndarray, texts: list[str], keys: list[str]) -> tuple[set[str], list[str]]:
    """The missing-value codes in a column of labels, and a note for each that was taken as a real label instead.

    None is always a label. NA is one among codes such as EU and US, - is one beside +, and -99 beside -33.
    NA, null and missing are also labels when they are as common as each of a few other groups.
    """
    signed = any(key[:1] == "-" and key[1:2].isdigit() and not is_sure_code(key) for key in keys)
    missing = {key for key in keys if is_missing(key) or (is_sure_code(key) and not signed)} - {"none"}
    if missing == {""}:
        return missing, []
    counts: dict[str, int] = {}
    for key, count in zip(keys, sizes, strict=True):
        counts[key] = counts.get(key, 0) + count
    others = [text for text, key in zip(texts, keys, strict=True) if key not in missing]
    largest = max((count for key, count in counts.items() if key not in missing), default=0)
    real = {key for key in missing & {"na", "null", "missing"} if 0 < len(others) < 10 and counts[key] >= largest > 1}
    if "NA" in texts and others and all(text.isalpha() and text.isupper() and 2 <= len(text) <= 5 for text in others):
        real.add("na")
    if "+" in counts:
        real |= missing & {"-"}
    notes = [f"In {name}, took {quoted(texts[keys.index(key)])} as a label, not as missing." for key in sorted(real)]
    return missing - real, notes

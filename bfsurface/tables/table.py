"""A table, and the complete rows of the columns that a model picks from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.tables.cells import cell_text, folded, name_key
from bfsurface.tables.column import Labels, TableColumn
from bfsurface.tables.message_lists import left_out, name_list
from bfsurface.tables.missing_codes import SENTINELS, without_codes
from bfsurface.text.grammar import counted, join_words

_WELL_FILLED, _MOST_LONE = 5, 5


@dataclass(frozen=True, eq=False)
class Selection:
    """Columns by the names they were asked for. `rows` are numbered as in the file; `notes` say what was left out."""

    numbers: dict[str, np.ndarray]
    labels: dict[str, Labels]
    rows: np.ndarray
    notes: tuple[str, ...]

    @property
    def count(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, eq=False)
class Table:
    """The data rows of a file, without its titles, footnotes and totals."""

    _columns: dict[str, TableColumn] = field(repr=False)
    _rows: np.ndarray = field(repr=False)
    _notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    sheet: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._columns)

    @property
    def count(self) -> int:
        return len(self._rows)

    @cached_property
    def numeric(self) -> tuple[str, ...]:
        """The columns that are mostly numbers. One with a typo is among them, so that picking it names the typo."""
        return tuple(name for name, column in self._columns.items() if column.is_numeric)

    def preview(self, rows: int = 6) -> list[list[str]]:
        """The first data rows as text."""
        return [[column.text(i) for column in self._columns.values()] for i in range(min(rows, self.count))]

    def matching(self, column: str) -> list[str]:
        """The columns with this name but for letter case and stray spaces, or failing that, but for punctuation."""
        wanted, key = folded(cell_text(column)), name_key(column)
        close = [own for own in self._columns if wanted == folded(own)]
        return close or [own for own in self._columns if key and key in (name_key(own), name_key(own.lstrip("#")))]

    def find(self, column: str, name: str | None = None) -> str:
        """The table's own spelling of `column`. `name` is the input to blame if there is no such column."""
        if column in self._columns:
            return column
        matches = self.matching(column)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"Column {quoted(column)} could be any of {name_list(matches)}. Spell it exactly.", name)
        raise InputError(f"The table has no column {quoted(column)}. It has {name_list(self.columns)}.", name)

    def select(
        self,
        numbers: Sequence[str] = (),
        labels: Sequence[str] = (),
        either: Sequence[str] = (),
        keep_missing: Sequence[str] = (),
    ) -> Selection:
        """The rows that have a value in every one of these columns.

        `either` columns are numbers if they are numeric and labels otherwise. Those of `numbers` that are also in
        `keep_missing` keep their NaN and infinite values.
        """
        picked = self._pick([*numbers, *labels, *either])
        categorical = {*labels, *(name for name in either if picked[name].is_categorical)}
        lenient = {self.find(name) for name in keep_missing}
        values: dict[str, np.ndarray] = {}
        groups: dict[str, Labels] = {}
        used = np.ones(self.count, bool)
        gaps: list[str] = []
        remarks: list[str] = []
        for name, column in picked.items():
            if name in categorical:
                groups[name], notes = column.labels()
                missing = groups[name].codes < 0
            else:
                values[name], notes = self._numbers(column, finite=column.name not in lenient)
                missing = np.isnan(values[name])
            remarks += notes
            if column.name not in lenient:
                if missing.all():
                    raise InputError(f"Column {quoted(column.name)} has no values.")
                gaps += left_out(self._rows[missing & used], f"{column.name} is missing")
                used &= ~missing
        if not used.any():
            raise InputError(f"No row has a value in all of {name_list([column.name for column in picked.values()])}.")
        kept = slice(None) if used.all() else used
        rows = _frozen(self._rows[kept])
        groups = {name: _in_order(group.codes[kept], group.levels) for name, group in groups.items()}
        remarks += [note for name, group in groups.items() for note in _lone_labels(picked[name].name, group, rows)]
        return Selection(
            {name: _frozen(column[kept]) for name, column in values.items()},
            groups,
            rows,
            (f"Used {len(rows):,} of {counted(self.count, 'row')}.", *gaps, *self._notes, *remarks),
        )

    def _pick(self, names: list[str]) -> dict[str, TableColumn]:
        spelled: dict[str, str] = {}
        for name in names:
            if (own := self.find(name)) in spelled:
                raise InputError(f"Column {quoted(own)} is picked twice. Each column can play one part only.")
            spelled[own] = name
        return {name: self._columns[own] for own, name in spelled.items()}

    def _numbers(self, column: TableColumn, finite: bool) -> tuple[np.ndarray, list[str]]:
        values, notes, fault = column.numbers
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if not fault and finite and np.isinf([low, high]).any():
            fault = int(np.isinf(values).argmax()), "which is not finite. Correct it, or empty the cell."
        if fault:
            index, why = fault
            where = f"In row {self._rows[index]}, column {quoted(column.name)}"
            raise InputError(f"{where} holds {quoted(column.text(index))}, {why}")
        if {low, high} & SENTINELS:
            values, found = without_codes(column.name, values, self._rows)
            notes += found
        return values, [*notes]


def _lone_labels(name: str, group: Labels, rows: np.ndarray) -> list[str]:
    """A note on the few labels that one row has where the others have many, as a misspelling would."""
    sizes = np.bincount(group.codes)
    lone = np.flatnonzero(sizes == 1)
    if not 0 < len(lone) <= min(_MOST_LONE, len(sizes) - 1) or np.median(sizes[sizes > 1]) < _WELL_FILLED:
        return []
    found = join_words([f"{quoted(group.levels[code])} (row {rows[np.argmax(group.codes == code)]})" for code in lone])
    return [f"In {name}, a single row makes a category of its own: {found}. Check the spelling."]


def _in_order(codes: np.ndarray, levels: tuple[str, ...]) -> Labels:
    """The labels that occur, numbered by first appearance."""
    first = np.full(len(levels), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    order = np.argsort(first)
    used = order[: np.count_nonzero(first < len(codes))]
    return Labels(_frozen(np.argsort(order)[codes]), tuple(levels[i] for i in used.tolist()))


def _frozen(array: np.ndarray) -> np.ndarray:
    """Read-only, since a selection shares its memory with the table."""
    array.flags.writeable = False
    return array

"""A table of counts as it is typed or pasted: one list with `n_rows`, or a list for each row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError
from bfsurface.models.base import Numbers

MOST_CELLS, MOST_CATEGORIES, LARGEST_COUNT = 10_000, 500, 10**12


@dataclass(frozen=True)
class Cells(Numbers):
    """Numbers that keep their rows, if they come as nested lists or as text with a line or a semicolon for each."""

    def read(self, value: Any) -> Floats:
        if not isinstance(value, str):
            flat = super().read(value)
            return flat.reshape(np.shape(value)) if np.ndim(value) == 2 else flat
        lines = [line for line in re.split(r"[;\n]", value, maxsplit=self.limit) if line.strip()]
        flat = super().read(" ".join(value.replace(";", " ").replace(",", ", ").split()) if _is_grid(lines) else value)
        widths = {Numbers.read(self, line).size for line in lines}
        if len(lines) < 2 or widths == {1}:
            return flat
        if len(widths) > 1:
            raise InputError(
                f"The rows of {self.name} must be equally long, but have {min(widths)} to {max(widths)} values.",
                self.name,
            )
        return flat.reshape(len(lines), -1)

    def write(self, value: Any) -> str:
        return (
            ";".join(super(Cells, self).write(row).replace(",", " ") for row in value)
            if value.ndim == 2
            else (super().write(value))
        )


def _is_grid(lines: list[str]) -> bool:
    """Whether commas part the cells of several rows, and none could be a thousands separator."""
    return len(lines) > 1 and not any(re.search(r"\d,\d{3}(?!\d)", line) for line in lines)


def without_margins(counts: Floats) -> Iterator[tuple[str, Floats]]:
    """The tables that are left without a last row, a last column or both that add up the rest, by what is left out."""
    row, column = (len(each) > 2 and np.array_equal(2 * each[-1], each.sum(axis=0)) for each in (counts, counts.T))
    if row and column:
        yield "row and column", counts[:-1, :-1]
    if row:
        yield "row", counts[:-1]
    if column:
        yield "column", counts[:, :-1]

"""A table's column of two labels, and the chart of two estimates side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bfsurface.arrays import Mask
from bfsurface.charts import Chart, Layer, Points, Scale
from bfsurface.errors import InputError, quoted
from bfsurface.text.grammar import counted

if TYPE_CHECKING:
    from bfsurface.tables import Selection, Table


def two_labels(rows: "Selection", column: str, name: str) -> tuple[str, str]:
    """The column's two labels in their order: as declared, or else numerical, or else alphabetical."""
    from bfsurface.tables.message_lists import name_list

    levels, wanted = rows.labels[column].levels, f"The column {quoted(column)} must have two different values"
    if len(levels) < 2:
        raise InputError(f"{wanted}, but is {quoted(levels[0])} in every row.", name)
    if len(levels) > 2:
        sizes = np.bincount(rows.labels[column].codes)
        rarest = f"The rarest, {quoted(levels[sizes.argmin()])}, is in {counted(sizes.min(), 'row')}"
        raise InputError(f"{wanted}, but has {name_list(levels, 5)}. {rarest}: correct it, or empty those cells.", name)
    return levels[0], levels[1]


def order_labels(chosen: str | None, labels: tuple[str, str], name: str) -> tuple[str, str]:
    """The labels with the one that the input `name` chooses first, if it chooses one."""
    for order in sorted((labels, labels[::-1]), key=lambda order: order[0] != chosen):  # An exact match comes first.
        if chosen is None or order[0].casefold() == chosen.casefold():
            return order
    raise InputError(f"{name} must be {quoted(labels[0])} or {quoted(labels[1])}, not {quoted(chosen)}.", name)


def choose_label(
    table: "Table", column: str, labels: tuple[str, str], name: str, chosen: str | None
) -> tuple[str, str]:
    """`order_labels` for the input `name`, which is baseline or success, with the choice put on the table's record."""
    order = order_labels(chosen, labels, name)
    table.note_choice(column, name, order[0])
    return order


def compared(name: str, baseline: str) -> dict[str, str]:
    """What each value of `side` claims of two things."""
    return {"two": f"{name} ≠ {baseline}", "greater": f"{name} > {baseline}", "less": f"{name} < {baseline}"}


def rows_with(rows: "Selection", column: str, label: str) -> Mask:
    """Which rows have this label in the column."""
    return rows.labels[column].codes == rows.labels[column].levels.index(label)


def estimates_chart(
    label: str, names: Sequence[str], estimates: ArrayLike, low: ArrayLike, high: ArrayLike, caption: str, *more: Layer
) -> Chart:
    """A chart of named estimates with their intervals."""
    points = Points(np.arange(len(names)), estimates, tone="main", low=low, high=high)
    return Chart("The data", Scale(categories=tuple(names)), Scale(label), (*more, points), caption)

"""A table, and the curve that the order of its values is reduced to."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.errors import Answer, InputError, Question, quoted
from bfsurface.models._shared.curve import CURVE_INPUTS, curve_inputs
from bfsurface.models._shared.directions import FAILURE_AND_SUCCESS
from bfsurface.models._shared.groups import choose_label, rows_with, two_labels
from bfsurface.models._shared.independence import ONE_ROW_EACH, check_one_row_each
from bfsurface.models.base import Column, Domain, Number, Numbers, Reduction, Source, Text, whole
from bfsurface.models.mann_whitney import charts
from bfsurface.models.mann_whitney.blocks import join_runs
from bfsurface.numerics.effect.curve import MOST_PANELS
from bfsurface.numerics.shortening import rounded
from bfsurface.text.grammar import short_name

if TYPE_CHECKING:
    from bfsurface.tables import Labels, Selection, Table

MOST_CASES, MOST_BLOCKS = 10**9, 30_000
MOST_LABELS = 30
SAME_TO = 44  # bits. Values that agree this far are tied, as 0.1 + 0.2 and 0.3 are.


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The likelihood curve of δ, with the names that say what it is of."""
    from bfsurface.models.mann_whitney.fitting import fit

    y, group = inputs["y"], inputs["group"]
    rows = _select(table, inputs)
    names = choose_label(table, group, two_labels(rows, group, "group"), "baseline", inputs["baseline"])
    if y in rows.numbers:
        fraction, exponent = np.frexp(rows.numbers[y])
        values, ranks = np.unique(np.ldexp(np.round(fraction * 2.0**SAME_TO), exponent - SAME_TO), return_inverse=True)
        levels: tuple[str, ...] = ()
    else:
        levels, ranks = _ranked_labels(table, y, rows.labels[y], inputs["order"])
        values = np.arange(len(levels))
    weights = [rows.weights * rows_with(rows, group, name) for name in names]
    counts = np.array([np.bincount(ranks, each, values.size) for each in weights], dtype=float)
    blocks = join_runs(counts)
    _check_size(blocks, y)
    curve, errors = fit(blocks)
    (n1, n2), below = counts.sum(axis=1), counts[0].cumsum() - counts[0] / 2
    statistics = {
        "n1": n1,
        "n2": n2,
        "rank_biserial": rounded(2 * (counts[1] @ below) / (n1 * n2) - 1, 6),
        "y_name": short_name(table.find(y)),
        "name1": short_name(names[0]),
        "name2": short_name(names[1]),
        "recursion_error": errors,
        **curve_inputs(curve),
    }
    return Reduction(statistics, rows.notes, charts.summarise(values, levels, counts))


def _select(table: "Table", inputs: Mapping[str, Any]) -> "Selection":
    """The complete rows, if they are independent. The outcome is numbers unless it has labels."""
    y, group, column = inputs["y"], inputs["group"], table.column(inputs["y"])
    said = column.name in [table.find(name, "categorical") for name in table.options.categorical]
    numbers = column.is_numeric and not (inputs["order"] or said)
    rows = table.select([y] * numbers, [*[y] * (not numbers), group], expand=False)
    check_one_row_each(table, y, group, inputs["subject"], "For pairs or repeated trials, use ttest or mixed.")
    return rows


def _ranked_labels(
    table: "Table", y: str, labels: "Labels", order: tuple[str, ...] | None
) -> tuple[tuple[str, ...], Integers]:
    """The labels from lowest to highest, and each row's place among them. The alphabet never sets that order."""
    from bfsurface.tables.message_lists import list_text, name_list

    levels = labels.levels
    keys = [level.casefold() for level in levels]
    if order:
        exact = len(set(keys)) < len(keys)
        keys, listed = (list(levels), list(order)) if exact else (keys, [label.casefold() for label in order])
        if absent := [level for level, key in zip(levels, keys, strict=True) if listed.count(key) != 1]:
            advice = "If that is no answer, name it in missing."
            raise InputError(f"order must list {name_list(absent, 5)} once. {advice}", "order")
        places = np.argsort([listed.index(key) for key in keys])
    else:
        if labels.order != "numerical" and len(levels) > MOST_LABELS:
            raise InputError(f"Column {quoted(y)} has {len(levels):,} different labels, and no numbers to rank.", "y")
        evident = labels.order == "numerical" or len(levels) < 2 or tuple(keys) in FAILURE_AND_SUCCESS
        # R and pandas declare the alphabet's order where the user gave none.
        if not evident and (labels.order == "alphabetical" or keys == sorted(keys)):
            offered = (levels, levels[::-1]) if len(levels) == 2 else (levels,)
            answers = [Answer(" < ".join(each), {"order": list_text(each)}) for each in offered]
            text = (
                f"How are the values of {quoted(y)} ordered? Unless it is as below, list them in order, lowest first."
            )
            raise Question(text, "order", answers)
        places = np.arange(len(levels))
    ranked = tuple(levels[place] for place in places)
    if len(ranked) <= MOST_LABELS:
        table.understood.remarks.append(f"{table.find(y)} is ordered {' < '.join(ranked)}.")
    return ranked, np.argsort(places)[labels.codes]


def _check_size(blocks: Floats, y: str) -> None:
    if blocks.shape[1] < 2:
        raise InputError(f"Column {quoted(y)} has the same value in every row, so there is no order to test.", "y")
    if blocks.sum() > MOST_CASES:
        raise InputError(f"The weights add up to {blocks.sum():,.0f} cases; the limit is {MOST_CASES:,}.", "weights")
    if blocks.shape[1] > MOST_BLOCKS:
        problem = f"In order, the values of {quoted(y)} make {blocks.shape[1]:,} runs, and at most {MOST_BLOCKS:,} fit."
        raise InputError(f"{problem} Round them: any number of ties is fine.", "y")


TABLE = Source(
    "table",
    "Your file",
    (
        Column("y", "Outcome", "Numbers, ratings or ordered labels. Only their order is used.", holds="anything"),
        Column("group", "Groups", "Two independent groups.", holds="anything"),
        Text("baseline", "Baseline group", "If empty, the earlier of the two.", optional=True, describes=("group",)),
        Text(
            "order",
            "Order of the labels",
            "For an outcome in words: lowest first, with commas between.",
            many=True,
            optional=True,
            describes=("y",),
        ),
        ONE_ROW_EACH,
    ),
    reduce,
)
CURVE = Source(
    "curve",
    "Fitted curve",
    (
        Number("n1", "Size of the baseline group", domain=whole(1, MOST_CASES)),
        Number("n2", "Size of the other group", domain=whole(1, MOST_CASES)),
        Number("rank_biserial", "Rank-biserial correlation", domain=Domain(-1, 1)),
        Text("y_name", "Name of the outcome"),
        Text("name1", "Name of the baseline group"),
        Text("name2", "Name of the other group"),
        Numbers("recursion_error", "Error of the curve in each panel", domain=Domain(0, 1e18), limit=MOST_PANELS),
        *CURVE_INPUTS,
    ),
    hidden=True,
    contains="the effect's likelihood curve, the groups' names and sizes, the outcome's name and the rank-biserial "
    "correlation, and no rows of data",
)

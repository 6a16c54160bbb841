"""The predictors that a table offers, and their columns of numbers."""

from typing import TYPE_CHECKING

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.errors import Answer, InputError, Question, quoted
from bfsurface.models.heavy_tails.limits import MAX_PREDICTORS, MAX_ROWS

if TYPE_CHECKING:
    from bfsurface.tables import Table


def read_columns(table: "Table", y: str, chosen: tuple[str, ...]) -> tuple[Floats, tuple[str, ...]]:
    """Each predictor's values in turn and then the outcome's, with notes."""
    passed_over: list[str] = []
    if chosen == ("none",) and "none" not in table.columns:
        chosen = ()
    elif not chosen:
        chosen, passed_over = _all_others(table, y)
    rows = table.select(numbers=[y], either=chosen, outliers=[y])
    sizes = {name: len(labels.levels) for name, labels in rows.labels.items()}
    if sizes and (
        sum(size if size > 2 else size - 1 for size in sizes.values()) > MAX_PREDICTORS or rows.count > MAX_ROWS
    ):
        widest = max(sizes, key=sizes.__getitem__)
        found = f"{quoted(widest)} has {sizes[widest]:,} categories in {rows.count:,} rows"
        raise InputError(f"{found}; the limits are {MAX_PREDICTORS} columns and {MAX_ROWS:,} rows.", "predictors")
    used = [name for name in chosen if (sizes[name] > 1 if name in sizes else np.ptp(rows.numbers[name]))]
    blocks = [_indicators(rows.labels[name].codes) if name in sizes else rows.numbers[name] for name in (*used, y)]
    notes = [*rows.notes, *passed_over, f"Predictors: {', '.join(used) or 'none'}."]
    notes += [
        f"The predictor {quoted(name)} has the same value in every row, and is left out."
        for name in chosen
        if name not in used
    ]
    return np.vstack(blocks), tuple(notes)


def _indicators(codes: Integers) -> Floats:
    """A row for each category, as they first appear; two need only one.

    Each coefficient is shrunk on its own, so under any set of contrasts the categories' order would change the prior.
    """
    firsts = np.sort(np.unique(codes, return_index=True)[1])
    return (codes == codes[firsts[1:] if len(firsts) == 2 else firsts, None]).astype(float)


def _all_others(table: "Table", y: str) -> tuple[tuple[str, ...], list[str]]:
    """Every measured column of numbers. A column of categories is asked about: left out, it would make outliers."""
    from bfsurface.tables import other_numbers
    from bfsurface.tables.message_lists import list_text, name_list

    numbers, notes = other_numbers(table, [y], "predictors")
    others = {*table.numeric, y}
    texts = {name: len(table.column(name).distinct[1]) - 1 for name in table.columns if name not in others}
    if groups := [name for name, levels in texts.items() if 1 < levels <= table.count / 2]:
        answers = [
            Answer("Use them too", {"predictors": list_text([*groups, *numbers])}),
            Answer("Leave them out", {"predictors": list_text(numbers) or "none"}),
        ]
        text = f"There are categories in {name_list(groups)}. Groups that are left out can look like outliers."
        raise Question(f"{text} Are they among the predictors?", "predictors", answers)
    if names := [name for name, levels in texts.items() if levels > 1]:
        notes.append(f"Not among the predictors, as it identifies the rows: {name_list(names)}.")
    return tuple(numbers), notes

"""Draws with importance weights, as nested and sequential samplers give them, are not a sample of the posterior."""

import re

import numpy as np
from scipy import special

from bfsurface.errors import Answer, Question, quoted
from bfsurface.tables.cells import name_key
from bfsurface.tables.column import TableColumn
from bfsurface.tables.table import Table

_WORD = r"(?:weights?|wts?|w|gewichte?|poids|pes[oi]s?|multiplicity)"
_WEIGHT = re.compile(rf"(?:(?:importance|imp|is|sample|particle|posterior|psis|norm\w*) ?)?{_WORD}")
_LOG_WEIGHT = re.compile(rf"(?:\w+ )?(?:log|ln|l) ?{_WEIGHT.pattern}")


def check_unweighted(table: Table, parameter: str) -> None:
    """Ask about a column that is named as weights or adds up to 1 as they do, unless `weights` has settled it."""
    if table.options.weights or table.weights:
        return
    for name in table.numeric:
        if name != parameter and _holds_weights(column := table._columns[name]):
            answers = [Answer("Not weights: the draws are equal", {"weights": "none"})]
            if len(column.whole_values) and column.whole_values[0] >= 0:
                answers.insert(0, Answer(f"{name} counts repeated draws", {"weights": name}))
            raise Question(
                f"Does column {quoted(name)} hold the draws' weights? Weighted draws cannot be read as equal ones. "
                'Resample them first: in R, posterior::resample_draws(x, method = "stratified"); in pandas, '
                "x.sample(frac=1, replace=True, weights=w).sort_index(), with w not logged.",
                "weights",
                answers,
            )


def _holds_weights(column: TableColumn) -> bool:
    values, key = column.numbers.values, name_key(column.name)
    values = values[~np.isnan(values)]
    if not values.size or (low := values.min()) == (high := values.max()):
        return False
    if low >= 0 and (_WEIGHT.fullmatch(key) or abs(values.sum() - 1) < 1e-4):
        return True
    return bool(_LOG_WEIGHT.fullmatch(key) or (high < 0 and abs(special.logsumexp(values)) < 1e-5))

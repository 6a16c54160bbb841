"""One parameter's draws from a sampler's table, chain by chain and in the order drawn."""

import re

import numpy as np

from bfsurface.arrays import Floats, Integers
from bfsurface.errors import InputError, quoted
from bfsurface.models.posterior.weighted import check_unweighted
from bfsurface.tables import coda
from bfsurface.tables.cells import name_key
from bfsurface.tables.table import Table

_CHAIN = re.compile(r"(?:chain|walker)(?: ?(?:id|no|num|number)|:1)?")
_ITERATION = re.compile(r"draw|iter|iteration")
_PARAMETER = re.compile(r"parameter|variable")
_APPROXIMATE = {"lp_approx__": "Pathfinder", "log_g__": "variational inference", "log_q__": "Laplace approximation"}


def read_draws(table: Table, parameter: str) -> tuple[str, Floats, Integers, tuple[str, ...]]:
    """The parameter's column, the draws in it, each one's chain from 0, and notes on the rows."""
    if (nameless := coda.is_chain(table)) and table.matching(parameter) != [coda.CHAIN[1]]:
        raise InputError(coda.NO_INDEX, "parameter")
    name = table.find(parameter, "parameter")
    check_unweighted(table, name)

    def called(pattern: re.Pattern[str]) -> list[str]:
        return [column for column in table.columns if pattern.fullmatch(name_key(column)) and column != name]

    chains, iterations = called(_CHAIN), [column for column in called(_ITERATION) if column in table.numeric][:1]
    if nameless:
        iterations = [coda.CHAIN[0]]
    kinds = [column for column in called(_PARAMETER) if column not in table.numeric]
    rows = table.select(numbers=[name, *iterations], labels=[*chains, *kinds])
    chain = np.zeros(rows.count, dtype=np.intp)
    for labels in map(rows.labels.__getitem__, chains):
        chain = np.unique(chain * len(labels.levels) + labels.codes, return_inverse=True)[1]
    # With no column for the chains, iterations may start again where the next chain does.
    step = rows.numbers[iterations[0]] if iterations and (chains or nameless) else np.arange(rows.count)
    order = np.lexsort((step, chain))
    repeated = ((np.diff(step[order]) == 0) & (np.diff(chain[order]) == 0)).any()
    if repeated and nameless:
        raise InputError(coda.NO_INDEX, "parameter")
    if repeated or any(len(rows.labels[column].levels) > 1 for column in kinds):
        raise InputError(
            f"Column {quoted(name)} has more than one value for a draw, as when it holds several parameters. "
            "Give each parameter a column of its own, or keep only the rows of the one to test.",
            "parameter",
        )
    return name, rows.numbers[name][order], chain[order], (*rows.notes, *_divergences(table), *_approximations(table))


def _approximations(table: Table) -> list[str]:
    """A note on the output of those methods of Stan that only approximate the posterior."""
    return [
        f"These draws come from Stan's {method}, which only approximates the posterior and is often too narrow in the "
        "tails. The error does not count that. For a Bayes factor to report, sample with NUTS."
        for column, method in _APPROXIMATE.items()
        if column in table.columns
    ]


def _divergences(table: Table) -> list[str]:
    """A note on the transitions that Stan flags, which leave a part of the posterior unexplored."""
    flags = table._columns.get("divergent__")
    if not (count := np.count_nonzero(flags.numbers.values > 0) if flags else 0):
        return []
    return [
        f"{count:,} of {table.count:,} transitions ({100 * count / table.count:.3g}%) were divergent, so the draws "
        "may be biased in a way that the error does not count. Refit with a higher adapt_delta, or reparameterise."
    ]

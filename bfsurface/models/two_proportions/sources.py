"""The four counts: typed, or from a table in any of its usual layouts."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bfsurface.errors import InputError, quoted
from bfsurface.models._shared.counts import OUTCOME, SUCCESS, TOTALS, choose_success, select_counts, tally
from bfsurface.models._shared.groups import choose_label, order_labels, rows_with, two_labels
from bfsurface.models._shared.independence import FOR_PAIRS, ONE_ROW_EACH, check_one_row_each
from bfsurface.models.base import Column, Number, Reduction, Source, Text, whole
from bfsurface.text.grammar import short_name

if TYPE_CHECKING:
    from bfsurface.tables import Table

MOST_TRIALS = 10**10


def reduce(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The successes and trials in each of the two groups that a column names."""
    group = inputs["group"]
    found, groups = tally(table, inputs, group), []
    if not (inputs["failures"] or inputs["trials"]):
        check_one_row_each(table, inputs["y"], group, inputs["subject"], FOR_PAIRS)
    for label in choose_label(table, group, two_labels(found.rows, group, "group"), "baseline", inputs["baseline"]):
        own = rows_with(found.rows, group, label)
        groups.append((label, found.successes[own].sum(), found.trials[own].sum()))
    return Reduction(_statistics(found.counted, groups), found.rows.notes)


def reduce_columns(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The same from a two-way table with a row for each outcome and a column for each group."""
    y, names = inputs["y"], [table.find(name, "counts") for name in inputs["counts"]]
    if len(names) != 2:
        raise InputError(f"counts must name two columns, one for each group, not {len(names)}.", "counts")
    rows = select_counts(table, names, [y])
    two_labels(rows, y, "y")
    success = choose_success(table, rows, y, inputs["success"])
    order = order_labels(inputs["baseline"], (names[0], names[1]), "baseline")
    table.note_choice(order[0], "baseline", order[0])
    cases, hit = {name: rows.numbers[name] * rows.weights for name in order}, rows_with(rows, y, success)
    groups = [(name, own[hit].sum(), own.sum()) for name, own in cases.items()]
    return Reduction(_statistics(f"{short_name(table.find(y))} = {short_name(success)}", groups), rows.notes)


def _statistics(counted: str, groups: Sequence[tuple[str, float, float]]) -> dict[str, Any]:
    statistics: dict[str, Any] = {"y_name": counted}
    for number, (name, successes, trials) in enumerate(groups, 1):
        if not 0 < trials <= MOST_TRIALS:
            raise InputError(f"A group takes from 1 to {MOST_TRIALS:,} trials, but {quoted(name)} has {trials:,.0f}.")
        statistics |= {f"successes{number}": successes, f"trials{number}": trials, f"name{number}": short_name(name)}
    return statistics


COUNTS = Source(
    "counts",
    "Counts",
    (
        Number("successes1", "Successes in group 1", "The control or baseline group.", whole(0, MOST_TRIALS)),
        Number("trials1", "Trials in group 1", "", whole(1, MOST_TRIALS)),
        Number("successes2", "Successes in group 2", "A higher rate here is a positive effect.", whole(0, MOST_TRIALS)),
        Number("trials2", "Trials in group 2", "", whole(1, MOST_TRIALS)),
        Text("y_name", "Name of a success", optional=True, hidden=True),
        Text("name1", "Name of group 1", optional=True, hidden=True),
        Text("name2", "Name of group 2", optional=True, hidden=True),
    ),
    contains="the four counts, and from a file the names of the outcome and the groups, but no rows of data",
)
BASELINE = Text(
    "baseline", "Baseline group", "If empty, the earlier of the two.", optional=True, describes=("group", "counts")
)
GROUP = Column("group", "Groups", "Two independent groups.", holds="anything")
TABLE = Source("table", "Your file", (OUTCOME, SUCCESS, GROUP, BASELINE, *TOTALS, ONE_ROW_EACH), reduce)
COLUMNS = Source(
    "columns",
    "File, groups in columns",
    (
        Column("y", "Outcome", "The column that names the two outcomes.", holds="anything"),
        SUCCESS,
        Column("counts", "Counts", "Two columns: one for each group.", many=True),
        BASELINE,
    ),
    reduce_columns,
)

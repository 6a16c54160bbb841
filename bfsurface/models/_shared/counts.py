"""Successes and trials from a table: a row for each case, for each outcome with its count, or for each group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.errors import Answer, InputError, Question, quoted
from bfsurface.models._shared.directions import FAILURE_AND_SUCCESS
from bfsurface.models._shared.groups import choose_label, rows_with, two_labels
from bfsurface.models._shared.unused_columns import unused_columns
from bfsurface.models.base import Column, Text
from bfsurface.text.grammar import short_name
from bfsurface.text.numbers import format_exact

if TYPE_CHECKING:
    from bfsurface.tables import Selection, Table
    from bfsurface.tables.column import TableColumn

OUTCOME = Column("y", "Outcome", "Two possible values; or, with failures or trials, the successes.", holds="anything")
SUCCESS = Text("success", "Value to count", "If empty, the later of the two.", optional=True, describes=("y",))
TOTALS = (
    Column("failures", "Failures", "If the outcome counts the successes in each row.", optional=True),
    Column("trials", "Or trials", "Successes and failures together.", optional=True),
)
MOST_OFFERED = 4  # columns, in a question
MOST_CELLS = 9  # of a two-by-two table with its margins


@dataclass(frozen=True)
class Tally:
    """The successes and trials in each of `rows`. `counted` says what a success is."""

    rows: "Selection"
    successes: Floats
    trials: Floats
    counted: str


def tally(table: "Table", inputs: Mapping[str, Any], group: str | None = None) -> Tally:
    """Read `OUTCOME`, `SUCCESS` and `TOTALS`, and any column of groups beside them."""
    y, groups = inputs["y"], [group] if group else []
    name = short_name(table.find(y, "y"))
    if not (inputs["failures"] or inputs["trials"]):
        _check_cases(table, y, group)
        rows = table.select(labels=[y, *groups], expand=False)
        success = choose_success(table, rows, y, inputs["success"])
        hit = rows_with(rows, y, success) if success in rows.labels[y].levels else 0
        return Tally(rows, rows.weights * hit, rows.weights, f"{name} = {short_name(success)}")
    if inputs["failures"] and inputs["trials"]:
        raise InputError("Give failures or trials, not both.", "trials")
    if inputs["success"]:
        raise InputError("With failures or trials, y counts the successes, so leave success empty.", "success")
    other = inputs["failures"] or inputs["trials"]
    rows = select_counts(table, [y, other], groups)
    successes, rest = rows.numbers[y], rows.numbers[other]
    if inputs["failures"] and _is_margin(table.column(other), table.column(y), unused_columns(table, [y, other])):
        problem = f"Column {quoted(other)} is {quoted(y)} plus another column, so it holds the trials."
        raise Question(problem, "failures", [Answer("Use it as the trials", {"failures": "", "trials": other})])
    trials = rest if inputs["trials"] else successes + rest
    for row in rows.rows[successes > trials][:1]:
        raise InputError(f"In row {row}, {quoted(y)} is more than {quoted(other)}. Are those the failures?", "trials")
    return Tally(rows, successes * rows.weights, trials * rows.weights, name)


def exact_interval(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Clopper and Pearson's 95% confidence interval for a rate."""
    low = np.where(successes > 0, special.betaincinv(successes, trials - successes + 1, 0.025), 0)
    return low, np.where(successes < trials, special.betaincinv(successes + 1, trials - successes, 0.975), 1)


def choose_success(table: "Table", rows: "Selection", y: str, chosen: str | None) -> str:
    """The outcome to count. If every row has the same one, the other may be meant."""
    levels = rows.labels[y].levels
    if len(levels) != 1:
        return choose_label(table, y, two_labels(rows, y, "y")[::-1], "success", chosen)[0]
    only, key = levels[0], levels[0].casefold()
    for failure, success in (pair for pair in FAILURE_AND_SUCCESS if key in pair):
        labels = (only, failure) if key == success else (success, only)
        return choose_label(table, y, labels, "success", chosen)[0]
    if (chosen or "").casefold() != key:
        text = f"Column {quoted(y)} is {quoted(only)} in every row. Is that a success? If not, code it as 0."
        raise Question(text, "success", [Answer(f"Count {only}", {"success": only})])
    table.note_choice(y, "success", only)
    return only


def select_counts(table: "Table", counts: Sequence[str], labels: Sequence[str]) -> "Selection":
    """Columns of whole counts, beside labels. A last row that adds up the others is asked about, whatever its label."""
    rows = table.select(numbers=counts, labels=labels, expand=False)
    for name, values in rows.numbers.items():
        for index in np.flatnonzero((values < 0) | (values % 1 > 0))[:1]:
            where = f"In row {rows.rows[index]}, column {quoted(name)} holds {format_exact(values[index])}"
            raise InputError(f"{where}, but counts are whole numbers, and not shares or percentages.")
    sums_up = rows.count > 2 and all(2 * values[-1] == values.sum() for values in rows.numbers.values())
    if sums_up and not table.options.named_rows("keep_rows", rows.rows)[-1]:
        last, adding = str(rows.rows[-1]), table.options.adding
        answers = [adding("A total: leave out", "drop_rows", last), adding("Data: use", "keep_rows", last)]
        raise Question(f"Row {last} is the sum of the rows above. Is it their total?", "drop_rows", answers)
    return rows


def _is_count(column: "TableColumn") -> bool:
    return bool(len(column.whole_values) and column.whole_values[0] >= 0 and column.whole_values[-1] > 1)


def _is_margin(column: "TableColumn", part: "TableColumn", others: Sequence["TableColumn"]) -> bool:
    """Whether the column is `part` plus one of the others."""
    rest = column.numbers.values - part.numbers.values
    return any(other.is_numeric and np.array_equal(rest, other.numbers.values, equal_nan=True) for other in others)


def _check_cases(table: "Table", y: str, group: str | None) -> None:
    """Ask what the counts are, if the outcome holds counts or no row repeats another."""
    from bfsurface.tables.weights import NO_WEIGHTS

    outcome, groups = table.column(y), table.column(group) if group else None
    codes = [column.distinct[0].tolist() for column in (outcome, groups) if column] if table.count <= MOST_CELLS else []
    listed = bool(codes) and len(set(zip(*codes, strict=True))) == table.count
    tallied = _is_count(outcome) and not outcome.value_labels and outcome.whole_values[-1] > 2
    row_a_group = groups is not None and len(groups.distinct[1]) > table.count
    if (table.options.weights or "").casefold() == "none" or (table.weights and not (tallied and row_a_group)):
        return
    if not listed and not (tallied and len(outcome.whole_values) > 3):
        return
    others = [table.column(name) for name in [table.weights] if name] + unused_columns(table, [y, group])
    counts = [column for column in others if _is_count(column)][:MOST_OFFERED]
    answers = []
    if groups and row_a_group and _is_count(groups) and groups.whole_values[-1] > table.count:
        answers = _across(table, outcome, groups, others)
    elif tallied or (outcome.is_numeric and (row_a_group or not groups)):
        answers = [
            Answer(answer.label, {**answer.words, **({"weights": ""} if table.weights else {})})
            for answer in _totals(outcome, counts)
        ]
    if listed and not (row_a_group or tallied):
        answers += [Answer(f"{other.name} counts cases", {"weights": other.name}) for other in counts]
    if answers and not listed:
        text = f"Column {quoted(y)} has {len(outcome.whole_values):,} different values, and an outcome needs two."
        raise Question(f"{text} If it counts successes, which column has the rest?", "failures", answers)
    if answers:
        text = "This looks like a table of counts, and not one row for each case. Which column has the counts?"
        raise Question(text, next(iter(answers[0].words)), [*answers, NO_WEIGHTS])
    if listed and (tallied or row_a_group):
        advice = "Counts must be plain whole numbers: pick them as weights, or as y with failures or trials."
        raise Question(f"This looks like a table of counts, and not one row for each case. {advice}", "y", [NO_WEIGHTS])


def _totals(successes: "TableColumn", counts: Sequence["TableColumn"]) -> Iterator[Answer]:
    """The ways in which other columns could complete a column of successes."""
    for other in counts:
        if not _is_margin(other, successes, counts):
            yield Answer(f"{other.name} counts the failures", {"failures": other.name})
        if not (other.numbers.values < successes.numbers.values).any():
            yield Answer(f"{other.name} counts the trials", {"trials": other.name})


def _across(
    table: "Table", outcome: "TableColumn", groups: "TableColumn", others: Sequence["TableColumn"]
) -> list[Answer]:
    """The readings of a two-way table in which a column of counts was picked as the groups."""
    from bfsurface.tables.message_lists import list_text

    if outcome.is_numeric:
        return [
            Answer(f"{other.name} names the groups, and {answer.label}", {"group": other.name, **answer.words})
            for other in [column for column in others if not column.is_numeric][:1]
            for answer in _totals(outcome, [groups])
        ]
    counts = [column for column in others if _is_count(column)][:MOST_OFFERED]
    pairs = [
        sorted([groups.name, other.name], key=table.columns.index)
        for other in counts
        if not _is_margin(other, groups, counts)
    ]
    return [
        Answer("The groups are the columns {} and {}".format(*pair), {"group": "", "counts": list_text(pair)})
        for pair in pairs
    ]

"""The counts: typed, or from a file with a row for each case, for each cell or for each row of the table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import Answer, InputError, Question, quoted
from bfsurface.models._shared.counts import select_counts
from bfsurface.models._shared.independence import FOR_PAIRS, ONE_ROW_EACH, check_one_row_each
from bfsurface.models.base import Column, Number, Reduction, Source, Text, whole
from bfsurface.models.contingency.typed import LARGEST_COUNT, MOST_CATEGORIES, MOST_CELLS, Cells
from bfsurface.text.grammar import short_name

if TYPE_CHECKING:
    from bfsurface.tables import Selection, Table

MOST_NAMED = 12  # categories. The names of more could be those of people, and make a long link.
IN_CASES = "If each row is a case, or a cell with its count, pick the two variables as x and y."


def reduce_cases(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The counts of each pair of labels in two columns."""
    x, y = inputs["x"], inputs["y"]
    rows = table.select(labels=[x, y], expand=False)
    for name in "xy":
        _check_categories(table, rows, inputs[name], name)
    check_one_row_each(table, y, x, inputs["subject"], FOR_PAIRS)
    first, second = rows.labels[x], rows.labels[y]
    shape = len(first.levels), len(second.levels)
    _check_shape(*shape)
    counts = np.bincount(first.codes * shape[1] + second.codes, rows.weights, shape[0] * shape[1]).reshape(shape)
    statistics = _statistics(counts.astype(float), table.find(x), first.levels, table.find(y), second.levels)
    return Reduction(statistics, rows.notes)


def _check_categories(table: "Table", rows: "Selection", column: str, name: str) -> None:
    """Refuse one category or one for each row, and ask about what looks like a measurement."""
    levels, own = rows.labels[column].levels, table.column(column)
    if len(levels) < 2:
        raise InputError(f"Column {quoted(column)} is {quoted(levels[0])} in every row, and needs two values.", name)
    if own.name in [table.find(each, "categorical") for each in table.options.categorical]:
        return
    if len(levels) == rows.count and not table.weights:
        problem = "has another value in every row. If the file is itself a two-way table, leave y empty"
    elif len(levels) > MOST_NAMED and (own.is_numeric or 2 * len(levels) > rows.weights.sum()):
        problem = f"has {len(levels):,} different values, as a measurement or an identifier does"
    else:
        return
    answers = [table.options.adding("They are categories", "categorical", own.name)]
    if len(levels) == rows.count and table.column(table.columns[-1]).is_numeric:
        answers.insert(0, Answer("The file is a two-way table", {"x": "", "y": ""}))
    raise Question(f"Column {quoted(column)} {problem}. Are its values categories?", "categorical", answers)


def reduce_table(table: "Table", inputs: Mapping[str, Any]) -> Reduction:
    """The counts of a two-way table, without its margins."""
    headings = _numbered_headings(table)
    x = _row_names(table, inputs)
    columns = [table.find(name, "columns") for name in inputs["columns"] or table.columns]
    columns = columns if inputs["columns"] else [name for name in columns if name != x]
    if table.weights:
        raise InputError(f"A two-way table takes no weights. {IN_CASES}", "weights")
    _check_is_table(table, x, columns)
    rows = select_counts(table, columns, [x] if x else [])
    if rows.count < table.count:
        lost = next(each for each in table.understood.left_out if "missing" in each.reason)
        raise InputError(f"In row {lost.rows[0]}, {lost.reason}. Fill in every cell, with 0 for no cases.")
    counts = np.column_stack([rows.numbers[name] for name in columns])
    notes = rows.notes
    if not inputs["columns"] and (margin := _margin(columns, counts)) is not None:
        notes += (f"Left out the column {short_name(columns.pop(margin))}, which adds up the others.",)
        counts = np.delete(counts, margin, axis=1)
    _check_shape(*counts.shape)
    names = [rows.labels[x].levels[code] for code in rows.labels[x].codes] if x else []
    return Reduction(
        _statistics(counts, headings.get(x or "", x), names, None, [headings.get(name, name) for name in columns]),
        notes,
    )


def _numbered_headings(table: "Table") -> dict[str, str]:
    """The columns' real names, where those are numbers and so were read as a first row. This asks if they may be."""
    if table.columns[0] != "column 1" or table.columns[-1] != f"column {len(table.columns)}":
        return {}
    ((number, cells),), options = table.cells(0, 1), table.options
    if options.named_rows("drop_rows", table.row_numbers)[0]:
        return dict(zip(table.columns, cells, strict=True))
    columns = [table.column(name) for name in table.columns]
    steps = np.diff([column.numbers.values[0] for column in columns if column.is_numeric][not cells[0] :])
    in_order = steps.size and ((steps > 0).all() or (steps == -1).all())
    if (in_order or not cells[0]) and not options.named_rows("keep_rows", table.row_numbers)[0]:
        labelled = {"drop_rows": "It names the columns", "keep_rows": "It holds counts"}
        answers = [options.adding(label, name, str(number)) for name, label in labelled.items()]
        raise Question(f"Does row {number} name the table's columns, or hold counts?", "drop_rows", answers)
    return {}


def _row_names(table: "Table", inputs: Mapping[str, Any]) -> str | None:
    """The column that names the rows: the first, if it is text. If it is numbers, it could as well be counts."""
    from bfsurface.tables.message_lists import list_text

    if inputs["x"]:
        return None if inputs["x"].casefold() == "none" else table.find(inputs["x"], "x")
    first = table.column(table.columns[0])
    if not first.is_numeric:
        return first.name
    if inputs["columns"]:
        return None
    if not 1 < table.count <= MOST_CATEGORIES or len(table.columns) < 3 or len(first.distinct[1]) <= table.count:
        if table.count > MOST_NAMED or len(table.columns) < 2:
            raise InputError(f"This does not look like a two-way table. {IN_CASES} Or else pick columns.", "x")
        answers = [Answer("All columns are counts", {"x": "none"})]
        answers += [
            Answer(f"Each row is a case: {list_text(table.columns[:2])}", dict(zip("xy", table.columns, strict=False)))
        ]
        raise Question(f"Is this a two-way table of counts? {IN_CASES}", "x", answers)
    answers = [Answer("It names the rows", {"x": first.name}), Answer("It holds counts", {"x": "none"})]
    raise Question(f"Does the column {quoted(first.name)} name the table's rows, or hold counts?", "x", answers)


def _check_is_table(table: "Table", x: str | None, columns: Sequence[str]) -> None:
    worded = [name for name in columns if not table.column(name).is_numeric]
    if x and len(table.column(x).distinct[1]) <= table.count and not table.column(x).blank().any():
        problem = f"Column {quoted(x)} repeats its values, so this is not a two-way table."
    elif worded:
        problem = f"Column {quoted(worded[0])} does not hold counts, so this is not a two-way table."
    else:
        return _check_shape(table.count, min(len(columns), max(len(columns) - 1, 2)))
    if not (x and columns):
        raise InputError(f"{problem} {IN_CASES}", "x")
    answers = [
        Answer(f"Compare {x} with {name}", {"x": x, "y": name, "columns": ""}) for name in (worded or columns)[:4]
    ]
    raise Question(f"{problem} {IN_CASES}", "y", answers)


def _margin(columns: Sequence[str], counts: Floats) -> int | None:
    """The column of totals. Its name and its numbers must agree; with only one of them to go by, this asks."""
    from bfsurface.tables.message_lists import list_text
    from bfsurface.tables.totals import is_summary, is_total

    adds_up = (2 * counts == counts.sum(axis=1, keepdims=True)).all(axis=0) & (len(columns) > 2)
    for index, name in reversed(list(enumerate(columns))):
        if adds_up[index] and is_summary(name):
            return index
        if (adds_up[index] and index in (0, len(columns) - 1)) or is_total(name) or name.casefold() in ("n", "all"):
            rest = [other for other in columns if other != name]
            answers = [Answer("A total: leave out", {"columns": list_text(rest)})] if len(rest) > 1 else []
            answers.append(Answer("A category: use", {"columns": list_text(columns)}))
            problem = (
                "is the sum of the others" if adds_up[index] else "is named like a total, but is not the others' sum"
            )
            advice = "" if adds_up[index] else " If a category is missing, add its column."
            raise Question(f"Column {quoted(name)} {problem}. Is it a total?{advice}", "columns", answers)
    return None


def _check_shape(rows: int, columns: int) -> None:
    if min(rows, columns) < 2 or max(rows, columns) > MOST_CATEGORIES or rows * columns > MOST_CELLS:
        limits = f"from 2 to {MOST_CATEGORIES} rows and columns, and at most {MOST_CELLS:,} cells"
        raise InputError(f"The table is {rows:,} × {columns:,}, but must have {limits}.")


def _statistics(
    counts: Floats, x: str | None, x_levels: Sequence[str], y: str | None, y_levels: Sequence[str]
) -> dict[str, Any]:
    statistics: dict[str, Any] = {"counts": counts.ravel(), "n_rows": len(counts)}
    for axis, name, levels in (("x", x, x_levels), ("y", y, y_levels)):
        statistics[f"{axis}_name"] = name and short_name(name)
        statistics[f"{axis}_levels"] = (
            [short_name(level) for level in levels] if 0 < len(levels) <= MOST_NAMED else None
        )
    return statistics


COUNTS = Source(
    "counts",
    "Counts",
    (
        Cells("counts", "Counts", "Row by row, without totals.", whole(0, LARGEST_COUNT), limit=MOST_CELLS),
        Number("n_rows", "Rows", "Not needed if semicolons part the rows.", whole(2, MOST_CATEGORIES), optional=True),
        Text("x_name", "Name of the rows' variable", optional=True, hidden=True, describes=("counts", "n_rows")),
        Text("y_name", "Name of the columns' variable", optional=True, hidden=True, describes=("counts", "n_rows")),
        Text("x_levels", "Names of the rows", many=True, optional=True, hidden=True, describes=("counts", "n_rows")),
        Text("y_levels", "Names of the columns", many=True, optional=True, hidden=True, describes=("counts", "n_rows")),
    ),
    contains="the count in every cell, and from a file the names of the variables and of up to "
    f"{MOST_NAMED} categories of each, but no rows of data",
)
CASES = Source(
    "table",
    "File of cases",
    (
        Column("x", "Row variable", "Its categories are the table's rows.", holds="anything"),
        Column("y", "Column variable", "Its categories are the table's columns.", holds="anything"),
        ONE_ROW_EACH,
    ),
    reduce_cases,
)
TWO_WAY = Source(
    "two-way",
    "Two-way table",
    (
        Column(
            "x", "Names of the rows", "If empty, the first column.", optional=True, holds="anything", none="No names"
        ),
        Column("columns", "Counts", "If empty, all other columns but their total.", many=True, optional=True),
    ),
    reduce_table,
)

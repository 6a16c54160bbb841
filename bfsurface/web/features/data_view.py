"""The data view: what was made of each column that is used, and the rows, a page at a time."""

from collections.abc import Mapping
from typing import Any

from dash import Dash, Output, html

from bfsurface.tables import Table, Understanding
from bfsurface.tables.message_lists import row_list
from bfsurface.tables.understanding import ColumnUse
from bfsurface.text.grammar import capital, counted
from bfsurface.web import data
from bfsurface.web.answers import LIST
from bfsurface.web.callbacks import message
from bfsurface.web.context import Context
from bfsurface.web.controls import aria, data_attributes, edit_button
from bfsurface.web.jobs import JobQueue
from bfsurface.web.page import Page
from bfsurface.web.state import group_of

ROWS_SHOWN, COLUMNS_SHOWN, LONGEST_TEXT = 10, 30, 300
KINDS = {"number": "Number", "category": "Category"}
ORDERS = {"declared": "in the file's own order", "numerical": "in numerical order", "alphabetical": "from A to Z"}


def register(app: Dash, pool: JobQueue) -> None:
    """Fills the view when the data or its reading changes. The message's text is the first row to show, from 0."""

    @app.callback(Output("data-columns", "children"), Output("data-rows", "children"), message(app, "data_view"))
    def show(sent: dict[str, Any]) -> tuple[list[Any], list[Any]]:
        context = Context(sent, pool)
        return contents(context.page, int(context.request.text) if context.request.text.isdecimal() else 0)


def contents(page: Page, start: int = 0) -> tuple[list[Any], list[Any]]:
    """The part on columns and the part on rows."""
    if not (page.table and page.table.columns and (key := data.TableKey.of(page.state))):
        return [], []
    table, understood = data.table(key), page.understood or Understanding()
    cards: list[Any] = [_column(page, name, use) for name, use in [*understood.columns.items()][:COLUMNS_SHOWN]]
    if (others := len(understood.columns) - len(cards)) > 0:
        cards.append(html.P(f"And {counted(others, 'more column')}.", className="help"))
    columns = [_summary(table, understood), html.Div(cards, className="uses")]
    # Files that were joined each number their own rows, so a number would not say which row to strike.
    return columns, _rows(table, understood, start, numbered=len(key.uploads) < 2)


def _summary(table: Table, understood: Understanding) -> html.Div:
    counts = understood.public_notes[0] if understood.used else f"{capital(counted(table.count, 'row'))}."
    encoding = f" The text was read as {table.encoding.replace('_', '-')}." if table.encoding else ""
    gaps = [f"Left out {row_list(rows.rows, rows.count)}: {rows.reason}." for rows in understood.left_out]
    return html.Div([html.P(counts + encoding), html.Ul([html.Li(gap) for gap in gaps], className="notes")])


def _column(page: Page, name: str, use: ColumnUse) -> html.Div:
    kind = "number" if use.kind == "days" else use.kind
    switch = [
        edit_button(label, pressed=value == kind, group="column", name=name, value=value)
        for value, label in KINDS.items()
    ]
    parts: list[Any] = [
        html.Div([html.H3(name[:LONGEST_TEXT]), html.Small(use.role)]),
        html.Div(switch, className="switch", role="group", **aria(label=f"Read {name[:LONGEST_TEXT]} as")),
    ]
    if kind == "category" and name in LIST.read(page.inputs.get("numeric", "")):
        parts.append(html.P("In this role it can only be read as categories.", className="help"))
    if use.kind == "days":
        parts.append(html.P("Dates or durations, in days.", className="help"))
    picks = use.choices.keys() & {item.name for item in page.source.inputs} if use.counts else set()
    if use.counts:
        order = f"{use.levels:,} {'category' if use.levels == 1 else 'categories'}, {ORDERS.get(use.order, '')}"
        order += f". The first {len(use.counts)}:" if use.levels > len(use.counts) else ":"
        parts += [html.P(order, className="help"), _levels(page, use, sorted(picks))]
    others = (capital(f"{what} {value}.") for what, value in use.choices.items() if what not in picks)
    return html.Div([*parts, *(html.P(text, className="choice") for text in others)], className="use")


def _levels(page: Page, use: ColumnUse, picks: list[str]) -> html.Ol:
    """Each category with its count, and a button for each input, such as the baseline, that can name it."""
    group, items = group_of(page.source.name), []
    for label, count in use.counts.items():
        chosen = {name: use.choices[name] == label for name in picks}
        buttons = [
            edit_button(name if on else f"make {name}", pressed=on, group=group, name=name, value=label)
            for name, on in chosen.items()
        ]
        items.append(html.Li([html.Span(label[:LONGEST_TEXT]), *buttons, html.Data(f"{count:,}", value=str(count))]))
    return html.Ol(items, className="levels", tabIndex=0)  # A long list scrolls, also by keyboard.


def _rows(table: Table, understood: Understanding, start: int, numbered: bool) -> list[Any]:
    numbers = table.row_numbers
    start = min(start, len(numbers) - 1) // ROWS_SHOWN * ROWS_SHOWN
    rows = table.cells(start, start + ROWS_SHOWN)
    reasons = {row: gap.reason for gap in understood.left_out if numbered for row in gap.rows}
    used = understood.columns or table.columns
    places = sorted(range(len(table.columns)), key=lambda at: table.columns[at] not in used)
    shown = {at: "" if table.columns[at] in used else "unused" for at in places[:COLUMNS_SHOWN]}
    names = [_name(table.columns[at][:LONGEST_TEXT], style) for at, style in shown.items()]
    body = [line for number, cells in rows for line in _row(number, cells, shown, reasons.get(number))]
    grid = html.Table([html.Thead(html.Tr([html.Th("Row", scope="col"), *names])), html.Tbody(body)])
    notes = [f"{counted(len(places) - len(shown), 'more column')} not shown."] if len(places) > len(shown) else []
    notes += [
        f"Rows where {gap.reason} are struck through only up to row {gap.rows[-1]:,}."
        for gap in understood.left_out
        if numbered and gap.count > len(gap.rows) and rows[-1][0] > gap.rows[-1]
    ]
    if understood.left_out and not numbered:
        notes.append("With several files, the rows left out are listed above and not struck through.")
    later = min((row for row in reasons if rows[-1][0] < row <= numbers[-1]), default=None)
    pager = _pager(start, len(numbers), None if later is None else int(numbers.searchsorted(later)))
    frame = html.Div(grid, className="rows", tabIndex=0, role="group", **aria(label="The rows of the file"))
    return [pager, frame, *(html.P(note, className="help") for note in notes)]


def _name(name: str, style: str) -> html.Th:
    """A long name gets the width to wrap into about four lines."""
    return html.Th(name, scope="col", className=style, style={"minWidth": f"{len(name) // 4 + 6}ch"})


def _row(number: int, cells: list[str], shown: Mapping[int, str], reason: str | None) -> list[html.Tr]:
    row: list[Any] = [html.Th(str(number), scope="row")]
    row += [html.Td(cells[at][:LONGEST_TEXT], className=style) for at, style in shown.items()]
    if not reason:
        return [html.Tr(row)]
    why = html.Td(html.Small(f"Left out: {reason}."), colSpan=len(row))
    return [html.Tr(row, className="left-out"), html.Tr(why, className="why")]


def _pager(start: int, count: int, left_out: int | None) -> html.Div:
    stop = min(start + ROWS_SHOWN, count)
    earlier, later = start > 0, stop < count
    steps = [
        ("Next left out", left_out or 0, left_out is not None),
        ("First", 0, earlier),
        ("Previous", start - ROWS_SHOWN, earlier),
        ("Next", stop, later),
        ("Last", count - 1, later),
    ]
    buttons = [
        html.Button(
            label, className="quiet small", disabled=not possible, **data_attributes(action="rows", text=str(row))
        )
        for label, row, possible in steps
    ]
    where = html.Span(f"{start + 1:,}–{stop:,} of {count:,}")
    return html.Div([where, *(buttons if count > ROWS_SHOWN else [])], className="top pager")

"""Text files. The first and last lines settle the layout; pandas' C parser then reads the body in one pass."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.tables.cells import MISSING_CODES, cell_text, is_text
from bfsurface.tables.column import TableColumn
from bfsurface.tables.comments import blank_comments, first_lines
from bfsurface.tables.from_cells import sheet_table
from bfsurface.tables.header import TOP_ROWS, Header, find_header
from bfsurface.tables.limits import check_lines, check_size
from bfsurface.tables.message_lists import name_list
from bfsurface.tables.separator import ALIGNED, choose_separator, split, with_delimiter
from bfsurface.tables.table import Table

_SEPARATOR_LINE = re.compile(r'"?sep=([\t -!#-~])"?[,;\t ]*(?=\n)', re.IGNORECASE)
# Work is done in pieces of this many cells, so that it needs little memory.
_PIECE = 2**19


def read_delimited(raw: bytes, encoding: str | None) -> Table:
    """The table in a text file, in this encoding or else in the first of the usual ones that fits."""
    count = max(raw.count(b"\n"), raw.count(b"\r")) - 1  # Too long a file is refused before it is decoded.
    check_size(count, 1)
    try:
        return _read_text(*decode(raw, encoding), count)
    except csv.Error:
        raise InputError("The file has a cell of enormous length. Look for a quotation mark left open.") from None


def _read_text(text: str, encoding: str, count: int) -> Table:
    check_lines(text)
    if declared := _SEPARATOR_LINE.match(text):
        text = text[declared.end() :]
    sample = first_lines(text)
    separator, width = choose_separator(sample, declared[1] if declared else None)
    check_size(count, width)
    text, comments = blank_comments(text, separator, width, sample)
    text, delimiter = with_delimiter(text, separator)
    header, top, offset = _read_top(text, delimiter)
    # A footnote may hold more separators than a row of data.
    bottom = [row for line in text[-5000:].split("\n")[1:] for row in split(line, delimiter)]
    fields = max(len(header.names), width, *map(len, top + bottom))
    check_size(count, fields)
    cells = _read_body(text, offset, delimiter, fields, header, top)
    table = sheet_table(replace(header, skipped=(*comments, *header.skipped)), cells, encoding=encoding)
    _check_widths(table, cells, header.start, len(header.names) or width, aligned=separator in (ALIGNED, " "))
    return table


def decode(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """The text of a file, and the name of its encoding."""
    from charset_normalizer import from_bytes

    # Tables are not prose: judged as prose, −2.5 or €5 in UTF-8 comes out as cp1252. The last three settings turn that
    # judgement off, which leaves the first encoding that fits.
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    decoded = from_bytes(raw, cp_isolation=encodings, steps=1, chunk_size=1, threshold=100).best()
    if decoded is None:
        raise InputError(
            f"The file is not text in {name_list(encodings)}. Give its encoding, such as cp1251 or shift_jis, "
            "or save it as CSV (UTF-8), Excel, SPSS or Stata.",
            "encoding",
        )
    text = str(decoded)
    # Looking for a character is much quicker than replacing it nowhere.
    text = text.replace("\0", "") if "\0" in text else text
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, decoded.encoding


def _read_top(text: str, delimiter: str) -> tuple[Header, list[list[str]], int]:
    """The header, the first data rows, and the place in the text where they start."""
    ends = [0]

    def lines() -> Iterator[str]:
        while ends[-1] < len(text):
            ends.append(text.find("\n", ends[-1]) + 1 or len(text))
            yield text[ends[-2] : ends[-1]]

    top, starts, filled = [], [0], 0
    for row in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        top.append(row)
        starts.append(ends[-1])
        check_size(len(top) - 1, len(row))
        filled += any(row)
        if filled >= TOP_ROWS or len(top) > 100 * TOP_ROWS:
            break
    header = find_header(top)
    offset, body = starts[header.start], [row for row in top[header.start :] if any(row)]
    # R's write.table gives its row names no header cell. With bare commas, that shape more likely means decimal commas.
    shifted = {len(row) for row in body} == {len(header.names) + 1} and any(row[-1] for row in body)
    like_r = (delimiter != "," or text.startswith('"', offset)) and len({row[0] for row in body}) == len(body)
    if header.names and shifted and like_r:
        note = "The names are one short, so the first column was taken as row names."
        header = replace(header, names=("", *header.names), notes=(*header.notes, note))
    return header, body, offset


def _text_columns(top: list[list[str]], fields: int, doubtful_points: bool) -> set[int]:
    """The columns that pandas must leave as they are written: labels such as NA, TRUE or 007, and a doubtful 1.234."""
    keep = re.compile(r"0\d|-?[1-9]\d{0,2}\.\d{3}$" if doubtful_points else r"0\d")
    rows = [row for row in top if len(row) > 1 or fields == 1][: max(5, 3000 // fields)]
    return {j for row in rows for j, cell in enumerate(row) if keep.match(cell) or is_text(cell_text(cell))}


def _read_body(
    text: str, offset: int, delimiter: str, fields: int, header: Header, top: list[list[str]]
) -> list[np.ndarray]:
    import pandas as pd

    written = _text_columns(top, fields, doubtful_points=header.mark is None and delimiter == ";")
    # One column always keeps its missing-value codes, which tells a row of them from an empty row.
    plain = written or {0}
    try:
        with pd.read_csv(
            io.BytesIO(text[offset:].encode()),
            sep=delimiter,
            names=range(fields),
            dtype=dict.fromkeys(written, object),
            decimal=header.mark or ".",
            na_values={j: [""] if j in plain else list(MISSING_CODES) for j in range(fields)},  # type: ignore[misc]
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=delimiter == " " or ('"' in text and ' "' in text),
            chunksize=max(4096, _PIECE // fields),
            low_memory=False,
        ) as frames:
            pieces = [[_array(series.to_numpy()) for _, series in frame.items()] for frame in frames]
    except pd.errors.ParserError as error:
        if wide := re.search(r"in line (\d+), saw", str(error)):
            raise _too_wide(header.start + int(wide[1])) from None
        where = re.search(r"starting at row (\d+)", str(error))
        row = f" in row {header.start + int(where[1]) + 1}" if where else ""
        raise InputError(f"The file cannot be split into cells. Look for a quotation mark left open{row}.") from None
    return [np.concatenate(column) for column in zip(*pieces, strict=True)] or [np.empty(0)] * fields


def _array(cells: np.ndarray) -> np.ndarray:
    return cells.astype(str).astype(object) if cells.dtype == bool else cells


def _check_widths(table: Table, cells: list[np.ndarray], start: int, width: int, aligned: bool) -> None:
    """Refuse rows of data whose cells may have slipped into the wrong columns."""
    rows = table._rows
    for column in (TableColumn("", column[rows - start - 1]) for column in cells[width:]):
        if len(extra := np.flatnonzero(~column.blank())):
            raise _too_wide(rows[extra[0]], f" ({quoted(column.text(extra[0]))} is left over)")
    if aligned and len(short := np.flatnonzero(TableColumn("", cells[width - 1]).blank(rows - start - 1))):
        raise InputError(
            f"Row {rows[short[0]]} has fewer than {width} cells, and spaces do not show which is missing. "
            "Write NA in the gap, or save the file as CSV."
        )


def _too_wide(row: int, detail: str = "") -> InputError:
    return InputError(
        f"Row {row} has more cells than the table has columns{detail}. "
        "Put quotation marks around any value that holds the separator, or name every column."
    )

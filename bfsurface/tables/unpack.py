"""A program that unpacks a workbook, SPSS or Stata file from standard input to lines of JSON on standard output.

A few bytes in these formats can claim billions of cells, and their compiled readers then take all memory or abort.
In a process of its own, with capped memory, that does no harm. It imports nothing of the package, to start quickly.
"""

import contextlib
import io
import json
import sys
from collections.abc import Iterator
from typing import Any


def _fits(rows: int, columns: int, request: dict[str, Any]) -> bool:
    return rows <= request["rows"] and columns <= request["columns"] and rows * columns <= request["cells"]


def _workbook(file: io.BytesIO, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The names of the visible sheets, then the sheet that was asked for, or else the first of them."""
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(file)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    yield {"sheets": names}
    if (wanted := request["sheet"]) is not None:
        names = [name for name in names if name.strip().casefold() == wanted.strip().casefold()][:1]
    for name in names[: request["sheets"]]:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # OpenDocument
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        height, width = (index + 1 for index in sheet.end or (-1, -1))
        rows = []
        if _fits(height - 1, width, request):
            # Each cell takes three characters to write. Running out of memory inside the reader could look like damage.
            if 3 * height * width > request["output"]:
                raise MemoryError
            rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
            # A label merged down several rows belongs to each of them.
            for (top, left), (bottom, right) in merged:
                if left == right < width and top < len(rows) and isinstance(rows[top][left], str):
                    for row in rows[top + 1 : bottom + 1]:
                        row[left] = rows[top][left]
        yield {"name": name, "shape": (height - 1, width), "rows": rows}


def _dataset(file: io.BytesIO, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    import pyreadstat

    read = pyreadstat.read_sav if request["format"] == "SPSS" else pyreadstat.read_dta
    _, meta = read(file, metadataonly=True, output_format="dict")
    shape = meta.number_rows or 0, meta.number_columns or 0
    columns: dict[str, Any] = {}
    if _fits(*shape, request):
        file.seek(0)
        columns, meta = read(file, output_format="dict")
    labels = {name: list(pairs.items()) for name, pairs in meta.variable_value_labels.items()}
    yield {"shape": shape, "columns": {name: list(cells) for name, cells in columns.items()}, "labels": labels}


def main() -> None:
    """Write a line for each part of the file, then null, within the limits given as JSON in the first argument."""
    request = json.loads(sys.argv[1])
    with contextlib.suppress(ImportError, ValueError):  # Windows and macOS offer no such cap
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (request["memory"], request["memory"]))
    unpack = _workbook if request["format"] == "workbook" else _dataset
    for part in unpack(io.BytesIO(sys.stdin.buffer.read()), request):
        line = json.dumps(part, default=str)
        request["output"] -= len(line)
        if request["output"] < 0:
            raise MemoryError
        print(line)
    print("null", flush=True)


if __name__ == "__main__":
    main()

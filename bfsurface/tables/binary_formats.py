"""Workbooks, and the files of SPSS, Stata, R and ArviZ."""

import io
import json
import re
import tempfile
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bfsurface.errors import InputError, quoted
from bfsurface.processes import ChildProcess, ProcessEnded
from bfsurface.tables.cells import cell_text
from bfsurface.tables.column import TableColumn
from bfsurface.tables.from_cells import named_columns, sheet_table
from bfsurface.tables.header import TOP_ROWS, find_header
from bfsurface.tables.limits import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_SEARCHED_SHEETS,
    MAX_UNPACKED_BYTES,
    check_size,
)
from bfsurface.tables.message_lists import name_list
from bfsurface.tables.table import Table
from bfsurface.text.grammar import capital


def read_workbook(raw: bytes, sheet: str | None) -> Table:
    """The table in `sheet`, or else in the first visible sheet that has numbers."""
    contents, *parts = _unpack(raw, "workbook", sheet)
    sheets = tuple(contents["sheets"])
    tables: dict[str, Table] = {}
    errors = []
    for part in parts:
        check_size(*part["shape"])
        try:
            tables[part["name"]] = _sheet_table(part["rows"], part["hidden"])
        except InputError as error:
            errors.append(error)
    if errors and not tables:
        raise errors[0]
    if not tables:
        raise InputError(f"The workbook has no sheet {quoted(sheet)}. It has {name_list(sheets) or 'none'}.", "sheet")
    name, *others = [name for name, table in tables.items() if _holds_data(table)] or list(tables)
    notes = [f"Read sheet {quoted(name)}. The workbook also has tables in {name_list(others)}."] if others else []
    return replace(tables[name], _notes=(*tables[name]._notes, *notes), sheets=sheets, sheet=name)


def read_dataset(raw: bytes, program: str, encoding: str | None) -> Table:
    """A file saved by `program`: SPSS, Stata, R or ArviZ. Each row is data, and all that the file declares holds."""
    (part,) = _unpack(raw, program, encoding=encoding)
    check_size(*part["shape"])
    columns = []
    for name, cells in part["columns"].items():
        labels, measure = dict(part["labels"].get(name, ())), part["measures"].get(name, "")
        columns.append(TableColumn(cell_text(name), _array(cells), ".", labels, measure, verbatim=program == "R"))
    count = len(columns[0].cells) if columns else 0
    check_size(count, len(columns))
    rows = np.arange(1, count + 1)
    return Table(named_columns(columns), rows, encoding=part.get("encoding"), declared_weights=part.get("weights"))


def _holds_data(table: Table) -> bool:
    """A sheet of notes has rows too, but no column of numbers."""
    return bool(table.numeric) and table.count > 1


def _sheet_table(rows: list[list[object]], hidden: list[int]) -> Table:
    first = next((i for i, row in enumerate(rows) if any(row)), 0)
    header = find_header(rows[: first + TOP_ROWS])
    cells = [_array([row[j] for row in rows[header.start :]]) for j in range(len(rows[0]))]
    return sheet_table(header, cells, hidden)


def _array(cells: Sequence[Any]) -> np.ndarray:
    if set(map(type, cells)) <= {int, float, type(None)}:
        return np.array(cells, float)
    return np.array([str(cell) if isinstance(cell, bool) else cell for cell in cells], object)


def _unpacked_size(raw: bytes, kind: str) -> int:
    if not raw.startswith(b"PK"):
        # Compressed files do not say how large they become.
        return len(raw) * (20 if raw.startswith(b"$FL3") or kind in ("R", "ArviZ") else 1)
    try:
        members = zipfile.ZipFile(io.BytesIO(raw)).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise InputError("The workbook is damaged or cut short. Save it again.") from None
    if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
        raise InputError(
            "The file is a zip archive but no workbook, as JASP's and jamovi's are. Export its data as CSV."
        )
    size = sum(member.file_size for member in members)
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The workbook unpacks to {size / 1e6:,.0f} MB; the limit is {MAX_UNPACKED_BYTES // 10**6} MB."
        )
    return size


def _unpack(raw: bytes, kind: str, sheet: str | None = None, encoding: str | None = None) -> list[dict[str, Any]]:
    """The messages of unpack.py, which is given memory and time in proportion to the file."""
    size = _unpacked_size(raw, kind)
    limits = {"rows": MAX_ROWS, "columns": MAX_COLUMNS, "cells": MAX_CELLS, "sheets": MAX_SEARCHED_SHEETS}
    budget = {
        "memory": min((5 if kind in ("R", "ArviZ") else 2) * 10**8 + 100 * size, 4 * 10**9),
        "output": 3 * 10**6 + 20 * size,
    }
    request = json.dumps({"format": kind, "sheet": sheet and sheet[:200], "encoding": encoding, **limits, **budget})
    script, env = str(Path(__file__).with_name("unpack.py")), {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}
    deadline, parts = time.monotonic() + min(30 + size / 1e6, 300), []
    with (
        tempfile.TemporaryFile() as errors,
        ChildProcess("-P", "-Wignore", script, request, env=env, stderr=errors) as child,
    ):
        child.send(raw, last=True)
        with suppress(ProcessEnded, TimeoutError):
            while part := child.receive(deadline):
                parts.append(part)
            return parts
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip()
    cause = re.sub(r"^[\w.]+: ", "", said.rpartition("\n")[2])[:200].rstrip(".")
    if re.search("(?i)memory ?(error|alloc)|allocate|limit exceeded", said):
        raise InputError(
            f"The file claims far more cells than it holds, or more than the limit of {MAX_CELLS:,}. "
            "Look for a stray cell far from the table."
        )
    cause = "It takes too long to unpack" if time.monotonic() >= deadline else cause or "It is damaged"
    raise InputError(f"The {kind if kind == 'workbook' else f'{kind} file'} cannot be read. {capital(cause)}.")

"""Tell comment lines, as CmdStan and NumPy write them, from names and labels that start with #."""

import re
from collections.abc import Iterator
from itertools import islice

from bfsurface.errors import InputError
from bfsurface.tables.cells import cell_text, is_missing, is_number, is_text
from bfsurface.tables.header import TOP_COLUMNS, TOP_ROWS
from bfsurface.tables.limits import MAX_LINE, MAX_MARKED_LINES
from bfsurface.tables.separator import split
from bfsurface.tables.understanding import LeftOut, left_out

# A code fence comes along when a table is copied from a chat or a README.
_MARKS = ("#", "```")
_MARKED = re.compile(r"^(?:#|```).*", re.MULTILINE)
_UNMARKED = re.compile(r"^(?!#|```|[ \t]*$).+", re.MULTILINE)


def first_lines(text: str) -> list[str]:
    """The first lines that are neither empty nor comments. If all but the names start with #, those are rows."""
    lines = [match[0] for match in islice(_UNMARKED.finditer(text), TOP_ROWS)]
    if len(lines) < 2:
        lines += [match[0] for match in islice(_MARKED.finditer(text), TOP_ROWS)]
    longest = max(map(len, lines), default=1)
    return lines[: max(5, MAX_LINE // longest)] or [""]


def blank_comments(text: str, separator: str, width: int, sample: list[str]) -> tuple[str, list[LeftOut]]:
    """Empty the comment lines, so that rows keep their numbers, and note those that had the shape of data."""
    if not any(mark[0] in text and (text.startswith(mark) or "\n" + mark in text) for mark in _MARKS):
        return text, []
    if (marked := sum(text.count("\n" + mark) for mark in _MARKS)) > MAX_MARKED_LINES:
        raise InputError(f"The file has {marked:,} lines that start with #; the limit is {MAX_MARKED_LINES:,}.")

    def cells_of(line: str) -> list[str]:
        cells = split(line, separator)[0]
        return [*map(cell_text, cells[:TOP_COLUMNS]), *cells[TOP_COLUMNS:]]

    full = [line for line in sample if len(cells_of(line)) == width] or sample
    numeric = [j for j, cell in enumerate(cells_of(full[-1])[:TOP_COLUMNS]) if is_number(cell)]
    needs_names = bool(numeric) and not any(is_text(cell) for j, cell in enumerate(cells_of(full[0])) if j in numeric)
    lines = text.split("\n")
    first = lines.index(full[0]) if full[0] in lines else 0
    hidden, quotes, warm_up = [], 0, list(_warm_up(lines))
    for i, line in enumerate(lines):
        if not line.startswith(_MARKS) or (quotes % 2 and line.count('"') % 2):
            quotes += line.count('"')
            continue
        cells = cells_of(line) if width - 1 <= line.count(separator[0]) + line.count("\t") else []
        checked = [cell.lstrip("# ") for j, cell in enumerate(cells) if j in numeric and not is_missing(cell)]
        if (i >= first or needs_names) and len(cells) == width and not any(map(is_text, checked)):
            # "#1" is a label and "#N/A" a missing value, but "# b" or "#0.5" is a row that someone switched off.
            if not is_missing(cells[0]) and (0 in numeric or line.startswith("# ")):
                lines[i] = ""
                hidden.append(i + 1)
        elif needs_names and i < first and not lines[i + 1].startswith("# "):
            # NumPy writes "# x y" above columns that are separated by spaces.
            lines[i] = line if len(cells) == width else line[1:] if cells[:-width] == ["#"] else ""
        elif not (i >= first and len(cells) == width > 1 and 0 not in numeric and line[1:2] != " "):
            lines[i] = ""
    for i in warm_up:
        lines[i] = ""
    notes = left_out(hidden, "commented out with #") + left_out([i + 1 for i in warm_up], "the sampler's warm-up")
    return "\n".join(lines), notes


def _warm_up(lines: list[str]) -> Iterator[int]:
    """The draws that CmdStan saves, if asked, between a chain's names and its comment on adaptation."""
    names = None
    for i, line in enumerate(lines):
        if line.startswith("lp__,"):
            names = i
        elif line == "# Adaptation terminated" and names is not None:
            yield from range(names + 1, i)
            names = None

"""Choose what separates the fields of a text file."""

import csv
import re
from collections import Counter

from bfsurface.tables.cells import is_number

# Runs of two or more spaces: columns aligned by eye, whose labels may hold single spaces.
ALIGNED = "  "
_SEPARATORS = ("\t", ";", "|", ",", ALIGNED, " ")
_NO_SEPARATOR = "\x1f"
_FOREIGN = re.compile(r"[\t;|,]|\d +-?\d")


def with_delimiter(text: str, separator: str) -> tuple[str, str]:
    """The text with a single character between its fields, and that character."""
    if separator not in (ALIGNED, " "):
        return text, separator
    text = "\n".join(line.strip(" \t") for line in text.split("\n"))
    return (re.sub(r"[ \t]{2,}|\t", "\t", text), "\t") if separator == ALIGNED else (text.replace("\t", " "), " ")


def split(text: str, separator: str) -> list[list[str]]:
    """The cells of each line."""
    text, delimiter = with_delimiter(text, separator)
    return list(csv.reader((line + "\n" for line in text.split("\n")), delimiter=delimiter, skipinitialspace=True))


def choose_separator(lines: list[str], declared: str | None) -> tuple[str, int]:
    """The separator that gives the most rows of one width with the cleanest cells, and that width."""
    text = "\n".join(lines)
    scores = {separator: _score(text, separator) for separator in ([declared] if declared else _SEPARATORS)}
    best = max(scores, key=lambda separator: scores[separator][0])
    score, width = scores[best]
    # In a single column, 1,5 and 1 500 are numbers. The name above them tells.
    numbers = [i for i, line in enumerate(lines) if is_number(line.strip(' "'))]
    if 2 * len(numbers) >= len(lines) and numbers[0] > 0 and len(split(lines[numbers[0] - 1], best)[0]) < width:
        return _NO_SEPARATOR, 1
    # Spaces in a name or in a few labels do not make a second column.
    return (
        (best, width)
        if score > (len(lines) if best[0] == " " or 2 * len(numbers) >= len(lines) else 0)
        else (_NO_SEPARATOR, 1)
    )


def _score(text: str, separator: str) -> tuple[float, int]:
    try:
        rows = [row for row in split(text, separator) if len(row) > 1]
    except csv.Error:  # a field of enormous length, so this is not the separator
        rows = []
    if not rows:
        return 0, 1
    width, count = Counter(map(len, reversed(rows))).most_common(1)[0]
    cells = [cell.strip() for row in [row for row in rows if len(row) == width][-20:] for cell in row[:20]]
    clean = sum(not _FOREIGN.search(cell) or is_number(cell) for cell in cells) / len(cells)
    return count * (1 + clean), width

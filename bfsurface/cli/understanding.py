"""How each column of a file was read, in a few lines."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bfsurface.tables import Understanding
    from bfsurface.tables.understanding import ColumnUse

MOST_LISTED = 8  # categories of a column, or columns on one line
KINDS = {"number": "numbers", "days": "dates or durations, in days"}


def column_lines(understood: "Understanding") -> Iterator[str]:
    """A line for each column of categories, and one for all other columns that play the same part."""
    alike: dict[tuple[str, str], list[str]] = {}
    for name, use in understood.columns.items():
        alike.setdefault((use.role.lower(), _reading(use)), []).append(name)
    for (role, reading), names in alike.items():
        yield f"  {_first(names, len(names))}{f' ({role})' if role else ''}: {reading}"


def _reading(use: "ColumnUse") -> str:
    reading = KINDS.get(use.kind, "")
    if use.kind == "category":
        counts = _first([f"{label} ({count:,})" for label, count in use.counts.items()], use.levels)
        reading = f"categories in {use.order} order: {counts}"
    return "; ".join([reading, *(f"{what}: {value}" for what, value in use.choices.items())])


def _first(items: list[str], count: int) -> str:
    if count <= MOST_LISTED:
        return ", ".join(items)
    return f"{', '.join(items[: MOST_LISTED // 2])} and {count - MOST_LISTED // 2:,} more"

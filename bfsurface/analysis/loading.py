"""A model from its name, its inputs and any files."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from bfsurface import models
from bfsurface.models.base import Model, Reduction
from bfsurface.models.base.declarations import is_given, read_all
from bfsurface.models.base.reading_inputs import FILE_INPUTS, READING_NAMES
from bfsurface.models.base.sources import EXAMPLES

if TYPE_CHECKING:
    from bfsurface.tables import Table


def _read(files: Iterable[Any], sheet: str | None = None, encoding: str | None = None) -> "Table":
    from bfsurface.tables import read_table, stack_tables  # Summary statistics need not wait for the readers.

    return stack_tables([read_table(file, sheet, encoding) for file in files])


def with_example(kind: type[Model], given: Mapping[str, Any]) -> tuple[dict[str, Any], "Table | None"]:
    """The given values over those of the example that they name, and that example's table."""
    given = dict(given)
    example = models.example(kind, given.pop("example"))
    return {**example.settings, **given}, _read([EXAMPLES / example.file]) if example.file else None


def load(name: str, data: Any, given: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
    """The model for a path or DataFrame (or None) and the given inputs, and whatever was given besides inputs."""
    kind, given, table = models.find(name), dict(given), None
    if data is not None:
        how = read_all(FILE_INPUTS, {item.name: given.pop(item.name, None) for item in FILE_INPUTS})
        table = _read(map(kind.tabulate, data if isinstance(data, list | tuple) else [data]), **how)
    elif is_given(given.get("example")):
        given, table = with_example(kind, given)
    # Without a table these names are free: a link may have an axis called weights.
    reading = {name: given.pop(name) for name in READING_NAMES & given.keys() if table is not None}
    inputs, rest = split(kind, given)
    reduction: Reduction | None = None if table is None else models.reduce(kind, table, inputs | reading)
    return models.build(kind, inputs, reduction), rest


def split(kind: type[Model], given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A model's inputs, and the rest."""
    names = models.input_names(kind)
    return {k: v for k, v in given.items() if k in names}, {k: v for k, v in given.items() if k not in names}

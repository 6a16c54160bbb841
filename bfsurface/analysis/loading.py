"""A model from its name, its inputs and any files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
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


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that was given for a model, with any files already read into a table."""

    kind: type[Model]
    table: "Table | None"
    given: Mapping[str, Any]

    @property
    def _reading(self) -> dict[str, Any]:
        """How the table is read. Without one these names are free: a link may have an axis called weights."""
        return {name: self.given[name] for name in READING_NAMES & self.given.keys() if self.table is not None}

    def reduce(self) -> Reduction | None:
        """The table's statistics, if there is a table."""
        inputs = split(self.kind, self.given)[0]
        return None if self.table is None else models.reduce(self.kind, self.table, inputs | self._reading)

    def build(self) -> tuple[Model, dict[str, Any]]:
        """The model, and whatever was given besides its inputs."""
        reading = self._reading
        inputs, rest = split(self.kind, {name: value for name, value in self.given.items() if name not in reading})
        reduction = self.reduce()
        if self.kind.suits and reduction and reduction.understood and self.table is not None:
            from bfsurface.analysis.suitability import advice  # Other models need not wait for the term layer.

            reduction.understood.remarks += advice(self.kind, self.table, inputs | reading)
        return models.build(self.kind, inputs, reduction), rest


def read(name: str, data: Any, given: Mapping[str, Any]) -> Inputs:
    """A model's inputs, with the table of a path or DataFrame (or None), or of the example that they name."""
    kind, given, table = models.find(name), dict(given), None
    if data is not None:
        how = read_all(FILE_INPUTS, {item.name: given.pop(item.name, None) for item in FILE_INPUTS})
        table = _read(map(kind.tabulate, data if isinstance(data, list | tuple) else [data]), **how)
    elif is_given(given.get("example")):
        given, table = with_example(kind, given)
    return Inputs(kind, table, given)


def load(name: str, data: Any, given: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
    """The model for a path or DataFrame (or None) and the given inputs, and whatever was given besides inputs."""
    return read(name, data, given).build()


def split(kind: type[Model], given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A model's inputs, and the rest."""
    names = models.input_names(kind)
    return {k: v for k, v in given.items() if k in names}, {k: v for k, v in given.items() if k not in names}

"""The Python interface: a thin facade over the records below it.

Figures, verdicts and exports are imported where they are used, so that a single Bayes factor waits for none of them.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bfsurface import models
from bfsurface.analysis import links, loading
from bfsurface.analysis import surface as surfaces
from bfsurface.analysis.analysis import analyse
from bfsurface.analysis.attribution import remarks
from bfsurface.analysis.opening import open_analysis
from bfsurface.analysis.settings import THRESHOLD
from bfsurface.arrays import Floats, Mask
from bfsurface.errors import InputError, quoted
from bfsurface.models import base
from bfsurface.storage.files import check_not_input, paths_among, write_atomically

if TYPE_CHECKING:
    import pandas
    import plotly.graph_objects

    from bfsurface.tables import Understanding
    from bfsurface.verdict import Influence, Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Surface:
    """The Bayes factor over a grid of priors. Arrays have one axis for each entry of `vary`, in that order."""

    record: surfaces.Surface
    files: tuple[Path, ...] = ()  # Those that it was read from, which `save` leaves alone.

    @property
    def axes(self) -> Mapping[str, Floats]:
        """The values along each axis."""
        return self.record.grid

    @property
    def prior(self) -> Mapping[str, float]:
        """The value of each parameter at your prior."""
        return self.record.analysis.prior

    @property
    def log_bf(self) -> Floats:
        """The natural log of the Bayes factor of H1 over H0, and NaN where it is not reliable."""
        return self.record.values.masked

    @property
    def relative_log_bf(self) -> Floats | None:
        """As `Model.relative_log_bf` in each cell, or None where the model gives the Bayes factor itself."""
        return self.record.relative.masked if self.record.relative else None

    @property
    def error(self) -> Floats:
        """The numerical error of `log_bf` in each cell."""
        return self.record.values.error

    @property
    def reliable(self) -> Mask:
        """True for each cell that is not masked."""
        return self.record.values.reliable

    @property
    def notes(self) -> tuple[str, ...]:
        """Whose view this is, if it is a reader's, and why cells are masked."""
        return (*remarks(self.record.analysis), *self.record.notes)

    @property
    def author(self) -> "Surface | None":
        """The author's own surface, if this one was opened from a reader's link."""
        author = self.record.analysis.author
        return Surface(surfaces.compute(author), self.files) if author else None

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each cell: the axes, then log_bf, error and reliable."""
        import pandas

        return pandas.DataFrame(self.record.columns())

    def plot(self, mesh: bool = False) -> "plotly.graph_objects.Figure":
        """The surface or curve as a Plotly figure; with `mesh`, in three dimensions."""
        from bfsurface.plots import notebook

        return notebook.figure(self.record, mesh)

    def verdict(self, threshold: float | None = None) -> "Verdict":
        """Whether the conclusion holds. `threshold` is a plain Bayes factor: the surface's own, 3 by default."""
        from bfsurface.verdict import judge

        analysis = self.record.analysis
        if threshold is not None:
            analysis = replace(analysis, threshold=THRESHOLD.read(threshold))
        return judge(replace(self.record, analysis=analysis))

    def influence(self) -> "Influence":
        """Which hyperparameters decide the outcome, over their ranges."""
        from bfsurface.verdict import influence

        return influence(self.record.analysis)

    def link(self, base: str = links.DEFAULT_BASE) -> str:
        """The URL that opens this view in the app served at `base`."""
        return links.write(self.record.analysis, base)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write csv, json (a saved surface), html (the report), pdf, svg or png, as the extension says."""
        from bfsurface.report import export

        path = Path(path)
        check_not_input(path, self.files)
        content = export(self.record, path.suffix)
        try:
            write_atomically(path, content)
        except OSError as error:
            raise InputError(f"Cannot write {quoted(path)}: {error.strerror}.") from None

    def __repr__(self) -> str:
        axes = " × ".join(f"{name} ({grid.size})" for name, grid in self.axes.items())
        whose = ", a reader's view" if self.record.analysis.author else ""
        return f"<bfsurface.Surface of {self.record.analysis.model.name} over {axes}{whose}>"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A comparison of two hypotheses on some data. Hyperparameters that a call leaves out take their `defaults`."""

    record: base.Model
    given: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()

    @property
    def defaults(self) -> dict[str, Any]:
        """The value that each hyperparameter takes when a call leaves it out."""
        return {name: self.given.get(name, number.default) for name, number in self.record.hyperparameters.items()}

    @property
    def inputs(self) -> Mapping[str, Any]:
        """The summary statistics and options: `bfsurface.model(name, **inputs)` is the same model."""
        return {name: self.record.inputs[name] for name in self.record.words()}

    @property
    def notes(self) -> tuple[str, ...]:
        """Which rows were used or left out, and whatever else the model has to say."""
        return self.record.private_notes

    @property
    def understood(self) -> "Understanding | None":
        """How the file was read: the rows left out, each column's kind, and the categories in order with counts."""
        return self.record.understood

    def evaluate(self, /, **values: Any) -> base.Evaluation:
        """`log_bf`, `error` and `reliable` at these hyperparameters, which broadcast. Doubtful estimates are kept."""
        record, given = self._with(values)
        return record.evaluate(given)

    def log_bf(self, /, **values: Any) -> Floats:
        """The natural log of the Bayes factor of H1 over H0, and NaN where it is not reliable."""
        return self.evaluate(**values).masked

    def relative_log_bf(self, /, **values: Any) -> Floats:
        """The log of the Bayes factor over an unknown one, for a model that can give only that. It is not evidence."""
        record, given = self._with(values)
        if not record.relative_to:
            raise InputError("This model gives the Bayes factor itself: use log_bf.")
        return record.evaluate_relative(given).masked

    def rivals(self, /, **values: Any) -> Mapping[str, Floats]:
        """The automatic log Bayes factors, by name."""
        record, given = self._with(values)
        return record.rivals(record.complete(given))

    def surface(self, /, vary: Any = None, **settings: Any) -> Surface:
        """The surface over `vary`, a mapping from names to (low, high), or the default view.

        Other keywords are your prior, or the settings plausible, range, points, threshold, direction, log_base,
        evidence, title and note.
        """
        return Surface(surfaces.compute(analyse(*self._with({**settings, "vary": vary}))), self.files)

    def _with(self, values: Mapping[str, Any]) -> tuple[base.Model, dict[str, Any]]:
        """The model in the terms of a call, and the call's values over those that were given with the data."""
        record = self.record.in_terms_of(values)
        given = {name: value for name, value in self.given.items() if name in record.parameters}
        return record, given | dict(values)

    def __getattr__(self, name: str) -> Any:
        if name == "record" or name not in self.record.extras:
            raise AttributeError(name)
        return lambda **values: getattr(self.record, name)(self.record.complete({**self.given, **values}))

    def __repr__(self) -> str:
        return f"<bfsurface.Model {self.record.name}: {self.record.describe().data}>"


def model(name: str, /, data: Any = None, **inputs: Any) -> Model:
    """A model of a file or DataFrame, or of summary statistics alone. `bfsurface models` lists names and inputs."""
    record, prior = loading.load(name, data, inputs)
    record = record.in_terms_of(prior)
    if unknown := sorted(prior.keys() - record.parameters.keys() - set(record.accepted)):
        raise InputError(f"{quoted(unknown[0])} is not an input. {models.ways(type(record))}", unknown[0])
    files = paths_among(data if isinstance(data, list | tuple) else [data])
    return Model(record, {name: value for name, value in prior.items() if name in record.parameters}, files)


def load(source: str | os.PathLike[str]) -> Surface:
    """The surface behind a link, or in a saved-surface file."""
    return Surface(surfaces.compute(open_analysis(os.fspath(source))), paths_among([source]))

"""The Python interface: a thin facade over the records below it.

Figures, verdicts and exports are imported where they are used, so that a single Bayes factor waits for none of them.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bfsurface import models
from bfsurface.analysis import links, loading
from bfsurface.analysis import surface as surfaces
from bfsurface.analysis.analysis import Analysis, analyse
from bfsurface.analysis.attribution import remarks
from bfsurface.analysis.opening import open_analysis
from bfsurface.analysis.settings import THRESHOLD
from bfsurface.arrays import Floats, Mask
from bfsurface.errors import InputError, quoted
from bfsurface.models import base
from bfsurface.storage.files import check_not_input, paths_among, write_atomically
from bfsurface.text.grammar import counted

if TYPE_CHECKING:
    import pandas
    import plotly.graph_objects

    from bfsurface import studies
    from bfsurface.studies.results import RowResult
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

    def save(self, path: str | os.PathLike[str], *, supplement: bool = False) -> None:
        """Write csv, json (a saved surface), html (the supplement), or pdf, svg or png (the figure), by the extension.

        With `supplement`, a pdf is the whole supplement.
        """
        from bfsurface.report import checked, export, supplement_format

        kind = supplement_format if supplement else checked
        _save(Path(path), self.files, lambda extension: export(self.record, kind(extension)))

    def __repr__(self) -> str:
        axes = " × ".join(f"{name} ({grid.size})" for name, grid in self.axes.items())
        whose = ", a reader's view" if self.record.analysis.author else ""
        return f"<bfsurface.Surface of {self.record.analysis.model.name} over {axes}{whose}>"


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Several tests in order, each with its Bayes factor, its range over the plausible priors and its verdict."""

    record: "studies.Study"
    files: tuple[Path, ...] = ()  # Those that it was read from, which `save` leaves alone.

    @property
    def title(self) -> str:
        """The study's title."""
        return self.record.title

    @cached_property
    def results(self) -> tuple["RowResult", ...]:
        """What each row comes to."""
        from bfsurface.studies.results import open_rows

        return open_rows(self.record)

    @property
    def methods(self) -> str:
        """A short paragraph for a paper."""
        from bfsurface.studies.overview import methods

        return methods(self.results)

    def table(self) -> "pandas.DataFrame":
        """A row for each test. Every `log_bf` is the natural log of BF10."""
        import pandas

        return pandas.DataFrame([result.to_dict() for result in self.results])

    def surface(self, row: int | str) -> Surface:
        """The surface of the row with this position or label."""
        labels = [each.label for each in self.record.rows]
        if isinstance(row, str) and labels.count(row) != 1:
            raise InputError(f"{labels.count(row)} rows have the label {quoted(row)}. Give the row's position.")
        result = self.results[labels.index(row) if isinstance(row, str) else row]
        if not result.analysis:
            raise InputError(f"{quoted(result.row.label)} has no surface. {result.row.question or result.reason}")
        return Surface(surfaces.compute(result.analysis), self.files)

    def plot(self) -> "plotly.graph_objects.Figure":
        """Each Bayes factor with its range, as a Plotly figure."""
        from bfsurface.plots import interactive, notebook
        from bfsurface.studies import forest, overview

        chart = forest.forest_chart(self.results)
        figure = notebook.captioned(interactive.draw(chart, overview.PLAIN), chart)
        return figure.update_layout(height=forest.height(self.results))

    def link(self, base: str = links.DEFAULT_BASE) -> str:
        """The URL that opens this study in the app served at `base`."""
        from bfsurface.studies.links import write

        return write(self.record, base)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write html or pdf (the supplement), csv (the table), json (the study itself), or svg or png (the figure)."""
        from bfsurface.report.study import writer

        _save(Path(path), self.files, lambda extension: writer(extension)(self.record, self.results))

    def __str__(self) -> str:
        from bfsurface.studies.overview import lines

        return "\n\n".join(filter(None, [self.title, self.record.note, "\n".join(lines(self.results)), self.methods]))

    def __repr__(self) -> str:
        return f"<bfsurface.Study {quoted(self.title)} of {counted(len(self.record.rows), 'test')}>"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A comparison of two hypotheses on some data. Hyperparameters that a call leaves out take their `defaults`."""

    record: base.Model
    given: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    origin: loading.Inputs | None = None  # With the table, on which `study` tests the other terms.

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

    def study(self, /, **settings: Any) -> Study:
        """A test of every term. Keywords are as for `surface`; a prior in one term's units stays with that term."""
        from bfsurface.studies.every_term import every_term

        record, given = self._with(settings)
        return Study(every_term(record, self.origin or loading.Inputs(type(record), None, {}), given), self.files)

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
    origin = loading.read(name, data, inputs)
    record, prior = origin.build()
    record = record.in_terms_of(prior)
    if unknown := sorted(prior.keys() - record.parameters.keys() - set(record.accepted)):
        raise InputError(f"{quoted(unknown[0])} is not an input. {models.ways(type(record))}", unknown[0])
    files = paths_among(data if isinstance(data, list | tuple) else [data])
    return Model(record, {name: value for name, value in prior.items() if name in record.parameters}, files, origin)


def study(tests: Any, /, title: str | None = None, note: str | None = None) -> Study:
    """A study of surfaces, models, links, saved files and other studies: one, a list, or a mapping from labels.

    A manuscript (.pdf, .docx or .txt) gives every test that it reports.
    """
    from bfsurface import studies

    if isinstance(tests, str) or not isinstance(tests, Iterable):
        tests = [tests]
    labelled = tests.items() if isinstance(tests, Mapping) else (("", test) for test in tests)
    if not (parts := [_study_of(test, str(label)) for label, test in labelled]):
        raise InputError("A study needs at least one test.")
    alone = parts[0].record if len(parts) == 1 else studies.Study()
    rows = tuple(row for part in parts for row in part.record.rows)
    record = studies.Study(rows, alone.title if title is None else title, alone.note if note is None else note)
    return Study(record, tuple(file for part in parts for file in part.files))


def _study_of(test: Any, label: str) -> Study:
    """One test as a study of one row. The rows of a whole study keep their labels, after any that it is given."""
    from bfsurface import studies

    if isinstance(test, str | os.PathLike):
        test, files = _manuscript(os.fspath(test)) or _open(os.fspath(test)), paths_among([test])
    elif isinstance(test, Study | Surface | Model):
        files = test.files
        test = analyse(*test._with({})) if isinstance(test, Model) else test.record
    else:
        raise InputError(f"A study is made of surfaces, models, links and saved files, not {quoted(test)}.")
    if isinstance(test, studies.Study):
        rows = tuple(replace(row, label=f"{label}: {row.label}") for row in test.rows) if label else test.rows
        return Study(replace(test, rows=rows), files)
    analysis = test.analysis if isinstance(test, surfaces.Surface) else test
    return Study(studies.Study((studies.StudyRow.of(analysis, label),)), files)


def _manuscript(source: str) -> "studies.Study | None":
    from bfsurface import manuscripts

    is_one = Path(source).suffix.lower() in manuscripts.SUFFIXES and not links.looks_like_link(source)
    return manuscripts.check_path(Path(source)) if is_one else None


def check_manuscript(text: str) -> Study:
    """A study of every test that a pasted text reports. For a PDF, Word or text file, give `study` its path."""
    from bfsurface import manuscripts

    return Study(manuscripts.check_text(text), ())


def _open(source: str) -> "studies.Study | Analysis":
    from bfsurface.studies.opening import open_study

    return open_study(source) or open_analysis(source)


def load(source: str | os.PathLike[str]) -> Surface | Study:
    """The surface or the study behind a link, or in a saved file."""
    found, files = _open(os.fspath(source)), paths_among([source])
    return Surface(surfaces.compute(found), files) if isinstance(found, Analysis) else Study(found, files)


def _save(path: Path, inputs: Iterable[Path], content: Callable[[str], bytes]) -> None:
    check_not_input(path, inputs)
    made = content(path.suffix)
    try:
        write_atomically(path, made)
    except OSError as error:
        raise InputError(f"Cannot write {quoted(path)}: {error.strerror}.") from None

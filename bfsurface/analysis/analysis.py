"""A checked request: a model, your prior, the axes and how to show the result."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bfsurface.analysis.axis import Axis, range_entries, read_axis
from bfsurface.analysis.request import Request, Word
from bfsurface.analysis.settings import SETTINGS, SWITCHES, VIEW
from bfsurface.arrays import Floats
from bfsurface.errors import InputError
from bfsurface.models.base import Budget, Evaluation, Model
from bfsurface.models.base.declarations import read_all
from bfsurface.text.display import Display
from bfsurface.text.numbers import format_exact

DEFAULT_POINTS = 101
MAX_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Analysis:
    """`prior` has a value, and `ranges` an axis, for every parameter of the model. `vary` names those plotted."""

    model: Model
    prior: Mapping[str, float]
    ranges: Mapping[str, Axis]
    vary: tuple[str, ...]
    points: int
    threshold: float
    display: Display
    title: str
    note: str
    view: str = VIEW.default  # The tab that the page opens on.

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The axis of each varied parameter."""
        return tuple(self.ranges[name] for name in self.vary)

    def evaluate(self, changes: Mapping[str, Any] | None = None) -> Evaluation:
        """The Bayes factor at your prior, or at priors that differ from it by these values."""
        return self.model.evaluate({**self.prior, **(changes or {})})

    @cached_property
    def own(self) -> Evaluation:
        """The Bayes factor at your prior."""
        return self.evaluate()

    def rivals(self, changes: Mapping[str, Any] | None = None) -> Mapping[str, Floats]:
        """The automatic log Bayes factors by name, at your inputs or with these changes."""
        with np.errstate(all="ignore"):
            if not self.model.variables.keys() & (changes or {}):
                return self.model.own_rivals
            return self.model.rivals(self.model.complete({**self.prior, **(changes or {})}))

    @property
    def seconds(self) -> float:
        """Roughly how long the surface takes."""
        return self.model.cost.grid_seconds(self.points, self.vary)

    @property
    def request(self) -> Request:
        """Every setting spelled out, so that resolving it gives this analysis whatever the defaults become."""
        return Request(self.model.name, (*self.model.words().items(), *self.settings()))

    def settings(self) -> list[Word]:
        """The words besides the model's inputs. Free text is never last: mail programs drop a link's final stop."""
        words = [(name, format_exact(self.prior[name])) for name in self.model.hyperparameters]
        words += [("vary", axis.word) for axis in self.axes]
        words += [("range", axis.word) for name, axis in self.ranges.items() if name not in self.vary]
        words += [(name, text) for name, text in (("title", self.title), ("note", self.note)) if text]
        words += [("points", str(self.points)), ("threshold", format_exact(self.threshold)), ("view", self.view)]
        return words + list(asdict(self.display).items())


def analyse(model: Model, given: Mapping[str, Any]) -> Analysis:
    """The analysis for these hyperparameters and settings.

    `vary` and `range` each map names to (low, high) or to None for the default, or list texts "name:low:high".
    """
    given = dict(given)
    varied, others = (_read_ranges(model, setting, given.pop(setting, None)) for setting in ("vary", "range"))
    settings = read_all(SETTINGS, {setting.name: given.pop(setting.name, None) for setting in SETTINGS})
    prior = {name: model.parameters[name].read(value) for name, value in model.complete(given).items()}
    if moved := {name: prior[name] for name in model.variables if prior[name] != model.inputs[name]}:
        model = replace(model, inputs={**model.inputs, **moved})
    ends = others | {name: both for name, both in varied.items() if both is not None}
    ranges = {name: read_axis(number, ends.get(name)) for name, number in model.parameters.items()}
    vary = tuple(varied) or tuple(model.hyperparameters)[:2]
    affordable = model.cost.points_within(Budget.DEFAULT_GRID, vary) | 1
    points = settings["points"] or max(5, min(DEFAULT_POINTS, affordable))
    if points ** len(vary) > MAX_CELLS:
        raise InputError(f"points={points} on {len(vary)} axes is more than {MAX_CELLS:,} cells.", "points")
    display = Display(**{switch.name: settings[switch.name] for switch in SWITCHES})
    threshold, title, note = settings["threshold"], settings["title"], settings["note"]
    return Analysis(model, prior, ranges, vary, points, threshold, display, title, note, settings["view"])


def _read_ranges(model: Model, setting: str, given: Any) -> dict[str, Any]:
    entries = range_entries(setting, given)
    ranges = {model.parameter(name).name: ends for name, ends in entries}
    if len(ranges) < len(entries):
        raise InputError(f"{setting} names the same hyperparameter twice.", setting)
    return ranges

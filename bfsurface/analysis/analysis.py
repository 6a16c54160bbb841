"""A checked request: a model, your prior, the axes and how to show the result."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bfsurface.analysis.axis import Axis, range_entries, read_axis
from bfsurface.analysis.framing import framed
from bfsurface.analysis.plausible import default_range, range_word, read_range
from bfsurface.analysis.request import REPEATABLE, Request, Word
from bfsurface.analysis.settings import SETTINGS, SWITCHES, TEXTS, VIEW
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
    """Every parameter of the model has a value in `prior`, an axis in `ranges` and another in `plausible`.

    `ranges` are what is drawn, and `vary` names those plotted. `plausible` is what the verdict judges.
    """

    model: Model
    prior: Mapping[str, float]
    ranges: Mapping[str, Axis]
    plausible: Mapping[str, Axis]
    vary: tuple[str, ...]
    points: int
    threshold: float
    display: Display
    title: str
    note: str
    view: str = VIEW.default  # The tab that the page opens on.
    reader_note: str = ""
    author: "Analysis | None" = None  # The author's own, if this is a reader's view of someone's link.
    altered: bool = False  # Whether it comes from a link whose checksum does not match.

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The axis of each varied parameter."""
        return tuple(self.ranges[name] for name in self.vary)

    @cached_property
    def default_plausible(self) -> dict[str, Axis]:
        """The plausible ranges that the default rule gives at your prior."""
        return {name: default_range(self.model, self.prior, name) for name in self.plausible}

    @property
    def chosen_plausible(self) -> dict[str, str]:
        """The `plausible` word of each parameter whose range is not the default one, which would follow your prior."""
        chosen = (axis for name, axis in self.plausible.items() if axis != self.default_plausible[name])
        return {axis.name: range_word(axis, self.prior[axis.name]) for axis in chosen}

    def evaluate(self, changes: Mapping[str, Any] | None = None) -> Evaluation:
        """The Bayes factor at your prior, or at priors that differ from it by these values."""
        return self.model.evaluate({**self.prior, **(changes or {})})

    @cached_property
    def own(self) -> Evaluation:
        """The Bayes factor at your prior."""
        return self.evaluate()

    def rivals(self, changes: Mapping[str, Any] | None = None) -> Mapping[str, Floats]:
        """The automatic log Bayes factors by label, at your inputs or with these changes."""
        with np.errstate(all="ignore"):
            if self.model.variables.keys() & (changes or {}):
                rivals = self.model.rivals(self.model.complete({**self.prior, **(changes or {})}))
            else:
                rivals = self.model.own_rivals
        return {self.model.rival_label(name): value for name, value in rivals.items()}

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
        words += [("plausible", range_word(axis, self.prior[name])) for name, axis in self.plausible.items()]
        words += [(item.name, text) for item in TEXTS if (text := getattr(self, item.name))]
        words += [("threshold", format_exact(self.threshold)), ("points", str(self.points)), ("view", self.view)]
        return words + list(asdict(self.display).items())


def analyse(model: Model, given: Mapping[str, Any]) -> Analysis:
    """The analysis for these hyperparameters and settings.

    `vary`, `range` and `plausible` each map names to (low, high) or to None for the default, or list texts
    "name:low:high". Ends given in `vary` or `range` are judged too, unless `plausible` names that parameter.
    """
    given = dict(given)
    entries = {setting: range_entries(setting, given.pop(setting, None)) for setting in REPEATABLE}
    model = model.in_terms_of({*given, *(name for listed in entries.values() for name, _ in listed)})
    if not entries["vary"] or any(ends is None for _, ends in entries["vary"]):
        model = framed(model)
    varied, others, judged = (_read_ranges(model, setting, listed) for setting, listed in entries.items())
    settings = read_all(SETTINGS, {setting.name: given.pop(setting.name, None) for setting in SETTINGS})
    prior = {name: model.parameters[name].read(value) for name, value in model.complete(given).items()}
    if moved := {name: prior[name] for name in model.variables if prior[name] != model.inputs[name]}:
        model = replace(model, inputs={**model.inputs, **moved})
    ends = others | {name: both for name, both in varied.items() if both is not None}
    ranges = {name: read_axis(number, ends.get(name)) for name, number in model.parameters.items()}
    judged = {name: (ranges[name].low, ranges[name].high) for name in ends if ends[name] is not None} | judged
    plausible = {
        name: default_range(model, prior, name)
        if judged.get(name) is None
        else read_range(number, prior[name], judged[name])
        for name, number in model.parameters.items()
    }
    vary = tuple(varied) or tuple(model.hyperparameters)[:2]
    affordable = model.cost.points_within(Budget.DEFAULT_GRID, vary) | 1
    points = settings["points"] or max(5, min(DEFAULT_POINTS, affordable))
    if points ** len(vary) > MAX_CELLS:
        raise InputError(f"points={points} on {len(vary)} axes is more than {MAX_CELLS:,} cells.", "points")
    display = Display(**{switch.name: settings[switch.name] for switch in SWITCHES})
    shown = {item.name: settings[item.name] for item in (*TEXTS, VIEW)}
    return Analysis(model, prior, ranges, plausible, vary, points, settings["threshold"], display, **shown)


def _read_ranges(model: Model, setting: str, listed: list[tuple[str, Any]]) -> dict[str, Any]:
    idle = set(model.accepted) - model.parameters.keys() if setting != "vary" else set()
    entries = [(name, ends) for name, ends in listed if name not in idle]
    ranges = {model.parameter(name).name: ends for name, ends in entries}
    if len(ranges) < len(entries):
        raise InputError(f"{setting} names the same hyperparameter twice.", setting)
    return ranges

"""Which runs to make: their points, order and seeds. Run files depend on all three, so none may change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bfsurface.analysis.axis import Axis, range_entries, read_axis
from bfsurface.errors import InputError, quoted
from bfsurface.models._shared.axis_names import name_problem
from bfsurface.models.base import Choice, Number, whole
from bfsurface.models.base.declarations import POSITIVE, REAL, read_all
from bfsurface.models.runs.model import RESERVED
from bfsurface.models.runs.table import MOST_AXES
from bfsurface.numerics.streams import uniforms
from bfsurface.surrogate.design import maximin_latin_hypercube

MAX_RUNS = 100_000
COLUMNS = ("replicate", "seed", "log_bf", "seconds", "status")
SETTINGS = (
    Choice("design", "Design", "", {"lhs": "Maximin Latin hypercube", "grid": "Grid"}, default="lhs"),
    Number("points", "Points", "", whole(2, MAX_RUNS), optional=True),
    Number("replicates", "Replicates", "", whole(1, MAX_RUNS), default=1),
    Number("seed", "Seed", "", whole(0), default=1),
)
# PRIME is R's largest integer. POWER is coprime to PRIME - 1, so raising to it permutes the residues.
PRIME, POWER = 2**31 - 1, 65_537
ROOT = pow(POWER, -1, PRIME - 1)

Point = tuple[float, ...]


@dataclass(frozen=True)
class Run:
    """One evaluation. Its `number` in the experiment, from 0, is its identity."""

    number: int
    point: Point
    replicate: int
    seed: int


@dataclass(frozen=True)
class RunResult:
    """A run that has ended. A failed one has no `log_bf`, and a `status` that says why."""

    run: Run
    log_bf: float | None
    seconds: float
    status: str


@dataclass(frozen=True)
class ExperimentDesign:
    """The planned runs. `points` counts all those of a Latin hypercube, or those along each axis of a grid."""

    axes: tuple[Axis, ...]
    kind: str
    points: int
    replicates: int
    seed: int

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the axes."""
        return tuple(axis.name for axis in self.axes)

    @property
    def distinct(self) -> int:
        """The number of distinct points."""
        return self.points ** (len(self.axes) if self.kind == "grid" else 1)

    @property
    def size(self) -> int:
        """The number of runs, replicates included."""
        return self.replicates * self.distinct

    @cached_property
    def runs(self) -> tuple[Run, ...]:
        """Every point once, then every point again, so that an unfinished experiment already covers the space."""
        count = len(self.axes)
        if self.kind == "grid":
            positions = np.indices((self.points,) * count).reshape(count, -1) / (self.points - 1)
        else:
            positions = maximin_latin_hypercube(self.points, count, self.seed).T
        points = list(zip(*map(_values, self.axes, positions), strict=True))
        return tuple(self.run(i, points[i % len(points)], 1 + i // len(points)) for i in range(self.size))

    @cached_property
    def _offset(self) -> int:
        return int(PRIME * uniforms(self.seed, 2**40, 2**40 + 1)[0])

    def run(self, number: int, point: Point, replicate: int) -> Run:
        """The run with this number, and its seed. Seeds lie from 1 to 2³¹ − 1, and no two runs share one."""
        return Run(number, point, replicate, 1 + pow(self._offset + number, POWER, PRIME))

    def number(self, seed: int) -> int:
        """The number of the run that has this seed."""
        return (pow(seed - 1, ROOT, PRIME) - self._offset) % PRIME

    def metadata(self) -> dict[str, str]:
        """The design as the run file's comments state it."""
        vary = " ".join(f"{axis.word}:log" if axis.parameter.log else axis.word for axis in self.axes)
        counts = {"points": self.points, "replicates": self.replicates, "seed": self.seed}
        return {"vary": vary, "design": self.kind} | {name: str(count) for name, count in counts.items()}


def _values(axis: Axis, positions: Any) -> list[float]:
    """Rounded to 13 digits of the range, so that a grid has 0.3 and 0 where arithmetic leaves a last-digit error."""
    values = axis.at(positions)
    sizes = values if axis.parameter.log else np.full(values.shape, axis.high - axis.low)
    places = (12 - np.floor(np.log10(sizes))).astype(int)
    rounded = np.array(list(map(round, values.tolist(), places.tolist()))) + 0.0
    return list(np.where((positions == 0) | (positions == 1), values, rounded).tolist())


def read_design(vary: Any, given: Mapping[str, Any]) -> ExperimentDesign:
    """The design. `vary` maps names to (low, high) or (low, high, "log"), or lists texts "name:low:high[:log]"."""
    settings = read_all(SETTINGS, given)
    if isinstance(vary, str | list | tuple):
        texts = [str(text).split(":") for text in ([vary] if isinstance(vary, str) else vary)]
        entries = [(name, ends) for name, *ends in texts]
    else:
        entries = range_entries("vary", vary)
    if not 1 <= len(entries) <= MOST_AXES:
        raise InputError(f"vary must name 1 to {MOST_AXES} axes, as vary=NAME:LOW:HIGH, not {len(entries)}.", "vary")
    axes = tuple(_axis(name, ends) for name, ends in entries)
    if len({axis.name for axis in axes}) < len(axes):
        raise InputError("vary names the same axis twice.", "vary")
    for axis in axes:
        if problem := name_problem(axis.name, RESERVED):
            raise InputError(f"{quoted(axis.name)} cannot be varied: {problem}.", "vary")
    points = settings["points"] or (5 if settings["design"] == "grid" else 20 * len(axes))
    design = ExperimentDesign(axes, settings["design"], points, settings["replicates"], settings["seed"])
    if design.size > MAX_RUNS:
        raise InputError(f"That design has {design.size:,} runs. The limit is {MAX_RUNS:,}.", "points")
    return design


def check_name(name: Any) -> None:
    """Refuse a name that cannot be varied or fixed."""
    if not (isinstance(name, str) and name.isidentifier()):
        raise InputError(f"A name has only letters, digits and _, and no digit first, unlike {quoted(name)}.")
    if name in COLUMNS:
        hint = " The design's seed is set by --seed." if name == "seed" else ""
        raise InputError(f"{quoted(name)} is a column of the run file, so it cannot be varied or fixed.{hint}", name)


def _axis(name: str, given: Any) -> Axis:
    check_name(name)
    ends = list(given) if isinstance(given, Sequence | np.ndarray) and not isinstance(given, str) else [given]
    if len(ends) < 2 or list(map(str, ends[2:])) not in ([], ["log"]):
        shown = quoted(":".join(map(str, ends)))
        raise InputError(f"The range of {name} must be a low value, a high value and perhaps log, not {shown}.", name)
    return read_axis(Number(name, name, domain=POSITIVE if ends[2:] else REAL, log=bool(ends[2:])), ends[:2])

"""A parameter over a range, and how ranges are written and read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.errors import InputError, quoted
from bfsurface.models.base import Number
from bfsurface.text.numbers import format_exact


@dataclass(frozen=True)
class Axis:
    """A parameter over a range. Distances along it are measured as it is plotted, from 0 at `low` to 1 at `high`."""

    parameter: Number
    low: float
    high: float

    @property
    def name(self) -> str:
        """The parameter's name."""
        return self.parameter.name

    @property
    def fixed(self) -> bool:
        """Whether the ends are equal. Only a plausible range can be so, and it then has no positions."""
        return self.low == self.high

    @property
    def word(self) -> str:
        """The range as "name:low:high"."""
        return f"{self.name}:{format_exact(self.low)}:{format_exact(self.high)}"

    def between(self, position: Any) -> Floats:
        """The values at these positions."""
        position = np.asarray(position, dtype=float)
        low, high = np.log10([self.low, self.high]) if self.parameter.log else (self.low, self.high)
        values = low * (1 - position) + high * position
        return np.asarray(10**values if self.parameter.log else values)

    def at(self, position: Any) -> Floats:
        """Valid values at positions from 0 to 1: the ends are exact, and a whole-number parameter is rounded."""
        position = np.asarray(position)
        inside = np.clip(self.between(position), self.low, self.high)
        values = np.where(position <= 0, self.low, np.where(position >= 1, self.high, inside)).astype(float)
        return np.round(values) if self.parameter.domain.integer else values

    def position(self, value: Any) -> Floats:
        """Where values lie along the axis: the inverse of `between`."""
        scale: Any = np.log if self.parameter.log else np.asarray
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def grid(self, points: int) -> Floats:
        """Evenly spaced values as plotted; fewer than `points` if rounding merges some."""
        return np.unique(self.at(np.linspace(0, 1, points)))


def range_entries(setting: str, given: Any) -> list[tuple[str, Any]]:
    """Each name in `vary`, `range` or `plausible` with its ends, or with None."""
    if isinstance(given, Mapping):
        return list(given.items())
    if isinstance(given, str | Iterable | None):
        return [split_axis(str(text)) for text in ([given] if isinstance(given, str) else given or ())]
    raise InputError(f"{setting} must map names to (low, high), not {quoted(given)}.", setting)


def split_axis(text: str) -> tuple[str, list[str] | None]:
    """The name and the ends in "name:low:high", or None for a name alone."""
    name, *ends = text.rsplit(":", 2)
    return name, ends or None


def pair(name: str, ends: Any) -> list[Any]:
    """The two ends of a range as a list, or an `InputError`."""
    if isinstance(ends, str) or not isinstance(ends, Iterable) or len(both := list(ends)) != 2:
        raise InputError(f"The range of {name} must be a low and a high value, not {quoted(ends)}.", f"range:{name}")
    return both


def read_axis(number: Number, ends: Any) -> Axis:
    """The checked axis between these ends, or over the parameter's default view if they are None."""
    both, where = pair(number.name, number.view if ends is None else ends), f"range:{number.name}"
    try:
        low, high = map(number.read, both)
    except InputError as error:
        raise InputError(f"Each end of the range of {error}", where) from None
    if not high - low > 1e-9 * max(abs(low), abs(high)):
        span = f"from {format_exact(low)} to {format_exact(high)}"
        raise InputError(f"The range of {number.name} must rise, but runs {span}.", where)
    return Axis(number, low, high)

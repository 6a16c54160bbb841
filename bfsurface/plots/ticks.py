"""What is written along axes and colour bars."""

import math
from collections.abc import Sequence

import numpy as np

from bfsurface.charts import Scale
from bfsurface.text.display import Display
from bfsurface.text.numbers import format_number

Ticks = tuple[list[float], list[str]]


def round_values(low: float, high: float, most: int = 6) -> list[float]:
    """At most so many multiples of 1, 2 or 5 times a power of ten, between low and high."""
    from matplotlib.ticker import MaxNLocator

    if not high - low > 1e-12 * max(abs(low), abs(high), 1e-288):
        return [low]
    slack = 1e-10 * (high - low)  # Keeps a tick that rounding puts just past an end.
    low, high = low - slack, high + slack
    values = MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(low, high)
    return [float(value) for value in values if low <= value <= high]


def log_values(low: float, high: float, multiples: Sequence[float], decades: int = 1) -> list[float]:
    """These multiples of every so many powers of ten, between low and high."""
    from matplotlib.ticker import LogLocator

    with np.errstate(over="ignore"):
        values = LogLocator(10.0**decades, multiples, numticks=99).tick_values(low, high)
    return [float(value) for value in values if low * (1 - 1e-9) <= value <= high * (1 + 1e-9)]


def log_ticks(low: float, high: float, most: int = 7) -> Ticks:
    """Values and their labels for a logarithmic axis."""
    span = math.log10(high) - math.log10(low)
    if span < 0.7:
        values = round_values(low, high, min(most, 5))
    else:
        values = log_values(low, high, (1, 2, 5) if span < 0.3 * most else (1,), math.ceil(span / (most - 0.5)))
    return values, [format_number(value, 6) for value in values]


def evidence_levels(low: float, high: float, display: Display, most: int = 6) -> list[float]:
    """Log Bayes factors between low and high that are round numbers as displayed."""
    ends = np.sort(display.position([low, high]))
    if display.log_base != "none":
        positions = round_values(ends[0], ends[1], most)
    elif np.abs(ends).max() < 30:
        positions = np.log10(log_ticks(*10**ends)[0]).tolist()
    else:
        positions = [value for value in round_values(ends[0], ends[1], most) if value == round(value)]
    return [position / (display.sign * display.unit) for position in positions]


def axis_ticks(scale: Scale, limits: tuple[float, float], display: Display) -> Ticks | None:
    """Positions and labels, or None for a plain linear axis, which a back end labels well by itself."""
    if scale.categories:
        return list(map(float, range(len(scale.categories)))), list(scale.categories)
    if scale.evidence:
        levels = evidence_levels(*limits, display)
        return display.position(levels).tolist(), [display.text(level, 5) for level in levels]
    return log_ticks(*limits, 4 if scale.narrow else 7) if scale.log else None


def axis_label(scale: Scale, display: Display) -> str:
    """An axis's title, with the displayed quantity if it shows evidence."""
    if not scale.evidence:
        return scale.label
    return f"{scale.label} ({display.label})" if scale.label else display.label


def boundary_ticks(display: Display) -> Ticks:
    """Positions and labels for the colour bar: the evidence boundaries, and which end is which."""
    labels = [display.boundary_text(level) for level in display.boundaries]
    return display.position([-6.9, *display.boundaries, 6.9]).tolist(), ["for H₀", *labels, "for H₁"]

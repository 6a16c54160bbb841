"""The probability that each of many priors gives to each bin. A prior's fields are columns, one row a prior."""

from dataclasses import replace

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.numerics.effect.priors import Region, Student

SMOOTH = 0.15  # Simpson's rule is then right to 1e-4 or so.


def bin_masses(prior: Student, region: Region, edges: Floats) -> tuple[Floats, Floats]:
    """For the prior cut to the region, a log factor for each row and the masses over that factor."""
    masses = np.zeros((len(prior.location), edges.size - 1))
    covered = tuple((max(low, edges[0]), min(high, edges[-1])) for low, high in region)
    covered = tuple((low, high) for low, high in covered if low < high)
    if not covered:
        return np.zeros(len(masses)), masses
    peak = prior.peak(covered)
    for low, high in covered:
        first, last = np.searchsorted(edges, low, "right") - 1, np.searchsorted(edges, high)
        masses[:, first:last] += _areas(prior, peak, np.clip(edges[first : last + 1], low, high))
    return prior.log_density(peak, region)[:, 0], masses


def _areas(prior: Student, peak: Floats, edges: Floats) -> Floats:
    """∫ p(x) / p(peak) over each bin: by Simpson's rule where the prior is smooth across it, and else by its tails."""
    ends, middles = (_relative_density(prior, peak, x) for x in (edges, (edges[1:] + edges[:-1]) / 2))
    sides = ends[:, 1:] + ends[:, :-1]
    areas = (sides + 4 * middles) * (np.diff(edges) / 6)
    rough = np.abs(sides - 2 * middles) + np.abs(np.diff(ends)) / 4 > SMOOTH * middles + 1e-30
    # A spike may hide between the three points.
    peak_bin = np.clip(np.searchsorted(edges, peak[:, 0]) - 1, 0, edges.size - 2)
    rough[np.arange(len(rough)), peak_bin] |= (
        np.diff(edges)[peak_bin] > prior.scale[:, 0] * np.minimum(prior.df, 1).ravel() / 2
    )
    rows, bins = np.nonzero(rough)
    each = replace(prior, **{name: value[rows, 0] for name, value in vars(prior).items() if np.ndim(value)})
    z = (edges[[bins, bins + 1],] - each.location) / each.scale
    left, right = each.mills(np.abs(z)) * ends[rows, [bins, bins + 1]]
    across = (z[0] < 0) & (z[1] > 0)
    whole = np.broadcast_to(2 * prior.mills(0.0), peak.shape)[rows, 0]
    areas[rows, bins] = each.scale * np.where(across, whole - left - right, np.abs(left - right))
    return areas


def _relative_density(prior: Student, peak: Floats, x: Floats) -> Floats:
    gap, step = peak - prior.location, x - peak
    return np.exp(prior.log_fall(step * (step + 2 * gap), gap))


def log_mass_bounds(prior: Student, region: Region, lows: Floats, highs: Floats) -> Floats:
    """Upper bounds on the log masses of some stretches, from the highest density in each."""
    peak, bounds = prior.peak(region), np.full((len(prior.location), lows.size), -np.inf)
    for interval in region:
        low, high = np.clip(lows, *interval), np.clip(highs, *interval)
        np.maximum(bounds, prior.log_ratio(np.clip(prior.location, low, high), peak) + np.log(high - low), out=bounds)
    return np.minimum(bounds - prior.log_normaliser(region), 0)

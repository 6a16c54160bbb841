"""The integral of a likelihood times a prior over an interval, by adaptive Gauss–Lobatto quadrature in log space.

The line is cut into panels that widen geometrically away from the prior's peak and from the likelihood's, so either
may be the narrower by any factor. Priors that differ only in scale or tails form a group, and share its panels and the
likelihood's values on them. Panels that are too rough for many of a group are split for all of it; a prior that needs
more, such as one whose peak the data pull far away, then goes on alone.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from bfsurface.arrays import Floats, Integers, Mask
from bfsurface.numerics.effect.likelihood_table import LikelihoodTable, geometric_offsets
from bfsurface.numerics.effect.lobatto import NODES, TO_LEGENDRE
from bfsurface.numerics.effect.priors import Interval, Prior
from bfsurface.numerics.special import EPSILON

TOLERANCE = 6e-8  # For each panel, as a share of the whole integral.
FIRST_OFFSET, OFFSET_RATIO = 3.0, 2.5
MOST_ROUNDS = 200
HIDDEN = 0.03  # A parabola rises at most 0.005 of its bend above the highest node; this leaves room for other shapes.
TERMS = 4096  # Pairs of a panel and a member that are handled at a time.
_RULES = TO_LEGENDRE[[0, -2, -1]]
_NOWHERE = complex(math.nan, math.nan)


@dataclass(frozen=True)
class _Panels:
    """Stretches of the line, in order of group. Each starts at `start`, which is `step` from the prior's peak.

    Both are kept, since either may be far too small to recover from the other.
    """

    group: Integers
    setting: Integers
    start: Floats
    step: Floats
    width: Floats

    def __getitem__(self, index: Integers | Mask) -> "_Panels":
        return _Panels(*(array[index] for array in vars(self).values()))


def log_integral(prior: Prior, interval: Interval, table: LikelihoodTable, setting: Integers) -> Floats:
    """log ∫ L p / p(peak), its error and the tracked means, for priors in an array of groups × members.

    Each group has one `setting`.
    """
    peak = prior.peak((interval,))
    gap = peak - prior.location
    panels = _lay_panels(peak, prior.length_scale(gap).min(axis=1, keepdims=True), interval, table, setting)
    return _refine(prior, gap, table, panels, _apply_rule(prior, gap, table, panels))


def _lay_panels(
    peak: Floats, length_scale: Floats, interval: Interval, table: LikelihoodTable, setting: Integers
) -> _Panels:
    """Each group's panels lie between the table's cuts, its setting's breaks, and cuts around its prior's peak."""
    low, high = max(interval[0], table.cuts[0]), min(interval[1], table.cuts[-1])
    breaks = np.concatenate([[low], table.cuts[(low < table.cuts) & (table.cuts < high)], [high]])
    own = table.pieces.start[table.pieces.number[setting]].clip(low, high)
    cuts = length_scale * geometric_offsets(
        float((np.maximum(peak - low, high - peak) / length_scale).max()), FIRST_OFFSET, OFFSET_RATIO
    )
    # Only a stretch over which the prior changes much needs the cuts that fall in it.
    steps, stretch = breaks - peak, breaks[1:-1].searchsorted(peak + cuts)
    before, after = breaks[stretch] - peak, breaks[stretch + 1] - peak
    wanted = after - before > np.maximum(OFFSET_RATIO * np.maximum(before, -after), FIRST_OFFSET * length_scale)
    wanted &= (steps[:, :1] < cuts) & (cuts < steps[:, -1:])
    # Complex numbers sort by step and then by start.
    cuts = np.where(wanted, cuts + 1j * (peak + cuts), _NOWHERE)
    points = np.concatenate([steps + 1j * breaks, own - peak + 1j * own, cuts], axis=1)
    points.sort()
    steps, starts = points.real, points.imag
    near_peak = np.abs(steps) < np.abs(starts)
    widths = points[:, 1:] - points[:, :-1]
    widths = np.where(near_peak[:, 1:] | near_peak[:, :-1], widths.real, widths.imag)
    kept = group, _ = (widths > 0).nonzero()
    return _Panels(group, setting[group], starts[kept], steps[kept], widths[kept])


def _apply_rule(prior: Prior, gap: Floats, table: LikelihoodTable, panels: _Panels) -> list[Floats]:
    """For each panel and member: a log factor, the integral and its error over that, and how much a peak could hide.

    Then come the integral times each tracked function, and last the error of the log likelihood.
    """
    steps, gap, members = NODES * panels.width, gap[panels.group], prior.scale.shape[1]
    log_weight, noise = table.pieces.read(panels.start, steps, panels.setting)
    log_weight, excess = log_weight[..., None], prior.excess((steps + panels.step)[..., None], gap)
    bend = np.abs(log_weight[0] + log_weight[-1] - 2 * log_weight[len(NODES) // 2])
    tracked = (table.tracked(panels.start + steps, panels.setting) * _RULES[0, :, None]).transpose(2, 0, 1)
    parts, count = [], max(1, TERMS // members)
    for start in range(0, len(gap), count):
        part = slice(start, start + count)
        terms, shift, own_bend = prior[panels.group[part]].weighted_terms(
            log_weight[:, part], excess[:, part], gap[part]
        )
        value, odd, even = (_RULES @ terms.reshape(len(NODES), -1)).reshape(3, -1, members)
        # The rule's error goes with the square of the highest coefficients that it can see. The power 3/2 is cautious.
        roughness = np.minimum(np.abs(odd) + np.abs(even), value)
        error = roughness * np.sqrt(roughness / (value + 1e-300))
        hidden, moments = HIDDEN * (bend[part] + own_bend), (tracked[part] @ terms.swapaxes(0, 1)).swapaxes(0, 1)
        parts.append((shift + np.log(panels.width[part, None]), value, error, hidden, *moments))
    return [*map(np.concatenate, zip(*parts, strict=True)), noise[:, None]]


def _sum_panels(panels: _Panels, sums: list[Floats]) -> tuple[Integers, Floats, Mask]:
    """The groups that are present, their results, and which panels are too rough for which members."""
    shift, value, error, hidden, *moments, noise = sums
    opens = np.concatenate([[True], panels.group[1:] != panels.group[:-1]])
    firsts, own = opens.nonzero()[0], opens.cumsum() - 1
    top = np.maximum.reduceat(shift, firsts)
    shift = shift - top[own]
    noise = noise + (8 * EPSILON * np.abs(top))[own]
    factor = np.exp(shift, out=np.zeros(shift.shape), where=shift > -600)
    value = value * factor
    error = error * np.exp((shift + np.maximum(hidden - noise, 0)).clip(-600, 50))
    total, noise = np.add.reduceat(value, firsts), noise * value
    rough = error > (TOLERANCE * total)[own] + np.minimum(noise, 10 * value)
    error, noise = np.add.reduceat(error, firsts) / total, np.add.reduceat(noise, firsts) / total
    # If nearly all of the integral is uncertain, its logarithm may be off by far more than 1.
    error = error / np.maximum(1 - error, 0.02) + noise
    means = (np.add.reduceat(moment * factor, firsts) / total for moment in moments)
    return panels.group[firsts], np.array([top + np.log(total), error, *means]), rough


def _refine(prior: Prior, gap: Floats, table: LikelihoodTable, panels: _Panels, sums: list[Floats]) -> Floats:
    """Splits rough panels until none is left. Gives the results of `log_integral` for each group and member."""
    shape = prior.scale.shape
    result = np.full((len(sums) - 3, *shape), np.nan)
    for _ in range(MOST_ROUNDS):
        groups, found, rough = _sum_panels(panels, sums)
        result[:, groups] = found
        split = rough.sum(axis=1) > shape[1] // 16
        if not split.any():
            break
        unfinished = np.bincount(panels.group, rough.any(axis=1), len(gap)) > 0
        counts = np.where(split, 2, unfinished[panels.group])
        index = np.repeat(np.arange(counts.size), counts)
        panels, new = panels[index], split[index]
        panels.width[new] /= 2
        advance = panels.width[new] * (np.arange(new.sum()) % 2)
        panels.start[new] += advance
        panels.step[new] += advance
        sums = [array[index] for array in sums]
        for array, fresh in zip(sums, _apply_rule(prior, gap, table, panels[new]), strict=True):
            array[new] = fresh
    else:
        result[1, panels.group] = np.inf
        return result
    if rough.any():
        unconverged = np.zeros(shape, dtype=bool)
        row, member = np.nonzero(rough)
        unconverged[panels.group[row], member] = True
        result[:, unconverged] = _refine_alone(prior, gap, table, panels, sums, unconverged)
    return result


def _refine_alone(
    prior: Prior, gap: Floats, table: LikelihoodTable, panels: _Panels, sums: list[Floats], unconverged: Mask
) -> Floats:
    """Makes each unconverged member a group of its own, with a copy of its group's panels."""
    group, member = np.nonzero(unconverged)
    first, last = (np.searchsorted(panels.group, group, side) for side in ("left", "right"))
    owner = np.repeat(np.arange(group.size), last - first)
    index = first[owner] + np.arange(owner.size) - np.searchsorted(owner, owner)
    sums = [np.broadcast_to(array, (len(array), unconverged.shape[1]))[index, member[owner], None] for array in sums]
    prior = prior.map(lambda array: np.broadcast_to(array, unconverged.shape)[unconverged][:, None])
    return _refine(prior, gap[group], table, replace(panels[index], group=owner), sums)[..., 0]

"""Roughly where each block's largest latent score lies, given the whole order. This places the recursion's nodes.

The joint density of these tops, times the gaps between them, peaks about at their means. It couples only neighbours,
so a Newton step solves one tridiagonal system.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from scipy.linalg import lapack

from bfsurface.arrays import Floats
from bfsurface.models.mann_whitney.blocks import BlockRange

BEYOND = 40.0  # SDs past both means, where no score lies.
MOST_STEPS, MOST_HALVINGS = 200, 30


def outer_end(delta: Floats) -> Floats:
    """What stands for infinity."""
    return np.abs(delta) / 2 + BEYOND


@dataclass(frozen=True)
class Tops:
    """A normal approximation, with a row for each δ and a column for each block but the last.

    `precision` is that of a top given the next, of which `coupling` comes from the gap between them.
    """

    centre: Floats
    sd: Floats
    precision: Floats
    coupling: Floats
    log_probability: Floats

    @classmethod
    def find(cls, counts: Floats, delta: Floats, tolerance: float) -> "Tops":
        """Climb until a step would gain less than `tolerance` in the log density."""
        delta = delta[:, None]
        centre = _start(counts, delta)
        height, slope, diagonal, coupling = state = _shape(counts, delta, centre)
        moving = np.arange(len(delta))
        for _ in range(MOST_STEPS):
            step = _solve(diagonal[moving], coupling[moving], slope[moving])[1]
            gains = (step * slope[moving]).sum(axis=1) > tolerance + 1e-13 * np.abs(height[moving])
            moving, step = moving[gains], step[gains]
            trying = moving
            for _ in range(MOST_HALVINGS):
                if not trying.size:
                    break
                moved = _move(centre[trying], step, counts.sum(axis=0)[:-1])
                found = _shape(counts, delta[trying], moved)
                inside = (np.abs(moved) < outer_end(delta[trying]) - BEYOND / 2).all(axis=1)
                higher = inside & (found[0] > height[trying])
                for whole, part in zip((centre, *state), (moved, *found), strict=True):
                    whole[trying[higher]] = part[higher]
                trying, step = trying[~higher], step[~higher] / 2
            if not (moving := np.setdiff1d(moving, trying)).size:
                break
        forward = _solve(diagonal, coupling, slope)[0]
        backward = _solve(diagonal[:, ::-1], np.roll(coupling[:, ::-1], -1, axis=1), slope)[0][:, ::-1]
        sd = np.maximum(forward + backward - diagonal, 1) ** -0.5
        return cls(centre, sd, forward, coupling, height - np.log(forward).sum(axis=1) / 2)


def newton_gap(gap: Floats, step: Floats) -> Floats:
    """A gap after a Newton step. It stays positive, and a gap with a gamma density shrinks straight to its mean."""
    return np.where(step > 0, gap + step, gap / (1 + np.abs(step) / gap))


def _start(counts: Floats, delta: Floats) -> Floats:
    """Normal quantiles, moved by the rising sequence that is nearest to the blocks' own means."""
    sizes = counts.sum(axis=0)
    up, down = (optimize.isotonic_regression(own / sizes - 0.5, weights=sizes).x[:-1] for own in counts[::-1])
    quantiles = special.ndtri(np.cumsum(sizes)[:-1] / (sizes.sum() + 1))
    return np.abs(delta) * np.where(delta > 0, up, down) + quantiles / np.hypot(1, delta / 2)


def _shape(counts: Floats, delta: Floats, tops: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The log density, its slope, and its curvature on and beside the diagonal."""
    end, gaps = outer_end(delta), np.diff(tops)
    lower = BlockRange.of(counts[:, :-1], delta, np.hstack([-end, tops[:, :-1]]), tops)
    last = BlockRange.of(counts[:, -1], delta, tops[:, -1:], end)
    height = lower.log_density().sum(axis=1) + last.log_probability()[:, 0] + np.log(gaps).sum(axis=1)
    low, high, bend_low, bend_high, cross = map(np.hstack, zip(lower.slopes(), last.slopes(0), strict=True))
    push = np.pad(1 / gaps, ((0, 0), (1, 1)))
    slope = (high + push)[:, :-1] + (low - push)[:, 1:]
    coupling = (cross + push**2)[:, 1:]
    coupling[:, -1] = 0
    return height, slope, (bend_high + push**2)[:, :-1] + (bend_low + push**2)[:, 1:], coupling


def _solve(diagonal: Floats, coupling: Floats, slope: Floats) -> tuple[Floats, Floats]:
    """The pivots and the Newton step. All rows make one system, since the last coupling of each is 0."""
    pivots, _, step, _ = lapack.dptsv(np.append(diagonal, 1), -coupling.ravel(), np.append(slope, 0))
    return pivots[:-1].reshape(slope.shape), step[:-1].reshape(slope.shape)


def _move(tops: Floats, step: Floats, sizes: Floats) -> Floats:
    """The tops after a step that keeps them in order, and moves their mean as the plain step would."""
    moved = np.pad(newton_gap(np.diff(tops), np.diff(step)).cumsum(axis=1), ((0, 0), (1, 0)))
    return moved + np.average(tops + step - moved, axis=1, weights=sizes, keepdims=True)

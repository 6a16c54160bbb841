"""BF = ∫ B(ν) p(ν) dν for gamma priors p, with the curve's errors carried through.

In u = log ν the log integrand is g = log B + a u − b exp(u). At any peak its curvature is a + (log B)′ − (log B)″,
whatever b is. So one set of Gauss–Legendre panels, a few peak widths each, serves every prior up to a given shape.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from bfsurface.arrays import Floats
from bfsurface.models.heavy_tails.curve import LOWEST, TailCurve, nu_at

NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)
PANEL = 5.0  # in peak widths
RULE_ERROR = 1e-3
LEAST_SHAPE, LARGEST_SHAPE = 16.0, 1e6
BLOCK = 2**16  # cells × nodes at once, to stay in the processor's cache


@dataclass(frozen=True)
class Average:
    """`error` joins the Monte Carlo and discretisation errors. `slack` is how much the curve's slack could add.

    `log_cut` is the log of B(LOWEST) P(ν < LOWEST) / BF, the share that the curve's lower end may leave out.
    """

    log_bf: Floats
    error: Floats
    slack: Floats
    log_cut: Floats


@dataclass(frozen=True, eq=False)
class QuadratureRule:
    """Nodes in rising u. (a, b, 1) @ `terms` is the log of the weighted integrand.

    The `moments` of a node are 1, its error of interpolation, and its share in the standard error of each step.
    """

    terms: Floats
    moments: Floats
    slack: Floats


def panels(curve: TailCurve, shape: float) -> Floats:
    """The panels' ends in u, for priors up to this shape. Beyond the last, B is 1."""
    steps = np.linspace(curve.positions[1:-1], curve.positions[2:], 8, endpoint=False)
    u = np.log(np.concatenate([[LOWEST], nu_at(steps.T.ravel()[:0:-1]), curve.nu[1] * np.geomspace(1, 1e5, 60)]))
    slope = np.gradient(curve.at(np.exp(u)), u)
    density = np.sqrt(shape + np.maximum(slope - np.gradient(slope, u), 0)) / PANEL
    count = np.concatenate([[0], np.cumsum(np.diff(u) * np.maximum(density[1:], density[:-1]))])
    return np.interp(np.linspace(0, count[-1], int(min(count[-1], 1e5)) + 2), count, u)


class Averager:
    """A curve, ready to be averaged over many priors."""

    def __init__(self, curve: TailCurve) -> None:
        self.curve = curve
        self.rule = lru_cache(self._rule)

    @cached_property
    def _depth(self) -> float:
        """Where the log prior is this far below its peak, no height of the curve can make up for it."""
        return float(np.ptp(self.curve.log_b) + self.curve.slack[-1] + 40)

    def _rule(self, shape: float) -> QuadratureRule:
        curve, ends = self.curve, panels(self.curve, shape)
        half = np.diff(ends)[:, None] / 2
        u = (ends[:-1, None] + half * (1 + NODES)).ravel()
        nu, steps = np.exp(u), np.arange(len(curve.nu), dtype=float)
        passed = np.clip(curve.between(steps, nu)[:, None] - steps[:-1], 0, 1)
        moments = np.column_stack(
            [np.ones_like(u), curve.interpolation_error(nu), passed * np.sqrt(np.diff(curve.se**2))]
        )
        terms = np.array([u, -nu, curve.at(nu) + np.log(half * WEIGHTS).ravel()])
        return QuadratureRule(terms, moments, curve.between(curve.slack, nu))

    def __call__(self, shape: Floats, rate: Floats) -> Average:
        shape, rate = np.broadcast_arrays(shape, rate)
        a, b = shape.ravel(), rate.ravel()
        constant = a * np.log(b) - special.gammaln(a)
        beyond = np.log(special.gammaincc(a, b * self.curve.nu[1] * 1e5)) - constant
        sums = np.empty((3, a.size))
        levels = LEAST_SHAPE * 4 ** np.ceil(np.log2(np.maximum(a / LEAST_SHAPE, 1)) / 2)
        for level in np.unique(levels):
            rule, cells = self.rule(level), np.flatnonzero(levels == level)
            cells, size = cells[np.argsort(a[cells] / b[cells])], max(16, BLOCK // len(rule.slack))
            for start in range(0, len(cells), size):
                block = cells[start : start + size]
                sums[:, block] = self._sum(rule, a[block], b[block], beyond[block])
        log_bf = sums[0] + constant
        # Where the probability underflows, the first term of its series takes over.
        first_term = constant + a * np.log(LOWEST) - b * LOWEST - np.log(a)
        log_cut = self.curve.log_b[-1] + np.maximum(np.log(special.gammainc(a, b * LOWEST)), first_term) - log_bf
        return Average(*(values.reshape(shape.shape) for values in (log_bf, sums[1], sums[2], log_cut)))

    def _sum(self, rule: QuadratureRule, a: Floats, b: Floats, beyond: Floats) -> tuple[Floats, Floats, Floats]:
        """The log integral without the prior's constant, its error and its slack, from the nodes that can matter."""
        u = rule.terms[0]
        peak, reach = np.clip(np.log(a / b), u[0], u[-1]), np.sqrt(2 * self._depth / a)
        low, high = np.searchsorted(u, [np.min(peak - reach - self._depth / a), np.max(peak + reach)])
        near = slice(low, high + 1)
        logs = np.column_stack([a, b, np.ones_like(a)]) @ rule.terms[:, near]
        log_total, moments = _log_sum(logs, beyond, rule.moments[near])
        error = np.sqrt(np.sum(moments[:, 1:] ** 2, axis=1) + RULE_ERROR**2)
        if not rule.slack[near].any():
            return log_total, error, np.zeros_like(a)
        return log_total, error, _log_sum(logs + rule.slack[near], beyond, rule.moments[near, :1])[0] - log_total


def _log_sum(logs: Floats, beyond: Floats, moments: Floats) -> tuple[Floats, Floats]:
    """The log of each row's sum with one more term, and the moments' means. The first moment is 1."""
    top = np.maximum(logs.max(axis=1), beyond)
    # The floor keeps clear of subnormal numbers, which are slow.
    sums = np.exp(np.maximum(logs - top[:, None], -100)) @ moments
    total = sums[:, 0] + np.exp(beyond - top)
    return top + np.log(total), sums / total[:, None]

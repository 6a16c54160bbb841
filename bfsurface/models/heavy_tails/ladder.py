"""The marginal likelihood along a path of problems, from chains at a ladder of rungs and bridges between them.

Two chains walk down the ladder and two walk up. Where the posterior has rival modes they keep to different ones, and
their disagreement is recorded as slack.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cache
from itertools import pairwise

import numpy as np

from bfsurface.arrays import Floats, Mask
from bfsurface.models.heavy_tails import gibbs
from bfsurface.models.heavy_tails.bridge import LEAST_OVERLAP, Bridge, Rung, bridge, variance_of_mean
from bfsurface.models.heavy_tails.problem import CONVERGED, Problem

CHAINS = 4
MAX_RUNGS, MAX_LENGTH_FACTOR = 150, 16
KEPT_NUMBERS = 2**17  # For each chain at each rung. Longer chains are thinned.
MIXED, NEVER_MIXING = 1.02, 5  # R-hat
GOOD_OVERLAP = 0.7
LEAST_EFFICIENCY = 0.05  # effective draws for each draw asked for
LARGEST_VARIANCE = 1.5  # that one rung may add, times the draws asked for
LARGEST_SLACK = 1e6


class Sampler:
    """The chains, and what they have cost. Each has its own random stream, so the threads cannot change a result.

    Work is counted in rungs of usual length, and `report` is called with the running total.
    """

    def __init__(self, draws: int, seed: int, budget: float, threads: Executor, report: Callable[[float], None]):
        self.draws, self.budget, self.threads, self.report = draws, budget, threads, report
        self.randoms = np.random.Generator(np.random.SFC64(seed)).spawn(CHAINS)
        self.sweeps = 0

    @property
    def left(self) -> float:
        """The budget that remains, in rungs of usual length."""
        return self.budget - self.sweeps / self.draws

    def sample(self, problems: Sequence[Problem], starts: Sequence[Floats], length_factor: int = 1) -> Floats:
        """Every chain's states, after a burn-in."""
        length = length_factor * self.draws // CHAINS
        thinning = -(-length * starts[0].size // KEPT_NUMBERS)
        piece, pieces = max(10, 2**22 // problems[0].data.size), []  # A piece takes a fraction of a second.
        for left in range(length + max(100, length // 8), 0, -piece):
            count = min(left, piece)
            states = np.array(list(self.threads.map(gibbs.run, problems, self.randoms, starts, [count] * CHAINS)))
            pieces.append(states[:, (left - 1) % thinning :: thinning].copy())
            starts = list(states[:, -1])
            self.sweeps += CHAINS * count
            self.report(self.sweeps / self.draws)
        return np.concatenate(pieces, axis=1)[:, -(length // thinning) :]


class Ladder:
    """Rungs at some positions on a path. The first two `starts` suit its beginning, and the last two its end.

    The very last chain goes back to its start at every rung, in case its mode exists only part of the way.
    """

    def __init__(
        self, sampler: Sampler, path: Callable[[float], Problem], positions: Sequence[float], starts: Sequence[Floats]
    ) -> None:
        self.sampler, self.path = sampler, path
        self._bridges: dict[tuple[Rung, Rung], Bridge] = {}
        self._variance = cache(_variance_between)
        problems, visits = [path(position) for position in positions], []
        for down, up in zip(problems, problems[::-1], strict=True):
            visits.append(sampler.sample((down, down, up, up), starts))
            starts = [*visits[-1][:-1, -1], starts[-1]]
        self.rungs = [
            Rung(position, problem, np.concatenate([downward[:2], upward[2:]]))
            for position, problem, downward, upward in zip(positions, problems, visits, visits[::-1], strict=True)
        ]

    def split(self, middle: Callable[[float, float], float], wanted: Mask | bool = False) -> bool:
        """Add a rung in the middle of the wanted steps, and of those with poor overlap. Returns whether any was."""
        before = len(self.rungs)
        poor = np.array([found.overlap < GOOD_OVERLAP for found in self.bridges()])
        for (first, second), chosen in zip(list(pairwise(self.rungs)), poor | wanted, strict=True):
            wide = abs(second.position - first.position) > 1e-6 * second.position
            if chosen and wide and len(self.rungs) < MAX_RUNGS and self.sampler.left >= 1:
                problem = self.path(position := middle(first.position, second.position))
                states = self.sampler.sample([problem] * CHAINS, [*first.states[:2, -1], *second.states[2:, -1]])
                self.rungs.insert(self.rungs.index(second), Rung(position, problem, states))
        return len(self.rungs) > before

    def lengthen(self, relevant: int = MAX_RUNGS) -> bool:
        """Run on, four times as long, where chains disagree. Returns whether any did.

        Among the first `relevant` rungs, so do those that mix slowly or add much error.
        """
        sampler, before = self.sampler, self.sampler.sweeps
        for index, (rung, variance) in enumerate(zip(list(self.rungs), self._rung_variances(), strict=True)):
            slow = rung.r_hat > MIXED or rung.effective_draws < LEAST_EFFICIENCY * sampler.draws
            rough = index < relevant and (slow or variance * sampler.draws > LARGEST_VARIANCE)
            affordable = (length_factor := 4 * rung.length_factor) <= min(MAX_LENGTH_FACTOR, sampler.left)
            if (rough or rung.r_hat > CONVERGED) and rung.r_hat < NEVER_MIXING and affordable:
                states = sampler.sample([rung.problem] * CHAINS, list(rung.states[:, -1]), length_factor)
                self.rungs[index] = Rung(rung.position, rung.problem, states, length_factor)
        return sampler.sweeps > before

    def bridges(self) -> list[Bridge]:
        """The bridge of each step. Only those to new rungs are built."""
        steps = list(pairwise(self.rungs))
        new = [step for step in steps if step not in self._bridges]
        for step, found in zip(new, self.sampler.threads.map(lambda step: bridge(*step), new), strict=True):
            self._bridges[step] = found
            self.sampler.report(self.sampler.sweeps / self.sampler.draws)
        self._bridges = {step: self._bridges[step] for step in steps}
        return list(self._bridges.values())

    def log_ratios(self) -> Floats:
        """The log marginal likelihood of each rung over that of the first."""
        return np.cumsum([0, *(found.log_ratio for found in self.bridges())])

    def variances(self) -> Floats:
        """The Monte Carlo variance of `log_ratios`, made to rise from rung to rung."""
        arriving = [self._variance(found, None) for found in self.bridges()]
        return np.maximum.accumulate([0, *(np.cumsum(self._rung_variances()[:-1]) + arriving)])

    def slacks(self) -> Floats:
        """How far `log_ratios` could be out, from the steps where chains disagree or overlap is lacking."""
        slacks = [
            found.slack if found.overlap < LEAST_OVERLAP or max(first.r_hat, second.r_hat) > CONVERGED else 0
            for found, (first, second) in zip(self.bridges(), pairwise(self.rungs), strict=True)
        ]
        return np.cumsum(np.minimum([0.0, *slacks], LARGEST_SLACK))

    def _rung_variances(self) -> list[float]:
        return [self._variance(*sides) for sides in pairwise([None, *self.bridges(), None])]


def _variance_between(before: Bridge | None, after: Bridge | None) -> float:
    """A rung's draws serve the steps on both its sides, so their two influences are added before squaring."""
    return variance_of_mean(np.add(before.influences[1] if before else 0, after.influences[0] if after else 0))
